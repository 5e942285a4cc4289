"""Which samples are mixed, with whom, and how deep."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
import torch

from undertint.augment.arrays import Array, Table, cheapest
from undertint.compiled import compiled
from undertint.errors import InputError

Bits = int | tuple[int, int] | Mapping[int, float]

TICKETS = 2**24
"""Each draw is an integer below this, which float32 holds exactly."""


def thresholds(bits: Bits) -> Table:
    """For k from 0 to 7, how many tickets give a depth of at most k."""
    weights: dict[int, float] = {}
    if isinstance(bits, Mapping):
        weights = dict(bits)
    elif isinstance(bits, Sequence) and len(bits) == 2 and all(k in range(1, 8) for k in bits):
        weights = {k: 1 for k in range(1, 8) if bits[0] <= k <= bits[1]}
    else:
        weights = {k: 1 for k in range(1, 8) if k == bits}
    if not any(weights.values()) or not all(k in range(1, 8) and 0 <= w < math.inf for k, w in weights.items()):
        raise InputError(
            f"bits must be a number from 1 to 7, a range such as (1, 7) or weights such as {{6: 1, 7: 2}}, not {bits!r}"
        )
    sums = list(accumulate(weights.get(k, 0) for k in range(8)))
    return Table([TICKETS * total / sums[-1] for total in sums])


def draw(
    count: int, p: float, depths: Table, generator: torch.Generator | None, device: torch.device
) -> tuple[Array, Array, Array]:
    """Each sample's bits (0 if it is not mixed), its partner (then itself), and two tickets that place its patch."""
    source = device if generator is None else generator.device
    tickets = cheapest(torch.randint(TICKETS, (5, count), generator=generator, device=source))
    winning = round(p * TICKETS) if count > 1 else 0
    if isinstance(tickets, np.ndarray):
        return _pair_on_host(tickets, winning, depths.beside(tickets), np.arange(count))
    return _pair(tickets, winning, depths.beside(tickets), torch.arange(count, device=source))


def _pair(tickets: Array, winning: int, depths: Array, samples: Array) -> tuple[Array, Array, Array]:
    """Operators only, so that it serves both torch and numba."""
    mixed = tickets[0] < winning
    bits = (tickets[1][:, None] >= depths).sum(1)
    steps = 1 + tickets[2] * (len(samples) - 1) // TICKETS
    return bits * mixed, (samples + steps * mixed) % len(samples), tickets[3:]


_pair_on_host = compiled(_pair)
