"""The 20 bytes that say how to read the rest. docs/format-neural.md specifies them."""

from dataclasses import astuple, dataclass

from undertint.envelope.keys import NEURAL_SALT, Key
from undertint.envelope.sealing import FORMAT_VERSION, NONCE_BYTES

METHOD = "neural"
SALT = NEURAL_SALT
LEVELS = ("file", "messenger", "edit")

_FIELD_BITS = (4, 2, 6, 7, 11, 11, 23)  # version, level, strength, density, rows / 2, columns / 2, length
HEADER_BITS = 8 * NONCE_BYTES + sum(_FIELD_BITS)
MAX_CELLS = 2 * (2**11 - 1)
MAX_LENGTH = 2**23 - 1

STEPS = tuple(2 * 2 ** (strength / 12) for strength in range(64))  # grey levels, half a decibel apart
FILLS = tuple(((17 + density % 16) << density // 16) / 128 for density in range(128))  # slots used, a cell


@dataclass(frozen=True)
class Setting:
    """How a message lies in a picture."""

    level: str
    strength: int
    density: int
    rows: int  # of cells; always even, so that the grid's centre is a corner of cells
    columns: int

    @property
    def step(self) -> float:
        return STEPS[self.strength]

    @property
    def fill(self) -> float:
        return FILLS[self.density]


@dataclass(frozen=True)
class Header:
    nonce: bytes
    setting: Setting
    length: int  # of the sealed message

    def pack(self, master: Key) -> bytes:
        level, strength, density, rows, columns = astuple(self.setting)
        values = (FORMAT_VERSION, LEVELS.index(level), strength, density, rows // 2, columns // 2, self.length)
        number = 0
        for value, bits in zip(values, _FIELD_BITS, strict=True):
            number = number << bits | value
        return self.nonce + (number ^ _mask(master, self.nonce)).to_bytes(8)

    @classmethod
    def unpack(cls, data: bytes, master: Key) -> "Header | None":
        nonce = data[:NONCE_BYTES]
        number = int.from_bytes(data[NONCE_BYTES:]) ^ _mask(master, nonce)
        values: list[int] = []
        for bits in reversed(_FIELD_BITS):
            number, value = divmod(number, 1 << bits)
            values.insert(0, value)
        version, level, strength, density, rows, columns, length = values
        if version != FORMAT_VERSION or level >= len(LEVELS) or not (rows and columns and length):
            return None
        return cls(nonce, Setting(LEVELS[level], strength, density, 2 * rows, 2 * columns), length)


def _mask(master: Key, nonce: bytes) -> int:
    """Two pictures with one passphrase and one setting must not share a header's bits."""
    return int.from_bytes(master.derive(f"{METHOD}/header", nonce).secret[:8])
