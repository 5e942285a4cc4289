"""A keyed order of a picture's samples, any part of which costs only its own length to compute."""

from math import isqrt

import numpy as np

from undertint.envelope.keys import Key

ROUNDS = 4
CHUNK = 1 << 15  # indices at a time, so that the rounds run in the cache


def reach(count: int) -> int:
    """How many of `count` indices a Shuffle orders: the last few, under the square root, are left out."""
    return count - count % isqrt(count) if count > 0 else 0


class Shuffle:
    """A Feistel network on the rows and columns of a nearly square grid, with random tables as round functions."""

    def __init__(self, key: Key, label: str, count: int) -> None:
        columns = isqrt(count)
        self._sides = (count // columns, columns)
        self._tables = [
            (key.stream(f"{label}/{turn}", self._sides[1 - turn % 2], "u8") % self._sides[turn % 2]).astype(np.uint32)
            for turn in range(ROUNDS)
        ]

    def places(self, start: int, stop: int) -> np.ndarray:
        """The entries from `start` to `stop` of a permutation of range(reach(count)), as uint32."""
        places = np.arange(start, stop, dtype=np.uint32)
        columns = self._sides[1]
        for at in range(0, len(places), CHUNK):
            part = places[at : at + CHUNK]
            row = part // columns
            halves = (row, part - row * columns)
            for turn, table in enumerate(self._tables):
                moved = halves[turn % 2]
                moved += table.take(halves[1 - turn % 2], mode="wrap")  # never wraps; spares the bounds check
                np.minimum(moved, moved - self._sides[turn % 2], out=moved)  # the remainder, by unsigned overflow
            part[:] = halves[0] * columns + halves[1]
        return places
