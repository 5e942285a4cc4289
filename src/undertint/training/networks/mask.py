"""The perceptual mask: weaker where the picture is smooth."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional


class LearnedMask(nn.Module):
    """Rises from a floor to 1 with the texture of a cell's quietest neighbourhood. Floor and knee are learned."""

    def __init__(self) -> None:
        super().__init__()
        self.floor = nn.Parameter(torch.tensor(0.5))
        self.knee = nn.Parameter(torch.tensor(math.log(4.0)))

    def forward(self, latent: Tensor) -> Tensor:
        texture = latent[:, :-1].abs().mean(dim=1, keepdim=True)
        # The filters overlap, so a cell beside the sky marks the sky too.
        quietest = -functional.max_pool2d(-texture, 3, stride=1, padding=1)
        floor = self.floor.sigmoid()
        return 1 - (1 - floor) * torch.exp(-(texture + quietest) / (2 * self.knee.exp()))
