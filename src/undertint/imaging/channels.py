"""What a messenger does to a picture.

Each function takes uint8 (height, width) or (height, width, 1 or 3) pixels, leaves them unchanged, and returns
pixels with the same channels.
"""

import io

import numpy as np
from PIL import Image

from undertint.errors import InputError
from undertint.imaging import colour
from undertint.imaging.formats import pillow
from undertint.imaging.picture import Picture, whole_factor
from undertint.imaging.samples import as_array, as_image, bands, to_8_bit

_ANTIALIASING = {
    "lanczos": Image.Resampling.LANCZOS,
    "bicubic": Image.Resampling.BICUBIC,
    "bilinear": Image.Resampling.BILINEAR,
}
KERNELS = (*_ANTIALIASING, "area", "plain-bilinear")


def as_sent(picture: Picture, grey: bool = False, long_side: int | None = None) -> np.ndarray:
    """What an app starts from: 8 bits, sRGB, transparency flattened onto white. With `grey`, (height, width) luma.

    With `long_side` it may be shrunk by a whole factor first, as in `Picture.luma`, which saves most of the work.
    """
    if grey and stores_sent_luma(picture):
        return picture.luma(long_side)
    reduced_side = max(picture.size) // whole_factor(picture.size, long_side)
    pixels = shrink(to_8_bit(picture.pixels), reduced_side, "area")
    if not _in_srgb(picture):
        profile = colour.effective_profile(picture.profile, picture.colour_chunks, grey=pixels.shape[2] == 1)
        pixels = colour.to_srgb(pixels, profile)
    if picture.alpha is not None and picture.transparent:
        pixels = _flattened(pixels, shrink(to_8_bit(picture.alpha), reduced_side, "area"))
    return grey_of(pixels) if grey else pixels


def stores_sent_luma(picture: Picture) -> bool:
    """Whether the file's own luma is what an app would send, so that its colours need no decoding."""
    return picture.decode_luma is not None and _in_srgb(picture)


def grey_of(pixels: np.ndarray) -> np.ndarray:
    """uint8 (height, width) luma."""
    grey = np.empty(pixels.shape[:2], np.uint8)
    for band in bands(*pixels.shape[:2]):
        grey[band] = np.asarray(as_image(pixels[band]).convert("L"))
    return grey


def jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    """Save as a 4:2:0 JPEG and open it again."""
    from PIL.JpegImagePlugin import JpegImageFile

    _check_codec("JPEG", pixels, quality, 65_500)
    data = pillow.saved(as_image(pixels), "JPEG", quality=int(quality), subsampling="4:2:0")
    return like(pixels, JpegImageFile(io.BytesIO(data)))


def webp(pixels: np.ndarray, quality: int) -> np.ndarray:
    """Save as a lossy WebP and open it again."""
    from PIL.WebPImagePlugin import WebPImageFile

    _check_codec("WebP", pixels, quality, 16_383)
    image = as_image(pixels)
    data = pillow.saved(image, "WEBP", quality=int(quality))
    return like(pixels, WebPImageFile(io.BytesIO(data)).convert(image.mode))


def shrink(pixels: np.ndarray, long_side: int, kernel: str = "lanczos") -> np.ndarray:
    """Shrink to `long_side`; a smaller picture stays as it is. Only "plain-bilinear" lets fine detail alias."""
    if kernel not in KERNELS or long_side < 1:
        raise InputError(f"Cannot shrink to {long_side} px with {kernel!r}. The kernels are {', '.join(KERNELS)}.")
    height, width = pixels.shape[:2]
    size = fitted_size((width, height), long_side)
    if size == (width, height):
        return pixels
    if kernel in _ANTIALIASING:
        return resize(pixels, size, _ANTIALIASING[kernel])
    import cv2

    shrunk = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if kernel == "area" else cv2.INTER_LINEAR)
    return shrunk.reshape(size[::-1] + pixels.shape[2:])


def messenger(pixels: np.ndarray, long_side: int = 1080, quality: int = 70, kernel: str = "bicubic") -> np.ndarray:
    """Shrink, then recompress."""
    return jpeg(shrink(pixels, long_side, kernel), quality)


def resize(pixels: np.ndarray, size: tuple[int, int], kernel: Image.Resampling) -> np.ndarray:
    """Pillow's resize, with the pass along the rows done in bands, so that the input is never copied whole."""
    narrow = Image.new(as_image(pixels[:1]).mode, (size[0], len(pixels)))
    for band in bands(*pixels.shape[:2]):
        narrow.paste(as_image(pixels[band]).resize((size[0], band.stop - band.start), kernel), (0, band.start))
    return like(pixels, narrow.resize(size, kernel))


def fitted_size(size: tuple[int, int], long_side: int) -> tuple[int, int]:
    scale = min(1, long_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def like(pixels: np.ndarray, image: Image.Image) -> np.ndarray:
    """An image's samples, with as many axes as `pixels` has."""
    return as_array(image).reshape(image.size[::-1] + pixels.shape[2:])


def _in_srgb(picture: Picture) -> bool:
    return not picture.colour_chunks and (picture.profile is None or colour.is_srgb(picture.profile))


def _flattened(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    flat = np.empty_like(pixels)
    for band in bands(*alpha.shape):
        opacity = alpha[band, :, None].astype(np.uint16)
        flat[band] = (pixels[band] * opacity + 255 * (255 - opacity) + 127) // 255
    return flat


def _check_codec(codec: str, pixels: np.ndarray, quality: int, longest: int) -> None:
    if not 1 <= quality <= 100:
        raise InputError(f"{codec} quality runs from 1 to 100, not {quality}.")
    if max(pixels.shape[:2]) > longest:
        raise InputError(f"{codec} holds {longest} px a side, not {max(pixels.shape[:2])}. Shrink the picture first.")
