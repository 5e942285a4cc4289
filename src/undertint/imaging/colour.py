"""What a picture's numbers mean: ICC profiles, the other ways in which files name a colour space, and sRGB."""

import io
import struct
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from PIL import Image

from undertint.imaging import icc
from undertint.imaging.samples import as_image, bands

# Code points of ITU-T H.273, used by PNG's cICP chunk and by HEIC and AVIF.
_PRIMARIES = {
    1: icc.SRGB_PRIMARIES,
    9: (0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # DCI-P3
    12: (0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
PQ, HLG = 16, 18
_SIGNAL = np.linspace(0, 1, 256)
_SRGB_CURVE = np.where(_SIGNAL <= 0.04045, _SIGNAL / 12.92, ((_SIGNAL + 0.055) / 1.055) ** 2.4)


def space_of(profile: bytes | None) -> str | None:
    """The samples that a profile describes: "RGB", "GRAY", "CMYK" and so on. None for anything but a profile."""
    return profile[16:20].decode("latin-1").strip() if profile and profile[36:40] == b"acsp" else None


def usable_profile(profile: object, grey: bool) -> bytes | None:
    """The profile, unless it is broken or describes other samples than those decoded, as a CMYK one does."""
    spaces = ("RGB", "GRAY") if grey else ("RGB",)
    return profile if isinstance(profile, bytes) and space_of(profile) in spaces else None


def profile_from_codes(primaries: int, transfer: int, grey: bool = False) -> bytes | None:
    """A profile for H.273 code points. None where viewers show the picture as sRGB."""
    chromaticities = _PRIMARIES.get(primaries, icc.SRGB_PRIMARIES)
    if transfer in _GAMMAS:
        return icc.build(chromaticities, _GAMMAS[transfer], grey)
    if transfer in (PQ, HLG):
        return icc.build(chromaticities, _hdr_curve(transfer), grey)
    return None if chromaticities == icc.SRGB_PRIMARIES else icc.build(chromaticities, _SRGB_CURVE, grey)


def effective_profile(profile: bytes | None, chunks: Mapping[bytes, bytes], grey: bool) -> bytes | None:
    """One profile that says what a picture's profile and PNG chunks say, for formats without those chunks."""
    if profile:
        return profile
    if b"cICP" in chunks:
        return profile_from_codes(chunks[b"cICP"][0], chunks[b"cICP"][1], grey)
    if b"sRGB" in chunks:
        return None
    gamma = 1e5 / (int.from_bytes(chunks.get(b"gAMA", b"")) or 45455)
    stated = np.array(struct.unpack(">8I", chunks[b"cHRM"])) / 1e5 if b"cHRM" in chunks else None
    primaries = tuple(stated) if stated is not None and icc.is_gamut(stated) else icc.SRGB_PRIMARIES
    if abs(gamma - 2.2) < 0.05 and np.allclose(primaries, icc.SRGB_PRIMARIES, atol=0.002):
        return None  # how programs spell sRGB without its chunk
    return icc.build(primaries, gamma, grey) if 0.1 < gamma < 10 else None


def to_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """Convert uint8 (height, width, 1, 3 or 4) grey, RGB or CMYK samples to sRGB. Grey stays one channel."""
    height, width, channels = pixels.shape
    if profile is None and channels != 4:
        return pixels
    mode = "CMYK" if channels == 4 else "L" if space_of(profile) == "GRAY" else "RGB"
    transform = _transform_to_srgb(profile, mode) if profile else None

    def converted(image: Image.Image) -> Image.Image:
        return (image.convert(mode).point(transform) if transform else image).convert("RGB")

    if channels == 1:
        ramp = as_image(np.arange(256, dtype=np.uint8)[None])
        return np.asarray(converted(ramp).convert("L"))[0][pixels]
    result = np.empty((height, width, 3), np.uint8)
    for band in bands(height, width):
        rows = Image.frombytes(
            "CMYK" if channels == 4 else "RGB", (width, band.stop - band.start), pixels[band].tobytes()
        )
        result[band] = np.asarray(converted(rows))
    return result


@lru_cache(maxsize=8)
def is_srgb(profile: bytes) -> bool:
    """Whether converting to sRGB would move no colour by more than rounding does. Cameras embed many such profiles."""
    levels = np.arange(0, 256, 15, dtype=np.uint8)
    colours = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    probe = levels.reshape(1, -1, 1) if space_of(profile) == "GRAY" else colours
    return bool(np.abs(to_srgb(probe, profile).astype(int) - probe).mean() < 0.5)


def _transform_to_srgb(profile: bytes, mode: str) -> Image.ImagePointHandler | None:
    """None for a profile that cannot be used: viewers ignore those too."""
    from PIL import ImageCms

    flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE  # its table for grey is coarse
    try:
        return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags)
    except ImageCms.PyCMSError:
        return None


def _hdr_curve(transfer: int) -> np.ndarray:
    """BT.2100's curves on an ordinary screen: linear in the shadows, with the highlights rolled off."""
    if transfer == PQ:
        power = _SIGNAL ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((_SIGNAL - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(_SIGNAL <= 0.5, _SIGNAL**2 / 3, bright) ** 1.2
    light = nits / 203  # the white of paper, by BT.2408
    return light / np.hypot(1, light)
