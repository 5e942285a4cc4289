"""HEIC and AVIF, which share one container. Covers only."""

import io
import re
import struct
from dataclasses import replace
from functools import partial

import numpy as np

from undertint.imaging import colour
from undertint.imaging.formats import pillow
from undertint.imaging.picture import Picture
from undertint.imaging.samples import Planes, split_alpha


def read(name: str, data: bytes) -> Picture:
    boxes = _boxes(data)
    brands = bytes(boxes[b"ftyp"])
    picture = _read_avif(name, data) if b"avif" in brands or b"avis" in brands else _read_heic(name, data)
    codes = re.search(rb"colrnclx\0(.)\0(.)", boxes.get(b"meta", b""), re.DOTALL)
    if picture.profile or not codes:
        return picture
    primaries, transfer = codes[1][0], codes[2][0]
    profile = colour.profile_from_codes(primaries, transfer)
    return replace(
        picture, profile=profile, colour_chunks={b"cICP": bytes([primaries, transfer, 0, 1])} if profile else {}
    )


def _boxes(data: bytes) -> dict[bytes, memoryview]:
    """The outermost boxes, as far as the one that holds the pixels. Phones append data of their own."""
    boxes: dict[bytes, memoryview] = {}
    at = 0
    while not (b"mdat" in boxes and (b"meta" in boxes or b"moov" in boxes)) and at + 16 <= len(data):
        length, kind, long_length = struct.unpack_from(">I4sQ", data, at)
        length = {0: len(data) - at, 1: long_length}.get(length, length)
        if at + length > len(data):
            raise EOFError
        boxes[kind] = memoryview(data)[at : at + length]
        at += max(length, 8)
    return boxes


def _read_avif(name: str, data: bytes) -> Picture:
    from PIL import AvifImagePlugin

    picture, header = pillow.read(name, data, "avif", AvifImagePlugin.AvifImageFile)
    return replace(picture, lossy=True, notes=(pillow.FIRST_FRAME,) if getattr(header, "is_animated", False) else ())


def _read_heic(name: str, data: bytes) -> Picture:
    import pillow_heif

    file = pillow_heif.open_heif(io.BytesIO(data))  # upright already, whatever its EXIF says
    return Picture(
        name=name,
        size=file.size,
        decode=partial(_decode_heic, data),
        format="heic",
        data=data,
        lossy=True,
        profile=colour.usable_profile(file.info.get("icc_profile"), grey=file.mode[0] in "LI"),
        notes=(pillow.FIRST_FRAME,) if len(file) > 1 else (),
    )


def _decode_heic(data: bytes) -> Planes:
    import pillow_heif

    return split_alpha(np.asarray(pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)))
