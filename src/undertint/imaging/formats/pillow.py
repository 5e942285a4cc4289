"""What the formats that Pillow decodes have in common."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image

from undertint.imaging import colour
from undertint.imaging.orientation import orientation_of, turned_size
from undertint.imaging.picture import Picture
from undertint.imaging.samples import Planes, as_array, split_alpha

Opener = Callable[[io.BytesIO], Image.Image]  # a plugin's class: unlike Image.open, it has no pixel limit of its own

FIRST_FRAME = "only the first frame is used"
_GREY_MODES = ("1", "L", "LA", "La", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")
_process_settings = threading.RLock()


@contextmanager
def tolerant() -> Iterator[None]:
    """Silence Pillow's warnings about odd metadata, and lift its pixel limit in favour of ours.

    Both settings belong to the whole process, so threads take turns, and they are put back afterwards.
    """
    with _process_settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def read(name: str, data: bytes, format: str, opener: Opener) -> tuple[Picture, Image.Image]:
    """A picture that Pillow decodes on demand, and the undecoded image, for what else the format has to tell."""
    with tolerant():
        header = opener(io.BytesIO(data))
        turn = 1 if format == "tiff" else orientation_of(header)  # Pillow turns a TIFF itself

    def decode() -> Planes:
        with tolerant():
            image = opener(io.BytesIO(data))
            if format in ("tiff", "gif"):  # these check the limit again while loading
                image.load()
        return planes_of(image, turn)

    picture = Picture(
        name=name,
        size=turned_size(header.size, turn),
        decode=decode,
        format=format,
        data=data,
        orientation=turn,
        profile=profile_of(header),
    )
    return picture, header


def profile_of(image: Image.Image) -> bytes | None:
    return colour.usable_profile(image.info.get("icc_profile"), grey=image.mode in _GREY_MODES)


def planes_of(image: Image.Image, orientation: int = 1) -> Planes:
    """The upright samples of an image of any mode, as grey or RGB."""
    if image.mode == "CMYK":
        profile = image.info.get("icc_profile")
        inks = as_array(image, orientation)
        return Planes(colour.to_srgb(inks, profile if colour.space_of(profile) == "CMYK" else None), None)
    if image.mode[0] in "IF":
        samples = whole_samples(as_array(image, orientation), np.uint16)
        key = image.info.get("transparency")
        return Planes(samples, None if key is None else keyed_alpha(samples, key))
    if image.mode in ("La", "RGBa"):
        return planes_of(image.convert(image.mode.upper()), orientation)
    mode = "L" if image.mode in _GREY_MODES or _has_grey_palette(image) else "RGB"
    if image.has_transparency_data:
        mode += "A"
        if image.mode in ("1", "P", "PA"):  # only this conversion honours every kind of palette alpha
            image = image.convert("RGBA")
    return split_alpha(as_array(image if image.mode == mode else image.convert(mode), orientation))


def keyed_alpha(samples: np.ndarray, key: int | np.ndarray) -> np.ndarray:
    """Alpha for a picture in which one colour stands for transparent."""
    return (samples != key).any(axis=2) * samples.dtype.type(np.iinfo(samples.dtype).max)


def whole_samples(samples: np.ndarray, dtype: type[np.uint8 | np.uint16]) -> np.ndarray:
    """Integers in the range of `dtype`, or fractions from 0 to 1, as that type."""
    if samples.dtype == dtype:
        return samples
    most = np.iinfo(dtype).max
    scale = most if samples.dtype.kind in "fb" else 1
    low, high = float(samples.min()), float(samples.max())
    if not (low * scale > -0.5 and high * scale < most + 0.5):
        raise ValueError(f"its {samples.dtype} samples run from {low:g} to {high:g}, not from 0 to {most // scale}")
    return samples.astype(dtype) if scale == 1 else np.rint(samples * np.float32(scale)).astype(dtype)


def _has_grey_palette(image: Image.Image) -> bool:
    if image.mode not in ("P", "PA") or profile_of(image):
        return False
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    return bool((palette == palette[:, :1]).all())


def opened(data: bytes, format: str) -> Image.Image:
    """`Image.open`, for a file whose size the caller checks."""
    with tolerant():
        return Image.open(io.BytesIO(data), formats=(format,))


def saved(image: Image.Image, format: str, **options: object) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()
