"""Features for JPEG: DCTR (Holub and Fridrich, 2015), and neighbouring coefficients as in the JPEG rich model."""

import cv2
import numpy as np
from numba import njit

from undertint.imaging.coefficients.codec import Coefficients
from undertint.imaging.coefficients.glimpse import ZIGZAG
from undertint.imaging.coefficients.structure import Structure
from undertint.imaging.picture import Picture

LIMIT = 4
STEP = 4.0  # DCTR's quantisation step for JPEG quality 75
BASIS = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS).T.copy()  # (frequency, position)
_PHASES = np.minimum(np.arange(8), 8 - np.arange(8))  # offsets from the block grid that mirror each other
_NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (0, 8), (8, 0))
_LOW_MODES = [(u, v) for u in range(5) for v in range(5 - u) if u + v]


def histograms(plane: np.ndarray, step: float = STEP) -> np.ndarray:
    """DCTR of a plane centred on 0, as (8, 8, 5, 5, 5) counts: two frequencies, two phases and the magnitude."""
    counts = _count(np.ascontiguousarray(plane, np.float32) / np.float32(step), BASIS)
    merge = np.eye(5, dtype=np.float32)[_PHASES]
    return np.einsum("uvyxm,ya,xb->uvabm", counts.astype(np.float32), merge, merge, optimize=True)


def plane_features(plane: np.ndarray) -> np.ndarray:
    """DCTR with each histogram added to its transpose's, which halves the features and their noise: 3,280."""
    counts = histograms(plane - np.float32(128))
    counts = (counts + counts.transpose(1, 0, 3, 2, 4)).transpose(0, 2, 1, 3, 4).reshape(40, 40, LIMIT + 1)
    counts = counts[np.triu_indices(40)]
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True))[:, :LIMIT].ravel()


def jpeg_features(picture: Picture) -> np.ndarray:
    """Features of a JPEG file's luma: its decoded plane, and its quantised AC coefficients."""
    return np.concatenate([plane_features(picture.luma()), _neighbour_features(_blocks(picture))]).astype(np.float32)


def coefficient_plane(picture: Picture) -> np.ndarray:
    """A JPEG file's luma AC coefficients, each block in its place."""
    return _tiled(_blocks(picture))


def _blocks(picture: Picture) -> np.ndarray:
    zigzag = Coefficients(Structure(picture.data or b"")).first
    blocks = np.zeros((*zigzag.shape[:2], 64), np.int16)
    blocks[..., ZIGZAG[1:]] = zigzag
    return blocks.reshape(*zigzag.shape[:2], 8, 8)


def _neighbour_features(blocks: np.ndarray) -> np.ndarray:
    """Signed histograms of the low modes, and how often magnitudes occur side by side, within and between blocks."""
    signed = blocks.clip(-5, 5) + 5
    parts = [np.bincount(signed[..., u, v].ravel(), minlength=11) for u, v in _LOW_MODES]
    for values, base in ((abs(blocks).clip(0, 5), 6), (blocks.clip(-3, 3) + 3, 7)):
        plane = _tiled(values)
        for down, right in _NEIGHBOURS:
            pairs = plane[: len(plane) - down, : plane.shape[1] - right] * base + plane[down:, right:]
            parts.append(np.bincount(pairs.ravel(), minlength=base * base))
    return np.concatenate([np.sqrt(part / part.sum()) for part in parts])


def _tiled(blocks: np.ndarray) -> np.ndarray:
    return blocks.transpose(0, 2, 1, 3).reshape(8 * blocks.shape[0], -1)


@njit(cache=True, fastmath=True)
def _count(plane: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Magnitudes of the undecimated DCT, counted by (frequency, frequency, row phase, column phase, magnitude)."""
    rows, columns = plane.shape
    width = columns - 7
    counts = np.zeros((8, 8, 8, 8, LIMIT + 1), np.int32)
    down, line = np.empty(columns, np.float32), np.empty(width, np.float32)
    levels = np.empty(width, np.uint8)
    for y in range(rows - 7):
        for u in range(8):
            down[:] = 0
            for k in range(8):
                source, weight = plane[y + k], basis[u, k]
                for x in range(columns):
                    down[x] += weight * source[x]
            for v in range(8):
                line[:] = 0
                for k in range(8):
                    source, weight = down[k:], basis[v, k]
                    for x in range(width):
                        line[x] += weight * source[x]
                for x in range(width):
                    levels[x] = np.int32(min(abs(line[x]) + np.float32(0.5), np.float32(LIMIT)))
                bins = counts[u, v, y & 7]
                for x in range(width):
                    bins[x & 7, levels[x]] += 1
    return counts
