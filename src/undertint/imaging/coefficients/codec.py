"""All of a JPEG's AC coefficients, and the same file with some of them changed. Importing this loads numba."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from undertint.imaging.coefficients import huffman, tables
from undertint.imaging.coefficients.structure import (
    AC,
    APP0,
    APP1,
    APP2,
    APP14,
    DHT,
    Scan,
    Segment,
    Structure,
    Table,
    Unsupported,
    join,
)
from undertint.imaging.orientation import minimal_exif

_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_SIZES = np.frexp(np.arange(1 << 15 | 1))[1].astype(np.uint8)


class Coefficients:
    """`first` is the first component's whole blocks, (rows, columns, 63) int16 in zigzag order, to be changed in place.

    DC coefficients never change, so they are kept as the differences or the scans that the file has.
    """

    def __init__(self, jpeg: Structure) -> None:
        self._jpeg, luma = jpeg, jpeg.components[0]
        self._units = (-(-jpeg.height // (8 * luma.down)), -(-jpeg.width // (8 * luma.across)))
        self._grids, total = [], 0  # for each component, where its blocks are in `_all`
        for component in jpeg.components:
            rows, columns = self._units[0] * component.down, self._units[1] * component.across
            self._grids.append(np.arange(total, total + rows * columns, dtype=np.uint32).reshape(rows, columns))
            total += rows * columns
        self._all = np.zeros((total, 64), np.int16)
        self._scans = [scan for scan in jpeg.scans if scan.band[1]]
        for scan in self._scans:
            self._decode(scan)
        padded = self._all[: self._grids[0].size].reshape(*self._grids[0].shape, 64)
        self.first = padded[: jpeg.height // 8, : jpeg.width // 8, 1:]

    @property
    def complete(self) -> bool:
        """Whether the scans store all of `first`, down to its lowest bit."""
        stored = np.zeros(64, bool)
        for scan in self._scans:
            if scan.band[3] == 0 and any(member[0] == 0 for member in scan.members):
                stored[scan.band[0] : scan.band[1] + 1] = True
        return bool(stored[1:].all())

    def write(self, orientation: int = 1) -> bytes:
        """The file with these coefficients, this EXIF orientation, and no metadata but what says how to show it."""
        counts: dict[Table, np.ndarray] = defaultdict(lambda: np.zeros(256, np.int64))
        tokens = [self._tokenise(scan, counts) for scan in self._scans]
        renewed = {table: tables.renewed(table, used) for table, used in counts.items()}
        changed = {
            segment: Segment(DHT, b"".join(bytes(renewed.get(table, table)) for table in defined))
            for segment, defined in self._jpeg.tables.items()
        }
        for scan, scan_tokens in zip(self._scans, tokens, strict=True):
            changed[scan.segment] = replace(scan.segment, coded=_pack(scan, scan_tokens, renewed))
        picture = [changed.get(segment, segment) for segment in self._jpeg.segments if not segment.is_metadata]
        return join(_viewing_metadata(self._jpeg, orientation) + picture)

    def _layout(self, scan: Scan) -> tuple[np.ndarray, np.ndarray, tuple[int, int, int, int], int]:
        """The blocks of each MCU, their tables, the band and the restart interval, as `huffman` takes them."""
        jpeg, luma, (rows, columns) = self._jpeg, self._jpeg.components[0], self._units
        parts, numbers = [], []
        for index, *pair in scan.members:
            grid, across, down = self._grids[index], jpeg.components[index].across, jpeg.components[index].down
            if len(scan.members) == 1:  # alone, a component is not padded to whole MCUs
                grid = grid[: -(-jpeg.height * down // (8 * luma.down)), : -(-jpeg.width * across // (8 * luma.across))]
                parts.append(grid.reshape(-1, 1))
            else:
                parts.append(grid.reshape(rows, down, columns, across).swapaxes(1, 2).reshape(rows * columns, -1))
            numbers += [pair] * parts[-1].shape[1]
        blocks = np.ascontiguousarray(np.hstack(parts))
        return blocks, np.array(numbers, np.int64), scan.band, scan.interval or len(blocks)

    def _decode(self, scan: Scan) -> None:
        lookup = np.zeros((2 * AC, 1 << 16), np.uint16)
        for number, table in scan.tables.items():
            for symbol, length, code in tables.codes(table):
                lookup[number, code << 16 - length : code + 1 << 16 - length] = length << 8 | symbol
        intervals = [part.replace(b"\xff\0", b"\xff") for part in _RESTART.split(scan.segment.coded)]
        starts = 8 * np.cumsum([0, *map(len, intervals)], dtype=np.int64)
        data = b"".join([*intervals, bytes(huffman.SLACK)])
        words = np.frombuffer(data, ">u4", len(data) // 4).astype(np.uint32)
        layout = blocks, _, _, interval = self._layout(scan)
        if len(intervals) * interval < len(blocks) or not huffman.decode(words, starts, lookup, self._all, *layout):
            raise Unsupported("its compressed data is damaged, or lacks its tables")

    def _tokenise(self, scan: Scan, counts: dict[Table, np.ndarray]) -> np.ndarray:
        layout = self._layout(scan)
        # Besides its coefficients, a block has at most a DC, three long runs of zeros, an end and a restart.
        tokens = np.empty(np.count_nonzero(self._all) + 6 * layout[0].size, np.uint32)
        used = np.zeros((huffman.TABLES, 256), np.int64)
        count = huffman.tokenise(self._all, *layout, _SIZES, tokens, used.reshape(-1))
        for number in {member[2] for member in scan.members}:
            counts[scan.tables[number]] += used[number]
        return tokens[:count]


def _pack(scan: Scan, tokens: np.ndarray, renewed: dict[Table, Table]) -> bytes:
    codes = np.zeros((huffman.TABLES, 256), np.int64)
    for number, table in scan.tables.items():
        for symbol, length, code in tables.codes(renewed.get(table, table)):
            codes[number, symbol] = length << 16 | code
    out = np.empty(8 * (len(tokens) + 1), np.uint8)
    return out[: huffman.pack(tokens, codes.reshape(-1), out)].tobytes()


def _viewing_metadata(jpeg: Structure, orientation: int) -> list[Segment]:
    """The pixel density without its thumbnail, the orientation, the profile and the colour transform."""

    def named(marker: int, name: bytes) -> list[Segment]:
        return [segment for segment in jpeg.segments if segment.marker == marker and segment.body.startswith(name)]

    kept = [Segment(APP0, segment.body[:12] + bytes(2)) for segment in named(APP0, b"JFIF\0")[:1]]
    if exif := minimal_exif(orientation):
        kept.append(Segment(APP1, exif))
    adobe = [Segment(APP14, segment.body[:12]) for segment in named(APP14, b"Adobe")[-1:]]
    return kept + named(APP2, b"ICC_PROFILE\0") + adobe
