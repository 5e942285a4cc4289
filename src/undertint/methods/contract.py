"""What every method offers. A method moves a message's bytes and knows nothing of the secrets in it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from undertint.envelope.keys import Keyring
from undertint.imaging.picture import Picture
from undertint.progress import Progress


@dataclass(frozen=True)
class Options:
    """The user's choices, with defaults filled in. Each method takes those that concern it."""

    format: str = "png"  # of the output
    survive: str = "file"
    max_rate: float | None = None
    model: Path | None = None
    device: str = "cpu"


@dataclass(frozen=True)
class Attempt:
    """A finished file that should hold the message. Nobody has read it back yet."""

    data: bytes
    capacity: int  # message bytes that this cover holds
    trials: Mapping[str, Callable[[Picture], Picture]] = field(default_factory=dict)  # what it must survive, by name
    pixels: np.ndarray | None = None  # what `data` decodes to, where the method knows that already


@dataclass(frozen=True)
class Reading:
    """An authenticated message."""

    message: bytes
    method: str
    level: str = "file"
    margin: float | None = None  # information received over information needed, less 1; None where nothing can be lost
    found: str | None = None  # what a search had to undo: "cropped to about 70%, turned 2°"


class Method(Protocol):
    """A method is a module with these functions."""

    def capacity(self, cover: Picture, options: Options) -> int:
        """The longest message that is sure to fit, in bytes."""

    def attempts(
        self, cover: Picture, message: bytes, keys: Keyring, options: Options, progress: Progress | None
    ) -> Iterator[Attempt]:
        """Files that hold the message, the best first. Raises DoesNotFit, with both sizes, when it cannot fit.

        Work that takes every core belongs in the call: the caller starts threads of its own before it iterates.
        """

    def read(self, picture: Picture, keys: Keyring, options: Options) -> Reading | None:
        """The cheap reading: no search."""
