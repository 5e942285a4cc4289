"""A JPEG's segments: its frame, scans and tables (ITU-T T.81, annex B)."""

import re
import struct
from dataclasses import dataclass

from undertint.errors import InputError

SOI, EOI, SOS, DQT, DRI, DHT, COM = 0xD8, 0xD9, 0xDA, 0xDB, 0xDD, 0xC4, 0xFE
APP0, APP1, APP2, APP14 = 0xE0, 0xE1, 0xE2, 0xEE
SEQUENTIAL, PROGRESSIVE = (0xC0, 0xC1), 0xC2
AC = 4  # Huffman tables are numbered 0 to 3 for DC and 4 to 7 for AC
MOST_SCANS = 256  # encoders write about ten; thousands would only burn time

_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


class Unsupported(InputError):
    """The JPEG is damaged, or of a kind that only its pixels can be read from."""


@dataclass(frozen=True, eq=False)
class Segment:
    marker: int
    body: bytes
    coded: bytes = b""  # what follows a scan's header

    def __bytes__(self) -> bytes:
        return struct.pack(">BBH", 0xFF, self.marker, len(self.body) + 2) + self.body + self.coded

    @property
    def is_metadata(self) -> bool:
        return self.marker >= APP0


@dataclass(frozen=True, eq=False)
class Table:
    """A Huffman table: how many codes have each length from 1 to 16, and their symbols in order."""

    name: int
    counts: bytes
    symbols: bytes

    def __bytes__(self) -> bytes:
        return bytes([self.name]) + self.counts + self.symbols


@dataclass(frozen=True)
class Component:
    name: int
    across: int  # blocks in one MCU
    down: int
    quantiser: int


@dataclass(frozen=True)
class Scan:
    segment: Segment
    members: list[tuple[int, int, int]]  # index of the component, its DC table, its AC table
    tables: dict[int, Table]
    band: tuple[int, int, int, int]  # first and last coefficient, previous and present lowest bit
    interval: int  # MCUs between restart markers, or 0


class Structure:
    """An 8-bit, Huffman-coded JPEG, up to the end of its first picture."""

    def __init__(self, data: bytes) -> None:
        self.segments = _split(data)
        self.components: list[Component] = []
        self.scans: list[Scan] = []
        self.tables: dict[Segment, list[Table]] = {}
        self.steps: tuple[int, ...] = ()  # the first component's quantiser, in zigzag order
        try:
            self._interpret()
        except (struct.error, IndexError, KeyError) as error:
            raise Unsupported("its headers are damaged") from error
        if not self.steps or len(self.scans) > MOST_SCANS:
            raise Unsupported("its scans are missing or too many")

    def _interpret(self) -> None:
        quantisers: dict[int, tuple[int, ...]] = {}
        tables: dict[int, Table] = {}
        interval = 0
        for segment in self.segments:
            if segment.marker == DQT:
                quantisers |= _quantisers(segment.body)
            elif segment.marker == DHT:
                self.tables[segment] = _huffman_tables(segment.body)
                tables = tables | {AC * (table.name >> 4) + (table.name & 3): table for table in self.tables[segment]}
            elif segment.marker == DRI:
                (interval,) = struct.unpack(">H", segment.body)
            elif segment.marker == SOS:
                self.scans.append(scan := self._scan(segment, tables, interval))
                if not self.steps and any(member[0] == 0 for member in scan.members):
                    self.steps = quantisers[self.components[0].quantiser]
            elif not segment.is_metadata:
                self._frame(segment)

    def _frame(self, segment: Segment) -> None:
        if segment.marker not in (*SEQUENTIAL, PROGRESSIVE) or segment.body[0] != 8 or self.components:
            raise Unsupported("it is not an 8-bit, Huffman-coded JPEG")
        self.progressive = segment.marker == PROGRESSIVE
        self.height, self.width = struct.unpack_from(">HH", segment.body, 1)
        fields = struct.iter_unpack("BBB", segment.body[6:])
        self.components = [Component(name, size >> 4, size & 15, quantiser) for name, size, quantiser in fields]
        if not self.height * self.width:
            raise Unsupported("its header gives no size")
        first = self.components[0]
        if not all(0 < c.across <= first.across <= 4 and 0 < c.down <= first.down <= 4 for c in self.components):
            raise Unsupported("its brightness is subsampled")

    def _scan(self, segment: Segment, tables: dict[int, Table], interval: int) -> Scan:
        indices = {component.name: index for index, component in enumerate(self.components)}
        fields = struct.iter_unpack("BB", segment.body[1:-3])
        members = [(indices[name], both >> 4 & 3, AC + (both & 3)) for name, both in fields]
        first, last, bits = struct.unpack("BBB", segment.body[-3:])
        band = (first, last, bits >> 4, bits & 15) if members and self.progressive else (0, 63, 0, 0)
        if not members or not band[0] <= band[1] <= 63 or band[3] > 13:
            raise Unsupported("its headers are damaged")
        return Scan(segment, members, tables, band, interval)


def join(segments: list[Segment]) -> bytes:
    return b"".join([bytes([0xFF, SOI]), *map(bytes, segments), bytes([0xFF, EOI])])


def _split(data: bytes) -> list[Segment]:
    segments = []
    found = _MARKER.search(data, 2)
    while found and (marker := found[0][1]) != EOI:
        start = found.end()
        end = start + max(2, int.from_bytes(data[start : start + 2]))
        found = _MARKER.search(data, end)
        coded = data[end : found.start() if found else None].rstrip(b"\xff") if marker == SOS else b""
        segments.append(Segment(marker, data[start + 2 : end], coded))
    return segments


def _quantisers(body: bytes) -> dict[int, tuple[int, ...]]:
    found = {}
    while body:
        layout = struct.Struct(">64H" if body[0] >> 4 else "64B")
        found[body[0] & 15] = layout.unpack_from(body, 1)
        body = body[1 + layout.size :]
    return found


def _huffman_tables(body: bytes) -> list[Table]:
    found = []
    while body:
        name, counts = struct.unpack_from("B16s", body)
        (symbols,) = struct.unpack_from(f"{sum(counts)}s", body, 17)
        if name & ~0x13:
            raise Unsupported("its headers are damaged")
        found.append(Table(name, counts, symbols))
        body = body[17 + len(symbols) :]
    return found
