"""TIFF. Pillow has no 16-bit colour, so such a file is shown to it as 16-bit grey, and the writer is here."""

import io
import struct
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from isal import isal_zlib
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from undertint.imaging import colour
from undertint.imaging.formats import pillow
from undertint.imaging.orientation import turned_size
from undertint.imaging.picture import Picture
from undertint.imaging.samples import Planes, as_array, bands, split_alpha, unpremultiplied

_Entries = dict[int, tuple[int, list[int] | bytes]]  # each tag's type and values

_SHORT, _LONG, _RATIONAL, _BYTES = 3, 4, 5, 7
_GREY, _RGB = 1, 2
_PREMULTIPLIED, _PLAIN_ALPHA = 1, 2
_UNCOMPRESSED, _DEFLATE, _PACKBITS, _LOSSY = 1, 8, 32773, (6, 7, 50001)
_LEFT_NEIGHBOUR = 2
_SEPARATE_PLANES = 2


def read(name: str, data: bytes) -> Picture:
    directory = ImageFileDirectory_v2(data[: 16 if b"+" in data[2:4] else 8])
    if directory.next >= len(data):
        raise EOFError  # most programs put the tags last
    with pillow.tolerant(), io.BytesIO(data) as file:
        file.seek(directory.next)
        directory.load(file)
        tags: dict[int, Any] = dict(directory)
    offsets, lengths = _piece_tags(tags)
    if np.add(tags.get(offsets, len(data) + 1), tags.get(lengths, 0)).max() > len(data):
        raise EOFError
    if _is_deep_colour(tags):
        picture = _read_deep_colour(name, data, tags)
    else:
        picture, _ = pillow.read(name, data, "tiff", TiffImageFile)
    notes = ("only the first page is used",) if directory.next else ()
    return replace(picture, lossy=tags.get(Tag.Compression) in _LOSSY, notes=notes)


def write(planes: Planes, profile: bytes | None) -> bytes:
    height, width, colours = planes.pixels.shape
    channels = colours + (planes.alpha is not None)
    rows = list(bands(height, width))
    strips = [_strip(planes, band) for band in rows]
    *offsets, end = accumulate(map(len, strips), initial=8)
    tags: _Entries = {
        Tag.ImageWidth: (_LONG, [width]),
        Tag.ImageLength: (_LONG, [height]),
        Tag.BitsPerSample: (_SHORT, [8 * planes.pixels.itemsize] * channels),
        Tag.Compression: (_SHORT, [_DEFLATE]),
        Tag.PhotometricInterpretation: (_SHORT, [_RGB if colours == 3 else _GREY]),
        Tag.StripOffsets: (_LONG, offsets),
        Tag.SamplesPerPixel: (_SHORT, [channels]),
        Tag.RowsPerStrip: (_LONG, [rows[0].stop]),
        Tag.StripByteCounts: (_LONG, [len(strip) for strip in strips]),
        Tag.XResolution: (_RATIONAL, [72, 1]),
        Tag.YResolution: (_RATIONAL, [72, 1]),
        Tag.Predictor: (_SHORT, [_LEFT_NEIGHBOUR]),
    }
    if planes.alpha is not None:
        tags[Tag.ExtraSamples] = (_SHORT, [_PLAIN_ALPHA])
    if profile:
        tags[Tag.InterColorProfile] = (_BYTES, profile)
    start = end + end % 2
    return b"".join([b"II*\0", struct.pack("<I", start), *strips, bytes(end % 2), _directory(tags, start)])


def _strip(planes: Planes, band: slice) -> bytes:
    samples = np.diff(planes.interleaved(band), axis=1, prepend=planes.pixels.dtype.type(0))
    return isal_zlib.compress(samples.astype(samples.dtype.newbyteorder("<")).tobytes(), 1)


def _directory(tags: _Entries, start: int, order: str = "<") -> bytes:
    """The tags in order, then those values that are too long to stand in their entries."""
    entries, overflow = b"", b""
    for tag, (kind, values) in sorted(tags.items()):
        number = order + ("u2" if kind == _SHORT else "u4")
        body = values if isinstance(values, bytes) else np.array(values, number).tobytes()
        if len(body) > 4:
            place = start + 6 + 12 * len(tags) + len(overflow)
            overflow, body = overflow + body + bytes(len(body) % 2), struct.pack(order + "I", place)
        entries += struct.pack(order + "HHI4s", tag, kind, 1 if kind == _RATIONAL else len(values), body)
    return struct.pack(order + "H", len(tags)) + entries + bytes(4) + overflow


