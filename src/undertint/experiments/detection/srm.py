"""A subset of the spatial rich model (Fridrich and Kodovský, 2012), with colour (Goljan, Fridrich and Cogranne, 2014).

Noise residuals are quantised, and runs of four are counted along rows and columns. That is done for the channels and
again for their differences, where a photo has little noise of its own and independent changes stand out.
"""

from functools import cache

import cv2
import numpy as np
from numba import njit

LIMIT = 2
COLOUR_LIMIT = 3

# Each kernel is divided by its centre weight, which is the rich model's finest quantisation step.
FIRST = np.array([[0, -1, 1]], np.float32)
SECOND = np.array([[1, -2, 1]], np.float32) / 2
THIRD = np.array([[0, 1, -3, 3, -1]], np.float32) / 3
SQUARE_3 = -SECOND.T @ SECOND
SQUARE_5 = (
    np.array(
        [[-1, 2, -2, 2, -1], [2, -6, 8, -6, 2], [-2, 8, -12, 8, -2], [2, -6, 8, -6, 2], [-1, 2, -2, 2, -1]], np.float32
    )
    / 12
)


def features(pixels: np.ndarray) -> np.ndarray:
    """Features of (rows, columns, 1 or 3) 8-bit samples: 1,664 for grey, 3,728 for colour."""
    planes = np.moveaxis(pixels, -1, 0).astype(np.float32)
    residuals = _residuals(planes)
    parts = _runs(residuals)
    if len(planes) == 3:
        parts += _runs({name: maps[::2] - maps[1] for name, maps in residuals.items()})
        parts += [_across_channels(residuals[name]) for name in ("right", "second", "square3", "square5")]
    # The square root evens out the variance of rare and common bins, which a linear classifier needs.
    return np.concatenate([np.sqrt(part / part.sum()) for part in parts]).astype(np.float32)


def _residuals(planes: np.ndarray) -> dict[str, np.ndarray]:
    kernels: dict[str, np.ndarray] = {"right": FIRST, "left": FIRST[:, ::-1], "down": FIRST.T, "up": FIRST.T[::-1]}
    kernels |= {"second": SECOND, "second down": SECOND.T, "third": THIRD, "third down": THIRD.T}
    kernels |= {"square3": SQUARE_3, "square5": SQUARE_5}
    return {
        name: np.stack([cv2.filter2D(plane, -1, kernel)[2:-2, 2:-2] for plane in planes])
        for name, kernel in kernels.items()
    }


def _runs(residuals: dict[str, np.ndarray]) -> list[np.ndarray]:
    maps = {name: _quantise(values, LIMIT) for name, values in residuals.items()}
    linear = [("right", "down"), ("second", "second down"), ("second down", "second"), ("third", "third down")]
    linear += [("square3", "square3"), ("square5", "square5")]
    parts = [_merge(_count_runs(maps[across], maps[down]), 2 * LIMIT + 1, 4, signs=True) for across, down in linear]
    for names in (("right", "left", "down", "up"), ("second", "second down")):
        group = [maps[name] for name in names]
        least, negated_most = np.minimum.reduce(group), 2 * LIMIT - np.maximum.reduce(group)
        counts = _count_runs(least, least) + _count_runs(negated_most, negated_most)
        parts.append(_merge(counts, 2 * LIMIT + 1, 4, signs=False))
    return parts


def _across_channels(residual: np.ndarray) -> np.ndarray:
    base = 2 * COLOUR_LIMIT + 1
    red, green, blue = _quantise(residual, COLOUR_LIMIT).astype(np.int16)
    return _merge(np.bincount(((red * base + green) * base + blue).ravel(), minlength=base**3), base, 3, signs=True)


@njit(cache=True)
def _quantise(residual: np.ndarray, limit: int) -> np.ndarray:
    """Round halves away from zero, truncate, and shift to 0 .. 2 * limit."""
    values, top = residual.ravel(), np.float32(limit)
    levels = np.empty(len(values), np.uint8)
    for i in range(len(values)):
        value = min(max(values[i], -top), top)
        levels[i] = np.int32(value + np.copysign(np.float32(0.501), value)) + limit
    return levels.reshape(residual.shape)


@njit(cache=True)
def _count_runs(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Counts of each run of four levels, along the rows of one map and down the columns of another."""
    planes, rows, columns = across.shape
    counts = np.zeros((2, 625), np.int32)
    codes = np.empty((2, columns - 3), np.uint16)
    for plane in range(planes):
        for y in range(rows - 3):
            a, d0, d1, d2, d3 = (
                across[plane, y],
                down[plane, y],
                down[plane, y + 1],
                down[plane, y + 2],
                down[plane, y + 3],
            )
            for x in range(columns - 3):
                codes[0, x] = 125 * a[x] + 25 * a[x + 1] + 5 * a[x + 2] + a[x + 3]
            for x in range(columns - 3):
                codes[1, x] = 125 * d0[x] + 25 * d1[x] + 5 * d2[x] + d3[x]
            for x in range(columns - 3):
                counts[0, codes[0, x]] += 1
                counts[1, codes[1, x]] += 1
    return counts[0] + counts[1]


def _merge(counts: np.ndarray, base: int, order: int, signs: bool) -> np.ndarray:
    return np.bincount(_classes(base, order, signs), counts)


@cache
def _classes(base: int, order: int, signs: bool) -> np.ndarray:
    """Each run's class: a photo is as likely mirrored and, with `signs`, as likely negated."""
    codes = np.arange(base**order).reshape((base,) * order)
    least = np.minimum(codes, codes.T)
    return np.unique(np.minimum(least, np.flip(least)) if signs else least, return_inverse=True)[1].ravel()
