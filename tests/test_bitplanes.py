import numba
import numpy as np
import pytest

from undertint.bitplanes import hide_picture, reveal_picture

COVER, SECRET = np.mgrid[:256, :256].astype(np.uint8)


@pytest.mark.parametrize("k", range(1, 8))
@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_each_picture_loses_exactly_its_low_bits(k, dtype):
    stego = hide_picture(COVER.astype(dtype), SECRET.astype(dtype), k)
    assert stego.dtype == dtype
    assert np.array_equal(stego // 2**k, COVER // 2**k)
    assert np.array_equal(reveal_picture(stego, k), SECRET - SECRET % 2 ** (8 - k))


def test_torch_and_numba_agree_with_numpy():
    import torch

    k = (np.arange(256) % 7 + 1).astype(np.uint8)
    stego = hide_picture(COVER, SECRET, k)
    assert np.array_equal(hide_picture(*map(torch.from_numpy, (COVER, SECRET, k))), stego)
    assert np.array_equal(reveal_picture(*map(torch.from_numpy, (stego, k))), reveal_picture(stego, k))
    assert numba.njit(hide_picture)(0b10110101, 0b11001111, 3) == 0b10110110
    assert numba.njit(reveal_picture)(0b10110110, 3) == 0b11000000
