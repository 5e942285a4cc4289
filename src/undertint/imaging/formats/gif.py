"""GIF, as a cover only: a palette leaves no room for faint changes."""

import struct
from contextlib import suppress
from dataclasses import replace

from PIL import GifImagePlugin

from undertint.imaging.formats import pillow
from undertint.imaging.picture import Picture, check_size


def read(name: str, data: bytes) -> Picture:
    check_size(name, struct.unpack_from("<HH", data, 6))  # opening can allocate a background of this size
    picture, header = pillow.read(name, data, "gif", GifImagePlugin.GifImageFile)
    with pillow.tolerant(), suppress(IndexError, struct.error):  # a flaw after the first frame does no harm
        if getattr(header, "is_animated", False):
            return replace(picture, notes=(pillow.FIRST_FRAME,))
    return picture
