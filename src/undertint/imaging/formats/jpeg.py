"""JPEG. One made from a JPEG cover is quantised as the cover was, so that saving it again loses next to nothing."""

import io
import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image, JpegImagePlugin

from undertint.imaging.formats import pillow
from undertint.imaging.orientation import minimal_exif
from undertint.imaging.picture import Picture
from undertint.imaging.samples import as_array, as_image

QUALITY = 95  # where the cover has no tables to keep
_END = b"\xff\xd9"
_SCAN = 0xDA
_LOSSLESS_FRAMES = {0xC3, 0xCB}  # these have no blocks to scale or to keep
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")  # those that have a length

MAX_GROWTH = 1.25  # of the file, over its cover

# The change that must outlive quantisation: about one grey level, on a grid of 768 px along the long side.
BAND_CYCLES = 256  # its highest frequency of note, in cycles along the long side
FINE_STEP = 4.5  # at 1024 px, a luma step that costs it little
COARSE_STEP = 5.5  # at 1024 px, the coarsest that passes it


def read(name: str, data: bytes) -> Picture:
    markers, scan_start = _outline(data)
    picture, header = pillow.read(name, data, "jpeg", JpegImagePlugin.JpegImageFile)
    stream = data
    if data.rfind(_END, scan_start) < 0:
        stream = _mended(data)
        picture, header = pillow.read(name, stream, "jpeg", JpegImagePlugin.JpegImageFile)
    scalable = header.mode != "CMYK" and not markers & _LOSSLESS_FRAMES
    luma = partial(_decode_luma, stream, picture.orientation) if scalable else None
    return replace(picture, data=data, lossy=True, notes=_notes(header, data), decode_luma=luma)


def write(pixels: np.ndarray, cover: Picture, profile: bytes | None) -> bytes:
    if cover.data is None or cover.decode_luma is None or not _stores_luma(header := _header(cover.data)):
        subsampling = "4:2:0" if cover.lossy else "4:4:4"  # a lossy cover has lost its fine colour already
        return pillow.saved(as_image(pixels), "JPEG", quality=QUALITY, subsampling=subsampling, icc_profile=profile)
    image = as_image(pixels, cover.orientation)  # so that the blocks fall where the cover's did
    luma, *chroma = (list(header.quantization[table]) for *_, table in header.layer)

    def encoded(coarsest: float, **coding: bool) -> bytes:
        return pillow.saved(
            image,
            "JPEG",
            qtables=[refined(luma, max(cover.size), coarsest), *(chroma[:1] if chroma[:1] == chroma[1:] else chroma)],
            subsampling=max(0, JpegImagePlugin.get_sampling(header)),  # 4:4:4 for the kinds that Pillow cannot write
            icc_profile=profile,
            exif=minimal_exif(cover.orientation),
            **coding,
        )

    # A larger picture could bear steps larger in proportion, but few of its steps are touched, so finer ones are cheap.
    scale, room = max(cover.size) / 1024, MAX_GROWTH * len(cover.data)
    fine = FINE_STEP * min(scale, scale**0.5)
    data = encoded(fine)
    if (
        len(data) <= room or len(data) > 2 * image.width * image.height
    ):  # better codes need Pillow's buffer of this size
        return data
    for coarsest, progressive in ((fine, False), (fine, True), (COARSE_STEP * scale, True)):
        smaller = encoded(coarsest, optimize=True, progressive=progressive)
        if len(smaller) <= room:
            return smaller
    return encoded(fine, optimize=True)  # a flat cover's file grows with any change at all


def refined(table: Sequence[int], long_side: int, coarsest: float) -> list[int]:
    """Lower those luma steps, in row order, that would round away a faint change of low frequency.

    A step is divided by a whole number where one comes close, which leaves the cover's own coefficients exact.
    """
    limit = max(2, int(coarsest))
    reach = 16 * BAND_CYCLES / long_side + 0.5  # coefficient k makes k / 16 cycles a pixel
    steps = list(table)
    for at, step in enumerate(table):
        if step > limit and math.hypot(*divmod(at, 8)) <= reach:
            steps[at] = next((finer for finer in range(limit, limit * 2 // 3, -1) if step % finer == 0), limit)
    return steps


def _header(data: bytes) -> JpegImagePlugin.JpegImageFile:
    with pillow.tolerant():
        return JpegImagePlugin.JpegImageFile(io.BytesIO(data))


def _outline(data: bytes) -> tuple[set[int], int]:
    """The markers before the first scan, and where that starts. A preview in the metadata has markers of its own."""
    markers: set[int] = set()
    at = 2
    while _SCAN not in markers:
        found = _MARKER.search(data, at)
        if found is None:
            raise EOFError
        markers.add(found[0][1])
        at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
    return markers, at


def _stores_luma(header: JpegImagePlugin.JpegImageFile) -> bool:
    """Whether the components are grey or YCbCr, and not RGB or inks."""
    names = bytes(component[0] for component in header.layer)
    return header.mode == "L" or (header.mode == "RGB" and names != b"RGB" and header.info.get("adobe_transform") != 0)


def _mended(data: bytes) -> bytes:
    """Add the end marker that some cameras leave out, unless more than the marker is missing.

    A decoder that has the whole picture ignores what follows it, so filler changes only one that is cut off.
    """
    length = len(data.rstrip(b"\0")) + 4  # a broken download can be padded with zeros to its full length
    body = data[:length].removesuffix(b"\xff")
    plain, filled = (zlib.crc32(as_array(_header(body + filler + _END)).data) for filler in (b"", b"\x9b\x6d" * 512))
    if plain != filled:
        raise EOFError
    return body + _END


def _decode_luma(data: bytes, orientation: int, factor: int) -> np.ndarray:
    image = _header(data)
    image.draft("L", (image.width // factor, image.height // factor))
    return as_array(image, orientation)[..., 0]


def _notes(header: Image.Image, data: bytes) -> tuple[str, ...]:
    if b"hdrgm:" in header.info.get("xmp", b"") or b"urn:iso:std:iso:ts:21496" in data[: 1 << 18]:
        return ("the HDR gain map is not kept",)
    if "mp" in header.info:
        with pillow.tolerant():
            entries = getattr(JpegImagePlugin.jpeg_factory(io.BytesIO(data)), "mpinfo", {}).get(0xB002, [])
        if any("Thumbnail" not in entry["Attribute"]["MPType"] for entry in entries[1:]):
            return (pillow.FIRST_FRAME,)
    return ()
