"""Undoing a box filter that takes whole pixels, as Pillow's does.

Each output pixel then lies a little off its place, by a sawtooth that depends only on the two sizes. On an edge that is
noise to the lattice. The sawtooth shows in the picture itself, as a bump that follows the slope in each row and column.
"""

from collections.abc import Iterator

import numpy as np

from undertint.imaging.resample import derivative

_LONGEST = 2600  # pixels; in a larger picture the error is a small part of a grid pixel
_BLOCK = 8


def steadied(plane: np.ndarray) -> Iterator[np.ndarray]:
    """The likeliest corrections of a (height, width) plane. One that no box filter made only gets worse."""
    if max(plane.shape) > _LONGEST:
        return
    plane = plane.astype(np.float32)
    (height, width), down, across = plane.shape, derivative(plane, 0), derivative(plane, 1)
    for_y, for_x = _scores(plane.T, down.T), _scores(plane, across)

    def corrected(y: int, x: int, whole: int) -> np.ndarray:
        error = down * _offsets(y, height)[:, None] + across * _offsets(x, width)
        return plane - error / np.float32(whole + x / width)

    # Both sides were shrunk by one ratio, but for rounding.
    partners = _near(np.arange(width) * height / width) % height
    x = int((for_x + for_y[partners].max(axis=1)).argmax())
    y = int(partners[x, for_y[partners[x]].argmax()])
    yield corrected(y, x, 1)
    yield corrected(y, x, 2)  # the sawtooth does not tell the whole part of the ratio, which only scales it
    yield corrected(_quarter(for_y), _quarter(for_x), 1)


def _near(surpluses: np.ndarray | float) -> np.ndarray:
    return np.add.outer(np.rint(surpluses).astype(int), np.arange(-2, 3))


def _quarter(scores: np.ndarray) -> int:
    """The surplus at a ratio of 1.25, as from 1600 px to 1280. If it is exact, a codec's blocks hide its sawtooth."""
    near = _near(len(scores) / 4)
    return int(near[scores[near].argmax()]) if len(scores) % 4 else len(scores) // 4


def _offsets(surplus: np.ndarray | int, length: int) -> np.ndarray:
    """How far each output pixel is off, in source pixels, if the source's length is `surplus` modulo `length`."""
    edges = np.multiply.outer(np.int32(surplus), np.arange(length + 1, dtype=np.int32))
    rounding = np.float32(0.5) - ((edges + length // 2) % length).astype(np.float32) / length
    return (rounding[..., :-1] + rounding[..., 1:]) / 2


def _scores(plane: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """For each surplus of the source's width, how well its sawtooth explains the columns."""
    bump, width = _bump(plane), plane.shape[1]
    seen = (slope * bump / (np.square(slope) + np.square(bump) + 50)).sum(axis=0)
    most = np.quantile(np.abs(seen), 0.97)  # a long straight edge, such as the picture's own, is no evidence
    seen = seen.clip(-most, most)
    place = np.arange(width) % _BLOCK  # a codec's blocks make bumps of their own
    seen -= (np.bincount(place, seen) / np.bincount(place))[place]
    expected = _bump(_offsets(np.arange(width), width))
    return expected @ seen / (np.linalg.norm(expected, axis=1) + 1e-6)


def _bump(rows: np.ndarray) -> np.ndarray:
    return rows - (np.roll(rows, 1, axis=1) + np.roll(rows, -1, axis=1)) / 2
