"""How much a change of one step costs at each sample: little in texture and noise, much where it can be predicted."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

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
_MARGIN = len(_HIGH_PASS) - 1
_SIGMA = 2**-6
_TILE = 64  # blocks a side, which keeps the work in the cache
_WORKERS = 4


def hill(pixels: np.ndarray) -> np.ndarray:
    """HILL costs, float32, for (height, width) or each channel of (height, width, channels).

    Li, Wang, Huang and Li, "A new cost function for spatial image steganography", 2014.
    """
    costs = cv2.filter2D(pixels, cv2.CV_32F, _KER_BOHME, borderType=cv2.BORDER_REFLECT)
    np.abs(costs, out=costs)
    cv2.blur(costs, (3, 3), costs, borderType=cv2.BORDER_REFLECT)
    np.reciprocal(np.maximum(costs, np.finfo(np.float32).eps, out=costs), out=costs)
    return cv2.blur(costs, (15, 15), costs, borderType=cv2.BORDER_REFLECT).reshape(pixels.shape)


def juniward(plane: np.ndarray, steps: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """J-UNIWARD costs, float32 (height / 8, width / 8, modes), for a JPEG's decoded plane and its (8, 8) quantiser.

    `modes` lists the wanted coefficients of a block, each as 8 * row + column.
    Holub, Fridrich and Denemark, "Universal distortion function for steganography in an arbitrary domain", 2014,
    without the shift by one pixel in their code.
    """
    padded = np.pad(plane, (_MARGIN, _MARGIN + 1), "symmetric") if plane.size else plane
    costs = np.empty((len(plane) // 8, plane.shape[1] // 8, len(modes)), np.float32)
    rows, columns = np.divmod(modes, 8)

    def fill(corner: tuple[int, int]) -> None:
        tile = padded[tuple(slice(8 * at, 8 * (at + _TILE) + 2 * _MARGIN + 1) for at in corner)]
        sums = _relative_changes(tile - np.float32(128))
        blocks = sums.reshape(len(sums) // 8, 8, -1, 8).swapaxes(1, 2)[..., rows, columns]
        np.multiply(blocks, steps[rows, columns], out=costs[corner[0] :, corner[1] :][:_TILE, :_TILE], dtype=np.float32)

    with ThreadPoolExecutor(_WORKERS) as pool:
        list(pool.map(fill, product(range(0, len(costs), _TILE), range(0, costs.shape[1], _TILE))))
    return costs


class _Filter:
    """One wavelet filter along the first axis, as matrices that take 23 rows to 8."""

    def __init__(self, taps: np.ndarray) -> None:
        self.band = np.array([np.convolve(row, taps) for row in np.eye(8)], np.float32)
        self.reach = np.abs([np.correlate(cosine, taps, "full") for cosine in COSINES]).astype(np.float32)


_LOW, _HIGH = _Filter(_LOW_PASS), _Filter(_HIGH_PASS)


def _relative_changes(tile: np.ndarray) -> np.ndarray:
    """For each coefficient, its change to the three subbands over their magnitudes. The tile has its margins.

    The change is a vertical profile times a horizontal one, so its sum over 23 x 23 values takes two small products.
    """

    def across(half: np.ndarray, kind: _Filter) -> np.ndarray:
        weights = np.abs(_blockwise(kind.band, half))
        weights += _SIGMA
        return _blockwise(kind.reach, np.reciprocal(weights, out=weights))

    low, high = (cv2.transpose(_blockwise(kind.band, tile)) for kind in (_LOW, _HIGH))
    halves = ((_LOW, across(low, _HIGH)), (_HIGH, across(high, _LOW) + across(high, _HIGH)))
    return np.add(*(_blockwise(kind.reach, cv2.transpose(sums)) for kind, sums in halves))


def _blockwise(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """From (8 n + 15, m) to (8 n, m): an (8, 23) matrix times each run of 23 rows, in steps of 8."""
    windows = sliding_window_view(rows, matrix.shape[1], axis=0)[::8].swapaxes(1, 2)
    return (matrix @ windows).reshape(-1, rows.shape[1])
