"""TIFF. Pillow has no 16-bit colour, so OpenCV reads that, and the writer is here."""

import struct
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np
from isal import isal_zlib
from PIL import TiffImagePlugin
from PIL.ExifTags import Base as Tag

from undertint.imaging.formats import pillow
from undertint.imaging.picture import Picture
from undertint.imaging.samples import Planes, bands, split_alpha, unpremultiplied

_SHORT, _LONG, _RATIONAL, _BYTES = 3, 4, 5, 7
_PREMULTIPLIED, _PLAIN_ALPHA = 1, 2
_DEFLATE, _LEFT_NEIGHBOUR = 8, 2


def read(name: str, data: bytes) -> Picture:
    if data[2:4] in (b"*\0", b"\0*") and int.from_bytes(data[4:8], "big" if data[:1] == b"M" else "little") >= len(
        data
    ):
        raise EOFError  # most programs put the tags last
    picture, header = pillow.read(name, data, "tiff", TiffImagePlugin.TiffImageFile)
    tags = header.getexif()
    for offsets, lengths in ((Tag.StripOffsets, Tag.StripByteCounts), (Tag.TileOffsets, Tag.TileByteCounts)):
        if np.add(tags.get(offsets, 0), tags.get(lengths, 0)).max() > len(data):
            raise EOFError
    if header.mode in ("RGB", "RGBA") and np.max(tags.get(Tag.BitsPerSample, 1)) == 16:
        premultiplied = np.max(tags.get(Tag.ExtraSamples, 0)) == _PREMULTIPLIED
        picture = replace(picture, decode=partial(_decode_deep_colour, data, len(header.mode), premultiplied))
    return replace(
        picture,
        lossy="jpeg" in header.info["compression"] or header.info["compression"] == "webp",
        notes=("only the first page is used",) if getattr(header, "is_animated", False) else (),
    )


def write(planes: Planes, profile: bytes | None) -> bytes:
    height, width, colours = planes.pixels.shape
    channels = colours + (planes.alpha is not None)
    rows = list(bands(height, width))
    strips = [_strip(planes, band) for band in rows]
    *offsets, end = accumulate(map(len, strips), initial=8)
    tags: dict[int, tuple[int, list[int] | bytes]] = {
        Tag.ImageWidth: (_LONG, [width]),
        Tag.ImageLength: (_LONG, [height]),
        Tag.BitsPerSample: (_SHORT, [8 * planes.pixels.itemsize] * channels),
        Tag.Compression: (_SHORT, [_DEFLATE]),
        Tag.PhotometricInterpretation: (_SHORT, [2 if colours == 3 else 1]),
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
    samples = np.dstack([plane[band] for plane in planes if plane is not None])
    samples[:, 1:] -= samples[:, :-1].copy()
    return isal_zlib.compress(samples.astype(samples.dtype.newbyteorder("<")).tobytes(), 1)


def _directory(tags: dict[int, tuple[int, list[int] | bytes]], start: int) -> bytes:
    """The tags in order, then those values that are too long to stand in their entries."""
    entries, overflow = b"", b""
    for tag, (kind, values) in sorted(tags.items()):
        body = values if isinstance(values, bytes) else np.array(values, "<u2" if kind == _SHORT else "<u4").tobytes()
        if len(body) > 4:
            place = start + 6 + 12 * len(tags) + len(overflow)
            overflow, body = overflow + body + bytes(len(body) % 2), struct.pack("<I", place)
        entries += struct.pack("<HHI4s", tag, kind, 1 if kind == _RATIONAL else len(values), body)
    return struct.pack("<H", len(tags)) + entries + bytes(4) + overflow


def _decode_deep_colour(data: bytes, channels: int, premultiplied: bool) -> Planes:
    import cv2

    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)  # upright already
    if samples is None or samples.dtype != np.uint16:
        raise ValueError("its 16-bit samples cannot be decoded")
    samples = cv2.cvtColor(samples, cv2.COLOR_BGRA2RGBA if channels == 4 else cv2.COLOR_BGR2RGB)
    return unpremultiplied(samples) if premultiplied else split_alpha(samples)
