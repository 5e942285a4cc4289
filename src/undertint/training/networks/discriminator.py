"""The GAN's discriminator, shared by both recipes."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Discriminator(nn.Module):
    """(batch, planes, height, width) in grey levels to a map of logits, positive for a cover."""

    def __init__(self, planes: int, width: int = 16) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(planes, width, 6, stride=4),
            nn.LeakyReLU(0.2),
            nn.Conv2d(width, 2 * width, 3, stride=2),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * width, 2 * width, 3),
            nn.LeakyReLU(0.2),
            nn.Conv2d(2 * width, 1, 1),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        # The mark is a grey level or two: take out the scene and squash its edges, or they drown it.
        detail = pictures - functional.avg_pool2d(pictures, 7, stride=1, padding=3, count_include_pad=False)
        return self.layers(torch.asinh(detail / 2)).float()
