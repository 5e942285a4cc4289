"""The CDF 9/7 wavelet in fixed point, over (series, slices, rows, columns), scaled to keep energy.

The series axis (time, or colour) is decomposed completely. The other three follow a plan: one mask a level, finest
first, whose bits 4, 2 and 1 say which of them the level halves. So thick slices can wait for the other axes.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from undertint.compiled import compiled

Box = tuple[slice, ...]

# In units of 2**-16.
_LIFTS = (-103949, -3472, 57862, 29066)
_GROW, _SHRINK = 75340, 57007
_AXIS_BITS = {1: 4, 2: 2, 3: 1}


class Band(NamedTuple):
    level: int  # an index into the plan; len(plan) for the lowest band
    orientation: int  # the axes along which it is high-pass, as a mask
    box: Box  # over the last three axes


def forward(values: np.ndarray) -> list[int]:
    """Transform int64 `values` in place, and return the plan that was chosen for them."""
    for length in _halvings(len(values)):
        _lift(values[:length], 0, inverse=False)
    plan, low = [], values
    while low[0].size > 1:
        roughness = {axis: _roughness(low, axis) for axis in _AXIS_BITS if low.shape[axis] > 1}
        axes = [axis for axis, amount in roughness.items() if amount <= 3 * min(roughness.values())]
        for axis in axes:
            _lift(low, axis, inverse=False)
        plan.append(sum(_AXIS_BITS[axis] for axis in axes))
        low = low[(slice(None), *map(slice, _halved(low.shape[1:], plan[-1])))]
    return plan


def inverse(values: np.ndarray, plan: Sequence[int]) -> None:
    for mask, shape in reversed(list(zip(plan, _shapes(values.shape[1:], plan), strict=False))):
        for axis in (3, 2, 1):
            if mask & _AXIS_BITS[axis]:
                _lift(values[(slice(None), *map(slice, shape))], axis, inverse=True)
    for length in reversed(_halvings(len(values))):
        _lift(values[:length], 0, inverse=True)


def bands(shape: Sequence[int], plan: Sequence[int]) -> Iterator[Band]:
    """Coarsest first."""
    shapes = _shapes(shape, plan)
    yield Band(len(plan), 0, tuple(map(slice, shapes[-1])))
    for level in reversed(range(len(plan))):
        sides = list(zip(_AXIS_BITS.values(), shapes[level + 1], shapes[level], strict=True))
        for orientation in range(1, 8):
            if orientation & ~plan[level] == 0:
                box = tuple(slice(low, whole) if orientation & bit else slice(low) for bit, low, whole in sides)
                yield Band(level, orientation, box)


def _halved(shape: Sequence[int], mask: int) -> tuple[int, ...]:
    return tuple((side + 1) // 2 if mask & bit else side for bit, side in zip(_AXIS_BITS.values(), shape, strict=True))


def low_shape(shape: Sequence[int], plan: Sequence[int]) -> tuple[int, ...]:
    return _shapes(shape, plan)[-1]


def halvable(shape: Sequence[int]) -> int:
    return sum(bit for bit, side in zip(_AXIS_BITS.values(), shape, strict=True) if side > 1)


def _shapes(shape: Sequence[int], plan: Sequence[int]) -> list[tuple[int, ...]]:
    shapes = [tuple(shape)]
    for mask in plan:
        shapes.append(_halved(shapes[-1], mask))
    return shapes


def _halvings(length: int) -> list[int]:
    return [length, *_halvings((length + 1) // 2)] if length > 1 else []


def _roughness(values: np.ndarray, axis: int) -> float:
    return float(np.square(np.diff(values[0].astype(np.float32), axis=axis - 1)).mean(dtype=np.float64))


def _lift(values: np.ndarray, axis: int, inverse: bool) -> None:
    view = np.moveaxis(values, axis, 3)
    lines = np.ascontiguousarray(view).reshape(-1, view.shape[3])
    _lift_lines(lines, inverse)
    view[...] = lines.reshape(view.shape)


@compiled
def _lift_lines(values: np.ndarray, inverse: bool) -> None:
    """One level along each row, mirrored at both ends. The low half comes first."""
    length = values.shape[1]
    half = (length + 1) // 2
    line = np.empty(length, np.int64)
    for row in range(len(values)):
        for x in range(length):
            if inverse:
                line[x] = (values[row, x // 2 + x % 2 * half] * (_GROW if x % 2 else _SHRINK) + 32768) >> 16
            else:
                line[x] = values[row, x]
        for turn in range(4):
            stage = 3 - turn if inverse else turn
            for x in range(1 - stage % 2, length, 2):
                beside = line[abs(x - 1)] + line[x + 1 if x + 1 < length else x - 1]
                change = (_LIFTS[stage] * beside + 32768) >> 16
                line[x] += -change if inverse else change
        for x in range(length):
            if inverse:
                values[row, x] = line[x]
            else:
                values[row, x // 2 + x % 2 * half] = round(line[x] * 65536 / (_GROW if x % 2 else _SHRINK))
