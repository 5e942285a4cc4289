"""Which slot holds what. A slot is one latent value: a channel of a cell.

The control slots (pilots and header) depend on the passphrase alone, and are drawn on a fixed canvas about the grid's
centre, so that any large part of the picture finds them. The body takes the others, by the message's own key.
"""

import numpy as np

from undertint.coding import ldpc
from undertint.envelope.keys import Key
from undertint.methods.neural.header import HEADER_BITS, METHOD, Setting

CANVAS = 96  # cells a side
LEAST_CELLS = 4  # a side
CONTROL_CHANNELS = 5
HEADER_CODE_BITS = 800
SHARES = (
    np.array([3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96, 128]) / 128
)  # of the canvas that control slots may take
# The least slots that a level takes, and the strength from which it takes five times as many.
_CONTROL_SLOTS = {"file": (600, 25), "messenger": (900, 52), "edit": (2200, 58)}
_PILOT_SHARE = 9 / 32


class Control:
    """The canvas, cut or padded to rows x columns cells. Arrays are (CONTROL_CHANNELS, rows, columns)."""

    def __init__(self, master: Key, rows: int, columns: int) -> None:
        key, count = master.derive(f"{METHOD}/control"), CONTROL_CHANNELS * CANVAS**2

        def drawn(values: np.ndarray, outside: float) -> np.ndarray:
            return centred(values.reshape(CONTROL_CHANNELS, CANVAS, CANVAS), rows, columns, outside)

        self.rank = drawn(key.fractions("rank", count), 1)
        self.dither = drawn(key.fractions("dither", count), 0)
        self.is_pilot = drawn(key.fractions("role", count), 1) < _PILOT_SHARE  # a pilot always spells a one
        self._code_bit = drawn(key.stream("bit", count, "u4") % HEADER_CODE_BITS, 0)

    def taken(self, setting: Setting) -> np.ndarray:
        return self.rank < control_share(setting)

    def symbols(self, header: bytes) -> np.ndarray:
        """What each slot would spell, were it taken."""
        return np.where(self.is_pilot, 1, 2 * header_code(header)[self._code_bit].astype(np.int8) - 1).astype(np.int8)

    def header_evidence(self, logits: np.ndarray, taken: np.ndarray) -> np.ndarray:
        """One log-likelihood ratio for each bit of the header's code."""
        carries = taken & ~self.is_pilot
        return np.bincount(self._code_bit[carries], logits[:CONTROL_CHANNELS][carries], HEADER_CODE_BITS)

    def header(self, logits: np.ndarray, taken: np.ndarray) -> bytes | None:
        bits = ldpc.decode(self.header_evidence(logits, taken), HEADER_BITS)
        return None if bits is None else np.packbits(bits).tobytes()


class Layout:
    """All the slots of one message."""

    def __init__(self, master: Key, body_key: Key, setting: Setting, channels: int) -> None:
        self.shape = (channels, setting.rows, setting.columns)
        self.control = Control(master, setting.rows, setting.columns)
        self.taken = self.control.taken(setting)
        limits = fill_limits(setting.fill, channels)
        filled = (int(np.count_nonzero(limits)), *self.shape[1:])  # channels past these are never drawn

        def drawn(label: str) -> np.ndarray:
            return body_key.fractions(label, int(np.prod(filled))).reshape(filled)

        self.body = np.zeros(self.shape, bool)
        self.body[: filled[0]] = drawn("rank") < limits[: filled[0]]
        self.body[:CONTROL_CHANNELS] &= ~self.taken
        self.dither = np.zeros(self.shape, np.float32)
        self.dither[: filled[0]] = drawn("dither")
        self.dither[:CONTROL_CHANNELS][self.taken] = self.control.dither[self.taken]
        self.count = int(np.count_nonzero(self.body))
        self._order = body_key.permutation("order", self.count)

    def symbols(self, header: bytes, code: np.ndarray | None = None) -> np.ndarray:
        """+1 for a one, -1 for a zero, 0 where unused. The uniform dither whitens them."""
        symbols = np.zeros(self.shape, np.int8)
        if code is not None:
            symbols[self.body] = 2 * code[self._order].astype(np.int8) - 1
        symbols[:CONTROL_CHANNELS][self.taken] = self.control.symbols(header)[self.taken]
        return symbols

    def code_evidence(self, logits: np.ndarray) -> np.ndarray:
        """The body's logits, in the order of its code."""
        evidence = np.empty(self.count, np.float32)
        evidence[self._order] = logits[self.body]
        return evidence


def header_code(header: bytes) -> np.ndarray:
    return ldpc.encode(np.unpackbits(np.frombuffer(header, np.uint8)), HEADER_CODE_BITS)


def control_share(setting: Setting) -> float:
    """A cover that carries badly gets a high fill and a large step, and its header needs more slots too."""
    cells = min(setting.rows, CANVAS) * min(setting.columns, CANVAS)
    least, hard = _CONTROL_SLOTS[setting.level]
    wanted = least * (5 if setting.strength >= hard else 1) + setting.fill * cells / 128
    return float(next((share for share in SHARES if share * CONTROL_CHANNELS * cells >= wanted), 1))


def body_slots(setting: Setting) -> int:
    """How many slots the body gets, on average over keys."""
    control_cells = min(setting.rows, CANVAS) * min(setting.columns, CANVAS)
    lost = min(setting.fill, CONTROL_CHANNELS) * control_share(setting) * control_cells
    return int(setting.fill * setting.rows * setting.columns - lost)


def fill_limits(fill: float, channels: int) -> np.ndarray:
    """The share of each channel's slots in use, as (channels, 1, 1).

    The first channels fill evenly, since one alone would draw stripes. The others follow one by one.
    """
    limits = np.clip(fill - np.arange(channels, dtype=float), 0, 1)
    limits[:CONTROL_CHANNELS] = min(1, fill / CONTROL_CHANNELS)
    return limits[:, None, None]


def centred(array: np.ndarray, rows: int, columns: int, outside: float) -> np.ndarray:
    """Cut or pad the last two axes about their middle. Old and new lengths differ by even numbers."""
    top, left = (array.shape[1] - rows) // 2, (array.shape[2] - columns) // 2
    cut = array[:, max(0, top) :, max(0, left) :][:, :rows, :columns]
    return np.pad(cut, ((0, 0), (max(0, -top),) * 2, (max(0, -left),) * 2), constant_values=outside)
