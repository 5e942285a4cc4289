"""The recipe of "Hidden in Plain Sight: The Science of Steganography". docs/training.md lists our readings of it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import Dataset

from undertint.imaging.metrics import WINDOW
from undertint.methods.neural.model import CELL, RIM, Manifest
from undertint.training.config import Config
from undertint.training.networks.plain.autoencoder import PlainAutoencoder
from undertint.training.photos import PAPER_SIDE, paper_cover
from undertint.training.recipe import Recipe
from undertint.training.samples import Batch

IMAGE, SECRET, STRUCTURE = 0.6, 0.3, 0.1  # the weights of section 5.3


class PaperRecipe(Recipe):
    def __init__(self, config: Config) -> None:
        networks = PlainAutoencoder(config.width, config.depth)
        super().__init__(config, networks.to(memory_format=torch.channels_last))

    def manifest(self) -> Manifest:
        networks = self.autoencoder
        return Manifest("paper", ("file",), PAPER_SIDE, networks.planes, networks.channels, networks.reach, False)

    def batches(self, photos: Sequence[Path]) -> "PaperBatches":
        return PaperBatches(photos, self.config)

    def losses(self, batch: Batch, second_phase: bool) -> tuple[Tensor, dict[str, Tensor]]:
        covers, symbols, dither, step, _ = batch
        residual = self.autoencoder.embed(self._latent(covers), symbols, dither, step)[..., RIM:-RIM, RIM:-RIM]
        stegos = (covers + residual).clamp(0, 255)
        saved = stegos + (stegos.round() - stegos).detach()
        logits = self.autoencoder.read(self._latent(saved), symbols.abs(), dither, step)
        bce = functional.softplus(-logits * symbols).mean()
        if not second_phase:
            return stegos, {"bce": bce}
        return stegos, {
            "bce": SECRET * bce,
            "mse": IMAGE * functional.mse_loss(stegos / 255, covers / 255),
            "ssim": STRUCTURE * (1 - ssim(covers, stegos)),
            "total_variation": self.config.total_variation * total_variation(residual / 255),
        }

    def _latent(self, pictures: Tensor) -> Tensor:
        return self.autoencoder.analyse(functional.pad(pictures, (RIM,) * 4))


class PaperBatches(Dataset[Batch]):
    """256 x 256 covers, or crops of them, without a rim. Batch number n is the same in every run with this seed."""

    def __init__(self, photos: Sequence[Path], config: Config) -> None:
        self.photos, self.config = photos, config

    def __getitem__(self, number: int) -> Batch:
        rng = np.random.default_rng([self.config.seed, number])
        count, cells = self.config.batch, self.config.cells
        side = CELL * cells
        chosen, corners = (
            rng.integers(len(self.photos), size=count),
            rng.integers(PAPER_SIDE - side + 1, size=(count, 2)),
        )
        crops = [
            paper_cover(self.photos[index])[top : top + side, left : left + side]
            for index, (top, left) in zip(chosen, corners, strict=True)
        ]
        covers = torch.from_numpy(np.array(crops, np.float32)).permute(0, 3, 1, 2)
        symbols = torch.from_numpy(rng.choice([-1, 1], (count, PlainAutoencoder.channels, cells, cells))).float()
        return Batch(covers, symbols, torch.zeros_like(symbols), torch.ones(count, 1, 1, 1), ())


def ssim(first: Tensor, second: Tensor) -> Tensor:
    """The mean SSIM of `imaging.metrics`, differentiable. Pictures are in grey levels."""
    x, y = first - 128, second - 128  # small squares keep the variances exact in float32
    moments = torch.cat([x, y, x * y, x * x + y * y], dim=1).contiguous(memory_format=torch.channels_last)
    for window in ((WINDOW, 1), (1, WINDOW)):
        moments = functional.avg_pool2d(moments, window, stride=1)
    mean_x, mean_y, product, squares = moments.chunk(4, dim=1)
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2 * (1 - WINDOW**-2)
    brightness = 1 - (mean_x - mean_y).square() / ((mean_x + 128).square() + (mean_y + 128).square() + c1)
    structure = (2 * (product - mean_x * mean_y) + c2) / (squares - mean_x.square() - mean_y.square() + c2)
    return (brightness * structure).mean()


def total_variation(pictures: Tensor) -> Tensor:
    return pictures.diff(dim=2).abs().mean() + pictures.diff(dim=3).abs().mean()
