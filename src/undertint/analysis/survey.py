"""Runs the detectors on a bounded part of a picture, and decides whether they show LSB replacement."""

import math
from dataclasses import dataclass

import numpy as np

from undertint.analysis import detectors

MAX_PIXELS = 1_000_000  # past this the estimates are limited by the photo's own bias, not by noise
STRIP_WIDTH = 32
MIN_SIDE = 16

# docs/analyze.md says how these were chosen, and what they achieve.
MIN_RATE = 0.04
MIN_CLIPPED_RATE = 0.3
MIN_STANDARD_ERRORS = 3.0
MIN_RUN_RATE = 0.6
MIN_RUN_ROWS = 4  # scans often end in a synthetic row or two
MIN_RUN_STANDARD_ERRORS = 8.0


@dataclass(frozen=True)
class Run:
    """Rows at the top or the bottom in which every sample seems to carry a bit."""

    edge: str  # "top" or "bottom"
    share: float  # of all rows


@dataclass(frozen=True)
class Survey:
    """What the four detectors say. Rates are shares of the samples, as in `detectors`."""

    chi_square: float
    chi_square_p: float
    rs: float
    sample_pairs: float
    weighted_stego: float
    threshold: float  # the lowest scattered rate that counts, on this picture
    run: Run | None

    @property
    def rate(self) -> float:
        """The best estimate, from 0 to 1."""
        scattered = min(max(sorted([self.rs, self.sample_pairs, self.weighted_stego])[1], 0.0), 1.0)
        return self.run.share if self.run else scattered

    @property
    def flagged(self) -> bool:
        return self.run is not None or min(self.rate, self.weighted_stego) > self.threshold


def survey(pixels: np.ndarray) -> Survey | None:
    """Examine (rows, columns, channels) samples. None when there are too few to say anything."""
    if min(pixels.shape[:2]) < MIN_SIDE:
        return None
    strips = _strips(pixels)
    evidence, weight = detectors.weighted_stego_terms(strips)
    rows = np.stack([term.sum(axis=(0, 1, 3), dtype=float) for term in (evidence, weight, evidence * evidence)])

    # Clipping piles samples up at black (even) and white (odd), which all four detectors mistake for embedding.
    tiles = _tiles(strips)
    clipped = (tiles.min(axis=(1, 2)) < 2) | (tiles.max(axis=(1, 2)) > np.iinfo(tiles.dtype).max - 2)
    mostly_clipped = clipped.mean() > 0.9
    tiles = tiles if mostly_clipped else tiles[~clipped]
    evidence, weight = detectors.weighted_stego_terms(tiles)
    standard_error = math.sqrt(np.sum(evidence * evidence, dtype=float)) / float(weight.sum(dtype=float))
    return Survey(
        *detectors.chi_square(tiles),
        rs=detectors.regular_singular(tiles),
        sample_pairs=detectors.sample_pairs(tiles),
        weighted_stego=detectors.weighted_stego(tiles),
        threshold=max(MIN_CLIPPED_RATE if mostly_clipped else MIN_RATE, MIN_STANDARD_ERRORS * standard_error),
        run=_run(rows, "top") or _run(rows[:, ::-1], "bottom"),
    )


def _strips(pixels: np.ndarray) -> np.ndarray:
    """(channels, strips, rows, columns): evenly spaced strips of full height, so that every row is seen."""
    pixels = pixels[: MAX_PIXELS // MIN_SIDE]
    height, width = pixels.shape[:2]
    if height * width <= MAX_PIXELS or width <= STRIP_WIDTH:
        strips = pixels[None]
    else:
        count = max(MAX_PIXELS // (height * STRIP_WIDTH), 1)
        starts = np.linspace(0, width - STRIP_WIDTH, count).astype(int)
        strips = np.stack([pixels[:, start : start + STRIP_WIDTH] for start in starts])
    return np.ascontiguousarray(np.moveaxis(strips, -1, 0))


def _tiles(strips: np.ndarray) -> np.ndarray:
    """(tiles, MIN_SIDE, MIN_SIDE), each of one channel."""
    rows, columns = (side // MIN_SIDE for side in strips.shape[-2:])
    grid = strips[..., : rows * MIN_SIDE, : columns * MIN_SIDE].reshape(-1, rows, MIN_SIDE, columns, MIN_SIDE)
    return grid.swapaxes(2, 3).reshape(-1, MIN_SIDE, MIN_SIDE)


def _run(rows: np.ndarray, edge: str) -> Run | None:
    """The likeliest end of a message written row after row (Ker, 2007), from each row's sums."""
    evidence, weight, variance = np.cumsum(rows, axis=1)
    end = int(np.argmax(evidence - weight / 2))
    dense = end + 1 >= MIN_RUN_ROWS and evidence[end] > MIN_RUN_RATE * weight[end]
    if dense and evidence[end] > MIN_RUN_STANDARD_ERRORS * math.sqrt(variance[end]):
        return Run(edge, (end + 1) / len(evidence))
    return None
