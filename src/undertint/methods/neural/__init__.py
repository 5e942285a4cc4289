"""The neural method: a convolutional autoencoder with a keyed lattice at its centre."""

from importlib import import_module

from undertint.methods.neural.model import levels
from undertint.methods.neural.revealing import read, search

__all__ = ["levels", "read", "search"]


def __getattr__(name: str) -> object:
    """The encoder loads on first use, since revealing needs none of it."""
    if name in ("attempts", "capacity"):
        return getattr(import_module(f"{__name__}.hiding"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
