"""Reads a secret as a picture, a grid of samples or a shape: from its bytes alone, and no larger than a limit."""

import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath

from undertint.errors import InputError
from undertint.payload.secrets import Secret
from undertint.payload.sources import pictures, shapes, volumes
from undertint.payload.sources.models import Source
from undertint.payload.values import refusing

Loader = Callable[[bytes, int], Source]

_BY_CONTENT: dict[bytes, Loader] = {
    rb".{128}DICM": volumes.dicom,  # first, because its preamble may be a TIFF header
    rb".{344}n\+1\0|.{4}n\+2\0": volumes.nifti,
    rb"\x93NUMPY": volumes.npy,
    rb"ply\r?\n": shapes.ply,
    rb"glTF": shapes.glb,
    rb"\xff\xd8\xff": pictures.jpeg,
    rb"\x89PNG|RIFF....WEBP|GIF8|BM.{4}\0{4}|....ftyp(avi[fs]|hei[cx]|mif1)": pictures.picture,
}
_BY_SUFFIX: dict[str, Loader] = {".stl": shapes.stl, ".obj": shapes.obj, ".xyz": shapes.xyz}
_HEAD_BYTES = 400


def loader_for(secret: Secret) -> Loader | None:
    """Quick. None for text and for unknown files."""
    if secret.kind == "text":
        return None
    head, suffix = secret.data[:_HEAD_BYTES], PurePosixPath(secret.name).suffix.lower()
    if head.startswith(volumes.GZIP):
        with suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(secret.data[: 1 << 16], _HEAD_BYTES)
        return volumes.nifti if _by_content(head) is volumes.nifti else None
    if loader := _by_content(head):
        return loader
    # Raw photos are TIFF files too, and their first page is a thumbnail.
    if re.match(rb"II[*+]\0|MM\0[*+]", head) and suffix in ("", ".tif", ".tiff"):
        return pictures.tiff
    if not suffix and len(secret.data) == 84 + 50 * int.from_bytes(head[80:84], "little"):
        return shapes.stl
    return _BY_SUFFIX.get(suffix)


def load(secret: Secret, limit: int) -> Source:
    """Raises InputError if it is unknown, broken, or has more than `limit` pixels or samples."""
    loader = loader_for(secret)
    if loader is None:
        raise InputError("it is no picture, volume or 3D shape")
    with refusing("it is damaged or of an unsupported kind"):
        return loader(secret.data, limit)


def _by_content(head: bytes) -> Loader | None:
    return next((loader for mark, loader in _BY_CONTENT.items() if re.match(mark, head, re.DOTALL)), None)
