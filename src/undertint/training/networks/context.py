"""What the encoder and the decoder know of a latent value's surroundings."""

import torch
from torch import Tensor, nn
from torch.nn import functional

SCENE_FEATURES = 4  # besides one for each channel


def scene(latent: Tensor, step: Tensor) -> Tensor:
    """Texture in lattice steps, the step itself, and nearness to clipping: (batch, channels + 4, rows, columns)."""
    values, brightness = latent[:, :-1], latent[:, -1:].clamp(0, 255)
    texture = 0.5 * torch.log(values.abs() / step + 0.05) + 0.5
    strength = torch.log(step / 12).expand_as(brightness)
    white, black = torch.exp((brightness - 255) / 6), torch.exp(-brightness / 6)
    extras = torch.cat([strength, brightness / 128 - 1, white, black], dim=1)
    return torch.cat([texture, extras.contiguous(memory_format=torch.channels_last)], dim=1)


class Context(nn.Module):
    """A small residual CNN that gives each latent value several coefficients, all zero before training."""

    def __init__(self, features: int, channels: int, coefficients: int, width: int, depth: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(features, width, 1), nn.ReLU(), nn.Conv2d(width, width, 1))
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.ReLU(),
                nn.Conv2d(width, width // 2, 3, padding=1 + index % 2, dilation=1 + index % 2),
                nn.ReLU(),
                nn.Conv2d(width // 2, width, 1),
            )
            for index in range(depth)
        )
        self.reach = sum(1 + index % 2 for index in range(depth))  # in cells
        # What the channels have in common learns from all of them, the seldom used high ones too.
        self.common = nn.Parameter(torch.zeros(coefficients, 1, width + 1))
        self.own = nn.Parameter(torch.zeros(coefficients, channels, width + 1))

    def forward(self, features: Tensor) -> list[Tensor]:
        hidden = self.stem(features)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        hidden = hidden.relu()
        heads = (self.common + 0.3 * self.own).unbind()
        # Under mixed precision only this CNN runs in 16 bits; the lattice arithmetic that it steers does not.
        return [functional.conv2d(hidden, head[:, :-1, None, None], head[:, -1]).float() for head in heads]
