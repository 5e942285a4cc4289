"""The CPU's inner loops: check, quantise, mix and write back in one pass over the batch.

Each `mix_` takes `rows`, `secrets` and `out` as (batch, values), and fills the rows of `out` that `samples` lists.
`bits` is 0 for a sample that stays as it is. Every loop returns whether it met a value outside its range.
"""

from functools import partial

import numba
import numpy as np
from numpy import float32

from undertint.bitplanes import hide_picture
from undertint.compiled import compiled

Array = np.ndarray

SLACK = 0.49 / 255
"""How far outside [0, 1] a value may lie and still round to an 8-bit level."""

_inline = numba.njit(inline="always")
_loop = partial(compiled, error_model="numpy")
_hide_picture = _inline(hide_picture)


@_inline
def _hide(cover: int, secret: int, k: int) -> int:
    # numba widens every integer to 64 bits. Only with a constant k can LLVM narrow them again and fill its vectors.
    if k == 1:
        return _hide_picture(cover, secret, 1)
    if k == 2:
        return _hide_picture(cover, secret, 2)
    if k == 3:
        return _hide_picture(cover, secret, 3)
    if k == 4:
        return _hide_picture(cover, secret, 4)
    if k == 5:
        return _hide_picture(cover, secret, 5)
    if k == 6:
        return _hide_picture(cover, secret, 6)
    return _hide_picture(cover, secret, 7)


@_inline
def _hide_floats(cover: float32, secret: float32, step: float32) -> float32:
    """The same map on levels not yet rounded, with `step = 2**k`. It is exact, and saves converting to integers."""
    high = np.floor((cover + float32(0.5)) * (float32(1) / step))
    return high * step + np.floor((secret + float32(0.5)) * (step / float32(256)))


@_inline
def _clamp(level: float32) -> float32:
    return min(max(float32(0), level), float32(255))


@_inline
def _outside(value: float32) -> bool:
    return np.logical_not(abs(value - float32(0.5)) <= float32(0.5 + SLACK))  # NaN is outside


@_loop
def mix_bytes(rows: Array, secrets: Array, out: Array, bits: Array, partners: Array, samples: Array) -> bool:
    """For uint8."""
    for sample in samples:
        cover, secret, result, k = rows[sample], secrets[partners[sample]], out[sample], bits[sample]
        if k == 0:
            for i in range(cover.size):
                result[i] = cover[i]
        else:
            for i in range(cover.size):
                result[i] = _hide(cover[i], secret[i], k)
    return False


@_loop
def mix_unit(rows: Array, secrets: Array, out: Array, bits: Array, partners: Array, samples: Array) -> bool:
    """For float32 in [0, 1]."""
    outside = False
    for sample in samples:
        cover, secret, result, k = rows[sample], secrets[partners[sample]], out[sample], bits[sample]
        if k == 0:
            for i in range(cover.size):
                outside |= _outside(cover[i])
                result[i] = cover[i]
        else:
            for i in range(cover.size):
                outside |= _outside(cover[i])
                mixed = _hide_floats(cover[i] * float32(255), secret[i] * float32(255), float32(1 << k))
                result[i] = mixed * float32(1 / 255)
    return outside


@_loop
def mix_normalised(
    rows: Array, secrets: Array, out: Array, bits: Array, partners: Array, gain: Array, offset: Array, samples: Array
) -> bool:
    """For float32 whose 8-bit level is `value * gain + offset`. Both are given for each value of a row."""
    for sample in samples:
        cover, secret, result, k = rows[sample], secrets[partners[sample]], out[sample], bits[sample]
        if k == 0:
            for i in range(cover.size):
                result[i] = cover[i]
        else:
            for i in range(cover.size):
                shown, hidden = _clamp(cover[i] * gain[i] + offset[i]), _clamp(secret[i] * gain[i] + offset[i])
                result[i] = (_hide_floats(shown, hidden, float32(1 << k)) - offset[i]) / gain[i]
    return False


@_loop
def mark_classes(indices: Array, rows: Array) -> bool:
    """Put a 1 in each row, at its index."""
    for sample, index in enumerate(indices):
        if not 0 <= index < rows.shape[1]:
            return True
        rows[sample, index] = 1
    return False
