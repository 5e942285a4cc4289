"""Looks for text and files written into low bits in reading order, as simple tools write them."""

import itertools
import math
import re
from dataclasses import dataclass

import numpy as np

from undertint.analysis.content import TEXT, UNKNOWN, file_kind, kind_of, leading_text
from undertint.analysis.finding import Finding
from undertint.analysis.trailer import file_end
from undertint.errors import InputError

HEAD_BYTES = 256
MAX_PREFIX_BYTES = 8  # of a length or another header in front of the content
# The chance, at one place, that a photo's own bits spell a text as long. Few places are usual, so they may risk more.
MAX_CHANCE_USUAL = 1e-5
MAX_CHANCE = 1e-9
RANDOM_TEXT_BYTE = 0.42  # the chance that a random byte continues UTF-8 text
_CHUNK_PIXELS = 1 << 20


@dataclass(frozen=True)
class Layout:
    """An order of reading, in zsteg's words."""

    bits: int  # low bits of each sample, the highest of them first
    channels: str  # of r, g, b and a; a grey picture's channel is r
    bit_order: str  # "lsb" fills each byte from its top bit down, "msb" from its bottom bit up
    scan: str  # "xy" row by row, "yx" column by column, "xY" row by row from the bottom

    def __str__(self) -> str:
        return f"b{self.bits},{self.channels},{self.bit_order},{self.scan}"

    @property
    def usual(self) -> bool:
        """Whether this is the order that most tools write in."""
        return self.channels in ("rgb", "rgba") and (self.bit_order, self.scan) == ("lsb", "xy")

    @classmethod
    def parse(cls, text: str) -> "Layout":
        match = re.fullmatch(r"b([1-8]),([rgba]{1,4}),(lsb|msb),(xy|yx|xY)", text)
        if not match:
            raise InputError(
                f"{text!r} is not a layout. Write it as b1,rgb,lsb,xy: "
                "b1 to b8, channels from rgba, lsb or msb, and xy, yx or xY."
            )
        return cls(int(match[1]), match[2], match[3], match[4])


