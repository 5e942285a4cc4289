"""The default recipe's encoder."""

import math

import torch
from torch import Tensor, nn

from undertint.training.networks.context import SCENE_FEATURES, Context, scene
from undertint.training.networks.filters import Synthesis
from undertint.training.networks.lattice import lattice_offset, side_of_one
from undertint.training.networks.mask import LearnedMask


class Encoder(nn.Module):
    """Blends two ways to spell a symbol: a move to the lattice, and a push to one side of zero.

    Only the lattice gets past strong texture; the push is far cheaper where the cover is smooth.
    """

    def __init__(self, bank: Tensor, width: int, depth: int, mask: bool, lattice: bool) -> None:
        super().__init__()
        channels = len(bank)
        self.lattice = lattice
        self.context = Context(2 * channels + SCENE_FEATURES, channels, 5, width, depth)
        self.mask = LearnedMask() if mask else None
        self.synthesis = Synthesis(bank)

    def forward(self, latent: Tensor, symbols: Tensor, dither: Tensor, step: Tensor) -> Tensor:
        """The residual, in grey levels. `step` is (batch, 1, 1, 1); the others are on the grid of cells."""
        values, used = latent[:, :-1] / step, symbols.abs()
        pull, ease, push, cancel, narrow = self.context(torch.cat([scene(latent, step), used], dim=1))
        near_zero = 1 / (1 + (values * (2 + 2 * narrow)).square())
        moves = near_zero * (0.2 * (push + 0.2) * symbols * side_of_one(dither) - cancel * values)
        if self.lattice:
            offset = lattice_offset(values, symbols, dither)
            moves = moves + 1.4 * pull.sigmoid() * (offset + 0.1 * ease * torch.sin(2 * math.pi * offset))
        if self.mask is not None:
            moves = moves * self.mask(latent)
        return self.synthesis(moves * used * step)
