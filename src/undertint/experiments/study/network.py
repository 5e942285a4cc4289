"""Keller Jordan's Airbench network, in the plain form that the paper trains: no whitening, and average pooling."""

from torch import Tensor, nn


class Airbench(nn.Module):
    """Images in [0, 1] to logits. At the paper's width of 64 it has 2 million parameters."""

    def __init__(self, width: int = 64, classes: int = 10) -> None:
        super().__init__()
        stem, wide = max(8, 3 * width // 8), 4 * width
        self.features = nn.Sequential(
            nn.Conv2d(3, stem, 2), nn.GELU(), _group(stem, width), _group(width, wide), _group(wide, wide)
        )
        self.head = nn.Linear(wide, classes, bias=False)
        self.logit_scale = 64 / width / 9  # the paper's 1/9, raised as the head has fewer features to add up

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images).mean((2, 3))) * self.logit_scale


def _group(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.MaxPool2d(2),
        nn.BatchNorm2d(outputs),
        nn.GELU(),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.GELU(),
    )
