"""Pillow images and arrays as standard files, and back. Nothing here uses pickle."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image

from undertint.errors import InputError, UndertintError
from undertint.imaging.orientation import minimal_exif, orientation_of, upright
from undertint.payload.limits import MAX_BYTES

_PNG_MODES = {"1", "L", "LA", "P", "RGB", "RGBA", "I;16"}
# TIFF cannot name these modes. Their bytes travel under a mode of the same layout, and the description tells.
_STAND_IN = {
    "HSV": "RGB",
    "YCbCr": "RGB",
    "La": "LA",
    "RGBa": "RGBA",
    "RGBX": "RGBA",
    "I;16B": "I;16",
    "I;16L": "I;16",
    "I;16N": "I;16",
}
_DESCRIPTION = 270


@contextmanager
def refusing(problem: str) -> Iterator[None]:
    """Turn whatever a parser raises on a broken file into an InputError. Parsers do not list their errors."""
    try:
        yield
    except UndertintError:
        raise
    except Exception as error:
        raise InputError(f"{problem} ({type(error).__name__})") from error


def image_to_file(image: Image.Image) -> bytes:
    """A PNG file, or a TIFF file for the modes that PNG lacks. Either shows the right way up."""
    file = io.BytesIO()
    with refusing(f"the secret image ({image.width} x {image.height}, mode {image.mode}) is empty, closed or damaged"):
        image.load()  # which turns a TIFF upright, and drops its tag
        turn = orientation_of(image)
        if image.mode in _PNG_MODES:
            image.save(file, "PNG", exif=minimal_exif(turn))
            return file.getvalue()
        image = upright(image, turn)  # as Pillow would on opening a TIFF that kept the tag
        if image.mode in _STAND_IN:
            stand_in = Image.frombytes(_STAND_IN[image.mode], image.size, image.tobytes())
            stand_in.save(file, "TIFF", description=image.mode)
        else:
            image.copy().save(file, "TIFF", compression="raw")  # a copy has none of its source file's tags
    return file.getvalue()


def image_from_file(data: bytes) -> Image.Image:
    with refusing("the hidden image is damaged"):
        image = Image.open(io.BytesIO(data), formats=("PNG", "TIFF", "AVIF", "WEBP"))
        if image.width * image.height > MAX_BYTES:
            raise InputError(f"the hidden image claims {image.width} x {image.height} pixels, which is past the limit")
        mode = image.getexif().get(_DESCRIPTION) if image.format == "TIFF" else None
        image.load()
        return Image.frombytes(mode, image.size, image.tobytes()) if mode in _STAND_IN else image


def array_to_file(array: np.ndarray) -> bytes:
    if array.dtype.hasobject or isinstance(array, np.ma.MaskedArray):
        raise InputError(
            "an array of Python objects or with a mask cannot be stored without pickle. "
            "Convert it to a plain array of numbers or fixed-width strings"
        )
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def array_from_file(data: bytes) -> np.ndarray:
    with refusing("the array is not a complete .npy file of plain values"):
        return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
