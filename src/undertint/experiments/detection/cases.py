"""The rows of the table: who hides how much, in which kind of file."""

import io
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from undertint.api.choices import load_method
from undertint.envelope.keys import Key, Keyring
from undertint.errors import DoesNotFit
from undertint.imaging.picture import Picture
from undertint.imaging.reading import load
from undertint.methods import neural
from undertint.methods.contract import Options

JPEG_QUALITY = 75  # outguess's default, at which its output has the same coefficients as Pillow's
CONTROL_RATE = 0.4
SIDE, EDIT_SIDE = 192, 224  # of a cover, in pixels; at the level edit, the smaller cannot hold 128 bytes

Hide = Callable[[Picture, np.ndarray], tuple[Picture, int]]
"""From a cover, and the pixels that it was saved from, to the stego and its message's bytes. Raises DoesNotFit."""


@dataclass(frozen=True)
class Case:
    name: str
    format: str  # of both the cover and the stego: "png" or "jpeg"
    hide: Hide
    features: tuple[str, ...]
    share: float = 0.5  # of the covers: a figure near 50% needs more of them, and a slow method gets fewer
    tutor: str | None = None  # the control whose CNN this row's starts from; a weak signal teaches nothing alone
    program: str | None = None
    side: int = SIDE


class OneTimeKeys(Keyring):
    """A new random key without Argon2id. Under one key for all pictures, a detector would learn that key's pattern."""

    def __init__(self) -> None:
        super().__init__(None)
        self._key = Key(os.urandom(32))

    def master(self, salt: bytes) -> Key:
        return self._key.derive("one time", salt)


def cases(payload: int, model: Path | None) -> list[Case]:
    """Controls first, since later rows start from their networks."""
    png, jpeg = Options("png"), Options("jpeg")
    pixels, coefficients = ("srm",), ("dctr",)
    replacement, hill, juniward = "control: LSB replacement", "control: HILL", "control: J-UNIWARD"
    return [
        Case(replacement, "png", _replace_bits, pixels),
        Case(hill, "png", _method("adaptive", replace(png, max_rate=CONTROL_RATE)), pixels),
        Case(juniward, "jpeg", _method("adaptive", replace(jpeg, max_rate=CONTROL_RATE)), coefficients),
        Case("lsb", "png", _method("lsb", png, payload), pixels, tutor=replacement),
        Case("adaptive, PNG", "png", _method("adaptive", replace(png, max_rate=1), payload), pixels, tutor=hill),
        Case(
            "adaptive, JPEG",
            "jpeg",
            _method("adaptive", replace(jpeg, max_rate=1), payload),
            coefficients,
            0.5,
            juniward,
        ),
        Case("steghide", "jpeg", partial(_steghide, payload), coefficients, program="steghide"),
        Case("outguess", "jpeg", partial(_outguess, payload), coefficients, program="outguess"),
        Case("adaptive at its limit, PNG", "png", _method("adaptive", png), pixels, 1, hill),
        Case("adaptive at its limit, JPEG", "jpeg", _method("adaptive", jpeg), coefficients, 1, juniward),
        *(_neural(level, payload, model) for level in neural.levels(model)),
    ]


def _neural(level: str, payload: int, model: Path | None) -> Case:
    hide = _method("neural", Options("png", level, model=model), payload)
    return Case(f"neural, {level}", "png", hide, ("srm", "luma"), 0.2, side=EDIT_SIDE if level == "edit" else SIDE)


def cover_file(pixels: np.ndarray, format: str) -> Picture:
    if format == "png":
        return load(pixels)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=JPEG_QUALITY)
    return load(file.getvalue())


def _method(name: str, options: Options, payload: int | None = None) -> Hide:
    """One of undertint's own methods, with `payload` bytes or else as many as it allows."""

    def hide(cover: Picture, pixels: np.ndarray) -> tuple[Picture, int]:
        method = load_method(name)
        message = os.urandom(method.capacity(cover, options) if payload is None else payload)
        attempt = next(method.attempts(cover, message, OneTimeKeys(), options, None), None)
        if attempt is None:
            raise DoesNotFit(f"{name} found no way to hide {len(message)} bytes")
        return load(attempt.data), len(message)

    return hide


def _replace_bits(cover: Picture, pixels: np.ndarray) -> tuple[Picture, int]:
    return _method("lsb", Options("png"), int(CONTROL_RATE * pixels[..., 0].size / 8))(cover, pixels)


def _steghide(payload: int, cover: Picture, pixels: np.ndarray) -> tuple[Picture, int]:
    # Without compression, a file name and a checksum, so that it hides as little beyond the message as it can.
    words = ["steghide", "embed", "-q", "-Z", "-N", "-K", "-p", os.urandom(8).hex(), "-ef", "message"]
    return _run([*words, "-cf", "cover.jpg", "-sf", "stego.jpg"], "cover.jpg", cover.data or b"", payload)


def _outguess(payload: int, cover: Picture, pixels: np.ndarray) -> tuple[Picture, int]:
    # It always compresses anew. Given the JPEG, its stegos would be the only pictures that were compressed twice.
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PPM")
    words = ["outguess", "-p", str(JPEG_QUALITY), "-k", os.urandom(8).hex(), "-d", "message", "cover.ppm", "stego.jpg"]
    return _run(words, "cover.ppm", file.getvalue(), payload)


def _run(words: list[str], cover_name: str, cover: bytes, payload: int) -> tuple[Picture, int]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, cover_name).write_bytes(cover)
        Path(folder, "message").write_bytes(os.urandom(payload))
        done = subprocess.run(words, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL, check=False)
        if done.returncode:
            raise DoesNotFit(f"{words[0]} refused: {done.stderr.decode(errors='replace').strip()[-200:]}")
        return load(Path(folder, "stego.jpg").read_bytes()), payload
