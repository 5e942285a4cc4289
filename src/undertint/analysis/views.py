"""Pictures that show where low bits were written."""

import numpy as np

from undertint.analysis.detectors import weighted_stego_terms
from undertint.errors import InputError

MAP_LONG_SIDE = 1024
MAX_CELLS = 48  # along the long side
TILE_SIDE = 48


def bit_plane(pixels: np.ndarray, bit: int) -> np.ndarray:
    """One bit of every sample as 0 or 255, in the shape of `pixels`. Bit 0 is the lowest."""
    if not 0 <= bit < 8 * pixels.itemsize:
        raise InputError(f"there is no bit {bit}: this picture has bits 0 to {8 * pixels.itemsize - 1}")
    return (pixels >> bit & 1).astype(np.uint8, copy=False) * np.uint8(255)


def local_rates(pixels: np.ndarray) -> np.ndarray:
    """The weighted-stego rate in a grid of cells, (rows, columns), less one standard error so that noise stays dark."""
    if min(pixels.shape[:2]) < 3:
        return np.zeros((1, 1))
    cell = max(32, max(pixels.shape[:2]) // MAX_CELLS)
    side = min(cell, TILE_SIDE, *pixels.shape[:2])
    tops, lefts = (_centred_starts(length, max(length // cell, 1), side) for length in pixels.shape[:2])
    tiles = np.array([[pixels[top : top + side, left : left + side] for left in lefts] for top in tops])
    evidence, weight = weighted_stego_terms(np.moveaxis(tiles, -1, 2))
    within = (2, 3, 4)
    return (evidence.sum(within) - np.sqrt((evidence * evidence).sum(within))) / weight.sum(within)


def heat_map(pixels: np.ndarray) -> np.ndarray:
    """`local_rates` over a dimmed copy of the picture, as RGB: black is 0, red a half and pale yellow 1."""
    import cv2

    height, width = pixels.shape[:2]
    scale = min(MAP_LONG_SIDE / max(height, width), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    grey = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).reshape(size[1], size[0], -1).mean(2, keepdims=True)
    levels = (local_rates(pixels).clip(0, 1) * 255).astype(np.uint8)
    colours = cv2.applyColorMap(cv2.resize(levels, size, interpolation=cv2.INTER_NEAREST), cv2.COLORMAP_INFERNO)
    return (0.75 * colours[..., ::-1] + 0.25 * 255 / np.iinfo(pixels.dtype).max * grey).astype(np.uint8)


def _centred_starts(length: int, count: int, side: int) -> np.ndarray:
    return ((np.arange(count) + 0.5) * length / count - side / 2).astype(int)
