"""Huffman tables: their codes, and fitting one to what it must code (ITU-T T.81, annexes C and K.2)."""

import heapq
from collections import Counter
from collections.abc import Iterator

import numpy as np

from undertint.imaging.coefficients.structure import Table

LONGEST_CODE = 16
GENERAL_SYMBOLS = 162  # an AC table with this many codes any sequential picture


def codes(table: Table) -> Iterator[tuple[int, int, int]]:
    """Each symbol with its code's length and value."""
    symbols, code = iter(table.symbols), 0
    for length, count in enumerate(table.counts, 1):
        for _ in range(count):
            yield next(symbols), length, code
            code += 1
        code <<= 1


def renewed(table: Table, counts: np.ndarray) -> Table:
    """A general table stays. One that was fitted to the cover is fitted again, as its encoder would have done."""
    general = len(table.symbols) >= GENERAL_SYMBOLS and set(np.flatnonzero(counts)) <= set(table.symbols)
    return table if general else _fitted(table.name, counts)


def _fitted(name: int, counts: np.ndarray) -> Table:
    """Ties break as in libjpeg. A spare symbol, 256, takes the code of all ones, which is forbidden."""
    trees = [(int(count), -symbol, [symbol]) for symbol, count in enumerate([*counts, 1]) if count]
    heapq.heapify(trees)
    depths: Counter[int] = Counter()
    while len(trees) > 1:
        rarest, other = heapq.heappop(trees), heapq.heappop(trees)
        depths.update(members := rarest[2] + other[2])
        heapq.heappush(trees, (rarest[0] + other[0], rarest[1], members))
    lengths = Counter(depths.values())
    for length in range(max(lengths), LONGEST_CODE, -1):
        while lengths[length]:
            shorter = next(n for n in range(length - 2, 0, -1) if lengths[n])
            lengths.subtract([length, length, shorter])
            lengths.update([length - 1, shorter + 1, shorter + 1])
    lengths[max(+lengths)] -= 1
    symbols = sorted(depths.keys() - {256}, key=lambda symbol: (depths[symbol], symbol))
    return Table(name, bytes(lengths[n] for n in range(1, LONGEST_CODE + 1)), bytes(symbols))
