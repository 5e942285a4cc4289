"""Runs the detectors on a bounded part of a picture, and decides whether they show LSB replacement."""

import math
from dataclasses import dataclass

import numpy as np

from undertint.analysis import detectors

MAX_PIXELS = 1_500_000  # past this the estimates are limited by the photo's own bias, not by noise
STRIP_WIDTH = 32
MIN_SIDE = 16

# Chosen on photos other than those that the false-alarm rate is measured on: see docs/analyze.md.
MIN_RATE = 0.04
MIN_STANDARD_ERRORS = 3.0
MIN_RUN_RATE = 0.6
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
    samples = _strips(pixels)
    evidence, weight = detectors.weighted_stego_terms(samples)
    rows = np.stack([term.sum(axis=(0, 1, 3), dtype=float) for term in (evidence, weight, evidence * evidence)])
    total_evidence, total_weight, total_variance = rows.sum(axis=1).tolist()
    return Survey(
        *detectors.chi_square(samples),
        rs=detectors.regular_singular(samples),
        sample_pairs=detectors.sample_pairs(samples),
        weighted_stego=total_evidence / total_weight,
        threshold=max(MIN_RATE, MIN_STANDARD_ERRORS * math.sqrt(total_variance) / total_weight),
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


def _run(rows: np.ndarray, edge: str) -> Run | None:
    """The likeliest end of a message written row after row (Ker, 2007), from each row's sums."""
    evidence, weight, variance = np.cumsum(rows, axis=1)
    end = int(np.argmax(evidence - weight / 2))
    dense = evidence[end] > MIN_RUN_RATE * weight[end]
    if dense and evidence[end] > MIN_RUN_STANDARD_ERRORS * math.sqrt(variance[end]):
        return Run(edge, (end + 1) / len(evidence))
    return None
