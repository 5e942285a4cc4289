"""An AVIF picture without its boxes, which would take 270 bytes of a room of 2,000."""

import struct

from undertint.payload import compact
from undertint.payload.fields import Malformed, Reader, counted, varint

MAX_SIDE = 8192
_MONOCHROME = 0x10  # in the second byte of a configuration
_ALPHA_URN = b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0"


def strip(size: tuple[int, int], colour: bytes, alpha: bytes | None = None) -> bytes:
    """The stream for an opaque, 8-bit, full-range sRGB AVIF file, and for a grey one that is its transparency."""
    planes = b"" if alpha is None else _plane(alpha)
    return bytes([compact.AVIF]) + varint(size[0]) + varint(size[1]) + counted(planes) + _plane(colour)


def expand(reader: Reader) -> bytes:
    width, height = reader.varint(), reader.varint()
    if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
        raise Malformed(f"a picture claims {width} x {height} pixels")
    alpha, colour = reader.counted(), reader.rest()
    planes = [colour, alpha] if alpha else [colour]
    if any(len(plane) <= 2 for plane in planes):
        raise Malformed("a picture is empty")
    start = len(_head(width, height, planes, 0)) + 8
    return _head(width, height, planes, start) + _box(b"mdat", *(plane[2:] for plane in planes))


def _plane(file: bytes) -> bytes:
    """The two bytes of the AV1 configuration that vary, then the coded frame."""
    configuration = file.index(b"av1C") + 5
    position = 0
    while file[position + 4 : position + 8] != b"mdat":
        position += struct.unpack_from(">I", file, position)[0]
    return file[configuration : configuration + 2] + file[position + 8 :]


def _head(width: int, height: int, planes: list[bytes], start: int) -> bytes:
    """Everything before the `mdat` box, whose content is at offset `start`."""
    properties = [_full_box(b"ispe", struct.pack(">II", width, height))]
    locations, entries, associations = [], [], []
    for item, plane in enumerate(planes, 1):
        channels = 1 if plane[1] & _MONOCHROME else 3
        properties += [
            _full_box(b"pixi", bytes([channels] + [8] * channels)),
            _box(b"av1C", b"\x81", plane[:2], b"\0"),
            _box(b"colr", b"nclx", struct.pack(">3HB", 1, 13, 6, 0x80))
            if item == 1
            else _full_box(b"auxC", _ALPHA_URN),
        ]
        associations.append(struct.pack(">H5B", item, 4, 1, 3 * item - 1, 0x80 | 3 * item, 3 * item + 1))
        entries.append(_box(b"infe", struct.pack(">B3xHH", 2, item, 0), b"av01\0"))
        locations.append(struct.pack(">3H2I", item, 0, 1, start, len(plane) - 2))
        start += len(plane) - 2
    count = len(planes)
    return _box(b"ftyp", b"avif\0\0\0\0avifmif1miaf") + _full_box(
        b"meta",
        _full_box(b"hdlr", bytes(4), b"pict", bytes(13)),
        _full_box(b"pitm", struct.pack(">H", 1)),
        _full_box(b"iloc", struct.pack(">BBH", 0x44, 0, count), *locations),
        _full_box(b"iinf", struct.pack(">H", count), *entries),
        _full_box(b"iref", _box(b"auxl", struct.pack(">3H", 2, 1, 1))) if count == 2 else b"",
        _box(b"iprp", _box(b"ipco", *properties), _full_box(b"ipma", struct.pack(">I", count), *associations)),
    )


def _box(kind: bytes, *parts: bytes) -> bytes:
    content = b"".join(parts)
    return struct.pack(">I", 8 + len(content)) + kind + content


def _full_box(kind: bytes, *parts: bytes) -> bytes:
    return _box(kind, bytes(4), *parts)
