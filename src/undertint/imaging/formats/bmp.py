"""BMP."""

import struct
from dataclasses import replace

import numpy as np
from PIL import BmpImagePlugin

from undertint.imaging.formats import pillow
from undertint.imaging.picture import Picture
from undertint.imaging.samples import as_image


def read(name: str, data: bytes) -> Picture:
    picture, header = pillow.read(name, data, "bmp", BmpImagePlugin.BmpImageFile)
    if data[14] != 124 or data[70:74] != b"DEBM":  # only the newest header can embed a profile, which Pillow skips
        return picture
    offset, length = struct.unpack_from("<II", data, 126)
    header.info["icc_profile"] = data[14 + offset : 14 + offset + length]
    return replace(picture, profile=pillow.profile_of(header))


def write(pixels: np.ndarray) -> bytes:
    return pillow.saved(as_image(pixels), "BMP")
