"""The default recipe's decoder. Released weights of this network are part of the stored format."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from undertint.training.networks.context import SCENE_FEATURES, Context, scene
from undertint.training.networks.lattice import side_of_one


class Decoder(nn.Module):
    """Reads where each value sits on the lattice and on which side of zero, and how far to trust either."""

    def __init__(self, channels: int, width: int, depth: int, lattice: bool) -> None:
        super().__init__()
        self.lattice = lattice
        self.context = Context(3 * channels + SCENE_FEATURES, channels, 6, width, depth)

    def forward(self, latent: Tensor, used: Tensor, dither: Tensor, step: Tensor) -> Tensor:
        """Log-likelihood ratios, positive for a one. `used` is 1 in the slots known to hold a symbol, else 0."""
        values = latent[:, :-1] / step
        nearness = torch.cos(2 * math.pi * (values - dither))
        # Whichever the symbols are, undamaged values crowd around lattice points: that shows the local damage.
        crowding = used * (2 * nearness.square() - 1)
        features = torch.cat([scene(latent, step), used, crowding], dim=1)
        trust, sharpen, doubt, side, bias, narrow = self.context(features)
        near_zero = 1 / (1 + (values * (2 + 2 * narrow)).square())
        logits = near_zero * (10 * side * values * side_of_one(dither) + bias * torch.cos(2 * math.pi * dither))
        if self.lattice:
            # An error of gain or position grows with the value.
            weight = 2 * functional.softplus(2 * trust) / (1 + (values * (0.1 + 0.2 * doubt)).square())
            logits = logits + weight * nearness * (1 + 0.5 * sharpen * nearness.square())
        return logits
