"""What the plain encoder and decoder are built from."""

from torch import Tensor, nn


def normalised(pictures: Tensor) -> Tensor:
    return pictures / 127.5 - 1


def halving(inputs: int, outputs: int) -> nn.Sequential:
    """From pixels to the secret's resolution."""
    return _activated(nn.Conv2d(inputs, outputs, 4, stride=2, padding=1, bias=False))


def hidden(inputs: int, width: int, depth: int) -> nn.Sequential:
    sizes = [inputs] + [width] * (depth - 1)
    return nn.Sequential(*(_activated(nn.Conv2d(size, width, 3, padding=1, bias=False)) for size in sizes))


def _activated(convolution: nn.Conv2d) -> nn.Sequential:
    return nn.Sequential(convolution, nn.BatchNorm2d(convolution.out_channels), nn.LeakyReLU(0.2, inplace=True))
