"""Arrays of samples: their layout, their depth, and moving them to and from Pillow a band at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image

from undertint.imaging.orientation import stored, stored_box, turned_size, upright

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # BT.601, as in JPEG
BAND_PIXELS = 1 << 18  # a band's temporary copies stay in the processor's cache


class Planes(NamedTuple):
    """Colour samples (height, width, 1 or 3) and alpha (height, width), both uint8 or both uint16."""

    pixels: np.ndarray
    alpha: np.ndarray | None

    def interleaved(self, rows: slice = slice(None)) -> np.ndarray:
        """These rows with alpha, if any, as their last channel."""
        return self.pixels[rows] if self.alpha is None else np.dstack([self.pixels[rows], self.alpha[rows]])


def bands(height: int, width: int) -> Iterator[slice]:
    """Cut a picture into runs of rows, so that working on one needs little memory."""
    rows = max(1, BAND_PIXELS // width)
    return (slice(top, min(top + rows, height)) for top in range(0, height, rows))


def split_alpha(samples: np.ndarray) -> Planes:
    """Separate grey, grey and alpha, RGB or RGBA samples."""
    samples = np.atleast_3d(samples)
    if samples.shape[2] in (1, 3):
        return Planes(samples, None)
    return Planes(np.ascontiguousarray(samples[..., :-1]), samples[..., -1].copy())


def to_8_bit(samples: np.ndarray) -> np.ndarray:
    """Round uint16 samples to uint8. uint8 samples are returned as they are."""
    if samples.dtype == np.uint8:
        return samples
    narrow = np.empty(samples.shape, np.uint8)
    for band in bands(*samples.shape[:2]):
        narrow[band] = (samples[band].astype(np.uint32) + 128) // 257
    return narrow


def luma_of(pixels: np.ndarray) -> np.ndarray:
    """Unrounded float32 (height, width) luma on the 0 to 255 scale."""
    pixels = np.atleast_3d(pixels)
    weights = luma_weights(pixels)
    return (pixels.reshape(-1, len(weights)).astype(np.float32) @ weights).reshape(pixels.shape[:2])


def luma_weights(pixels: np.ndarray) -> np.ndarray:
    weights = LUMA if pixels.shape[2] == 3 else np.ones(1, np.float32)
    return weights / 257 if pixels.dtype == np.uint16 else weights


def unpremultiplied(samples: np.ndarray) -> Planes:
    """Split samples whose colours were stored multiplied by their alpha."""
    pixels, alpha, peak = samples[..., :-1].copy(), samples[..., -1].copy(), np.iinfo(samples.dtype).max
    for band in bands(*alpha.shape):
        pixels[band] = np.rint(pixels[band] * (peak / np.maximum(alpha[band, :, None], 1))).clip(0, peak)
    return Planes(pixels, alpha)


def as_image(samples: np.ndarray, orientation: int = 1) -> Image.Image:
    """Upright uint8 samples, (height, width) or (height, width, 1 to 4), as an image stored in this orientation."""
    if orientation == 1:
        return Image.fromarray(samples[..., 0] if samples.shape[2:] == (1,) else samples)
    height, width = samples.shape[:2]
    image = Image.new(as_image(samples[:1]).mode, turned_size((width, height), orientation), None)
    for band in bands(height, width):
        image.paste(stored(as_image(samples[band]), orientation), stored_box(band, (width, height), orientation))
    return image


def as_array(image: Image.Image, orientation: int = 1) -> np.ndarray:
    """An upright, writable (height, width, channels) copy. `np.asarray` would hold a second copy while it works."""
    first = np.atleast_3d(np.asarray(image.crop((0, 0, 1, 1))))
    width, height = turned_size(image.size, orientation)
    samples = np.empty((height, width, first.shape[2]), first.dtype.newbyteorder("="))
    for band in bands(height, width):
        rows = upright(image.crop(stored_box(band, (width, height), orientation)), orientation)
        samples[band] = np.atleast_3d(np.asarray(rows))
    return samples
