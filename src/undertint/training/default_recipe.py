"""The recipe of the shipped model: buy as much information as possible with each unit of visible change."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from undertint.methods.neural.model import CELL, Manifest
from undertint.training.config import Config
from undertint.training.networks.autoencoder import LatticeAutoencoder
from undertint.training.recipe import Recipe
from undertint.training.samples import RIM, Batch, Batches

LOUD = 4000  # slots a cell times the squared step: about 46 dB
GRID = 768  # three quarters of the smallest size to which a messenger shrinks


class DefaultRecipe(Recipe):
    def __init__(self, config: Config) -> None:
        networks = LatticeAutoencoder(
            config.channels, config.width, config.depth, config.mask, config.lattice, config.lapped
        )
        super().__init__(config, networks.to(memory_format=torch.channels_last))

    def manifest(self) -> Manifest:
        networks = self.autoencoder
        levels = ("messenger", "edit", "file")
        return Manifest("default", levels, GRID, 1, networks.channels, networks.reach, self.config.lattice)

    def batches(self, photos: Sequence[Path]) -> Batches:
        return Batches(photos, self.config)

    def losses(self, batch: Batch, second_phase: bool) -> tuple[Tensor, dict[str, Tensor]]:
        covers, symbols, dither, step, _ = batch
        smooth = smoothness(covers)
        # Where a photo has texture enough, the product leaves its smooth cells alone, and the reader is not told.
        written = symbols.clone()
        written[::4] *= smooth[::4, :, CELL::CELL, CELL::CELL] < 0.55
        residual = self.autoencoder.embed(self.autoencoder.host(covers), written, dither, step)
        stegos = (covers + residual).clamp(0, 255)
        latent = self.autoencoder.received(covers, stegos + (_travel(batch, residual) - stegos).detach())

        used = symbols.abs()
        # The header is read before the reader knows which other slots are in use.
        known = used.clone()
        known[-1] *= dither[-1] % 0.01 < 0.002
        logits = self.autoencoder.read(latent, known, dither, step)
        slots = used.sum(dim=(1, 2, 3)).clamp(min=1)
        bce = (functional.softplus(-logits * symbols) * used).sum(dim=(1, 2, 3)) / slots

        # What clipping cuts off is charged in part, or a push into pure white would cost nothing.
        change = 0.8 * (stegos - covers).square() + 0.2 * residual.square()
        if second_phase and self.config.mask:
            # The eye has a threshold: the louder the whole mark, the more it matters to keep it out of the sky.
            loudness = used.sum(dim=1, keepdim=True).mean(dim=(2, 3), keepdim=True) * step.square()
            care = (loudness / (loudness + LOUD)).clamp(min=0.29)
            change = change * (1 + self.config.smooth_price * care * smooth)
        energy = (change / step.square()).sum(dim=(1, 2, 3)) / slots
        return stegos, {"bce": bce.mean(), "energy": self.config.price * energy.mean()}


def smoothness(covers: Tensor) -> Tensor:
    """Near 1 where a change of a grey level shows as mottling, near 0 in texture, and up to 2 in black."""
    centred = covers - covers.mean(dim=(2, 3), keepdim=True)
    moments = functional.avg_pool2d(torch.cat([centred, centred.square()], dim=1), 4)
    mean, square = functional.avg_pool2d(moments, 3, stride=1, padding=1, count_include_pad=False).split(1, dim=1)
    variance = (square - mean.square()).clamp(min=0)
    darkness = torch.exp(-(mean + covers.mean(dim=(2, 3), keepdim=True)).clamp(min=0) / 5)
    return functional.interpolate((1 + darkness) / (1 + (variance / 12).square()), scale_factor=4, mode="bilinear")


def _travel(batch: Batch, residual: Tensor) -> Tensor:
    """What the real channels make of each picture. The gradient passes them as if they only added noise."""
    planes = np.pad(residual.detach().float().cpu().numpy()[:, 0], ((0, 0), (RIM, RIM), (RIM, RIM)))
    received = np.stack([journey(plane) for journey, plane in zip(batch.journeys, planes, strict=True)])
    return torch.from_numpy(received[:, None, RIM:-RIM, RIM:-RIM]).to(residual.device)
