import numpy as np
import pytest
import sealwatch
from skimage import data

from undertint.analysis import detectors, views
from undertint.analysis.survey import MAX_PIXELS, survey


def replaced(samples, rate, seed=0):
    return samples ^ (np.random.default_rng(seed).random(samples.shape) < rate / 2)


@pytest.fixture(scope="module")
def cat():
    return data.chelsea()


@pytest.mark.parametrize("rate", [0.1, 0.4, 0.8])
@pytest.mark.parametrize("photo", [data.chelsea, data.coffee, data.astronaut])
def test_detectors_agree_with_sealwatch(photo, rate):
    plane = replaced(photo()[..., 1], rate)
    assert detectors.chi_square(plane).statistic == pytest.approx(sealwatch.chi2.attack(plane)[0])
    assert detectors.sample_pairs(plane) == pytest.approx(sealwatch.spa.attack(plane))
    assert detectors.weighted_stego(plane) == pytest.approx(2 * sealwatch.ws.attack(plane), abs=1e-3)


@pytest.mark.parametrize("rate", [0, 0.1, 0.5])
@pytest.mark.parametrize("estimate", [detectors.regular_singular, detectors.sample_pairs, detectors.weighted_stego])
def test_estimates_are_near_the_true_rate(cat, estimate, rate):
    assert estimate(np.moveaxis(replaced(cat, rate), -1, 0)) == pytest.approx(rate, abs=0.04)


def test_chi_square_tells_a_full_picture_from_its_cover():
    cover = data.camera()
    assert detectors.chi_square(cover).p_value < 1e-6
    assert detectors.chi_square(replaced(cover, 1)).p_value > 0.01


@pytest.mark.parametrize("photo", [data.chelsea, data.coffee, data.astronaut, data.rocket])
def test_a_tenth_is_flagged_and_the_cover_is_not(photo):
    assert not survey(photo()).flagged
    found = survey(replaced(photo(), 0.1))
    assert found.flagged
    assert found.rate == pytest.approx(0.1, abs=0.04)


def test_a_full_picture_has_a_rate_near_one(cat):
    assert survey(replaced(cat, 1)).rate > 0.95


def test_clipped_highlights_and_shadows_raise_no_alarm(cat):
    overexposed = (np.random.default_rng(0).normal(cat * 2.6 - 130, 1)).round().clip(0, 255).astype(np.uint8)
    assert not survey(overexposed).flagged


@pytest.mark.parametrize("edge", ["top", "bottom"])
def test_a_run_of_rows_is_located_in_a_picture_too_large_to_read_whole(cat, edge):
    pixels = np.tile(cat, (4, 3, 1))
    assert pixels[..., 0].size > MAX_PIXELS
    rows = slice(0, 24) if edge == "top" else slice(-24, None)
    pixels[rows] = replaced(pixels[rows], 1)
    run = survey(pixels).run
    assert (run.edge, run.share) == (edge, pytest.approx(0.02, abs=0.004))


@pytest.mark.parametrize("value", [0, 1, 128, 255])
def test_flat_pictures_raise_no_alarm(value):
    assert not survey(np.full((64, 64, 3), value, np.uint8)).flagged


def test_noisy_16_bit_samples_raise_no_alarm(cat):
    pixels = cat.astype(np.uint16) * 256 + np.random.default_rng(0).integers(256, size=cat.shape, dtype=np.uint16)
    assert not survey(pixels).flagged


def test_the_heat_map_is_bright_only_where_bits_were_replaced(cat):
    pixels = cat.copy()
    pixels[:, :200] = replaced(pixels[:, :200], 1)
    rates = views.local_rates(pixels)
    assert rates[:, :6].mean() > 0.7
    assert rates[:, 7:].mean() < 0.05
    heat = views.heat_map(pixels)
    assert heat.shape == cat.shape
    assert heat[:, :190].mean() > 2 * heat[:, 230:].mean()
