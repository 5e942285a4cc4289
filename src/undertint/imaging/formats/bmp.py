"""BMP."""

import numpy as np
from PIL import BmpImagePlugin

from undertint.imaging.formats import pillow
from undertint.imaging.picture import Picture
from undertint.imaging.samples import as_image


def read(name: str, data: bytes) -> Picture:
    return pillow.read(name, data, "bmp", BmpImagePlugin.BmpImageFile)[0]


def write(pixels: np.ndarray) -> bytes:
    return pillow.saved(as_image(pixels), "BMP")