class LowBits:
    """A picture's samples as streams of bytes."""

    def __init__(self, pixels: np.ndarray, alpha: np.ndarray | None = None) -> None:
        self._planes = dict(zip("rgb", np.moveaxis(pixels, -1, 0), strict=False))
        if alpha is not None:
            self._planes["a"] = alpha
        self._pixels = pixels.shape[0] * pixels.shape[1]

    def layouts(self) -> list[Layout]:
        usual = ("rgb", "rgba", "bgr", "abgr", "ra", "r", "g", "b", "a")
        channels = [names for names in usual if set(names) <= set(self._planes)]
        choices = itertools.product((1, 2, 3, 4), channels, ("lsb", "msb"), ("xy", "yx", "xY"))
        return [Layout(*choice) for choice in choices]

    def length(self, layout: Layout) -> int:
        return self._pixels * len(layout.channels) * layout.bits // 8

    def read(self, layout: Layout, count: int | None = None) -> bytes:
        """The first `count` bytes, or all of them."""
        if missing := set(layout.channels) - set(self._planes):
            raise InputError(f"the picture has no channel {min(missing)}. Choose from {''.join(self._planes)}.")
        count = self.length(layout) if count is None else min(count, self.length(layout))
        pixels = math.ceil(8 * count / (len(layout.channels) * layout.bits))
        chunks = []
        for start in range(0, pixels, _CHUNK_PIXELS):
            samples = self._samples(layout, start, min(start + _CHUNK_PIXELS, pixels))
            bits = np.stack([samples >> shift & 1 for shift in reversed(range(layout.bits))], axis=-1)
            chunks.append(np.packbits(bits, bitorder="big" if layout.bit_order == "lsb" else "little").tobytes())
        return b"".join(chunks)[:count]

    def search(self) -> list[Finding]:
        """Every text or file found. Some of a text's bits often spell garbled text too: of those, the longest stays."""
        found = {layout: finding for layout in self.layouts() if (finding := self._examine(layout))}
        kept: dict[Layout, Finding] = {}
        for layout, finding in sorted(found.items(), key=lambda item: -len(item[1].data)):
            overlaps = any(layout.scan == other.scan and set(layout.channels) & set(other.channels) for other in kept)
            if finding.kind != TEXT or not overlaps:
                kept[layout] = finding
        return list(kept.values())

    def counted(self, share: float) -> Finding | None:
        """Unrecognised bytes behind a length that agrees with the share of rows in which the statistics saw them."""
        for layout in self.layouts():
            if layout.usual:
                start, count = self._binary_length(layout, self.read(layout, MAX_PREFIX_BYTES))
                if count and abs(count / self.length(layout) - share) < 0.01 + share / 10:
                    return Finding(str(layout), UNKNOWN, self.read(layout, start + count)[start:])
        return None

    def _samples(self, layout: Layout, start: int, stop: int) -> np.ndarray:
        planes = [self._planes[name] for name in layout.channels]
        planes = [plane.T if layout.scan == "yx" else plane[::-1] if layout.scan == "xY" else plane for plane in planes]
        return np.stack([plane.flat[start:stop] for plane in planes], axis=-1).astype(np.uint8).ravel()

    def _examine(self, layout: Layout) -> Finding | None:
        head = self.read(layout, HEAD_BYTES)
        data = self._after_length(layout, head)
        if data is not None:
            return Finding(str(layout), kind_of(data), data)
        for start in range(MAX_PREFIX_BYTES + 1):
            if kind := file_kind(head[start:]):
                data = self.read(layout)[start:]
                return Finding(str(layout), kind, data[: file_end(data, kind.suffix[1:])])
        for start in range(MAX_PREFIX_BYTES + 1):
            if _surely_text(leading_text(head[start:]), layout, start):
                return Finding(str(layout), TEXT, self._text(layout, start))
        return None

    def _after_length(self, layout: Layout, head: bytes) -> bytes | None:
        """The exact content behind stegano's length in digits, or behind stego-lsb's binary one."""
        if not layout.usual:
            return None
        digits = re.match(rb"([1-9]\d{0,9}):", head) if layout.bits == 1 else None
        start, count = (digits.end(), int(digits[1])) if digits else self._binary_length(layout, head)
        if not 0 < count <= self.length(layout) - start:
            return None
        content = head[start : start + count]
        text = leading_text(content)
        if len(text) >= min(count, len(head) - start - 3):  # the head may end inside a character
            certain = bool(digits) or count < HEAD_BYTES - start or _surely_text(text, layout)
        else:
            certain = bool(file_kind(content)) or (bool(digits) and count >= 100)
        return self.read(layout, start + count)[start:] if certain else None

    def _binary_length(self, layout: Layout, head: bytes) -> tuple[int, int]:
        width = math.ceil((8 * self.length(layout)).bit_length() / 8)
        return width, int.from_bytes(head[:width], "little")

    def _text(self, layout: Layout, start: int) -> bytes:
        count = HEAD_BYTES
        while len(text := leading_text(self.read(layout, start + count)[start:])) > count - 4:
            count *= 8
        return text


def _surely_text(text: bytes, layout: Layout, offset: int = 0) -> bool:
    """Smooth and flat areas spell printable bytes too ("UUUU", "3DUfeD"), so being printable is not enough."""
    start = text[:64]
    repetitive = len(set(start)) < 8 or len(set(itertools.pairwise(start))) < len(start) / 4
    if repetitive or max(map(start.count, set(start))) > 0.55 * len(start):
        return False
    # How often would a byte be printable, were the same samples shuffled?
    bits = np.unpackbits(np.frombuffer(text, np.uint8), bitorder="big" if layout.bit_order == "lsb" else "little")
    samples = bits[: len(bits) // layout.bits * layout.bits].reshape(-1, layout.bits)
    shuffled = np.random.default_rng(0).choice(samples, 2048)
    values = np.packbits(shuffled, bitorder="big" if layout.bit_order == "lsb" else "little")
    printable = max(float(np.mean((values >= 32) & (values < 127))), RANDOM_TEXT_BYTE)
    # Higher bits follow the picture's shapes, which shuffling does not imitate, so they need a longer text.
    chance = MAX_CHANCE_USUAL if layout.usual and not offset else MAX_CHANCE
    return bool(printable ** len(text) < chance ** min(layout.bits, 2.5))
