"""Searches for the finest step at which a volume, a depth map or an array fits."""

import math

import numpy as np

from undertint.errors import InputError
from undertint.payload.compact import samples
from undertint.payload.compact.arithmetic import MAX_STREAM_BYTES
from undertint.payload.fields import Reader
from undertint.payload.reducing.search import Pulse, Reduction, change, decibels, fidelity, largest_that_fits
from undertint.payload.sources.models import Grid

_SETTINGS_AN_OCTAVE = 128
_NAMES = {"npy": "an array", "nii": "a NIfTI volume", "tif": "a TIFF stack", "png": "a 16-bit PNG picture"}


def reduce(grid: Grid, room: int, pulse: Pulse) -> Reduction | None:
    room, dtype = min(room, MAX_STREAM_BYTES), grid.values.dtype
    small = grid.shrunk(_within_limit(grid.values.shape, grid.layout.series))
    holes = small.values == 0 if grid.zero_is_hole else ~np.isfinite(small.values)
    values = _filled(small.values, holes) if holes.any() and not holes.all() else small.values
    if not np.abs(values).max() <= samples.MAX_MAGNITUDE or 0 < np.ptp(values) < 1e-30:
        raise InputError("its values are too large or too small, or none is a number")
    pulse()
    encoder = samples.Encoder(small.layout, dtype, values, holes if holes.any() else None)
    block = encoder.limit_holes(room // 3)
    finest, coarsest = encoder.steps
    finest = min(max(finest, 0 if dtype.kind == "f" else 0.25), coarsest)  # rounding hides anything finer
    settings = range(int(_SETTINGS_AN_OCTAVE * math.log2(coarsest / finest)) + 1)

    def attempt(setting: int) -> bytes:
        pulse()
        return encoder.encode(coarsest * 2 ** (-setting / _SETTINGS_AN_OCTAVE), room)

    start = round(_SETTINGS_AN_OCTAVE * (2 + 0.55 * math.log2(room)))
    found = largest_that_fits(attempt, room, settings, start, growth=0.9 / _SETTINGS_AN_OCTAVE)
    if found is None:
        return None
    copy = samples.decode(Reader(found.trial[1:]))[1]
    compared = ~holes & (copy != 0 if grid.zero_is_hole else np.isfinite(copy))
    squared = float(np.square(copy[compared] - values[compared]).mean()) if compared.any() else 0
    order = -1 if grid.layout.form in ("nii", "png") else 1
    loss = f"{_NAMES[grid.layout.form]} with {change(grid.values.shape[::order], copy.shape[::order], 'samples')}"
    loss += f", {fidelity(decibels(squared, float(np.ptp(values)) or 1))}"
    if squared:
        slope = abs(grid.layout.geometry[13]) if grid.layout.form == "nii" else 1
        loss += f" (RMS error {slope * math.sqrt(squared):.3g})"
    if copy.shape != grid.values.shape:
        loss += " against the smaller grid"
    if block > 1:
        loss += f"; gaps are rounded to blocks of {block}"
    return Reduction(found.trial, f".{grid.layout.form}", loss)


def _within_limit(shape: tuple[int, ...], series: int | None) -> tuple[int, ...]:
    """The longest axes give way first; time and colour never do."""
    side = max(shape)
    while True:
        capped = tuple(length if axis == series else min(length, side) for axis, length in enumerate(shape))
        if math.prod(capped) <= samples.MAX_SAMPLES:
            return capped
        side = side * 63 // 64


def _filled(values: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """Continue the values smoothly across the holes, from ever coarser means, so that their rims cost no bits."""
    sums, counts = np.where(holes, 0, values), (~holes).astype(np.float32)
    for axis, length in enumerate(values.shape):
        sums, counts = (np.add.reduceat(part, np.arange(0, length, 2), axis) for part in (sums, counts))
    coarse = sums / np.maximum(counts, 1)
    if not counts.all():
        coarse = _filled(coarse, counts == 0)
    for axis, length in enumerate(values.shape):
        index = np.arange(length)
        other = (index // 2 + index % 2 * 2 - 1).clip(0, coarse.shape[axis] - 1)
        coarse = 0.75 * coarse.take(index // 2, axis) + 0.25 * coarse.take(other, axis)
    return np.where(holes, coarse, values)
