"""Fixtures that every package's tests may use."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from PIL import Image
from skimage import data

from undertint.cli import main


@pytest.fixture(autouse=True)
def _no_passphrase_from_outside(monkeypatch):
    monkeypatch.delenv("UNDERTINT_PASSPHRASE", raising=False)


@pytest.fixture(scope="session")
def photo():
    """A real 600 x 400 photo, as a read-only array."""
    pixels = data.coffee()
    pixels.flags.writeable = False
    return pixels


@pytest.fixture
def workspace(tmp_path, monkeypatch, photo):
    """The current folder, with photo.jpg, photo.png and the 96 x 64 small.png, and a passphrase in the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNDERTINT_PASSPHRASE", "sieben Möwen")
    Image.fromarray(photo).save("photo.jpg", quality=90)
    Image.fromarray(photo).save("photo.png", compress_level=1)
    Image.fromarray(photo[200:264, 300:396]).save("small.png")
    return tmp_path


@dataclass
class Outcome:
    status: int
    raw: bytes  # standard output
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def json(self):
        return json.loads(self.raw)


@pytest.fixture
def command(capfdbinary):
    """Run the command in this process, with no terminal: command("decode", path)."""

    def run(*words):
        capfdbinary.readouterr()
        status = main([os.fspath(word) for word in words])
        out, err = capfdbinary.readouterr()
        return Outcome(status, out, err.decode())

    return run


@pytest.fixture
def files():
    """Everything below the current folder, with each file's bytes: to show that nothing changed."""
    return lambda: {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
