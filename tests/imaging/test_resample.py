import numpy as np
import pytest
from PIL import Image

from undertint.imaging.resample import Axis, resample, resize


@pytest.mark.parametrize("size", [(97, 150), (400, 600), (710, 1001)])
def test_resize_agrees_with_pillow_away_from_the_edges(photo, size):
    plane = photo[..., 1].astype(np.float32)
    expected = np.asarray(Image.fromarray(plane).resize(size[::-1], Image.Resampling.LANCZOS))
    assert np.abs(resize(plane, *size) - expected)[8:-8, 8:-8].max() < 0.01


def test_any_offset_and_scale_samples_a_wave_where_it_should():
    def wave(y, x):
        return np.sin(0.21 * y[:, None] + 0.13 * x)

    plane = wave(np.arange(200) + 0.5, np.arange(300) + 0.5)
    rows, columns = Axis(40, 1.37, 90.25), Axis(70, 0.61, 171.9)
    y, x = (axis.centre + (np.arange(axis.count) + 0.5 - axis.count / 2) * axis.spacing for axis in (rows, columns))
    assert np.abs(resample(plane, rows, columns) - wave(y, x)).max() < 0.02


def test_a_part_of_an_axis_gives_that_part_of_the_result(photo):
    rows, columns = Axis(333, 1.2, 200), Axis(50, 2.5, 300)
    whole = resample(photo[..., 0], rows, columns)
    assert np.allclose(resample(photo[..., 0], rows.part(100, 400), columns), whole[100:], atol=1e-3)
