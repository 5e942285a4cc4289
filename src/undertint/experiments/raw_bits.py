"""Random bits straight through a model's networks, with no header, encryption or error correction."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from undertint.imaging.reading import load
from undertint.methods.neural.grid import Placement, add_residual, planes_of, sample
from undertint.methods.neural.layout import fill_limits
from undertint.methods.neural.model import Model

SLACK = 0.012  # how far under its limit a change may stay: 0.1 dB
_TRIES = 12
_STEPS = (0.2, 400)  # grey levels


@dataclass(frozen=True, eq=False)
class Canvas:
    """A cover on a model's grid. Pixels are uint8 (height, width, 1 or 3)."""

    model: Model
    cover: np.ndarray
    placement: Placement
    seed: int

    def symbols(self, fill: float) -> np.ndarray:
        """Random ones and zeros in `fill` slots a cell, which are chosen as the product chooses them."""
        rank, bits, _ = self._draws
        return ((rank < fill_limits(fill, len(rank))) * np.where(bits < 0.5, -1, 1)).astype(np.int8)

    def stego(self, symbols: np.ndarray, step: float) -> np.ndarray:
        residual = self.model.embed(self._host, symbols, self._draws[2], step)
        return add_residual(self.cover, residual, self.placement)

    def latent(self, pixels: np.ndarray) -> np.ndarray:
        """Of the cover, or of any picture with its frame."""
        placement = self.placement.resized(self.cover.shape, pixels.shape)
        return self.model.analyse(sample(planes_of(load(pixels), self.model), placement, *self._cells))

    def logits(self, latent: np.ndarray, symbols: np.ndarray, step: float) -> np.ndarray:
        return self.model.read(latent, symbols != 0, self._draws[2], step)

    @cached_property
    def _cells(self) -> tuple[int, int]:
        return self.placement.cells_inside(self.cover.shape)

    @cached_property
    def _host(self) -> np.ndarray:
        return self.latent(self.cover)

    @cached_property
    def _draws(self) -> np.ndarray:
        """Each slot's rank, bit and dither."""
        return np.random.default_rng(self.seed).random((3, self.model.manifest.channels, *self._cells), np.float32)


def strongest(
    stego_at: Callable[[float], np.ndarray], load_of: Callable[[np.ndarray], float], step: float
) -> tuple[float, np.ndarray] | None:
    """The step, and its stego, that uses up a budget. `load_of` tells the share of the budget that a stego uses.

    It starts from `step`, by the secant method on logarithms. None if every step that it tried was over the budget.
    """
    best, last, slope = None, None, 1.0
    for _ in range(_TRIES):
        stego = stego_at(step)
        used = load_of(stego)
        if used <= 1 and (best is None or step > best[0]):
            best = step, stego
        if 1 - SLACK <= used <= 1:
            return step, stego
        excess = math.log(max(used, 0.3) / (1 - SLACK / 2))
        if last is not None and step != last[0]:
            slope = min(max((excess - last[1]) / math.log(step / last[0]), 0.3), 3)
        last = step, excess
        step = min(max(step * math.exp(-min(max(excess / slope, -1), 1)), _STEPS[0]), _STEPS[1])
    return best


def psnr_load(cover: np.ndarray, stego: np.ndarray, psnr: float) -> float:
    """The RMS change, as a share of what this PSNR allows."""
    return 10 ** ((psnr - cv2.PSNR(cover, stego)) / 20)
