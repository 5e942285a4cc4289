"""The paper's encoder (its section 3.2) and perceptual mask (5.7)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from undertint.training.networks.plain.layers import halving, hidden, normalised

SMOOTH, TEXTURED = 0.045, 0.09  # the largest change, as a share of the full range
FULL_TEXTURE = 16  # grey levels a pixel; the mask grows with the gradient up to here


class PlainEncoder(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.features = halving(3, width - 1)
        self.hidden = hidden(width, width, depth)
        self.noise = nn.ConvTranspose2d(width, 3, 4, stride=2, padding=1)

    def forward(self, covers: Tensor, secret: Tensor) -> Tensor:
        """The residual tanh(N) * mask, in grey levels. `secret` is (batch, 1, height / 2, width / 2), of +1 and -1."""
        joined = torch.cat([self.features(normalised(covers)), secret], dim=1)
        noise = self.noise(self.hidden(joined.contiguous(memory_format=torch.channels_last)))
        return noise.float().tanh() * gradient_mask(covers)


def gradient_mask(covers: Tensor) -> Tensor:
    """The largest change that each pixel may take, in grey levels, as (batch, 1, height, width)."""
    grey = functional.pad(covers.mean(dim=1, keepdim=True), (1, 1, 1, 1), mode="replicate")
    down, across = grey[..., 2:, 1:-1] - grey[..., :-2, 1:-1], grey[..., 1:-1, 2:] - grey[..., 1:-1, :-2]
    magnitude = (down.square() + across.square()).sqrt() / 2
    return 255 * (SMOOTH + (TEXTURED - SMOOTH) * (magnitude / FULL_TEXTURE).clamp(max=1))
