"""The settings of a training run, and their TOML file."""

import difflib
import json
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from undertint.errors import InputError

CONFIG = "config.toml"  # in a run's folder


@dataclass(frozen=True)
class Config:
    """The defaults are those of the default recipe; `RECIPES` has each recipe's own."""

    recipe: str = "default"
    seed: int = 0
    steps: int = 24_000
    first_phase: float = 0.03  # share of the steps before the perceptual and adversarial losses start
    batch: int = 12
    cells: int = 14  # side of a training crop, in 8 px cells
    learning_rate: float = 4e-3
    filter_learning_rate: float = 2e-4

    channels: int = 32
    width: int = 64
    depth: int = 3
    mask: bool = True
    lattice: bool = True
    lapped: bool = True  # start from the lapped transform, not the block DCT

    price: float = 1.4  # nats that a unit of energy must buy, a slot, in squared lattice steps
    smooth_price: float = 21.0  # how many times more it costs on top of that, at most, in a smooth region
    adversarial: float = 0.003
    total_variation: float = 0.05

    def settings(self) -> dict[str, Any]:
        """Those that this recipe uses."""
        return {name: value for name, value in asdict(self).items() if _ONLY_IN.get(name, self.recipe) == self.recipe}

    def changed(self, changes: Mapping[str, Any]) -> "Config":
        """A copy with other values, each of them checked."""
        return replace(self, **{name: self._checked(name, value) for name, value in changes.items()})

    def toml(self) -> str:
        return "".join(f"{name} = {_spelt(value)}\n" for name, value in self.settings().items())

    def _checked(self, name: str, value: Any) -> Any:
        settings = self.settings()
        if isinstance(value, dict):
            raise InputError(f"[{name}] starts a section, and there are none: put every setting at the top level")
        if name not in settings:
            if name in _ONLY_IN:
                raise InputError(f"{name} belongs to the {_ONLY_IN[name]} recipe, not to {self.recipe}")
            near = difflib.get_close_matches(name.lower(), settings, 1)
            hint = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(settings)}"
            raise InputError(f"there is no setting {name!r}. {hint}")
        kind = type(settings[name])
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise InputError(f"{name} must be {_KINDS[kind]}, such as {_spelt(settings[name])}, not {_spelt(value)}")
        if name in _LIMITS and not _LIMITS[name][0] <= value <= _LIMITS[name][1]:
            raise InputError("{} must be from {:,} to {:,}, not {}".format(name, *_LIMITS[name], value))
        return kind(value)


RECIPES = {
    "default": Config(),
    "paper": Config(
        "paper", steps=40_000, first_phase=0.1, batch=8, cells=32, learning_rate=2e-3, width=32, adversarial=1e-4
    ),
}

_ONLY_IN = {
    **dict.fromkeys(
        ("filter_learning_rate", "channels", "mask", "lattice", "lapped", "price", "smooth_price"), "default"
    ),
    "total_variation": "paper",
}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a name in quotes"}
_LIMITS = {
    "seed": (0, 2**32 - 1),
    "steps": (1, 10**9),
    "first_phase": (0, 1),
    "batch": (1, 4096),
    "cells": (4, 32),  # the discriminator needs 30 px, and the paper's covers have 256
    "learning_rate": (0, 1),
    "filter_learning_rate": (0, 1),
    "channels": (5, 63),  # pilots and header take the first five; a cell has 63 AC frequencies
    "width": (4, 1024),
    "depth": (1, 32),
    **dict.fromkeys(("price", "smooth_price", "adversarial", "total_variation"), (0, 1000)),
}


def load_config(path: Path | None, flags: Mapping[str, Any]) -> Config:
    """The recipe's defaults, overridden by the file, overridden by the flags."""
    try:
        written = {} if path is None else tomllib.loads(path.read_text(encoding="utf-8-sig"))
        in_file = written.pop("recipe", "default")
        recipe = flags.get("recipe", in_file)
        if recipe not in list(RECIPES):
            raise InputError(f"the recipe must be {' or '.join(map(_spelt, RECIPES))}, not {_spelt(recipe)}")
        config = RECIPES[recipe].changed(written)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {str(error.strerror).lower()}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not TOML: {error}. Write one setting a line, as in: steps = 2000") from error
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None
    return config.changed(flags)


def _spelt(value: object) -> str:
    return json.dumps(value, default=str)  # for these types, TOML is spelt like JSON
