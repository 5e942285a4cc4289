"""A secret, and how the things that callers pass become secrets."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from PIL import Image

from undertint.errors import InputError
from undertint.payload import limits, values

Kind = Literal["text", "file", "bytes", "image", "array"]


@dataclass(frozen=True)
class Secret:
    """One hidden thing. `data` is always what a saved file holds: UTF-8, the file itself, a picture file or .npy."""

    kind: Kind
    name: str  # a file's name, else empty; untrusted once revealed (see `saving.safe_name`)
    data: bytes = field(repr=False)
    reduced: bool = False  # a lossy copy made by `fit`
    compact: bytes | None = field(default=None, repr=False, compare=False)  # travels instead of `data`; expands to it

    @property
    def value(self) -> Any:
        """What was hidden: a str, bytes (for a file too), a Pillow image or an array."""
        if self.kind == "text":
            return self.data.decode()
        if self.kind == "image":
            return values.image_from_file(self.data)
        if self.kind == "array":
            return values.array_from_file(self.data)
        return self.data

    @property
    def sha256(self) -> str:
        """Of `data`, in hexadecimal: what `sha256sum` prints for the saved file."""
        return hashlib.sha256(self.data).hexdigest()

    @property
    def label(self) -> str:
        """How a message to the sender calls it."""
        return self.name or ("the secret" if self.kind == "bytes" else f"the {self.kind}")


OneSecret: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | np.ndarray | Secret
SecretData: TypeAlias = OneSecret | Sequence[OneSecret]


def gather(secret_data: SecretData) -> list[Secret]:
    """A str is always text and a Path is a file. Input past the limits is refused before any file is read."""
    items = list(secret_data) if isinstance(secret_data, list | tuple) else [secret_data]
    limits.check_count(len(items))
    limits.check_total(sum(map(_known_size, items)))
    secrets, total = [], 0
    for item in items:
        secrets.append(_secret(item))
        total += len(secrets[-1].data)
        limits.check_total(total)
    return secrets


def _known_size(item: object) -> int:
    if isinstance(item, os.PathLike):
        try:
            return Path(item).stat().st_size
        except (OSError, ValueError):
            return 0  # reading it names the cause
    if isinstance(item, Image.Image):
        return item.width * item.height
    if isinstance(item, np.ndarray | memoryview):
        return item.nbytes
    return len(item) if isinstance(item, str | bytes | bytearray) else 0


def _secret(item: object) -> Secret:
    match item:
        case Secret():
            return _checked(item)
        case str():
            return Secret("text", "", _utf8(item))
        case os.PathLike():
            return _file(Path(item))
        case bytes() | bytearray() | memoryview():
            return Secret("bytes", "", bytes(item))
        case Image.Image():
            return Secret("image", "", values.image_to_file(item))
        case np.ndarray():
            return Secret("array", "", values.array_to_file(item))
    raise InputError(
        f"a secret cannot be of type {type(item).__name__}. "
        "Give a str (text), a Path (a file), bytes, a Pillow image, an array, or a flat list of these"
    )


def _checked(secret: Secret) -> Secret:
    """One made by hand may hold what a container cannot."""
    if secret.kind not in get_args(Kind):
        raise InputError(f"a secret's kind must be one of {', '.join(get_args(Kind))}, not {secret.kind!r}")
    if not isinstance(secret.name, str) or not isinstance(secret.data, bytes):
        raise InputError("a secret's name must be a str, and its data bytes")
    if secret.name and secret.kind != "file":
        raise InputError(f"only a file has a name: make {secret.name!r} of the kind 'file', or leave its name empty")
    if secret.kind == "text":
        try:
            secret.data.decode()
        except UnicodeDecodeError:
            raise InputError("a text's data must be UTF-8. Hide other data as a file or as bytes") from None
    return secret


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"character {error.start + 1} of the text is not valid Unicode. Hide the text as a file or as bytes"
        ) from None


def _file(path: Path) -> Secret:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the files in it, or put it in a zip archive")
        with path.open("rb") as file:
            # A pipe has no size to check first, and may never end.
            data = file.read() if path.is_file() else file.read(limits.MAX_BYTES + 1)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the secret {path}: {getattr(error, 'strerror', None) or error}") from None
    return Secret("file", path.name.encode(errors="replace").decode(), data)
