"""Colour changes with an amount for each image. Images are (batch, 3, rows, columns), amounts (batch, 1, 1, 1)."""

import torch
from torch import Tensor


def grey(images: Tensor) -> Tensor:
    red, green, blue = images.split(1, dim=1)
    return 0.299 * red + 0.587 * green + 0.114 * blue


def stretch(images: Tensor, centre: Tensor | float, factor: Tensor) -> Tensor:
    """Brightness about black, contrast about a mid grey, saturation about each pixel's grey."""
    return (centre + factor * (images - centre)).clamp_(0, 1)


def turn_hue(images: Tensor, turns: Tensor) -> Tensor:
    """Rotate the hue of HSV."""
    red, green, blue = images.split(1, dim=1)
    value = torch.maximum(torch.maximum(red, green), blue)
    chroma = value - torch.minimum(torch.minimum(red, green), blue)
    rising = torch.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    sixths = torch.where(value == red, green - blue, rising) / chroma.clamp_min(1e-8) + 6 * turns
    phase = (torch.arange(5, 0, -2, device=images.device).view(3, 1, 1) + sixths) % 6
    return value - chroma * torch.minimum(phase, 4 - phase).clamp_(0, 1)
