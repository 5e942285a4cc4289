"""Syndrome-trellis codes: the cheapest changes of +1 and -1 that make samples spell a message.

Filler, Judas and Fridrich, "Minimizing additive distortion in steganography using syndrome-trellis codes", 2011.
Reading needs neither the costs nor numba.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

HEIGHTS = range(5, 17)
COLUMNS = 1 << 16  # random draws for each layer, repeated along the samples
SPLITS = 256  # the upper layer's share of the message is counted in these parts
ROWS, LOOKAHEAD = 1024, 64  # searched at a time, which bounds the memory; paths merge within a few heights
SURVEYED = 1 << 16  # samples that stand for all of them when planning
ENTROPY_KEPT = 0.995
FEWEST_CANDIDATES, MOST_CANDIDATES = 3, 32  # for each bit of the message
STEPS = 8  # of the search's byte-sized costs, in one nat


class Binary:
    """A band of parity checks: `length` bits from `count`, each of which enters `height` checks in a row.

    The band overhangs the message at both ends, so that the first bit has as many ways to change as any other.
    """

    def __init__(self, draws: np.ndarray, height: int, count: int, length: int) -> None:
        columns = draws.astype(np.uint16) & (1 << height) - 1 | 1 | 1 << height - 1
        self._columns = np.tile(columns, -(-count // len(columns)))[:count]
        self._height, self._length = height, length
        blocks = length + height - 1
        self._starts = np.arange(blocks + 1, dtype=np.int64) * count // blocks

    def read(self, bits: np.ndarray) -> np.ndarray:
        sums = np.bitwise_xor.reduceat(self._columns * bits, self._starts[:-1])
        checks = np.zeros(self._length, np.uint16)
        for shift in range(self._height):
            checks ^= sums[self._height - 1 - shift :][: self._length] >> shift
        return (checks & 1).astype(np.uint8)

    def flips(
        self, bits: np.ndarray, free: np.ndarray, costs: np.ndarray, message: np.ndarray, step: Callable[[float], None]
    ) -> np.ndarray | None:
        """Which of the rising indices `free`, at these costs in nats, to flip. None if no choice spells `message`."""
        from undertint.coding import viterbi

        overhang = self._height - 1
        wanted = np.concatenate([np.zeros(overhang, np.uint8), message ^ self.read(bits)])
        starts = np.searchsorted(free, self._starts)
        columns = self._columns.take(free)
        for block in range(overhang):
            columns[starts[block] : starts[block + 1]] &= 0xFFFF << overhang - block & 0xFFFF
        runs = [(row, min(row + ROWS + LOOKAHEAD, len(wanted))) for row in range(0, len(wanted), ROWS)]
        longest = max(starts[stop] - starts[row] for row, stop in runs)
        choices = np.empty((longest, (1 << self._height) // viterbi.LANES), np.uint32)
        steps = np.minimum(costs * STEPS + 0.5, viterbi.DEAD // 2).astype(np.uint8)
        old, new = _aligned(2 << self._height).reshape(2, -1)
        flipped, state = np.zeros(len(free), bool), 0
        for row, stop in runs:
            step(row / len(wanted))
            old[:], old[state] = viterbi.DEAD, 0
            rows = starts[row : stop + 1], wanted[row:stop]
            state = viterbi.search(columns, steps, *rows, ROWS, old, new, choices, flipped)
            if state < 0:
                return None
        return flipped


@dataclass(frozen=True)
class Ternary:
    """Two binary codes: one on each sample's second bit, then one on its lowest. `draws` is (2, COLUMNS) uint16."""

    draws: np.ndarray
    height: int
    split: int

    def _layers(self, count: int, length: int) -> tuple[Binary, Binary, int]:
        cut = length * self.split // SPLITS
        upper, lower = (
            Binary(row, self.height, count, n) for row, n in zip(self.draws, (cut, length - cut), strict=True)
        )
        return upper, lower, cut

    def read(self, samples: np.ndarray, length: int) -> np.ndarray:
        """`length` bits from at least `length + height` integer samples."""
        upper, lower, _ = self._layers(len(samples), length)
        low = samples.astype(np.uint8)
        return np.concatenate([upper.read(low >> 1 & 1), lower.read(low & 1)])

    def changes(
        self, samples: np.ndarray, plan: "Plan", message: np.ndarray, step: Callable[[float], None] = lambda done: None
    ) -> np.ndarray | None:
        """An int8 -1, 0 or +1 for each sample, after which `read` gives the bits of `message`. None if none do."""
        upper, lower, cut = self._layers(len(samples), len(message))
        free, prices = plan.free, plan.prices
        low, changes = samples.astype(np.uint8), np.zeros(len(samples), np.int8)
        # Of a sample's two neighbours, one differs in both bits. The other is left to the lower layer.
        both = upper.flips(low >> 1 & 1, free, _upper_prices(prices), message[:cut], lambda done: step(done / 2))
        if both is None:
            return None
        moved, rest = free[both], free[~both]
        changes[moved] = np.where(low[moved] & 1, 1, -1)
        low[moved] ^= 1
        one = lower.flips(low & 1, rest, prices[~both], message[cut:], lambda done: step((1 + done) / 2))
        if one is None:
            return None
        changes[rest[one]] = np.where(low[rest[one]] & 1, -1, 1)
        return changes


