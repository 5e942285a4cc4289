"""The keyed lattice (quantisation index modulation). Values are in lattice steps, and dither lies in [0, 1).

A symbol is +1 for a one, -1 for a zero, and 0 where a slot is unused.
"""

from torch import Tensor


def lattice_offset(values: Tensor, symbols: Tensor, dither: Tensor) -> Tensor:
    """Return the shortest move that makes each value spell its symbol. It lies in [-1/2, 1/2]."""
    offset = dither + (1 - symbols) / 4 - values
    return offset - offset.round()


def side_of_one(dither: Tensor) -> Tensor:
    """+1 where the point nearest zero that spells a one is positive, and -1 where it is negative.

    In a smooth region the values are all near zero, and a small push to that side says more than a full move.
    """
    return 1 - 2 * (dither >= 0.5).to(dither.dtype)
