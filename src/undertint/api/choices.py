"""The user's choices: checked against each other and the cover, with the defaults filled in."""

import os
from dataclasses import dataclass
from importlib import import_module
from numbers import Real
from pathlib import Path
from typing import cast

from undertint.errors import InputError
from undertint.imaging import writing
from undertint.imaging.formats import FORMAT_OF_SUFFIX
from undertint.imaging.picture import Picture
from undertint.methods.contract import Method, Options

METHODS = ("neural", "adaptive", "lsb")
LEVELS = ("edit", "messenger", "file")  # each holds more than the one before
FilePath = str | os.PathLike[str]


def load_method(name: str) -> Method:
    return cast(Method, import_module(f"undertint.methods.{name}"))


def reading_options(model: FilePath | None, device: str) -> Options:
    if model is not None and not os.path.exists(model):  # noqa: PTH110 (Path.exists raises on too long a name)
        raise InputError(f"there is no model at {model}")
    return Options(model=None if model is None else Path(model), device=device)


@dataclass(frozen=True)
class Choices:
    """What was asked for. None stands for the default, which may depend on the cover and the model."""

    method: str = "neural"
    survive: str | None = None
    format: str | None = None
    max_rate: float | None = None
    model: FilePath | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        _one_of("method", self.method, METHODS)
        if self.survive is not None:
            _one_of("level", self.survive, LEVELS)
        if self.method != "neural":
            if self.survive not in (None, "file"):
                raise InputError(
                    f"the {self.method} method survives nothing: its picture must travel unchanged, as a file.\n"
                    f"Drop --survive {self.survive}, or use --method neural"
                )
            if self.model is not None or self.device != "cpu":
                raise InputError(f"the {self.method} method runs no network.\nDrop --model and --device")
        if self.max_rate is not None:
            if self.method != "adaptive":
                raise InputError("only the adaptive method has a rate.\nDrop --max-rate, or use --method adaptive")
            if not (isinstance(self.max_rate, Real) and 0 < self.max_rate <= 1):
                raise InputError(f"the rate must be above 0 and at most 1, not {self.max_rate}")
        if self.method == "lsb" and self._named_format() not in (None, *writing.LOSSLESS):
            raise InputError(
                f"{str(self._named_format()).upper()} compression would erase what the lsb method hides.\n"
                "Name the output .png, or use --method adaptive for a JPEG"
            )

    def levels(self) -> tuple[str, ...]:
        """What this method can survive, its default first."""
        if self.method != "neural":
            return ("file",)
        from undertint.methods import neural

        return neural.levels(reading_options(self.model, self.device).model)

    def options(self, cover: Picture) -> Options:
        levels = self.levels()
        survive = self.survive or levels[0]
        if survive not in levels:
            raise InputError(
                f"this model was not trained for the level {survive}.\nUse --survive {' or '.join(levels)}"
            )
        format = self._named_format() or self._default_format(cover, survive)
        if self.method == "adaptive" and cover.lossy:
            if cover.transparent:
                raise InputError(
                    f"adaptive must write a JPEG from {cover.name}, which was compressed with loss, but a JPEG cannot "
                    "keep its transparent parts.\nUse --method neural, or another cover"
                )
            if format in writing.LOSSLESS:
                raise InputError(
                    f"{cover.name} was compressed with loss, so any change to its pixels would show in a "
                    f"{format.upper()} file.\nName the output .jpg"
                )
        if self.method == "adaptive" and cover.maybe_lossy and format in writing.LOSSLESS:
            raise InputError(
                f"{cover.name} is a loaded WebP image, which does not tell whether it was compressed with loss. "
                "If it was, any change to its pixels would show.\nPass the file itself"
            )
        writing.check_format(cover, format)
        network = reading_options(self.model, self.device)
        return Options(format, survive, self.max_rate, network.model, network.device)

    def _named_format(self) -> str | None:
        if self.format is None:
            return None
        name = str(self.format).lower().removeprefix(".")
        return _one_of("format", FORMAT_OF_SUFFIX.get(f".{name}", name), writing.FORMATS)

    def _default_format(self, cover: Picture, survive: str) -> str:
        """The cover's where the method survives it; else JPEG for a lossy cover, if that does, and PNG."""
        if cover.lossy and self.method == "adaptive":
            return "jpeg"
        if cover.format == "bmp" and (cover.transparent or cover.profile):  # which the BMP writer cannot keep
            return "png"
        if cover.format in writing.LOSSLESS:  # lossy WebP too, which is written without further loss
            return str(cover.format)
        return "jpeg" if cover.lossy and survive != "file" and not cover.transparent else "png"


def _one_of(what: str, value: str, allowed: tuple[str, ...]) -> str:
    if value not in allowed:
        raise InputError(f"the {what} must be one of {', '.join(allowed)}, not {value!r}")
    return value
