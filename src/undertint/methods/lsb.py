"""Replace the lowest bits of samples at keyed positions, using the fewest bits a sample that hold the message."""

import os
import struct
from collections.abc import Iterator

import numpy as np

from undertint.coding import parities
from undertint.envelope import sealing
from undertint.envelope.keys import Key, Keyring
from undertint.errors import DoesNotFit
from undertint.imaging import writing
from undertint.imaging.picture import Picture
from undertint.methods import salt as salts
from undertint.methods.contract import Attempt, Options, Reading
from undertint.methods.shuffle import Shuffle, reach
from undertint.progress import Progress, report

NAME = "lsb"
MOST_BITS = 7
HEADER = struct.Struct(">II")  # format version, length of the sealed message
HEADER_SAMPLES = 8 * HEADER.size
CHUNK = 1 << 16  # samples at a time; a multiple of 8, so that each chunk holds whole bytes


def capacity(cover: Picture, options: Options) -> int:
    return _capacity(writing.storable(cover, options.format).size)


def attempts(
    cover: Picture, message: bytes, keys: Keyring, options: Options, progress: Progress | None
) -> Iterator[Attempt]:
    salt = salts.fresh(keys)
    pixels = np.array(writing.storable(cover, options.format), order="C")
    samples, room = pixels.reshape(-1), _capacity(pixels.size)
    if len(message) > room or not room:
        raise DoesNotFit(
            f"the message needs {len(message):,} bytes, but {cover.name} holds {room:,} with lsb. Use a larger cover",
            len(message),
            room,
        )
    pool = salts.Pool(len(samples))
    whims = np.frombuffer(os.urandom(4 * len(pool.places)), np.uint32)  # to lsb, every sample costs the same
    samples[pool.places[parities.flips(samples[pool.places], pool.labels, whims, salt)]] ^= 1

    master = keys.master(salt)
    header = HEADER.pack(sealing.FORMAT_VERSION, len(message) + sealing.TAG_BYTES)
    sealed = sealing.seal(master, NAME, salts.nonce(salt), header, message)
    planes = _Planes(samples, pool, master)
    planes.write(0, salts.masked(master, NAME, header), 1, None)
    planes.write(HEADER_SAMPLES, sealed, _depth(len(sealed), pool), progress)
    yield Attempt(writing.write(pixels, cover, options.format), room, pixels=pixels)


def read(picture: Picture, keys: Keyring, options: Options) -> Reading | None:
    found = None if picture.lossy else salts.find(picture)
    if found is None or not isinstance(found.samples, np.ndarray):
        return None
    master = keys.master(found.salt)
    planes = _Planes(found.samples, found.pool, master)
    header = salts.masked(master, NAME, planes.read(0, HEADER.size, 1))
    version, length = HEADER.unpack(header)
    depth = _depth(length, found.pool)
    if version != sealing.FORMAT_VERSION or not 1 <= depth <= MOST_BITS:
        return None
    sealed = planes.read(HEADER_SAMPLES, length, depth)
    message = sealing.unseal(master, NAME, salts.nonce(found.salt), header, sealed)
    return None if message is None else Reading(message, NAME)


def _body_samples(pool: salts.Pool) -> int:
    return reach(pool.others) - HEADER_SAMPLES


def _capacity(count: int) -> int:
    if count < salts.FEWEST_SAMPLES:
        return 0
    return _body_samples(salts.Pool(count)) * MOST_BITS // 8 - sealing.TAG_BYTES


def _depth(length: int, pool: salts.Pool) -> int:
    return -(-8 * length // _body_samples(pool))


class _Planes:
    """The low bits of the samples outside the salt's pool, in keyed order."""

    def __init__(self, samples: np.ndarray, pool: salts.Pool, master: Key) -> None:
        self._samples, self._pool = samples, pool
        self._order = Shuffle(master, f"{NAME}/order", pool.others)

    def _chunks(self, start: int, length: int, depth: int) -> Iterator[tuple[slice, np.ndarray]]:
        """Runs of bytes, each with the places of the samples that hold it."""
        count = -(-8 * length // depth)
        for at in range(0, count, CHUNK):
            ranks = self._order.places(start + at, start + min(at + CHUNK, count))
            yield slice(at * depth // 8, (at + CHUNK) * depth // 8), self._pool.other(ranks)

    def write(self, start: int, data: bytes, depth: int, progress: Progress | None) -> None:
        padded = np.frombuffer(data + os.urandom(1), np.uint8)  # the last sample may have bits to spare
        for run, places in self._chunks(start, len(data), depth):
            report(progress, "hiding", run.start / len(data))
            values = self._samples[places] >> depth
            for plane in np.unpackbits(padded[run], count=len(places) * depth).reshape(-1, depth).T:
                values = values << 1 | plane
            self._samples[places] = values

    def read(self, start: int, length: int, depth: int) -> bytes:
        runs = []
        for _, places in self._chunks(start, length, depth):
            values = self._samples[places]
            runs.append(np.packbits(np.stack([values >> plane & 1 for plane in reversed(range(depth))], axis=1)))
        return np.concatenate(runs)[:length].tobytes()
