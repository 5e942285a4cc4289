"""The outer code: interleaved RS(255, 251) words, each of which mends two wrong bytes.

Parity is worked out for all words at once; reedsolo, which is slow, sees only the damaged ones.
"""

import functools
import math

import numpy as np
import reedsolo

PARITY_BYTES = 4
DATA_BYTES = 255 - PARITY_BYTES


def coded_length(length: int) -> int:
    """Return the size of `length` bytes with their parity."""
    return length + PARITY_BYTES * _word_count(length)


def encode(data: bytes) -> bytes:
    """Return the data followed by its parity."""
    return data + _parity(_words(data)).tobytes()


def decode(received: bytes, length: int) -> bytes | None:
    """Return the `length` bytes of data, or None if a word is seen to have more than two wrong bytes.

    Four parity bytes notice only about half of such words: the caller must confirm whatever was mended.
    """
    words = _words(received[:length])
    parity = np.frombuffer(received[length:], np.uint8).reshape(PARITY_BYTES, -1)
    for damaged in np.flatnonzero((_parity(words) != parity).any(0)):
        try:
            mended = _codec().decode(words[:, damaged].tobytes() + parity[:, damaged].tobytes())[0]
        except reedsolo.ReedSolomonError:
            return None
        words[:, damaged] = np.frombuffer(mended, np.uint8)
    return words.tobytes()[:length]


def _word_count(length: int) -> int:
    return max(1, math.ceil(length / DATA_BYTES))


def _words(data: bytes) -> np.ndarray:
    """Deal the bytes out to the words in turn, one word a column, and fill the last row with zeros."""
    count = _word_count(len(data))
    return np.pad(np.frombuffer(data, np.uint8), (0, -len(data) % count)).reshape(-1, count)


def _parity(words: np.ndarray) -> np.ndarray:
    """Return (4, words) parity bytes, by long division with each word's remainder in one 32-bit number."""
    feedback = _feedback()
    remainder = np.zeros(words.shape[1], np.uint32)
    for row in words:
        remainder = (remainder << 8) ^ feedback.take((remainder >> 24) ^ row)
    return remainder.astype(">u4").view(np.uint8).reshape(-1, PARITY_BYTES).T


@functools.cache
def _codec() -> reedsolo.RSCodec:
    return reedsolo.RSCodec(PARITY_BYTES, fcr=0, prim=0x11D, generator=2)


@functools.cache
def _feedback() -> np.ndarray:
    """Return the parity of each one-byte message."""
    return np.array([int.from_bytes(_codec().encode(bytes([byte]))[1:]) for byte in range(256)], np.uint32)
