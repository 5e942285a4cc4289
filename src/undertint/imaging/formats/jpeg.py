"""JPEG. One made from a JPEG cover is quantised as the cover was, so that saving it again loses next to nothing."""

import io
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image, JpegImagePlugin

from undertint.imaging.formats import pillow
from undertint.imaging.orientation import minimal_exif, stored, upright
from undertint.imaging.picture import Picture
from undertint.imaging.samples import as_array, as_image

QUALITY = 95  # where the cover has no tables to keep
_END = b"\xff\xd9"

# The change that must outlive quantisation: about one grey level, on a grid of 768 px along the long side.
BAND_CYCLES = 256  # its highest frequency of note, in cycles along the long side
STEP_AT_1024_PX = 4.5  # the coarsest step that passes it. A larger picture averages over more blocks.


def read(name: str, data: bytes) -> Picture:
    if data.rfind(b"\xff\xda") < 0:
        raise EOFError
    picture, header = pillow.read(name, data, "jpeg", JpegImagePlugin.JpegImageFile)
    stream = data
    if data.rfind(_END, _scan_start(data)) < 0:
        stream = _mended(data)
        picture, header = pillow.read(name, stream, "jpeg", JpegImagePlugin.JpegImageFile)
    luma = None if header.mode == "CMYK" else partial(_decode_luma, stream, picture.orientation)
    return replace(picture, data=data, lossy=True, notes=_notes(header, data), decode_luma=luma)


def write(pixels: np.ndarray, cover: Picture, profile: bytes | None) -> bytes:
    header = _header(cover.data) if cover.format == "jpeg" and cover.data else None
    if header is None or not _stores_luma(header):
        return pillow.saved(as_image(pixels), "JPEG", quality=QUALITY, subsampling="4:2:0", icc_profile=profile)
    tables = [list(header.quantization[table]) for *_, table in header.layer]
    tables[0] = fine_enough(tables[0], max(cover.size))
    return pillow.saved(
        stored(as_image(pixels), cover.orientation),  # so that the blocks fall where the cover's did
        "JPEG",
        qtables=tables[:2] if tables[1:2] == tables[2:] else tables,
        subsampling=max(0, JpegImagePlugin.get_sampling(header)),  # 4:4:4 for the kinds that Pillow cannot write
        # Optimised codes must fit Pillow's buffer of two bytes a pixel.
        optimize=len(cover.data or b"") < header.width * header.height,
        icc_profile=profile,
        exif=minimal_exif(cover.orientation),
    )


def fine_enough(table: Sequence[int], long_side: int) -> list[int]:
    """Refine the luma steps, in row order, that would round away a faint change of low frequency.

    A step is divided by a whole number where one comes close, which leaves the cover's own coefficients exact.
    """
    limit = max(2, int(STEP_AT_1024_PX * long_side / 1024))
    reach = 16 * BAND_CYCLES / long_side + 0.5  # coefficient k makes k / 16 cycles a pixel

    def refined(step: int) -> int:
        return next((finer for finer in range(limit, limit * 2 // 3, -1) if step % finer == 0), limit)

    return [
        refined(step) if step > limit and np.hypot(*divmod(at, 8)) <= reach else step for at, step in enumerate(table)
    ]


def _header(data: bytes) -> JpegImagePlugin.JpegImageFile:
    with pillow.tolerant():
        return JpegImagePlugin.JpegImageFile(io.BytesIO(data))


def _scan_start(data: bytes) -> int:
    """Where the coded picture begins. A preview in the metadata has an end marker of its own."""
    file = io.BytesIO(data)
    with pillow.tolerant():
        JpegImagePlugin.JpegImageFile(file)
    return file.tell()


def _stores_luma(header: JpegImagePlugin.JpegImageFile) -> bool:
    """Whether the components are grey or YCbCr, and not RGB or inks."""
    names = bytes(component[0] for component in header.layer)
    return header.mode == "L" or (header.mode == "RGB" and names != b"RGB" and header.info.get("adobe_transform") != 0)


def _mended(data: bytes) -> bytes:
    """Add the end marker that some cameras leave out, unless more than the marker is missing.

    A decoder that has the whole picture ignores what follows it, so filler changes only one that is cut off.
    """
    body = data.rstrip(b"\0")  # a broken download can be padded to its full length
    body = data[: len(body) + 4].removesuffix(b"\xff")
    plain, filled = (zlib.crc32(as_array(_header(body + filler + _END)).data) for filler in (b"", b"\x9b\x6d" * 512))
    if plain != filled:
        raise EOFError
    return body + _END


def _decode_luma(data: bytes, orientation: int, factor: int) -> np.ndarray:
    image = _header(data)
    image.draft("L", (image.width // factor, image.height // factor))
    return as_array(upright(image, orientation))[..., 0]


def _notes(header: Image.Image, data: bytes) -> tuple[str, ...]:
    if b"hdrgm:" in header.info.get("xmp", b"") or b"urn:iso:std:iso:ts:21496" in data[: 1 << 18]:
        return ("the HDR gain map is not kept",)
    if "mp" in header.info:
        with pillow.tolerant():
            entries = getattr(JpegImagePlugin.jpeg_factory(io.BytesIO(data)), "mpinfo", {}).get(0xB002, [])
        if any("Thumbnail" not in entry["Attribute"]["MPType"] for entry in entries[1:]):
            return (pillow.FIRST_FRAME,)
    return ()
