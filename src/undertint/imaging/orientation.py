"""EXIF orientation: how a file's stored rows are turned for display."""

import struct

from PIL import ExifTags, Image

TAG = ExifTags.Base.Orientation
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def orientation_of(image: Image.Image) -> int:
    """1 to 8. Like a viewer, take broken EXIF or an unknown value as upright."""
    try:
        value = image.getexif().get(TAG, 1)
    except (SyntaxError, ValueError, TypeError, OSError, struct.error):
        return 1
    return int(value) if value in _TO_UPRIGHT else 1


def turned_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    """The upright size of a stored size, and the other way round."""
    return (size[1], size[0]) if orientation >= 5 else size


def upright(image: Image.Image, orientation: int) -> Image.Image:
    return image if orientation == 1 else image.transpose(_TO_UPRIGHT[orientation])


def stored(image: Image.Image, orientation: int) -> Image.Image:
    """Undo `upright`. Only the two quarter turns are not their own inverse."""
    return upright(image, {6: 8, 8: 6}.get(orientation, orientation))


def stored_box(rows: slice, size: tuple[int, int], orientation: int) -> tuple[int, int, int, int]:
    """Where these rows of an upright picture of this size lie in the stored one."""
    width, height = size
    start, stop = (height - rows.stop, height - rows.start) if orientation in (3, 4, 7, 8) else (rows.start, rows.stop)
    return (start, 0, stop, width) if orientation >= 5 else (0, start, width, stop)


def minimal_exif(orientation: int) -> bytes:
    """The body of an APP1 segment that holds the orientation alone; empty for an upright picture."""
    if orientation == 1:
        return b""
    exif = Image.Exif()
    exif[TAG] = orientation
    return exif.tobytes()
