"""WebP, read in every kind and written without loss."""

from dataclasses import replace

from PIL import WebPImagePlugin

from undertint.imaging.formats import pillow
from undertint.imaging.picture import Picture, check_size
from undertint.imaging.samples import Planes, as_image


def read(name: str, data: bytes) -> Picture:
    if len(data) < 8 + int.from_bytes(data[4:8], "little"):
        raise EOFError
    if data[12:16] == b"VP8X":  # the decoder allocates its canvas on opening
        check_size(name, (int.from_bytes(data[24:27], "little") + 1, int.from_bytes(data[27:30], "little") + 1))
    picture, header = pillow.read(name, data, "webp", WebPImagePlugin.WebPImageFile)
    notes = (pillow.FIRST_FRAME,) if getattr(header, "is_animated", False) else ()
    return replace(picture, lossy=_is_lossy(data), notes=notes)


def write(planes: Planes, profile: bytes | None) -> bytes:
    image = as_image(planes.interleaved())
    # `exact` keeps the colours of transparent pixels. With `lossless`, quality and method only set the effort.
    return pillow.saved(image, "WEBP", lossless=True, exact=True, quality=0, method=1, icc_profile=profile)


def _is_lossy(data: bytes) -> bool:
    """Whether the first frame is coded as VP8, and not as VP8L."""
    at = 12
    while (kind := data[at : at + 4]) not in (b"VP8 ", b"VP8L", b""):
        length = 16 if kind == b"ANMF" else int.from_bytes(data[at + 4 : at + 8], "little")  # step into a frame
        at += 8 + length + length % 2
    return kind == b"VP8 "
