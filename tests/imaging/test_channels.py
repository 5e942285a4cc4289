import io

import numpy as np
import pytest
from PIL import Image

from undertint.errors import InputError
from undertint.imaging import channels, colour, metrics, samples
from undertint.imaging.reading import load


@pytest.mark.parametrize("kernel", ["lanczos", "bicubic", "bilinear"])
def test_a_messenger_is_pillows_resize_and_jpeg(monkeypatch, cat, file_of, kernel):
    monkeypatch.setattr(samples, "BAND_PIXELS", 3000)
    small = Image.fromarray(cat).resize((80, 60), Image.Resampling[kernel.upper()])
    expected = Image.open(io.BytesIO(file_of(small, "JPEG", quality=70)))
    assert np.array_equal(channels.messenger(cat, 80, 70, kernel), expected)


@pytest.mark.parametrize("kernel", channels.KERNELS)
def test_only_plain_bilinear_lets_noise_through(kernel):
    noise = np.random.default_rng(0).integers(0, 256, (300, 400, 1), np.uint8)
    shrunk = channels.shrink(noise, 80, kernel)
    assert shrunk.shape == (60, 80, 1)
    assert (shrunk.std() > 30) == (kernel == "plain-bilinear")


def test_shrinking_never_enlarges_and_never_empties(cat):
    assert np.array_equal(channels.shrink(cat, 1080), cat)
    assert channels.shrink(cat[:1], 16).shape == (1, 16, 3)


@pytest.mark.parametrize("codec", [channels.jpeg, channels.webp])
def test_lower_quality_loses_more(cat, codec):
    low, high = (metrics.compare(cat, codec(cat, quality)).psnr for quality in (30, 90))
    assert 25 < low < high - 3
    with pytest.raises(InputError, match="1 to 100"):
        codec(cat, 101)


def test_transparency_is_flattened_and_depth_dropped():
    picture = load(np.uint16([[[0, 0, 65535, 0], [0, 0, 65535, 32896], [0, 0, 65535, 65535]]]))
    assert channels.as_sent(picture).tolist() == [[[255, 255, 255], [127, 127, 255], [0, 0, 255]]]
    assert channels.as_sent(picture, grey=True).tolist() == [[255, 142, 29]]


@pytest.mark.parametrize("profile", [None, colour.profile_from_codes(12, 13)], ids=["sRGB", "P3"])
def test_the_short_cuts_agree_with_the_full_conversion(cat, file_of, profile):
    picture = load(file_of(cat[:144, :192], "JPEG", icc_profile=profile))
    full = channels.as_sent(picture)
    assert np.array_equal(full, colour.to_srgb(picture.pixels, profile))
    half = channels.as_sent(picture, grey=True, long_side=90)
    assert metrics.compare(half, channels.shrink(channels.grey_of(full), 96, "area")).psnr > 48
