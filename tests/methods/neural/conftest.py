import random
from unittest import mock

import numpy as np
import pytest
from PIL import Image
from skimage import data

from undertint.api.choices import Choices
from undertint.api.decode import keyring, reveal
from undertint.api.encode import hide
from undertint.imaging.reading import load
from undertint.methods.contract import Options
from undertint.payload.secrets import gather


@pytest.fixture(scope="session")
def large_photo():
    """1500 x 1000, with real detail at every scale: four photos side by side, and a little sensor noise."""
    sheet = Image.new("RGB", (1500, 1000))
    for index, pixels in enumerate((data.coffee(), data.rocket(), data.chelsea(), data.astronaut())):
        sheet.paste(
            Image.fromarray(pixels).resize((750, 500), Image.Resampling.LANCZOS), (index % 2 * 750, index // 2 * 500)
        )
    noise = np.random.default_rng(0).normal(0, 1, (1000, 1500, 1))
    return (np.asarray(sheet) + noise).round().clip(0, 255).astype(np.uint8)


class Correspondent:
    """`encode` and `decode` with one passphrase, stretched once, and seeded nonces."""

    def __init__(self):
        self.keys = keyring("a test's passphrase")

    def hide(self, cover, secret, seed=0, **choices):
        nonces = random.Random(seed)
        with mock.patch("undertint.methods.neural.hiding.fresh_nonce", lambda: nonces.randbytes(12)):
            return hide(load(cover), gather(secret), self.keys, Choices(**choices), new_keys=True)

    def reveal(self, picture):
        return reveal(load(picture), self.keys, Options(), only="neural")


@pytest.fixture(scope="session")
def friend():
    return Correspondent()
