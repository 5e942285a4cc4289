"""The rival that has learned nothing: a lattice on the block DCT, with every advantage that needs no training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from undertint.methods.neural.model import Manifest, Model
from undertint.training.networks.filters import Analysis, Synthesis, cosine_bank
from undertint.training.networks.lattice import lattice_offset
from undertint.training.networks.mask import LearnedMask

_TEXTURES = (0.7, 1.5, 3, 6)  # mean magnitudes of a cell's values, between the classes that are calibrated apart


class UntrainedLattice(Model):
    """Distortion-compensated quantisation index modulation. A search sets the attributes that `choices` lists."""

    compensation = 0.8  # the share of the way to the lattice point that a value moves
    floor = 1.0  # of the mask, in a flat region; 1 is no mask
    knee = 4.0  # the texture at which the mask has risen most of the way

    def __init__(self, like: Manifest, mask: str | None) -> None:
        """The mask scales nothing, the "moves", or the "step", which the reader must then work out again."""
        self.manifest, self._scales_step = replace(like, planes=1, lattice=True), mask == "step"
        self.choices: dict[str, Sequence[float]] = {"compensation": (0.5, 0.6, 0.7, 0.8, 0.9, 1)}
        if mask:
            self.choices |= {"floor": (0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 1), "knee": (1, 2, 4, 8, 16)}
        bank = cosine_bank(like.channels, lapped=False)
        self._analysis, self._synthesis, self._masking = Analysis(bank), Synthesis(bank), LearnedMask()

    @torch.no_grad()
    def analyse(self, picture: np.ndarray) -> np.ndarray:
        return self._analysis(_tensor(picture))[0].numpy()

    @torch.no_grad()
    def embed(self, latent: np.ndarray, symbols: np.ndarray, dither: np.ndarray, step: float) -> np.ndarray:
        mask, spelt = self._mask(latent), _tensor(symbols)
        offset = lattice_offset(self._in_steps(latent, step, mask), spelt, _tensor(dither))
        return self._synthesis(offset * spelt.abs() * (self.compensation * step * mask))[0].numpy()

    @torch.no_grad()
    def read(self, latent: np.ndarray, used: np.ndarray, dither: np.ndarray, step: float) -> np.ndarray:
        """Logits but for their scale, which `calibrated` finds."""
        phase = self._in_steps(latent, step, self._mask(latent)) - _tensor(dither)
        return torch.cos(2 * torch.pi * phase)[0].numpy()

    def _in_steps(self, latent: np.ndarray, step: float, mask: Tensor) -> Tensor:
        return _tensor(latent[:-1]) / (step * mask.clamp(min=0.01) if self._scales_step else step)

    def _mask(self, latent: np.ndarray) -> Tensor:
        self._masking.floor.copy_(torch.tensor(self.floor).logit())
        self._masking.knee.copy_(torch.tensor(self.knee).log())
        return self._masking(_tensor(latent))


def calibrated(logits: np.ndarray, symbols: np.ndarray, latent: np.ndarray) -> np.ndarray:
    """Each channel and class of texture at its best scale, which no real reader knows as well."""
    texture = np.digitize(np.abs(latent[:-1]).mean(axis=0), _TEXTURES)
    classes = len(_TEXTURES) + 1
    groups = classes * np.arange(len(logits))[:, None, None] + texture
    used, scales = symbols != 0, np.zeros(classes * len(logits))
    group, agreement = groups[used], (logits * symbols)[used]
    for _ in range(7):  # Newton's method, on the log-likelihood
        wrong = 1 / (1 + np.exp(scales[group] * agreement))
        slope = np.bincount(group, wrong * agreement, len(scales))
        scales += slope / (np.bincount(group, wrong * (1 - wrong) * agreement**2, len(scales)) + 0.1)
    return logits * scales[groups]


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(np.array(array, np.float32, copy=None))[None]
