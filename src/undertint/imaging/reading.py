"""Make a Picture of whatever the user has. A file's kind is told by its content, never by its name."""

import importlib
import os
import re
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageFile

from undertint.errors import InputError
from undertint.imaging.formats import pillow
from undertint.imaging.orientation import orientation_of
from undertint.imaging.picture import MAX_PIXELS, Picture, check_size, decoding
from undertint.imaging.samples import split_alpha

PictureSource = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Image.Image | np.ndarray | Picture

MAX_FILE_BYTES = 9 * MAX_PIXELS  # uncompressed 16-bit RGBA, and metadata
_UNNAMED = "the picture"
_HEAD_BYTES = 64
_SIGNATURES = {  # by the module of formats/ that reads it
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG\r\n\x1a\n",
    "webp": rb"RIFF....WEBP",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "bmp": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "gif": rb"GIF8[79]a",
    "heif": rb"....ftyp(....)*?(avi[fs]|hei[cxms]|hev[cxms]|mif1|msf1)",
}


def load(source: PictureSource) -> Picture:
    """Read a picture's header, and leave its pixels until they are needed. Raises InputError, now or then."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Image.Image):
        return _from_image(source)
    if isinstance(source, bytes | bytearray | memoryview):
        return _from_bytes(_UNNAMED, bytes(source))
    if isinstance(source, str | os.PathLike):
        return _from_path(Path(source))
    if hasattr(source, "read"):
        return _from_file(_name_of(getattr(source, "name", None)), source)
    raise InputError(
        f"A picture is a path, bytes, a binary file, a Pillow image or a NumPy array, not {type(source).__name__}."
    )


def _name_of(path: object) -> str:
    return (Path(path).name if isinstance(path, str | Path) else "") or _UNNAMED


def _from_path(path: Path) -> Picture:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a picture in it.")
        with path.open("rb") as file:
            if (length := os.fstat(file.fileno()).st_size) > MAX_FILE_BYTES:
                raise _too_long(path.name, f"{length / 1e9:.2f} GB")
            return _from_file(path.name, file)
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check its name and folder.") from error
    except (OSError, ValueError) as error:  # ValueError: a name that no file can have
        raise InputError(f"{str(path)[:200]} cannot be read: {getattr(error, 'strerror', error)}.") from error


def _from_file(name: str, file: IO[bytes]) -> Picture:
    try:
        if not isinstance(file.read(0), bytes):
            raise InputError(f'{name} is open as text. Open it with mode "rb".')
        if getattr(file, "seekable", bool)():
            file.seek(0)  # as Image.open does, so that one file object serves several calls
        pieces = [file.read(_HEAD_BYTES)]
        if len(pieces[0]) == _HEAD_BYTES:
            _kind_of(name, pieces[0])  # before reading all of a film or an endless stream
        length = len(pieces[0])
        while piece := file.read(1 << 24):
            pieces.append(piece)
            if (length := length + len(piece)) > MAX_FILE_BYTES:
                raise _too_long(name, "too long")
    except InputError:
        raise
    except (OSError, ValueError) as error:  # ValueError: the file is closed
        raise InputError(f"{name} cannot be read: {error}") from error
    data = b"".join(pieces)
    pieces.clear()
    return _from_bytes(name, data)


def _too_long(name: str, length: str) -> InputError:
    return InputError(f"{name} is {length}: the limit for a picture is {MAX_FILE_BYTES / 1e9} GB. Use a smaller copy.")


def _kind_of(name: str, head: bytes) -> str:
    if not head:
        raise InputError(f"{name} is empty: there are 0 bytes to read.")
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    raise InputError(f"{name} is not a picture of a known kind. Use JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP or GIF.")


def _from_bytes(name: str, data: bytes) -> Picture:
    reader = importlib.import_module(f"undertint.imaging.formats.{_kind_of(name, data[:_HEAD_BYTES])}")
    with decoding(name):
        return reader.read(name, data)


def _from_image(image: Image.Image) -> Picture:
    name = _name_of(getattr(image, "filename", None))
    check_size(name, image.size)
    with decoding(name):
        if data := _untouched_file(image):
            return _from_bytes(name, data)
        image.load()
        with pillow.tolerant():
            turn = orientation_of(image)
        planes = pillow.planes_of(image, turn)  # now, since the caller may go on to change the image
    return Picture(
        name=name,
        size=(planes.pixels.shape[1], planes.pixels.shape[0]),
        decode=lambda: planes,
        lossy=image.format in ("JPEG", "MPO", "AVIF", "HEIF"),
        maybe_lossy=image.format == "WEBP",
        profile=pillow.profile_of(image),
    )


def _untouched_file(image: Image.Image) -> bytes | None:
    """The file behind an image fresh from Image.open. It has what Pillow drops: JPEG coefficients, 16-bit colour."""
    if not isinstance(image, ImageFile.ImageFile) or image.format not in ("JPEG", "MPO", "PNG", "TIFF", "WEBP"):
        return None
    loaded = not image.tile and image.format != "WEBP"  # which has no tiles, and drops its file on loading
    if loaded or image.fp is None or image.tell() or image.decoderconfig:  # or moved on, or drafted
        return None
    position = image.fp.tell()
    image.fp.seek(0)
    data = image.fp.read()
    image.fp.seek(position)
    return data


def _from_array(array: np.ndarray) -> Picture:
    if (
        array.ndim not in (2, 3)
        or array.shape[2:] not in ((), (1,), (2,), (3,), (4,))
        or array.dtype.kind not in "uifb"
    ):
        raise InputError(
            "A picture's array holds numbers in the shape (height, width) or (height, width, 1 to 4), "
            f"not {array.dtype} in the shape {array.shape}."
        )
    size = (array.shape[1], array.shape[0])
    check_size(_UNNAMED, size)
    deep = array.dtype.kind == "u" and array.itemsize == 2
    try:
        samples = pillow.whole_samples(np.asarray(array), np.uint16 if deep else np.uint8)
    except ValueError as error:
        raise InputError(f"The array is not a picture: {error}. Scale it, or give uint8 or uint16.") from error
    return Picture(name=_UNNAMED, size=size, decode=partial(split_alpha, samples))
