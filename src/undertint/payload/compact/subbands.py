"""Quantises and codes wavelet coefficients, and the mask of the samples that hold no value."""

import math
from collections.abc import Sequence

import numpy as np
from numba.extending import register_jitable

from undertint.compiled import compiled
from undertint.payload.compact import wavelet
from undertint.payload.compact.arithmetic import NUMBER_CONTEXTS, bit_length, chance_of_one, code_bit, code_number

# Where each group of contexts starts.
_BAND, _HOLE, _NONZERO, _SIGN, _MAGNITUDE = 0, 1, 257, 385, 601

CONTEXTS = _MAGNITUDE + 16 * NUMBER_CONTEXTS

_PRICE_OF_A_BIT = 0.12  # in squared steps


def code(
    coder: np.ndarray, shape: Sequence[int], plan: Sequence[int], coefficients: np.ndarray | None, step: float = 1
) -> np.ndarray:
    """Write `coefficients` in units of `step`, or read them. Returns the whole numbers that the stream holds."""
    levels = np.zeros(shape, np.int32)
    # How much has been seen at each place: in the level above, and in the bands of this level so far.
    above = siblings = np.zeros((shape[0], 1, 1, 1), np.uint8)
    current = len(plan)
    for level, orientation, box in wavelet.bands(shape[1:], plan):
        if level != current:
            above, current = siblings, level
            siblings = np.zeros((shape[0], *wavelet.low_shape(shape[1:], plan[: level + 1])), np.uint8)
        index = (slice(None), *box)
        wanted = np.zeros((0, 0, 0, 0), np.float32) if coefficients is None else coefficients[index]
        if code_bit(coder, _BAND, max(wanted.max(initial=0), -wanted.min(initial=0)) > 0.75 * step):
            halves = plan[level + 1] if level + 1 < len(plan) else 0
            band = np.zeros_like(levels[index])
            _code_band(coder, band, wanted.copy(), 1 / step, orientation, siblings, above, halves)
            levels[index] = band
    return levels


@register_jitable
def _at(band: np.ndarray, t: int, z: int, y: int, x: int) -> int:
    inside = t >= 0 and z >= 0 and 0 <= y < band.shape[2] and 0 <= x < band.shape[3]
    return band[t, z, y, x] if inside else 0


@compiled
def _code_band(
    coder: np.ndarray,
    band: np.ndarray,
    wanted: np.ndarray,
    scale: float,
    orientation: int,
    siblings: np.ndarray,
    above: np.ndarray,
    halves: int,
) -> None:
    for t, z, y, x in np.ndindex(band.shape):
        left, up, behind = _at(band, t, z, y, x - 1), _at(band, t, z, y - 1, x), _at(band, t, z - 1, y, x)
        near = 2 * (abs(left) + abs(up) + abs(behind))
        near += abs(_at(band, t, z, y - 1, x - 1)) + abs(_at(band, t, z, y - 1, x + 1))
        near += abs(_at(band, t, z, y, x - 2)) + abs(_at(band, t, z, y - 2, x))
        near += abs(_at(band, t, z - 1, y + 1, x)) + abs(_at(band, t, z - 1, y, x + 1))
        near += abs(_at(band, t - 1, z, y, x))
        parent = int(above[t, z >> (halves >> 2), y >> (halves >> 1 & 1), x >> (halves & 1)])
        sibling = int(siblings[t, z, y, x])
        context = _NONZERO + 16 * min(near if near < 3 else bit_length(near) + 1, 7)
        context += 4 * min(bit_length(parent), 3) + min(bit_length(sibling), 3)

        value = wanted[t, z, y, x] * scale if wanted.size else 0.0
        magnitude = int(abs(value) + 0.45)
        if magnitude == 1:  # a lone 1 often costs more than the error it saves
            chance = chance_of_one(coder, context)
            magnitude = int(2 * abs(value) - 1 > _PRICE_OF_A_BIT * (math.log2((1 - chance) / chance) + 1.5))
        if code_bit(coder, context, magnitude > 0):
            context = _MAGNITUDE + min(bit_length(near + sibling), 15) * NUMBER_CONTEXTS
            magnitude = 1 + code_number(coder, context, magnitude - 1)
            context = _SIGN + 27 * orientation + 13 + 9 * np.sign(behind) + 3 * np.sign(up) + np.sign(left)
            band[t, z, y, x] = -magnitude if code_bit(coder, context, value < 0) else magnitude
            siblings[t, z, y, x] = min(sibling + magnitude, 255)


@compiled
def code_holes(coder: np.ndarray, holes: np.ndarray) -> None:
    """Write, or read in place, a mask of zeros and ones."""
    for t, z, y, x in np.ndindex(holes.shape):
        context = _at(holes, t, z, y, x - 1) + 2 * _at(holes, t, z, y, x - 2) + 4 * _at(holes, t, z, y - 2, x)
        context += 8 * _at(holes, t, z, y - 1, x - 1) + 16 * _at(holes, t, z, y - 1, x)
        context += 32 * _at(holes, t, z, y - 1, x + 1) + 64 * _at(holes, t, z - 1, y, x)
        context += 128 * _at(holes, t - 1, z, y, x)
        holes[t, z, y, x] = code_bit(coder, _HOLE + context, _at(holes, t, z, y, x))
