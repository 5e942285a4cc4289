import pytest
from PIL import Image
from skimage import data

from undertint.training.config import RECIPES
from undertint.training.run import train


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """A folder of three small photos, one of them grey."""
    folder = tmp_path_factory.mktemp("photos")
    for name in ("astronaut", "chelsea", "camera"):
        Image.fromarray(getattr(data, name)()).resize((320, 280)).save(folder / f"{name}.png", compress_level=1)
    return folder


@pytest.fixture(scope="session")
def tiny():
    """Settings with which a step takes a few milliseconds."""
    return {"batch": 3, "cells": 4, "width": 8, "depth": 1}


@pytest.fixture(scope="session")
def models(photos, tiny, tmp_path_factory):
    """A model of each recipe, trained just enough to carry a message."""
    changes = {
        "default": {"steps": 4, "depth": 2, "lapped": False},
        "paper": {"steps": 200, "first_phase": 0.9, "learning_rate": 0.02},
    }
    return {
        name: train([photos], RECIPES[name].changed(tiny | changes[name]), tmp_path_factory.mktemp(name))
        for name in RECIPES
    }
