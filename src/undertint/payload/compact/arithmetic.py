"""An adaptive binary arithmetic coder.

One function serves both directions: `code_x(coder, context, value)` writes `value` and returns it, or ignores it and
returns what it read. So a codec is written once, and its two sides cannot drift apart.

A coder is one int64 array, which numba passes cheaply: its registers, its contexts, then the stream's bytes.
"""

import numpy as np
from numba.extending import register_jitable

from undertint.payload.fields import Malformed

MAX_STREAM_BYTES = 4_000_000
NUMBER_CONTEXTS = 50  # that `code_number` and `code_signed` use, from the one they are given

_WRITING, _LOW, _HIGH, _WINDOW, _POSITION, _CONTEXTS = range(6)
_STREAM = _CONTEXTS + 4096
_EVEN = 1 << 15
_SLOWEST = 254  # a context learns at the rate 1 / (uses + 2), down to this many uses
_MAX_EXPONENT = 24


def writer(room: int) -> np.ndarray:
    """Past `room` bytes it only counts."""
    coder = _fresh(room)
    coder[_WRITING] = 1
    return coder


def written(coder: np.ndarray) -> bytes:
    """The stream so far. One that outgrew the room has its true length, but not its content."""
    length = int(coder[_POSITION])
    stored = coder[_STREAM : _STREAM + length].astype(np.uint8).tobytes()
    return stored.ljust(length, b"\0") + bytes([(coder[_LOW] >> 24) + 1])


def reader(stream: bytes) -> np.ndarray:
    if len(stream) > MAX_STREAM_BYTES:
        raise Malformed("a reduced copy is too long")
    coder = _fresh(len(stream))
    coder[_STREAM:] = np.frombuffer(stream, np.uint8)
    coder[_WINDOW], coder[_POSITION] = int.from_bytes(stream[:4].ljust(4, b"\0")), 4
    return coder


def _fresh(length: int) -> np.ndarray:
    coder = np.zeros(_STREAM + length, np.int64)
    coder[_HIGH] = 0xFFFFFFFF
    coder[_CONTEXTS:_STREAM] = _EVEN << 8  # the chance of a 1 in 16 bits, then the uses in 8
    return coder


@register_jitable
def is_writing(coder: np.ndarray) -> bool:
    return coder[_WRITING] == 1


@register_jitable
def chance_of_one(coder: np.ndarray, context: int) -> float:
    return (coder[_CONTEXTS + context] >> 8) / 65536


@register_jitable
def _code(coder: np.ndarray, chance: int, bit: int) -> int:
    low, high = coder[_LOW], coder[_HIGH]
    middle = low + ((high - low) * chance >> 16)
    if not coder[_WRITING]:
        bit = 1 if coder[_WINDOW] <= middle else 0
    low, high = (low, middle) if bit else (middle + 1, high)
    while low >> 24 == high >> 24:
        place = _STREAM + coder[_POSITION]
        if not coder[_WRITING]:
            coder[_WINDOW] = (coder[_WINDOW] & 0xFFFFFF) << 8 | (coder[place] if place < len(coder) else 0)
        elif place < len(coder):
            coder[place] = low >> 24
        coder[_POSITION] += 1
        low, high = (low & 0xFFFFFF) << 8, (high & 0xFFFFFF) << 8 | 0xFF
    coder[_LOW], coder[_HIGH] = low, high
    return bit


@register_jitable
def code_bit(coder: np.ndarray, context: int, bit: int) -> int:
    chance, uses = coder[_CONTEXTS + context] >> 8, coder[_CONTEXTS + context] & 0xFF
    bit = _code(coder, chance, 1 if bit else 0)
    chance += (65536 - chance) // (uses + 2) if bit else -(chance // (uses + 2))
    coder[_CONTEXTS + context] = chance << 8 | min(uses + 1, _SLOWEST)
    return bit


@register_jitable
def code_number(coder: np.ndarray, context: int, number: int) -> int:
    """0 to 2**25 - 2, as the exponent of `number + 1` in unary and then its lower bits; the first of those adapts."""
    exponent = 0
    while exponent < _MAX_EXPONENT and code_bit(coder, context + exponent, (number + 1) >> exponent > 1):
        exponent += 1
    result = 1
    for shift in range(exponent - 1, -1, -1):
        bit = (number + 1) >> shift & 1
        bit = code_bit(coder, context + _MAX_EXPONENT + exponent, bit) if result == 1 else _code(coder, _EVEN, bit)
        result = result << 1 | bit
    return result - 1


@register_jitable
def code_signed(coder: np.ndarray, context: int, number: int) -> int:
    magnitude = code_number(coder, context, abs(number))
    return -magnitude if magnitude and code_bit(coder, context + NUMBER_CONTEXTS - 1, number < 0) else magnitude


@register_jitable
def bit_length(number: int) -> int:
    length = 0
    while number >> length:
        length += 1
    return length
