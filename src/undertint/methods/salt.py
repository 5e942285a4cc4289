"""The random salt that `lsb` and `adaptive` store in one way, so that one Argon2id serves both.

The salt is 128 parities over a public pool of samples. Any picture has one, and random bits give nothing to test.
"""

import os
from weakref import WeakKeyDictionary

import numpy as np

from undertint.coding import parities
from undertint.envelope.keys import PUBLISHED_KEY, Key, Keyring
from undertint.envelope.sealing import NONCE_BYTES
from undertint.imaging.coefficients.glimpse import Glimpse
from undertint.imaging.coefficients.structure import Structure, Unsupported
from undertint.imaging.picture import Picture

SALT_BYTES = 16
SMALLEST_POOL, LARGEST_POOL = 192, 32768
FEWEST_SAMPLES = 2 * SMALLEST_POOL
PIXEL_SHARE, JPEG_SHARE = 16, 4  # the pool is one in this many of the samples, within those bounds

_PUBLIC = Key(PUBLISHED_KEY)
_found: "WeakKeyDictionary[Picture, Found | None]" = WeakKeyDictionary()


class Pool:
    """The public samples that hold the salt: one from each of many equal cells."""

    def __init__(self, count: int, share: int = PIXEL_SHARE) -> None:
        size = min(max(count // share, SMALLEST_POOL), LARGEST_POOL)
        self._cell = count // size
        offsets = _PUBLIC.stream("salt/offsets", size, "u4") % self._cell
        self.places = np.arange(size, dtype=np.uint32) * self._cell + offsets
        self.labels = _PUBLIC.stream("salt/labels", size * SALT_BYTES).reshape(size, SALT_BYTES)
        self.others = count - size
        self._others_before = np.append(self.places - np.arange(size, dtype=np.uint32), np.uint32(count))

    def other(self, ranks: np.ndarray) -> np.ndarray:
        """Where the samples outside the pool are, given their uint32 ranks among themselves."""
        cells = np.minimum(ranks // (self._cell - 1), len(self.places))
        return ranks + cells + (ranks >= self._others_before.take(cells))


class Found:
    """A picture's samples, and the salt that they spell."""

    def __init__(self, samples: np.ndarray | Glimpse, share: int) -> None:
        self.samples = samples
        self.pool = Pool(len(samples), share)
        self.salt = parities.read(samples[self.pool.places], self.pool.labels)


def fresh(keys: Keyring) -> bytes:
    """A new salt, whose Argon2id has started."""
    salt = os.urandom(SALT_BYTES)
    keys.prepare(salt)
    return salt


def find(picture: Picture) -> Found | None:
    """None if neither method can have written this picture."""
    if picture not in _found:
        _found[picture] = _find(picture)
    return _found[picture]


def _find(picture: Picture) -> Found | None:
    samples: np.ndarray | Glimpse
    if not picture.lossy:
        samples, share = distinct_channels(picture.pixels).reshape(-1), PIXEL_SHARE
    elif picture.format == "jpeg" and picture.data is not None:
        try:
            samples, share = Glimpse(Structure(picture.data)), JPEG_SHARE
        except Unsupported:
            return None
    else:
        return None
    return Found(samples, share) if len(samples) >= FEWEST_SAMPLES else None


def distinct_channels(pixels: np.ndarray) -> np.ndarray:
    """The pixels, with one channel if all are equal: a grey picture reads the same however it is stored."""
    grey = all((part[..., 1:] == part[..., :1]).all() for part in (pixels[::32, ::32], pixels))
    return pixels[..., :1] if grey else pixels


def nonce(salt: bytes) -> bytes:
    """The salt is fresh for each message, so it serves as the nonce too."""
    return salt[:NONCE_BYTES]


def masked(master: Key, method: str, header: bytes) -> bytes:
    """Hide a header under the key, or uncover it."""
    return (np.frombuffer(header, np.uint8) ^ master.stream(f"{method}/header/mask", len(header))).tobytes()
