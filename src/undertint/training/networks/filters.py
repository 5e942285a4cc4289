"""The linear ends of the autoencoder: pixels to latent values, and moves back to pixels."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from undertint.methods.neural.model import CELL

SUPPORT = 16


def cosine_bank(channels: int, lapped: bool) -> Tensor:
    """The lowest AC filters of the block DCT or of Malvar's lapped transform, as (channels, 1, 16, 16)."""
    n, k = torch.arange(SUPPORT) + 0.5, torch.arange(CELL)[:, None]
    if lapped:
        basis = torch.sin(math.pi * n / SUPPORT) * torch.cos(math.pi / CELL * (n + CELL / 2) * (k + 0.5))
    else:
        inside = (n - SUPPORT / 2).abs() < CELL / 2
        basis = inside * torch.cos(math.pi / CELL * (n - CELL / 2) * k)
    basis = functional.normalize(basis, dim=1)
    by_frequency = sorted((i * i + j * j, i, j) for i in range(CELL) for j in range(CELL))
    return torch.stack([torch.outer(basis[i], basis[j]) for _, i, j in by_frequency[1 : channels + 1]])[:, None]


class Analysis(nn.Module):
    """(batch, 1, 8 rows + 8, 8 columns + 8) luma to (batch, channels + 1, rows, columns).

    The filters have zero mean and unit norm, so values are in grey levels and blind to a shift of brightness.
    The last channel is the cell's brightness. It is all linear, which lets the reader undo an edit on the latent.
    """

    def __init__(self, bank: Tensor) -> None:
        super().__init__()
        self.filters = nn.Parameter(bank.clone())

    def forward(self, planes: Tensor) -> Tensor:
        filters = self.filters - self.filters.mean(dim=(2, 3), keepdim=True)
        filters = filters / filters.square().sum(dim=(2, 3), keepdim=True).sqrt()
        brightness = functional.pad(filters.new_full((1, 1, CELL, CELL), CELL**-2), (CELL // 2,) * 4)
        blocks = _fold(planes, -1, planes.shape[2] // CELL, planes.shape[3] // CELL)
        return _exact_convolution(blocks, _fold(torch.cat([filters, brightness]), len(filters) + 1, 2, 2))


class Synthesis(nn.Module):
    """Moves of the latent values, in grey levels, to the residual that makes them."""

    def __init__(self, bank: Tensor) -> None:
        super().__init__()
        self.filters = nn.Parameter(bank.clone())

    def forward(self, moves: Tensor) -> Tensor:
        transposed = _fold(self.filters, len(self.filters), 2, 2).flip(2, 3).transpose(0, 1)
        return functional.pixel_shuffle(_exact_convolution(moves, transposed, padding=1), CELL)


def _exact_convolution(planes: Tensor, filters: Tensor, padding: int = 0) -> Tensor:
    """In float32 even under mixed precision, where a value would be rounded by a good part of a lattice step."""
    with torch.autocast(planes.device.type, enabled=False):
        return functional.conv2d(planes, filters, padding=padding)


def _fold(planes: Tensor, count: int, rows: int, columns: int) -> Tensor:
    """Each 8 x 8 block becomes 64 channels. Strided 16 x 16 convolutions become 2 x 2 ones, several times faster."""
    blocks = planes.reshape(count, rows, CELL, columns, CELL).transpose(2, 3)
    return blocks.reshape(count, rows, columns, CELL * CELL).permute(0, 3, 1, 2)
