import shutil

import numpy as np
import pytest
import sealwatch
import timm
import torch
from PIL import Image
from skimage import data

from undertint.errors import Cancelled, InputError
from undertint.experiments import detection
from undertint.experiments.detection import dctr, ensemble, network, srm
from undertint.experiments.detection.accuracy import accuracy, folds
from undertint.experiments.detection.cases import cases, cover_file
from undertint.experiments.detection.covers import cut_covers

SMALL = {"side": 96, "covers": 64, "cnn_steps": 0}


@pytest.fixture(scope="module")
def photos():
    whole = [data.astronaut(), data.coffee(), data.chelsea(), data.rocket()]
    return [photo[top : top + 140, left : left + 140] for photo in whole for top in (0, 150) for left in (0, 150, 300)]


@pytest.fixture(scope="module")
def covers(photos):
    return cut_covers(photos, 48, 96)


def noisy(pixels):
    noise = np.random.default_rng(0).integers(-1, 2, pixels.shape)
    return (pixels + noise).clip(0, 255).astype(np.uint8)


def test_dctr_agrees_with_sealwatch():
    plane = np.random.default_rng(0).normal(0, 8, (40, 48))
    theirs = np.array(list(sealwatch.dctr.extract(plane, q=dctr.STEP).values()))
    ours = dctr.histograms(plane).reshape(-1, 5)
    assert ours / ours.sum(axis=1, keepdims=True) == pytest.approx(theirs)


def test_the_rich_model_is_blind_to_negation_and_sees_noise():
    pixels = data.chelsea()[:96, :96]
    assert srm.features(255 - pixels) == pytest.approx(srm.features(pixels))
    assert np.linalg.norm(srm.features(noisy(pixels)) - srm.features(pixels)) > 0.5


def test_covers_of_one_photo_share_a_fold(covers):
    assert covers.pixels.shape == (96, 48, 48, 3)
    assert np.array_equal(covers.photos, np.repeat(covers.photos[::4], 4))
    assert np.array_equal(np.bincount(folds(covers.photos)), [24] * 4)


def test_the_interval_counts_photos_and_not_pairs():
    right = np.repeat(np.arange(10) % 2 == 0, 50)
    by_photo, by_pair = (accuracy(~right, right, photos) for photos in (np.arange(500) // 50, np.arange(500)))
    assert by_photo.value == by_pair.value == 0.5
    assert by_photo.high - by_photo.low > 4 * (by_pair.high - by_pair.low)


def test_the_ensemble_cannot_learn_from_a_photo_that_it_is_tested_on():
    """Each photo has a mark of its own on its stegos, so only a leak could beat a coin."""
    random = np.random.default_rng(0)
    photos = np.arange(400) // 10
    marks = random.normal(size=(40, 300))[photos]
    covers = random.normal(size=(400, 300))
    assert ensemble.cross_validate(covers, covers + marks, photos).value < 0.57
    assert ensemble.cross_validate(covers, covers + marks, np.arange(400)).value > 0.7


def test_detect_finds_noise_and_not_its_absence(covers):
    assert detection.detect(covers.pixels, noisy(covers.pixels), covers.photos).low > 0.85
    assert detection.detect(covers.pixels, covers.pixels, covers.photos).value == 0.5


@pytest.mark.parametrize("stem", [network.PixelStem, network.CoefficientStem])
def test_the_cnn_learns(covers, stem):
    torch.manual_seed(0)
    net = network.assemble(stem(), timm.create_model(network.BACKBONE).layer1)
    pairs = covers.pixels, noisy(covers.pixels), covers.photos
    if stem is network.CoefficientStem:
        planes = np.stack([dctr.coefficient_plane(cover_file(pixels, "jpeg")) for pixels in covers.pixels])
        pairs = planes, planes + (np.random.default_rng(0).random(planes.shape) < 0.1), covers.photos
    network.train(net, *pairs, 40, None)
    assert network.test(net, *pairs).value > 0.8


def test_the_table_has_controls_and_says_what_is_missing(photos, monkeypatch):
    monkeypatch.setenv("PATH", "")
    control, steghide = detection.table(photos, only=["control: LSB", "steghide"], **SMALL)
    assert (control.pairs, control.payload) == (24, 460)
    assert control.ensemble.value > 0.7
    assert "steghide is not installed" in detection.markdown([steghide])


def test_the_edit_row_has_covers_that_hold_its_payload(photos):
    case = next(case for case in cases(128, None) if case.name == "neural, edit")
    pixels = cut_covers([data.chelsea()] * 8, case.side, 8).pixels[0]
    assert case.hide(cover_file(pixels, "png"), pixels)[1] == 128
    (row,) = detection.table(photos, only=[case.name], cnn_steps=0)
    assert row.note.startswith("not measured") and "299 pixels" in row.note


def test_a_skipped_photos_name_cannot_drive_the_terminal(photos, tmp_path, caplog):
    Image.new("RGB", (8, 8)).save(small := tmp_path / "a\x1b.png")
    cut_covers([small, *photos], 48, 96)
    assert "a\\x1b.png" in caplog.text


@pytest.mark.parametrize("name", ["adaptive, JPEG", "steghide", "outguess"])
def test_a_jpeg_stego_differs_from_its_cover_by_the_embedding_alone(name):
    case = next(case for case in cases(8, None) if case.name == name)
    if case.program and not shutil.which(case.program):
        pytest.skip(f"{case.program} is not installed")
    pixels = data.astronaut()
    cover = cover_file(pixels, "jpeg")
    stego, _ = case.hide(cover, pixels)
    assert 0 < np.mean(cover.luma() != stego.luma()) < 0.08


def test_bad_requests_are_refused_and_a_run_can_be_cancelled(photos):
    with pytest.raises(InputError, match="no row starts with 'f5'"):
        detection.table(photos, only=["f5"])
    with pytest.raises(InputError, match="at least 8 photos"):
        detection.table(photos[:3], **SMALL)
    with pytest.raises(Cancelled):
        detection.table(photos, progress=lambda stage, done: False, **SMALL)
