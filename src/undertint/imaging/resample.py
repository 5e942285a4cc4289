"""Lanczos resampling at any real scale and offset, as banded matrix products."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

LOBES = 3
_BAND = 64  # source samples that one matrix should span, besides the kernel's reach


@dataclass(frozen=True)
class Axis:
    """Where `count` output samples lie along one axis of the source, whose sample i covers [i, i + 1)."""

    count: int
    spacing: float  # source samples between two output samples
    centre: float  # the source position of the output's middle

    def part(self, start: int, stop: int) -> "Axis":
        stop = min(stop, self.count)
        return Axis(stop - start, self.spacing, self.centre + (start + stop - self.count) / 2 * self.spacing)


def resample(plane: np.ndarray, rows: Axis, columns: Axis) -> np.ndarray:
    """Sample a (height, width) plane, antialiased, in float32. Its edges repeat outwards."""
    return resample_columns(resample_rows(plane, rows), columns)


def resize(plane: np.ndarray, height: int, width: int) -> np.ndarray:
    rows, columns = (Axis(new, old / new, old / 2) for new, old in zip((height, width), plane.shape, strict=True))
    return resample(plane, rows, columns)


def derivative(samples: np.ndarray, axis: int) -> np.ndarray:
    near, far = (np.roll(samples, -reach, axis) - np.roll(samples, reach, axis) for reach in (1, 2))
    return 0.78 * near - 0.17 * far  # within 4% up to a quarter of a cycle a pixel


def resample_rows(plane: np.ndarray, axis: Axis) -> np.ndarray:
    result = np.empty((axis.count, plane.shape[1]), np.float32)
    for outputs, sources, weights in _bands(axis, plane.shape[0]):
        np.matmul(weights, plane[sources].astype(np.float32, copy=False), out=result[outputs])
    return result


def resample_columns(plane: np.ndarray, axis: Axis) -> np.ndarray:
    result = np.empty((plane.shape[0], axis.count), np.float32)
    for outputs, sources, weights in _bands(axis, plane.shape[1]):
        np.matmul(plane[:, sources].astype(np.float32, copy=False), weights.T, out=result[:, outputs])
    return result


@lru_cache(maxsize=16)
def _bands(axis: Axis, length: int) -> list[tuple[slice, slice, np.ndarray]]:
    """The resampling matrix, cut into dense blocks along its diagonal."""
    width = max(1.0, axis.spacing)
    positions = axis.centre - 0.5 + (np.arange(axis.count) + (1 - axis.count) / 2) * axis.spacing
    reach = int(np.ceil(LOBES * width))
    taps = np.floor(positions).astype(np.intp)[:, None] + np.arange(1 - reach, reach + 1)
    distance = ((taps - positions[:, None]) / width).astype(np.float32)
    weights = np.sinc(distance) * np.sinc(distance / LOBES) * (np.abs(distance) < LOBES)
    weights /= weights.sum(axis=1, keepdims=True)
    taps = taps.clip(0, length - 1)

    bands = []
    size = int(np.clip(_BAND / axis.spacing, 16, 128))
    for start in range(0, axis.count, size):
        outputs = slice(start, start + size)
        block = taps[outputs]
        first, span = block[0, 0], block[-1, -1] + 1 - block[0, 0]
        cells = block - first + span * np.arange(len(block))[:, None]
        matrix = np.bincount(cells.ravel(), weights[outputs].ravel(), len(block) * span)
        bands.append((outputs, slice(first, first + span), matrix.reshape(-1, span).astype(np.float32)))
    return bands
