"""Pictures, stereo pairs and depth maps."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from PIL import Image
from PIL.MpoImagePlugin import MpoImageFile

from undertint.imaging import channels, reading
from undertint.imaging.formats import pillow
from undertint.imaging.picture import Picture
from undertint.imaging.samples import Planes, to_8_bit
from undertint.payload.compact.sample_files import Layout
from undertint.payload.sources import volumes
from undertint.payload.sources.models import Grid, Photo, check_elements

SIDE_BY_SIDE = ".sbs.avif"  # how the name of a reduced stereo pair ends, left view first


def picture(data: bytes, limit: int) -> Photo | Grid:
    """16-bit grey is taken for a depth map, whose values matter more than its look."""
    loaded = reading.load(data)
    check_elements(loaded.size[0] * loaded.size[1], limit)
    if loaded.pixels.dtype == np.uint16 and loaded.pixels.shape[2] == 1 and not loaded.transparent:
        depth = loaded.pixels[..., 0]
        # Depth cameras write 0 where they saw nothing. Then no real value comes close to it.
        nearest = int(depth.min(where=depth > 0, initial=0xFFFF))
        return Grid(depth, Layout("png"), zero_is_hole=depth.min() == 0 and 50 * nearest > depth.max() > 0)
    return Photo((loaded,))


def jpeg(data: bytes, limit: int) -> Photo | Grid:
    """Phones also put previews and gain maps in an MPO file: only a second view of the same kind makes a pair."""
    source = picture(data, limit)
    with suppress(Exception), pillow.opened(data, "JPEG") as image:  # else it is one picture
        first = image.size, image.mode
        image.seek(1)
        if isinstance(source, Photo) and isinstance(image, MpoImageFile) and (image.size, image.mode) == first:
            left, right = source.views[0], reading.load(data[image.offset :])
            if right.pixels.shape == left.pixels.shape and b"hdr-gain-map" not in data:
                return Photo((left, right))
    return source


def tiff(data: bytes, limit: int) -> Photo | Grid:
    """One page of 8 or 16 bits is a picture. Anything else is a stack of measurements."""
    try:
        with pillow.opened(data, "TIFF") as image:
            stack = image.mode in ("I", "F") or getattr(image, "is_animated", False)
    except OSError:
        stack = True
    return volumes.tiff(data, limit) if stack else picture(data, limit)


def as_image(photo: Photo) -> Image.Image:
    """Upright 8-bit sRGB with no metadata, in mode L, LA, RGB or RGBA. A stereo pair stands side by side."""
    pixels = np.hstack([_srgb(view) for view in photo.views])
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _srgb(view: Picture) -> np.ndarray:
    if view.alpha is None or not view.transparent:
        return channels.as_sent(view)
    opaque = channels.as_sent(replace(view, decode=lambda: Planes(view.pixels, None)))
    return np.dstack([opaque, to_8_bit(view.alpha)])
