"""How much a change of one step costs at each sample: little in texture and noise, much where it can be predicted."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from undertint.imaging.coefficients.glimpse import COSINES

_KER_BOHME = np.outer([1, -2, 1], [1, -2, 1]).astype(np.float32) / -4

# Daubechies' wavelet with 8 vanishing moments.
_HIGH_PASS = np.array([
    -0.0544158422, 0.3128715909, -0.6756307363, 0.5853546837, 0.0158291053, -0.2840155430, -0.0004724846, 0.1287474266,
    0.0173693010, -0.0440882539, -0.0139810279, 0.0087460940, 0.0048703530, -0.0003917404, -0.0006754494, -0.0001174768,
])  # fmt: skip
_LOW_PASS = _HIGH_PASS[::-1] * np.resize([1, -1], len(_HIGH_PASS))
_SUBBANDS = ((_LOW_PASS, _HIGH_PASS), (_HIGH_PASS, _LOW_PASS), (_HIGH_PASS, _HIGH_PASS))  # down, across
_MARGIN = len(_HIGH_PASS) - 1
_SIGMA = 2**-6
_STRIP = 16  # rows of blocks at a time, which keeps the work in the cache


def hill(pixels: np.ndarray) -> np.ndarray:
    """HILL costs, float32, for (height, width) or each channel of (height, width, channels).

    Li, Wang, Huang and Li, "A new cost function for spatial image steganography", 2014.
    """
    costs = cv2.filter2D(pixels, cv2.CV_32F, _KER_BOHME, borderType=cv2.BORDER_REFLECT)
    np.abs(costs, out=costs)
    cv2.blur(costs, (3, 3), costs, borderType=cv2.BORDER_REFLECT)
    np.reciprocal(np.maximum(costs, np.finfo(np.float32).eps, out=costs), out=costs)
    return cv2.blur(costs, (15, 15), costs, borderType=cv2.BORDER_REFLECT).reshape(pixels.shape)


def juniward(plane: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """J-UNIWARD costs, float32 (height / 8, width / 8, 8, 8), for a JPEG's decoded plane and its (8, 8) quantiser.

    Holub, Fridrich and Denemark, "Universal distortion function for steganography in an arbitrary domain", 2014,
    without the shift by one pixel in their code. A coefficient's mark on a subband is the product of a vertical
    and a horizontal profile, so its sum over 23 x 23 wavelet coefficients takes two small matrix products.
    """
    padded = np.pad(plane, _MARGIN, "symmetric")
    costs = np.zeros((len(plane) // 8, plane.shape[1] // 8, 8, 8), np.float32)
    subbands = [(down, across, _profiles(down), _profiles(across)) for down, across in _SUBBANDS]
    for row in range(0, len(costs), _STRIP):
        strip = padded[8 * row : 8 * (row + _STRIP) + 2 * _MARGIN] - np.float32(128)
        total = np.float32(0)
        for down, across, down_profiles, across_profiles in subbands:
            wavelet = cv2.sepFilter2D(strip, cv2.CV_32F, across, down, anchor=(0, 0))[:-_MARGIN, :-_MARGIN]
            weights = np.abs(wavelet)
            weights += _SIGMA
            np.reciprocal(weights, out=weights)
            total += _block_sums(across_profiles, _block_sums(down_profiles, weights).T)
        costs[row : row + _STRIP] = np.reshape(total, (costs.shape[1], 8, -1, 8)).transpose(2, 0, 3, 1)
    costs *= steps.astype(np.float32)
    return costs


def _profiles(taps: np.ndarray) -> np.ndarray:
    """(8, 23): the magnitude of each cosine of a block, once filtered."""
    return np.abs([np.correlate(cosine, taps, "full") for cosine in COSINES]).astype(np.float32)


def _block_sums(profiles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From (8 n + 15, m) to (8 n, m): for each block and frequency, the rows that it reaches, weighted."""
    windows = sliding_window_view(weights, profiles.shape[1], axis=0)[::8].swapaxes(1, 2)
    return (profiles @ windows).reshape(-1, weights.shape[1])
