import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from undertint.envelope.keys import Key
from undertint.envelope.sealing import TAG_BYTES
from undertint.errors import InputError
from undertint.imaging import edits
from undertint.imaging.reading import load
from undertint.imaging.resample import resize
from undertint.methods.neural import model as models
from undertint.methods.neural.beacon import Beacon
from undertint.methods.neural.grid import Placement, add_residual, sample
from undertint.methods.neural.header import HEADER_BITS, LEVELS, MAX_LENGTH, Header, Setting
from undertint.methods.neural.jitter import steadied
from undertint.methods.neural.layout import Layout, body_slots
from undertint.methods.neural.view import View
from undertint.payload import container
from undertint.payload.secrets import gather

KEY = Key(bytes(range(32)))
quick = settings(derandomize=True, deadline=None, max_examples=60)
cells = st.integers(1, 2047).map(lambda half: 2 * half)
any_setting = st.builds(Setting, st.sampled_from(LEVELS), st.integers(0, 63), st.integers(0, 127), cells, cells)


@quick
@given(st.binary(min_size=12, max_size=12), any_setting, st.integers(1, MAX_LENGTH))
def test_a_header_comes_back(nonce, setting, length):
    header = Header(nonce, setting, length)
    assert Header.unpack(header.pack(KEY), KEY) == header


@quick
@given(st.binary(min_size=20, max_size=20))
def test_any_bytes_are_a_header_or_none(data):
    header = Header.unpack(data, KEY)
    assert header is None or header.pack(KEY) == data


def test_a_short_text_costs_under_40_bytes_more_than_its_length():
    text = "meet at noon"
    assert HEADER_BITS // 8 + TAG_BYTES + len(container.pack(gather(text), checksum=False)) - len(text) < 40


@pytest.mark.parametrize("density", [20, 70, 127])
def test_the_layout_returns_each_code_bit_to_its_place(density):
    setting = Setting("messenger", 30, density, 40, 120)
    layout = Layout(KEY, KEY.derive("body"), setting, 32)
    code = KEY.bits("code", layout.count)
    assert np.array_equal(layout.code_evidence(layout.symbols(bytes(20), code)) > 0, code)
    assert layout.count == pytest.approx(body_slots(setting), abs=4 * body_slots(setting) ** 0.5)


def test_a_residual_is_sampled_back_from_a_larger_picture():
    y, x = np.mgrid[:104, :136]
    residual = (20 * np.sin(0.5 * y + 0.9 * x) * np.hanning(104)[:, None] * np.hanning(136))[None].astype(np.float32)
    placement = Placement.spanning((351, 457), 128)
    stego = add_residual(np.full((351, 457, 3), 100, np.uint8), residual, placement)
    assert np.abs(sample(stego[None, ..., 1], placement, 12, 16) - 100 - residual).max() < 0.8


@pytest.mark.parametrize("batch", [1, 3])  # a GPU takes several tiles at once
def test_tiles_give_what_one_pass_gives(photo, monkeypatch, batch):
    model, rng = models.load_model(None, "cpu"), np.random.default_rng(0)
    latent = model.analyse(photo[None, :328, :408, 1])
    symbols, dither = rng.integers(-1, 2, (32, 40, 50)), rng.random((32, 40, 50))

    def both():
        return model.embed(latent, symbols, dither, 9), model.read(latent, symbols != 0, dither, 9)

    whole = both()
    monkeypatch.setattr(models, "_TILE", 10)
    monkeypatch.setattr(model, "batch", batch)
    for tiled, expected in zip(both(), whole, strict=True):
        assert np.allclose(tiled, expected, atol=1e-3)


@pytest.mark.parametrize("width", [564, 480, 426, 282])
def test_most_of_a_box_filters_error_is_undone(photo, width):
    grey, size = Image.fromarray(photo).convert("L"), (width, round(width * 2 / 3))
    crude = np.asarray(grey.resize(size, Image.Resampling.BOX))
    exact = resize(np.asarray(grey), 140, 210)
    errors = [np.std(resize(plane, 140, 210) - exact) for plane in (crude, *steadied(crude))]
    assert min(errors[1:]) < 0.75 * errors[0]


