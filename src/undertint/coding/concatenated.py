"""Error correction for a message: Reed-Solomon outside, LDPC inside. docs/format-coding.md specifies it."""

import math

import numpy as np

from . import ldpc, reed_solomon

# By rate, the information a bit at which an endless block would decode, rounded up from the protograph's thresholds.
_THRESHOLDS = {0.08: 1.08, 0.22: 1.074, 0.35: 1.063, 0.5: 1.05, 0.67: 1.038, 0.86: 1.03}
# Bits of likelihood, for each block, by which noise may favour a wrong codeword over the sent one.
_REPAIR_SLACK = 32


def encode(data: bytes, slots: int) -> np.ndarray:
    """Return `slots` code bits (uint8). `slots` is at least `fewest_slots(len(data))`."""
    return ldpc.encode(np.unpackbits(np.frombuffer(reed_solomon.encode(data), np.uint8)), slots)


def decode(llrs: np.ndarray, length: int) -> bytes | None:
    """Return the `length` bytes from one LLR a slot (above zero means bit 1), or None if they cannot be read."""
    inner = ldpc.estimate(llrs, _inner_bits(length))
    if inner is None:
        return None
    received = np.packbits(inner.bits).tobytes()
    data = reed_solomon.decode(received, length)
    if data is None or (inner.settled and data == received[:length]):
        return data
    # Four parity bytes can mend a word wrongly. That flips bits which the slots are sure of; a true repair does not.
    mended = ldpc.information(llrs, encode(data, len(llrs)))
    unmended = ldpc.information(llrs, ldpc.encode(inner.bits, len(llrs)))
    slack = _REPAIR_SLACK * ldpc.block_count(len(inner.bits))
    return data if mended >= max(len(inner.bits), unmended - slack) else None


def fewest_slots(length: int) -> int:
    """Return the fewest slots that hold `length` bytes, on a perfect channel."""
    return ldpc.fewest_slots(_inner_bits(length))


def information_needed(length: int, slots: int) -> float:
    """Return the bits of information, summed over the slots, at which 99% of messages of `length` bytes decode.

    It is infinite if the slots are too few. The curve is fitted to Gaussian slots of equal quality, which need a
    little more than uneven ones; benchmarks/coding.py checks it on both.
    """
    if slots < fewest_slots(length):
        return math.inf
    bits = _inner_bits(length)
    blocks = ldpc.block_count(bits)
    rate = bits / slots
    # Luck evens out as the root of a block's size, and of many blocks the unluckiest decides.
    bad_luck = 7 * (1 - rate) ** 0.6 * (1 + 0.1 * math.log(blocks)) / math.sqrt(bits / blocks)
    ratio = float(np.interp(rate, list(_THRESHOLDS), list(_THRESHOLDS.values()))) + bad_luck
    # Below the lowest rate the code bits repeat, and part of what a copy tells was known already.
    ratio *= 1 + 0.75 * ratio * max(0, ldpc.LOWEST_RATE - rate)
    return float(min(slots, bits * ratio))


def _inner_bits(length: int) -> int:
    return 8 * reed_solomon.coded_length(length)
