"""What `encode` returns."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from PIL import Image

from undertint.api.choices import FilePath
from undertint.api.revealed import describe
from undertint.errors import InputError
from undertint.imaging import files, writing
from undertint.imaging.formats import pillow
from undertint.payload.secrets import Secret


@dataclass(frozen=True)
class Stego:
    """A picture file from which the secrets have been read back."""

    data: bytes = field(repr=False)
    format: str
    method: str
    survives: str  # "edit", "messenger" or "file"
    passphrase: str | None = field(repr=False)  # None without encryption
    secrets: list[Secret]  # as the receiver gets them
    used: int  # bytes, of `capacity`
    capacity: int
    psnr: float  # in dB, against the cover
    ssim: float
    mse: float  # on the scale from 0 to 1
    trials: tuple[str, ...]  # the simulated journeys that it came through
    losses: list[str]  # what `fit=True` gave up
    notes: list[str]  # what the user should know
    _inputs: tuple[Path, ...] = field(repr=False, compare=False)
    _in_format: Callable[[str], "Stego"] = field(repr=False, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        """The cover and the keys stay behind: they hold locks and threads."""
        return vars(self) | {"_in_format": _refuse_format}

    @property
    def image(self) -> Image.Image:
        """To look at. What Pillow saves of it is not verified: use `save`."""
        return pillow.opened(self.data, self.format)

    def summary(self) -> dict[str, Any]:
        """Everything but the file, the passphrase and the secrets' contents, in types that JSON has."""
        facts = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.repr}
        return facts | {"secrets": [describe(secret) for secret in self.secrets]}

    def save(self, path: FilePath, force: bool = False) -> Path:
        """Write the verified file. For another format's suffix, hide and verify afresh in that format, or refuse."""
        path = Path(path)
        format = writing.format_of(path)
        check_output(path, force, self._inputs)
        files.write_new(path, self.data if format == self.format else self._in_format(format).data, force=force)
        return path


def _refuse_format(format: str) -> Stego:
    raise InputError(
        f"a copied or pickled Stego has no cover to make a {format.upper()} from. "
        f"Save it in its own format, or pass format={format!r} to encode"
    )


def check_output(path: Path, force: bool, inputs: Iterable[Path]) -> None:
    """Refuse an output that cannot be written or exists; and one that is an input, even with `force`."""
    for source in inputs if os.path.exists(path) else ():  # noqa: PTH110 (Path.exists raises on too long a name)
        if source.exists() and path.samefile(source):
            raise InputError(f"the output {path} is the input {source}, which would be lost. Choose another name")
    files.check_writable(path, force)