class Plan:
    """What an ideal coder would do with `length` bits, given float32 costs that are positive and in random order.

    `free` is the samples worth searching, and `prices` the log odds against changing each. The search takes time
    only for these, so leaving out what an ideal coder would hardly ever change makes it quick. An infinite cost is
    never among them. With the layers' shares at `split`, a sample is as likely to rise as to fall.
    """

    def __init__(self, costs: np.ndarray, length: int) -> None:
        self.free, self.prices, self.split = np.empty(0, np.intp), costs[:0], SPLITS // 2
        usable = np.count_nonzero(np.isfinite(costs))
        if not usable:
            return
        survey = costs[: SURVEYED * len(costs) // usable]
        survey = np.sort(survey[np.isfinite(survey)])
        bits = length * len(survey) / usable
        survey = survey[: int(MOST_CANDIDATES * bits) + 1]
        scale = _steepness(survey, bits)
        prices = survey * scale
        entropy = np.cumsum(_entropy(prices))
        last = max(int(np.searchsorted(entropy, ENTROPY_KEPT * entropy[-1])), int(FEWEST_CANDIDATES * bits))
        free = np.flatnonzero(costs <= survey[min(last, len(survey) - 1)])
        self.free = free[:: max(1, len(free) // (MOST_CANDIDATES * length))]  # many may tie at the last cost
        self.prices = costs[self.free] * scale
        self.split = round(float(SPLITS * _entropy(_upper_prices(prices), ways=1).sum() / entropy[-1]))


def _upper_prices(prices: np.ndarray) -> np.ndarray:
    """The log odds against one given direction, when staying and the other direction both count as not taking it."""
    return prices + np.log1p(np.exp(-prices))


def _steepness(costs: np.ndarray, bits: float) -> float:
    """The lambda at which changes with odds exp(-lambda * cost), in each direction, carry this many bits."""
    low, high = np.log(1e-3 / costs.max()), np.log(40 / costs.min())
    while high - low > 0.01:
        middle = (low + high) / 2
        low, high = (middle, high) if _entropy(costs * np.exp(middle)).sum() > bits else (low, middle)
    return float(np.exp((low + high) / 2))


def _entropy(prices: np.ndarray, ways: int = 2) -> np.ndarray:
    """Bits in the choice between staying and so many ways to change, each with odds exp(-price)."""
    odds = ways * np.exp(-np.minimum(prices, 60))
    return (np.log1p(odds) + prices * odds / (1 + odds)) / np.log(2)


def _aligned(count: int) -> np.ndarray:
    """Bytes that start on a cache line; vectors that straddle two run at half the speed."""
    room = np.empty(count + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:count]
