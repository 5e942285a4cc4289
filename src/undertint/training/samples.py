"""Training samples of the default recipe: a crop, its symbols, and the journey that awaits it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from undertint.imaging.resample import Axis, resample, resize
from undertint.methods.neural.layout import fill_limits
from undertint.methods.neural.model import CELL
from undertint.training.config import Config
from undertint.training.journeys import KINDS, Journey
from undertint.training.photos import photo

RIM = 4  # pixels around the model's picture, so that the resampler's edges stay outside it


class Batch(NamedTuple):
    covers: Tensor  # (batch, planes, height, width), grey levels
    symbols: Tensor  # (batch, channels, rows, columns)
    dither: Tensor
    step: Tensor  # (batch, 1, 1, 1)
    journeys: tuple[Journey, ...]


class Batches(Dataset[Batch]):
    """Batch number n is the same in every run with this seed, so a resumed run goes on where it stopped."""

    def __init__(self, photos: Sequence[Path], config: Config) -> None:
        self.photos, self.config = photos, config

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self.config.seed, number])
        *arrays, journeys = zip(*(self._sample(rng) for _ in range(self.config.batch)), strict=True)
        covers, symbols, dither, step = (torch.from_numpy(np.array(array, np.float32)) for array in arrays)
        symbols, dither = (slots.contiguous(memory_format=torch.channels_last) for slots in (symbols, dither))
        return Batch(covers, symbols, dither, step.view(-1, 1, 1, 1), journeys)

    def _sample(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, Journey]:
        name = str(rng.choice(list(KINDS), p=[kind.share for kind in KINDS.values()]))
        kind, cells = KINDS[name], self.config.cells
        side = CELL * (cells + 1) + 2 * RIM
        sent = self._crop(rng, side, round(side * _log_uniform(rng, *kind.zoom)))
        if name == "plain":
            level = rng.choice([0, 255, rng.uniform(0, 255)])
            sent = (level + (sent - sent.mean()) * rng.choice([0, 0, 0.02, 0.1])).round().clip(0, 255).astype(np.uint8)
        cover = resize(sent, side, side)[None, RIM:-RIM, RIM:-RIM]

        shape = (self.config.channels, cells, cells)
        used = rng.random(shape) < fill_limits(_log_uniform(rng, *kind.fill), self.config.channels)
        symbols = used * rng.choice([-1, 1], shape)
        journey = Journey(name, sent, int(rng.integers(2**32)))
        return cover, symbols, rng.random(shape), _log_uniform(rng, *kind.step), journey

    def _crop(self, rng: np.random.Generator, side: int, sent_side: int) -> np.ndarray:
        """Small training photos are busier than the ones that people send, so enlarge, flatten and overexpose some."""
        pixels = photo(self.photos[int(rng.integers(len(self.photos)))])
        plane = np.rot90(pixels[..., rng.integers(pixels.shape[2])], int(rng.integers(4)))
        extent = min(side / _log_uniform(rng, 0.6, 2.4), *plane.shape)
        top, left = (rng.uniform(0, length - extent) for length in plane.shape)
        rows, columns = (Axis(sent_side, extent / sent_side, start + extent / 2) for start in (top, left))
        crop = resample(plane, rows, columns)
        if rng.random() < 0.4:
            crop = crop.mean() + (crop - crop.mean()) * _log_uniform(rng, 0.15, 1.2)
        if rng.random() < 0.6:
            crop = crop + rng.standard_normal(crop.shape, np.float32) * _log_uniform(rng, 0.3, 2)
        if rng.random() < 0.15:
            crop = crop + rng.uniform(-80, 130)
        return crop.round().clip(0, 255).astype(np.uint8)


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())
