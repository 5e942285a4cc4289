import math

import numpy as np
import pytest
from PIL import Image
from skimage import data
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from undertint.errors import InputError
from undertint.imaging import channels, edits, metrics, samples


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("damage", ["jpeg=50", "noise=1", "contrast=10"])
def test_figures_are_those_of_scikit_image(monkeypatch, cat, damage, count, dtype):
    monkeypatch.setattr(samples, "BAND_PIXELS", 20_000)
    scale = dtype(np.iinfo(dtype).max // 255)
    cover, stego = cat[..., :count] * scale, edits.apply(cat[..., :count], damage) * scale
    quality = metrics.compare(cover, stego)
    assert quality.psnr == pytest.approx(peak_signal_noise_ratio(cover, stego))
    assert quality.mse == pytest.approx(10 ** (-quality.psnr / 10))
    assert quality.ssim == pytest.approx(
        structural_similarity(cover, stego, channel_axis=2, data_range=255 * int(scale)), abs=1e-6
    )


@pytest.mark.parametrize("size", [(1400, 1000), (400, 3200)])
def test_the_sample_of_a_large_picture_gives_nearly_its_ssim(size):
    cover = np.asarray(Image.fromarray(data.camera()).resize(size))
    stego = edits.noise(cover, 1)
    assert metrics.compare(cover, stego).ssim == pytest.approx(structural_similarity(cover, stego), abs=2e-4)


@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (7, 7, 3)])
def test_equal_pictures_are_perfect_at_any_size(shape):
    pixels = np.full(shape, 255, np.uint8)
    assert metrics.compare(pixels, pixels) == metrics.Quality(math.inf, 1, 0)


def test_depth_and_channels_may_differ_but_size_may_not(cat):
    grey = cat[..., 0]
    assert metrics.compare(grey, np.dstack([grey] * 3) * np.uint16(257)).mse == 0
    with pytest.raises(InputError, match="203 x 151 and 203 x 150"):
        metrics.compare(cat, cat[1:])


def test_smooth_change_counts_only_the_smooth_parts():
    cover = np.full((64, 128), 100, np.uint8)
    cover[:, 64:] = edits.noise(cover[:, 64:], 20)
    stego = cover + np.repeat(np.uint8([2, 9]), 64)
    assert metrics.smooth_change(cover, stego) == pytest.approx(2)
    assert math.isnan(metrics.smooth_change(cover[:, 64:], stego[:, 64:]))
    assert math.isnan(metrics.smooth_change(cover[:5], stego[:5]))


def test_the_difference_is_shown_around_middle_grey(cat):
    assert (metrics.amplified_difference(cat, cat) == 128).all()
    assert metrics.amplified_difference(cat, channels.jpeg(cat, 90)).std() == pytest.approx(32, abs=1)
    assert metrics.amplified_difference(np.uint8([[5, 5]]), np.uint8([[4, 7]]), gain=10).ravel().tolist() == [118, 148]
