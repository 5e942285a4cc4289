"""The most information that a model gets through a channel on one photo, within limits on the visible change."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from undertint.coding import ldpc
from undertint.experiments.ablation.untrained import UntrainedLattice, calibrated
from undertint.experiments.raw_bits import Canvas, psnr_load, strongest
from undertint.imaging import channels, edits, metrics
from undertint.methods.neural.grid import Placement
from undertint.methods.neural.model import Model

Setting = dict[str, float]

FILLS = (1, 1.5, 2, 3, 4, 5, 7, 9, 12, 15, 19, 24, 32)


@dataclass(frozen=True)
class Limits:
    psnr: float
    smooth: float = math.nan  # the greatest `metrics.smooth_change`; NaN for no limit

    def load(self, cover: np.ndarray, areas: metrics.SmoothAreas, stego: np.ndarray) -> float:
        """The share of the tighter limit that this stego uses."""
        overall = psnr_load(cover, stego, self.psnr)
        if math.isnan(self.smooth):
            return overall
        return max(overall, (areas.change(stego) + 0.001) / (self.smooth + 0.001))


@dataclass(frozen=True, eq=False)
class Outcome:
    information: float  # in bytes
    step: float
    fill: float
    stego: np.ndarray


class Contestant:
    """A model that picks its best setting for each photo. Each search starts where the last one ended."""

    def __init__(self, model: Model, channel: str) -> None:
        self._model, self._channel, self._step = model, channel, 16.0
        self._choices: dict[str, Sequence[float]] = {"fill": [n for n in FILLS if n <= model.manifest.channels]}
        if isinstance(model, UntrainedLattice):
            self._choices |= model.choices
        self._setting = {name: values[len(values) // 2] for name, values in self._choices.items()}

    def best(self, cover: np.ndarray, limits: Limits, seed: int) -> Outcome:
        grid, shape = self._model.manifest.grid, cover.shape
        placement = Placement.spanning(shape, grid) if max(shape) > grid else Placement.own_size(shape)
        canvas = Canvas(self._model, cover, placement, seed)
        load_of = partial(limits.load, cover, metrics.SmoothAreas(cover))
        self._setting, outcome = climb(partial(self._outcome, canvas, load_of), self._choices, self._setting)
        self._step = outcome.step
        return outcome

    def _outcome(self, canvas: Canvas, load_of: Callable[[np.ndarray], float], setting: Setting) -> Outcome:
        for name in setting.keys() - {"fill"}:
            setattr(self._model, name, setting[name])
        symbols = canvas.symbols(setting["fill"])
        guess = self._step * math.sqrt(self._setting["fill"] / setting["fill"])
        guess *= self._setting.get("compensation", 1) / setting.get("compensation", 1)
        found = strongest(partial(canvas.stego, symbols), load_of, guess)
        if found is None:
            return Outcome(0, guess, setting["fill"], canvas.cover)
        step, stego = found
        latent = canvas.latent(edits.apply(channels.grey_of(stego), self._channel))
        logits = canvas.logits(latent, symbols, step)
        if isinstance(self._model, UntrainedLattice):
            logits = calibrated(logits, symbols, latent)
        bits = ldpc.information(logits[symbols != 0], symbols[symbols != 0] > 0)
        return Outcome(max(bits, 0) / 8, step, setting["fill"], stego)


def climb(
    measure: Callable[[Setting], Outcome], choices: Mapping[str, Sequence[float]], setting: Setting
) -> tuple[Setting, Outcome]:
    """Move one value at a time to a neighbouring choice, for as long as that gives more information."""
    best, tried = measure(setting), [setting]
    while True:
        start = setting
        for name, values in choices.items():
            for direction in (1, -1):
                while 0 <= (index := values.index(setting[name]) + direction) < len(values):
                    other = setting | {name: values[index]}
                    if other in tried:
                        break
                    tried.append(other)
                    if (outcome := measure(other)).information <= best.information:
                        break
                    setting, best = other, outcome
        if setting == start:
            return setting, best