@pytest.mark.parametrize("degrees", [0, 2.5, 37, 90, 200])
def test_the_beacon_gives_scale_angle_and_centre(large_photo, degrees):
    luma = large_photo[200:800, 400:1000, 1] + 1.5 * Beacon(KEY).pattern((600, 600))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    seen = Placement(np.array([280.3, 331.6]), 0.83 * np.array([[cos, -sin], [sin, cos]]))
    (received,) = sample(luma[None], seen, 50, 50)
    found = next(Beacon(KEY).locate(received))
    assert np.allclose(found.matrix @ seen.matrix, np.eye(2), atol=2e-3)
    assert np.allclose(seen.centre + seen.matrix @ (found.centre - 204), 300, atol=0.4)


def test_another_key_finds_no_beacon(large_photo):
    luma = large_photo[200:800, 400:1000, 1] + 1.5 * Beacon(KEY).pattern((600, 600))
    assert not list(Beacon(KEY.derive("other")).locate(luma.astype(np.float32)))


def test_the_fit_undoes_gain_and_a_shift(large_photo):
    model, rng = models.load_model(None, "cpu"), np.random.default_rng(0)
    cover, placement = large_photo[100:500, 200:700, 1:2] // 2 + 60, Placement.own_size((400, 500))
    symbols, dither = np.zeros((32, 48, 60)), rng.random((32, 48, 60))
    symbols[:8] = rng.choice([-1, 1], (8, 48, 60))
    residual = model.embed(View(model, cover[None, ..., 0], placement, 48, 60).latent, symbols, dither, 16)
    stego = add_residual(cover, residual, placement)

    def wrong(view):
        return np.mean(view.logits(symbols != 0, dither, 16)[:8] * symbols[:8] < 0)

    shifted = Placement(placement.centre + np.array([0.2, -0.15]), placement.matrix)
    edited = View(model, edits.contrast(stego, 1.06)[None, ..., 0], shifted, 48, 60)
    fitted = edited.fitted(symbols != 0, 0 * symbols, dither, 16).fitted(symbols != 0, 0 * symbols, dither, 16)
    assert np.allclose(fitted.placement.centre, placement.centre, atol=0.04)
    assert wrong(fitted) < wrong(View(model, stego[None, ..., 0], placement, 48, 60)) + 0.005 < wrong(edited)


def test_two_pictures_with_one_passphrase_and_secret_share_no_body(friend, photo):
    secret = bytes(range(256)) * 2
    first, second = (np.asarray(friend.hide(photo, secret, seed).image) - photo.astype(int) for seed in (1, 2))
    assert np.corrcoef(first.ravel(), second.ravel())[0, 1] < 0.5


def test_no_lattice_shows_without_the_key(friend, large_photo):
    """Undithered, the values would crowd at multiples of half a step, which anyone could test."""
    model = models.load_model(None, "cpu")
    luma = load(friend.hide(large_photo, np.random.default_rng(0).bytes(3000)).data).luma()
    values = View(model, luma[None], Placement.spanning(luma.shape, 768), 64, 96).latent[:8]
    weights = (1 - np.exp(-np.square(values / 40))).ravel()  # a photo's own values crowd around zero
    combs = np.abs(np.exp(2j * np.pi * values.ravel() / np.geomspace(4, 20, 300)[:, None]) @ weights)
    assert combs.max() < 4 * np.linalg.norm(weights)


def test_a_model_is_loaded_again_once_its_files_change(tmp_path):
    folder, picture = shutil.copytree(models.SHIPPED, tmp_path / "model"), np.zeros((1, 24, 24))
    assert models.load_model(folder, "cpu").analyse(picture).shape == (33, 2, 2)
    assert models.load_model(folder, "cpu") is models.load_model(folder, "cpu")
    (folder / "analyse.onnx").write_bytes(b"not a graph")
    with pytest.raises(InputError, match="not an ONNX graph"):
        models.load_model(folder, "cpu").analyse(picture)
