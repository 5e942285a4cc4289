"""Turn changed pixels into a file that looks like the cover and says nothing else about it."""

import os
from pathlib import Path

import numpy as np

from undertint.errors import InputError
from undertint.imaging import colour
from undertint.imaging.formats import FORMAT_OF_SUFFIX, SUFFIXES
from undertint.imaging.picture import Picture
from undertint.imaging.samples import Planes, to_8_bit

FORMATS = ("png", "jpeg", "webp", "tiff", "bmp")
LOSSLESS = ("png", "webp", "tiff", "bmp")
SUFFIX = {format: SUFFIXES[format][0] for format in FORMATS}

_WITH_16_BITS = ("png", "tiff")
_WITH_ALPHA = ("png", "webp", "tiff")
_LONGEST_SIDE = {"jpeg": 65_500, "webp": 16_383}


def format_of(path: str | os.PathLike[str]) -> str:
    """The format that a file's name asks for."""
    suffix = Path(path).suffix
    if FORMAT_OF_SUFFIX.get(suffix.lower()) not in FORMATS:
        cause = f"{suffix} files cannot be written" if suffix else "it has no suffix to tell the format"
        raise InputError(f"{Path(path).name}: {cause}. End the name in {', '.join(SUFFIX.values())}.")
    return FORMAT_OF_SUFFIX[suffix.lower()]


def check_format(cover: Picture, format: str) -> None:
    """Refuse a format that cannot show this cover as it is."""
    if format not in FORMATS:
        raise InputError(f"{format!r} is not an output format. Choose one of {', '.join(FORMATS)}.")
    if format in _LONGEST_SIDE and max(cover.size) > _LONGEST_SIDE[format]:
        raise InputError(
            f"{cover.name} is {max(cover.size)} px long, and {format.upper()} holds {_LONGEST_SIDE[format]} at most. "
            "Write a .png instead."
        )
    if format not in _WITH_ALPHA and cover.transparent:
        raise InputError(
            f"{cover.name} has transparent parts, which {format.upper()} cannot keep. Write a .png or .webp instead."
        )


def storable(cover: Picture, format: str) -> np.ndarray:
    """The cover's pixels in the channels and depth that this format stores exactly: what a method should modify."""
    check_format(cover, format)
    pixels = cover.pixels
    if _must_convert(cover, format):
        pixels = colour.to_srgb(to_8_bit(pixels), _profile(cover, format))
    return _fitted(pixels, cover, format)


def write(pixels: np.ndarray, cover: Picture, format: str, *, inconspicuous: bool = False) -> bytes:
    """Encode a changed copy of `storable(cover, format)`, with the cover's alpha and colour space.

    An `inconspicuous` PNG is compressed by a common encoder: ours is faster, but its output points to this program.
    """
    from undertint.imaging.formats import bmp, jpeg, png, tiff, webp

    check_format(cover, format)
    pixels = np.atleast_3d(pixels)
    if pixels.shape[1::-1] != cover.size or pixels.shape[2] not in (1, 3) or pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{pixels.dtype} pixels of shape {pixels.shape} do not fit a cover of size {cover.size}.")
    pixels = _fitted(pixels, cover, format)
    profile = None if _must_convert(cover, format) else _profile(cover, format)
    if format == "jpeg":
        return jpeg.write(pixels, cover, profile)
    if format == "bmp":
        return bmp.write(pixels)
    alpha = cover.alpha
    if alpha is not None and alpha.dtype != pixels.dtype:
        alpha = to_8_bit(alpha) if pixels.dtype == np.uint8 else alpha * np.uint16(257)
    if format == "png":
        return png.write(Planes(pixels, alpha), cover, inconspicuous)
    return (webp if format == "webp" else tiff).write(Planes(pixels, alpha), profile)


def _fitted(pixels: np.ndarray, cover: Picture, format: str) -> np.ndarray:
    if format not in _WITH_16_BITS:
        pixels = to_8_bit(pixels)
    return np.repeat(pixels, 3, axis=2) if pixels.shape[2] == 1 and _lacks_grey(cover, format) else pixels


def _lacks_grey(cover: Picture, format: str) -> bool:
    """WebP has no grey. TIFF has it, but few programs read it with 16 bits and alpha together."""
    return format == "webp" or (format == "tiff" and cover.alpha is not None and cover.alpha.dtype == np.uint16)


def _profile(cover: Picture, format: str) -> bytes | None:
    if not cover.colour_chunks:
        return cover.profile
    grey = cover.pixels.shape[2] == 1 and not _lacks_grey(cover, format)
    return colour.effective_profile(cover.profile, cover.colour_chunks, grey)


def _must_convert(cover: Picture, format: str) -> bool:
    """Whether the format has no place for the cover's profile, so that only sRGB pixels would look right."""
    return format == "bmp" or (colour.space_of(cover.profile) == "GRAY" and _lacks_grey(cover, format))
