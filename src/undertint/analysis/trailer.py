"""Finds where a picture's file ends, and what follows it."""

import re
import struct
from collections.abc import Callable

from undertint.analysis.content import UNKNOWN, Kind, file_kind, first_foreign_file, kind_of
from undertint.analysis.finding import Finding

_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_TIFF_TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4}
_TIFF_DIRECTORY_TAGS = (330, 34665, 34853, 40965)  # reduced pictures, Exif, GPS, interoperability
_TIFF_DATA_TAGS = ((273, 279), (324, 325), (513, 514))  # offsets and lengths of strips, tiles and a JPEG preview
_BOXES = (b"ftyp", b"meta", b"mdat", b"moov", b"moof", b"free", b"skip", b"uuid", b"mpvd", b"sefd")


def trailers(data: bytes, format: str) -> list[Finding]:
    """What follows the picture: first what cameras are known to add, then anything else."""
    end = file_end(data, format)
    if end is None:
        return []
    found = []
    if format == "jpeg" and (announced := _announced_end(data, end)) > end:
        kind = Kind("previews, maps or video that cameras add", ".bin")
        found.append(Finding("trailer", kind, data[end:announced], ordinary=True))
        end = announced
    if rest := data[end:]:
        padding = not rest.strip(b"\0\xff\r\n")
        found.append(Finding("trailer", Kind("padding", UNKNOWN.suffix) if padding else kind_of(rest), rest, padding))
    return found


def file_end(data: bytes, format: str) -> int | None:
    """The length of the file that `data` starts with. None when it is cut off or its structure does not tell."""
    try:
        end = _ENDS[format](data) if format in _ENDS else None
    except (struct.error, IndexError):
        return None
    return end if end is not None and end <= len(data) else None


def _announced_end(data: bytes, end: int) -> int:
    """Past the further pictures of a multi-picture file, a motion photo's video and Samsung's own directory."""
    head = data[:end]
    if b"MPF\0" in head:
        while (start := data.find(b"\xff\xd8\xff", end, end + 4096)) >= 0 and not data[end:start].strip(b"\0\xff"):
            if (after := _jpeg_end(data, start)) is None:
                break
            end = after
    directory = data.rfind(b"SEFH", end)
    if directory >= 0 and (last := data.find(b"SEFT", directory)) >= 0:
        return last + 4
    if (b"MotionPhoto" in head or b"MicroVideo" in head) and file_kind(data[end : end + 8]):
        return _boxes_end(data, end)
    if b"Exif\0\0" in head[:64] and data.startswith(bytes(32), end):
        return first_foreign_file(data, end)  # older cameras pad to a sector, then add a preview in their own format
    return end


def _jpeg_end(data: bytes, position: int = 0) -> int | None:
    while marker := _JPEG_MARKER.search(data, position):
        position = marker.end()
        if marker[0] == b"\xff\xd9":
            return position
        position += int.from_bytes(data[position : position + 2])
    return None


def _png_end(data: bytes) -> int:
    position, name = 8, b""
    while name != b"IEND":
        length, name = struct.unpack_from(">I4s", data, position)
        position += 12 + length
    return position


def _gif_end(data: bytes) -> int:
    def palette(flags: int) -> int:
        return 3 * (2 << (flags & 7)) if flags & 0x80 else 0

    position = 13 + palette(data[10])
    while data[position] != 0x3B:
        position += 11 + palette(data[position + 9]) if data[position] == 0x2C else 2
        while data[position]:
            position += 1 + data[position]
        position += 1
    return position + 1


def _riff_end(data: bytes) -> int:
    (length,) = struct.unpack_from("<I", data, 4)
    return 8 + length


def _bmp_end(data: bytes) -> int | None:
    (length,) = struct.unpack_from("<I", data, 2)
    return length or None


def _boxes_end(data: bytes, position: int = 0) -> int:
    while data[position + 4 : position + 8] in _BOXES:
        length = int.from_bytes(data[position : position + 4])
        if length == 1:
            length = int.from_bytes(data[position + 8 : position + 16])
        if length < 8:  # 0 means "to the end of the file"
            return len(data)
        position += length
    return position


def _tiff_end(data: bytes) -> int | None:
    """The last byte that any directory points to."""
    order = "<" if data[:2] == b"II" else ">"
    version, first = struct.unpack_from(order + "HI", data, 2)
    if version != 42:
        return None
    end, waiting, seen = 8, [first], {0}
    budget = len(data)  # honest directories do not overlap, so together they are shorter than the file
    while waiting:
        if (position := waiting.pop()) in seen:
            continue
        seen.add(position)
        (count,) = struct.unpack_from(order + "H", data, position)
        link = position + 2 + 12 * count
        numbers = {}
        for entry in range(position + 2, link, 12):
            tag, kind, items, offset = struct.unpack_from(order + "HHII", data, entry)
            length = items * _TIFF_TYPE_BYTES.get(kind, 0)
            if (budget := budget - 1 - length) < 0:
                return None
            start = offset if length > 4 else entry + 8
            end = max(end, start + length)
            if kind in (3, 4, 13):
                numbers[tag] = struct.unpack_from(f"{order}{items}{'H' if kind == 3 else 'I'}", data, start)
        for offsets, lengths in _TIFF_DATA_TAGS:
            end = max([end, *map(sum, zip(numbers.get(offsets, ()), numbers.get(lengths, ()), strict=False))])
        waiting += [child for tag in _TIFF_DIRECTORY_TAGS for child in numbers.get(tag, ())]
        waiting += struct.unpack_from(order + "I", data, link)
        end = max(end, link + 4)
    return end


def _zip_end(data: bytes) -> int | None:
    directory = data.rfind(b"PK\x05\x06\0\0\0\0")
    return directory + 22 + struct.unpack_from("<H", data, directory + 20)[0] if directory >= 0 else None


def _pdf_end(data: bytes) -> int | None:
    return max((mark.end() for mark in re.finditer(rb"%%EOF\r?\n?", data)), default=None)


_ENDS: dict[str, Callable[[bytes], int | None]] = {
    "jpeg": _jpeg_end,
    "jpg": _jpeg_end,
    "png": _png_end,
    "gif": _gif_end,
    "webp": _riff_end,
    "wav": _riff_end,
    "bmp": _bmp_end,
    "tiff": _tiff_end,
    "heic": _boxes_end,
    "avif": _boxes_end,
    "mp4": _boxes_end,
    "zip": _zip_end,
    "pdf": _pdf_end,
}