def _piece_tags(tags: dict[int, Any]) -> tuple[int, int]:
    """The tags that give the offsets and the lengths of the compressed pieces."""
    tiled = Tag.TileOffsets in tags
    return (Tag.TileOffsets, Tag.TileByteCounts) if tiled else (Tag.StripOffsets, Tag.StripByteCounts)


def _is_deep_colour(tags: dict[int, Any]) -> bool:
    """Whether pixels hold several unsigned 16-bit samples: RGB or grey, with or without alpha."""
    return (
        tags.get(Tag.PhotometricInterpretation) in (_GREY, _RGB)
        and 1 < tags.get(Tag.SamplesPerPixel, 1) <= 6
        and set(tags.get(Tag.BitsPerSample, ())) == {16}
        and set(tags.get(Tag.SampleFormat, (1,))) == {1}
    )


def _read_deep_colour(name: str, data: bytes, tags: dict[int, Any]) -> Picture:
    turn = tags[Tag.Orientation] if tags.get(Tag.Orientation) in range(1, 9) else 1
    grey = tags[Tag.PhotometricInterpretation] == _GREY
    return Picture(
        name=name,
        size=turned_size((tags[Tag.ImageWidth], tags[Tag.ImageLength]), turn),
        decode=partial(_decode_deep_colour, data, tags, turn),
        format="tiff",
        data=data,
        orientation=turn,
        profile=colour.usable_profile(tags.get(Tag.InterColorProfile), grey),
    )


def _decode_deep_colour(data: bytes, tags: dict[int, Any], orientation: int) -> Planes:
    count, width = tags[Tag.SamplesPerPixel], tags[Tag.ImageWidth]
    if tags.get(Tag.PlanarConfiguration) == _SEPARATE_PLANES:
        samples = np.dstack([_as_grey(data, tags, 1, plane, count) for plane in range(count)])
    else:
        samples = _as_grey(data, tags, count).reshape(-1, width, count)
    if tags.get(Tag.Predictor) == _LEFT_NEIGHBOUR and tags.get(Tag.Compression, 1) not in (_UNCOMPRESSED, _PACKBITS):
        for left in range(0, width, run := tags.get(Tag.TileWidth, width)):
            np.cumsum(samples[:, left : left + run], axis=1, dtype=np.uint16, out=samples[:, left : left + run])

    colours = 1 if tags[Tag.PhotometricInterpretation] == _GREY else 3
    extra = tags.get(Tag.ExtraSamples, (_PLAIN_ALPHA,))[0] if count > colours else None
    samples = samples[..., : colours + (extra in (_PREMULTIPLIED, _PLAIN_ALPHA))]
    if orientation != 1:
        samples = np.dstack([as_array(Image.fromarray(plane), orientation) for plane in np.moveaxis(samples, 2, 0)])
    return unpremultiplied(samples) if extra == _PREMULTIPLIED else split_alpha(samples)


def _as_grey(data: bytes, tags: dict[int, Any], widening: int, plane: int = 0, planes: int = 1) -> np.ndarray:
    """Decompress one plane, under new tags that call each of its samples a grey pixel."""
    values = {Tag.BitsPerSample: [16], Tag.PhotometricInterpretation: [_GREY]}
    values |= {tag: [tags[tag] * widening] for tag in (Tag.ImageWidth, Tag.TileWidth) if tag in tags}
    values |= {
        tag: [tags[tag]] for tag in (Tag.ImageLength, Tag.TileLength, Tag.RowsPerStrip, Tag.Compression) if tag in tags
    }
    entries: _Entries = {tag: (_LONG, value) for tag, value in values.items()}
    entries |= {tag: (_LONG, np.reshape(tags[tag], (planes, -1))[plane].tolist()) for tag in _piece_tags(tags)}
    order, start = "<" if data[:2] == b"II" else ">", len(data) + len(data) % 2
    head = data[:2] + struct.pack(order + "HI", 42, start)
    file = b"".join([head, memoryview(data)[8:], bytes(len(data) % 2), _directory(entries, start, order)])
    with pillow.tolerant():
        return as_array(TiffImageFile(io.BytesIO(file)))
