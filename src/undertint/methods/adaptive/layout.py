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
SPREADS = range(32)
_FIELDS = struct.Struct(">BBBI")


@dataclass(frozen=True)
class Header:
    version: int
    height: int  # of the trellis
    spread: int  # the body lies in 2 ** spread samples a bit, or in all of them
    length: int  # of the sealed message, in bytes

    def __bytes__(self) -> bytes:
        return _FIELDS.pack(*astuple(self))

    @classmethod
    def parse(cls, data: bytes, samples: int) -> "Header | None":
        """None unless a writer could have put this in a picture with so many samples."""
        header = cls(*_FIELDS.unpack(data))
        known = header.version == sealing.FORMAT_VERSION and header.height in trellis.HEIGHTS
        fits = header.spread in SPREADS and sealing.TAG_BYTES <= header.length <= reach(samples) // 8
        return header if known and fits else None


def header_pool(master: Key, pool: salts.Pool) -> tuple[np.ndarray, np.ndarray]:
    """The places in the front whose parities spell the header, and their labels."""
    size = min(len(pool.places), reach(pool.others))
    places = pool.other(Shuffle(master, f"{NAME}/header/order", pool.others).places(0, size))
    return places, master.stream(f"{NAME}/header/labels", size * _FIELDS.size).reshape(size, -1)


def body(master: Key, salt: bytes, header: Header, samples: int) -> tuple[np.ndarray, trellis.Ternary]:
    """The places among the samples that the code runs over, and the code."""
    key = sealing.body_key(master, NAME, salts.nonce(salt))
    places = Shuffle(key, "order", samples).places(0, min(reach(samples), 8 * header.length << header.spread))
    return places, trellis.Ternary(key.stream("columns", 2 * trellis.COLUMNS, "u2").reshape(2, -1), header.height)
