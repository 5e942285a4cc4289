"""Codes a set of grid points by halving its occupied cells, one axis at a time."""

import numpy as np

from undertint.compiled import compiled
from undertint.payload.compact.arithmetic import code_bit

_AXIS_BITS = 20  # of a cell's key, with slack so that a neighbour past the border is no other cell
_UNITS = np.array([1 << 2 * _AXIS_BITS, 1 << _AXIS_BITS, 1])


def code(coder: np.ndarray, depth: int, count: int, positions: np.ndarray | None = None) -> np.ndarray:
    """Write `count` different (count, 3) positions below 2**depth, or read them. Returns them in Z order.

    Raises ValueError on a stream that describes another number of points.
    """
    cells = np.zeros((1, 3), np.int64)
    shifts = np.full(3, depth)
    for level in range(3 * depth):
        axis = level % 3
        shifts[axis] -= 1
        keys = cells @ _UNITS
        beside = np.array([[_among(keys + sign * unit, keys) for sign in (-1, 1)] for unit in _UNITS])
        others = beside.sum(axis=(0, 1)) - beside[axis].sum(axis=0)
        crowding = min(3, (count // len(cells)).bit_length() - 1)
        contexts = 20 * crowding + 4 * others + 2 * beside[axis, 0] + beside[axis, 1]
        halves = np.stack([cells, cells], axis=1)
        halves[:, :, axis] = 2 * halves[:, :, axis] + (0, 1)
        occupied = np.zeros((len(cells), 2), bool)
        if positions is not None:
            occupied = _among(halves @ _UNITS, np.sort((positions >> shifts) @ _UNITS))
        _code_halves(coder, contexts, occupied)
        cells = halves[occupied]
        cells = cells[np.argsort(cells @ _UNITS, kind="stable")]
        if len(cells) > count:
            break
    if len(cells) != count:
        raise ValueError("the stream describes another number of points")
    return cells[z_order(cells)]


def z_order(positions: np.ndarray) -> np.ndarray:
    """The order of the Z curve, along which a point is usually close to the one before it."""
    curve = np.zeros(len(positions), np.int64)
    for bit in range(int(positions.max()).bit_length()):
        curve |= ((positions >> bit & 1) @ np.array([4, 2, 1])) << 3 * bit
    return np.argsort(curve)


def _among(keys: np.ndarray, ascending: np.ndarray) -> np.ndarray:
    return ascending[np.searchsorted(ascending, keys).clip(max=len(ascending) - 1)] == keys


@compiled
def _code_halves(coder: np.ndarray, contexts: np.ndarray, occupied: np.ndarray) -> None:
    for cell in range(len(contexts)):
        occupied[cell, 0] = code_bit(coder, 2 * contexts[cell], occupied[cell, 0])
        occupied[cell, 1] = not occupied[cell, 0] or code_bit(coder, 2 * contexts[cell] + 1, occupied[cell, 1]) == 1
