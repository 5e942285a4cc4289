import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image
from skimage import data


@pytest.fixture(scope="session")
def cat():
    """A small photo whose sides are multiples of nothing that a codec likes."""
    pixels = data.chelsea()[60:211, 100:303].copy()
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def file_of():
    """Pixels or an image as a file that Pillow or libheif wrote."""

    def file_of(pixels, format, **options):
        image = Image.fromarray(pixels) if isinstance(pixels, np.ndarray) else pixels
        file = io.BytesIO()
        if format == "HEIC":
            pillow_heif.from_pillow(image).save(file, enc_params={"preset": "ultrafast"}, **options)
        else:
            image.save(file, format, **options)
        return file.getvalue()

    return file_of


@pytest.fixture(scope="session")
def png_of():
    """A PNG built by hand from unfiltered rows of bytes, with any chunks before the picture."""

    def png_of(rows, width, depth, kind, height=None, **chunks):
        header = struct.pack(">IIBB3x", width, height or len(rows), depth, kind)
        body = zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))
        parts = {"IHDR": header, **chunks, "IDAT": body, "IEND": b""}
        framed = [name.encode() + content for name, content in parts.items()]
        return b"\x89PNG\r\n\x1a\n" + b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in framed)

    return png_of
