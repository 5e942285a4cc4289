"""Error correction for a message: Reed-Solomon outside, LDPC inside. docs/format-coding.md specifies it."""

import math

import numpy as np

from . import ldpc, reed_solomon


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
    # A word that was mended wrongly has other parity bits all over, and the slots contradict them.
    return data if ldpc.information(llrs, encode(data, len(llrs))) > 0.8 * len(inner.bits) else None


def fewest_slots(length: int) -> int:
    """Return the fewest slots that hold `length` bytes, on a perfect channel."""
    return ldpc.fewest_slots(_inner_bits(length))


def information_needed(length: int, slots: int) -> float:
    """Return the bits of information, summed over the slots, at which 99% of messages of `length` bytes decode."""
    if slots < fewest_slots(length):
        return math.inf
    bits = _inner_bits(length)
    return min(slots, bits * (1.1 + 4 / math.sqrt(bits)))


def _inner_bits(length: int) -> int:
    return 8 * reed_solomon.coded_length(length)
