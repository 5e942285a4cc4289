"""The neural method: a convolutional autoencoder with a keyed lattice at its centre."""

from undertint.methods.neural.hiding import attempts, capacity
from undertint.methods.neural.model import levels
from undertint.methods.neural.revealing import read, search

__all__ = ["attempts", "capacity", "levels", "read", "search"]
