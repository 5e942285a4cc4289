"""Where a key puts the header and the body, and what the header says. This is format: see docs/format-lossless.md."""

import struct
from dataclasses import astuple, dataclass

import numpy as np

from undertint.coding import trellis
from undertint.envelope import sealing
from undertint.envelope.keys import Key
from undertint.methods import salt as salts
from undertint.methods.shuffle import Shuffle, reach

NAME = "adaptive"
SPREADS = range(1, 32)
RUN = 16
_CHUNK = 2048  # runs that are transposed within the cache
_FIELDS = struct.Struct(">BBBBI")


@dataclass(frozen=True)
class Header:
    version: int
    height: int  # of the trellis
    split: int  # between its layers
    spread: int  # the body lies in 2 ** spread samples a bit, or in all of them
    length: int  # of the sealed message, in bytes

    def __bytes__(self) -> bytes:
        return _FIELDS.pack(*astuple(self))

    @classmethod
    def parse(cls, data: bytes, samples: int) -> "Header | None":
        """None unless a writer could have put this in a picture with so many samples."""
        header = cls(*_FIELDS.unpack(data))
        known = header.version == sealing.FORMAT_VERSION and header.height in trellis.HEIGHTS
        fits = header.spread in SPREADS and sealing.TAG_BYTES <= header.length <= reach(samples // RUN) * RUN // 8
        return header if known and fits else None


def header_pool(master: Key, pool: salts.Pool) -> tuple[np.ndarray, np.ndarray]:
    """The places in the front whose parities spell the header, and their labels."""
    size = min(len(pool.places), reach(pool.others))
    places = pool.other(Shuffle(master, f"{NAME}/header/order", pool.others).places(0, size))
    return places, master.stream(f"{NAME}/header/labels", size * _FIELDS.size).reshape(size, -1)


class Body:
    """The code, and the row of samples that it runs over.

    The key picks runs of neighbouring samples, since memory is read in runs. The row takes the first sample of
    each run, then the second of each, and so on: the code wants unrelated costs side by side.
    """

    def __init__(self, master: Key, salt: bytes, length: int, spread: int, samples: int) -> None:
        key = sealing.body_key(master, NAME, salts.nonce(salt))
        count = min(reach(samples // RUN), (8 * length << spread) // RUN)
        self._runs = Shuffle(key, "order", samples // RUN).places(0, count)
        self._draws = key.stream("columns", 2 * trellis.COLUMNS, "u2").reshape(2, -1)

    def code(self, header: Header) -> trellis.Ternary:
        return trellis.Ternary(self._draws, header.height, header.split)

    def row(self, values: np.ndarray) -> np.ndarray:
        """The body's part of `values`, which has an entry for each sample."""
        runs = values[: len(values) // RUN * RUN].reshape(-1, RUN)
        row = np.empty((RUN, len(self._runs)), values.dtype)
        for at in range(0, len(self._runs), _CHUNK):
            row[:, at : at + _CHUNK] = runs.take(self._runs[at : at + _CHUNK], axis=0).T
        return row.reshape(-1)

    def places(self, indices: np.ndarray) -> np.ndarray:
        """Where these entries of the row are among the samples."""
        within, run = np.divmod(indices, len(self._runs))
        return self._runs[run] * RUN + within
