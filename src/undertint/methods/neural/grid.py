"""The working grid: where it lies in a picture, sampling it, and adding its residual back. Pairs are (y, x)."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from undertint.imaging.channels import as_sent
from undertint.imaging.picture import Picture
from undertint.imaging.reading import load
from undertint.imaging.resample import Axis, resample, resample_columns, resample_rows
from undertint.imaging.samples import LUMA, bands, to_8_bit
from undertint.methods.neural.header import MAX_CELLS
from undertint.methods.neural.model import CELL, Model

_STRAIGHT = 0.06  # pixels; a turn that moves no sample further is left out
# The least change of RGB that moves luma by 1: a quarter less energy than plain grey, for a slight tint.
_TINT = LUMA / (LUMA @ LUMA)


@dataclass(frozen=True, eq=False)
class Placement:
    """A grid position p, in pixels from the grid's centre, lies at `centre + matrix @ p` in the picture."""

    centre: np.ndarray
    matrix: np.ndarray

    @classmethod
    def own_size(cls, shape: tuple[int, ...]) -> "Placement":
        return cls(np.array(shape[:2]) // 2 * 1.0, np.eye(2))

    @classmethod
    def spanning(cls, shape: tuple[int, ...], grid: int) -> "Placement":
        """The picture's long side is `grid` pixels of the grid, so that resizing the picture changes nothing."""
        return cls(np.array(shape[:2]) / 2, np.eye(2) * max(shape[:2]) / grid)

    def resized(self, old: tuple[int, ...], new: tuple[int, ...]) -> "Placement":
        """The same place, in a resized copy of the picture."""
        scale = np.array(new[:2]) / old[:2]
        return Placement(self.centre * scale, scale[:, None] * self.matrix)

    def cells_inside(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """The rows and columns of whole cells that an upright, centred grid has in the picture."""
        rows, columns = (np.array(shape[:2]) / self.matrix.diagonal() + 1) // (2 * CELL) * 2
        return min(int(rows), MAX_CELLS), min(int(columns), MAX_CELLS)

    def visible(self, shape: tuple[int, ...], rows: int, columns: int) -> np.ndarray:
        """Which of these cells have their middle well inside the picture."""
        y, x = cell_positions(rows, columns)
        inside = np.ones((rows, columns), bool)
        for length, centre, (down, across) in zip(shape[:2], self.centre, self.matrix, strict=True):
            inside &= np.abs(centre - length / 2 + down * y + across * x) < length / 2 - 2 * np.hypot(down, across)
        return inside


def flattened(picture: Picture) -> Picture:
    """A transparent picture as an app would send it."""
    return load(as_sent(picture)) if picture.transparent else picture


def planes_of(picture: Picture, model: Model, long_side: int | None = None) -> np.ndarray:
    """What the model looks at, as (planes, height, width) grey levels. Luma may be shrunk as far as `long_side`."""
    if model.manifest.planes == 1:
        return picture.luma(long_side)[None]
    return np.broadcast_to(np.moveaxis(to_8_bit(picture.pixels), 2, 0), (3, *picture.size[::-1]))


def cell_positions(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The cells' middles, in pixels from the grid's centre, as a column and a row."""
    y, x = (CELL * (np.arange(count, dtype=np.float32) + (1 - count) / 2) for count in (rows, columns))
    return y[:, None], x[None, :]


def sample(planes: np.ndarray, placement: Placement, rows: int, columns: int) -> np.ndarray:
    """(planes, height, width) to the model's picture: these cells and their rim."""
    shape = np.array([rows + 1, columns + 1]) * CELL
    corner = placement.centre - shape // 2
    if np.array_equal(placement.matrix, np.eye(2)) and not (corner % 1).any():
        start = corner.astype(int)
        cut = planes[:, max(0, start[0]) : start[0] + shape[0], max(0, start[1]) : start[1] + shape[1]]
        before = np.maximum(0, -start)
        padding = [(0, 0), *zip(before, shape - cut.shape[1:] - before, strict=True)]
        return np.pad(cut, padding, mode="edge").astype(np.float32, copy=False)
    return np.stack([_sample_plane(plane, placement.centre, placement.matrix, shape) for plane in planes])


def _sample_plane(plane: np.ndarray, centre: np.ndarray, matrix: np.ndarray, shape: np.ndarray) -> np.ndarray:
    if abs(matrix[0, 0]) < abs(matrix[0, 1]):
        plane, centre, matrix = plane.T, centre[::-1], matrix[::-1]
    spacing = matrix.diagonal()
    turn = matrix / spacing[:, None]
    drift = np.abs(turn - np.eye(2)) @ shape / 2
    wider = shape + 2 * (np.ceil(drift).astype(int) + 4) if drift.max() > _STRAIGHT else shape
    axes = (Axis(int(n), float(abs(s)), float(c)) for n, s, c in zip(wider, spacing, centre, strict=True))
    upright = resample(plane, *axes)[:: int(np.sign(spacing[0])), :: int(np.sign(spacing[1]))]
    if wider is shape:
        return upright
    import cv2

    to_source = np.column_stack([turn, (wider - 1) / 2 - turn @ (shape - 1) / 2])[::-1][:, [1, 0, 2]]  # as (x, y)
    size = int(shape[1]), int(shape[0])
    return cv2.warpAffine(upright, to_source, size, flags=cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP)


def add_residual(pixels: np.ndarray, residual: np.ndarray, placement: Placement) -> np.ndarray:
    """A copy of (height, width, channels) pixels, plus a (planes, ., .) residual on an upright grid, in grey levels."""
    import cv2

    height, width, colours = pixels.shape
    depth, scale = (cv2.CV_8U, 1) if pixels.dtype == np.uint8 else (cv2.CV_16U, 257)
    if len(residual) > colours:
        residual = np.tensordot(LUMA, residual, 1)[None]
    glance = pixels[::7, ::7]
    tinted = len(residual) < colours and (glance != glance[..., :1]).any()  # a grey photo stays grey
    gains = (scale * (_TINT if tinted else np.ones(3))).tolist()
    padded = np.pad(residual, ((0, 0), (1, 1), (1, 1)))  # the resampler repeats edges, and zero should lie beyond
    rows, columns = (
        Axis(count, 1 / float(spacing), float(length / 2 + (count / 2 - centre) / spacing))
        for count, length, centre, spacing in zip(
            (height, width), padded.shape[1:], placement.centre, placement.matrix.diagonal(), strict=True
        )
    )
    wide = [resample_columns(plane, columns) for plane in padded]
    stego = np.empty_like(pixels)

    def fill(band: slice) -> None:
        planes = [resample_rows(plane, rows.part(band.start, band.stop)) for plane in wide]
        change = cv2.merge(
            [cv2.multiply(planes[colour % len(planes)], gains[colour], dtype=cv2.CV_16S) for colour in range(colours)]
        )
        stego[band] = cv2.add(pixels[band], change, dtype=depth).reshape(-1, width, colours)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fill, bands(height, width)))
    return stego
