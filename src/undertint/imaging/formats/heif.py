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
from undertint.imaging.samples import Planes, split_alpha, unpremultiplied


def read(name: str, data: bytes) -> Picture:
    boxes = _boxes(data)
    if b"meta" not in boxes and b"moov" not in boxes:
        raise EOFError
    brands, meta = bytes(boxes[b"ftyp"]), bytes(boxes.get(b"meta", b""))
    picture = _read_avif(name, data, meta) if b"avif" in brands or b"avis" in brands else _read_heic(name, data)
    codes = re.search(rb"colrnclx\0(.)\0(.)", meta, re.DOTALL)
    if picture.profile or not codes:
        return picture
    primaries, transfer = codes[1][0], codes[2][0]
    chunks = {b"cICP": bytes([primaries, transfer, 0, 1])} if transfer in (colour.PQ, colour.HLG) else {}
    return replace(picture, profile=colour.profile_from_codes(primaries, transfer), colour_chunks=chunks)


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


def _read_avif(name: str, data: bytes, meta: bytes) -> Picture:
    from PIL import AvifImagePlugin

    picture, header = pillow.read(name, data, "avif", AvifImagePlugin.AvifImageFile)
    notes = [pillow.FIRST_FRAME] if getattr(header, "is_animated", False) else []
    if depth := re.search(rb"pixi\0{4}[\x01\x03]([\x0a\x0c])", meta):
        notes.append(f"its {depth[1][0]} bits a sample are read as 8")
    return replace(picture, lossy=True, notes=tuple(notes))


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

    file = pillow_heif.open_heif(io.BytesIO(data), convert_hdr_to_8bit=False)
    return (unpremultiplied if file.premultiplied_alpha else split_alpha)(np.asarray(file))
