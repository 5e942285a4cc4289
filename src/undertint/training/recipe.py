"""What both recipes share: two phases, and a discriminator that trains beside the autoencoder."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor
from torch.nn import functional
from torch.utils.data import Dataset

from undertint.methods.neural.model import Manifest
from undertint.training.config import Config
from undertint.training.networks.autoencoder import Autoencoder
from undertint.training.networks.discriminator import Discriminator
from undertint.training.samples import Batch

JUDGED = 3  # pictures of each batch that the discriminator sees


class Recipe(LightningModule):
    def __init__(self, config: Config, autoencoder: Autoencoder) -> None:
        super().__init__()
        self.config, self.autoencoder = config, autoencoder
        self.discriminator = Discriminator(autoencoder.planes)

    def manifest(self) -> Manifest:
        raise NotImplementedError

    def batches(self, photos: Sequence[Path]) -> Dataset[Batch]:
        raise NotImplementedError

    def losses(self, batch: Batch, second_phase: bool) -> tuple[Tensor, dict[str, Tensor]]:
        """The stego pictures, and the weighted terms of the autoencoder's loss but the adversarial one."""
        raise NotImplementedError

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        covers, symbols, dither, step = (tensor.to(device) for tensor in batch[:4])
        return Batch(covers, symbols, dither, step, batch.journeys)

    def training_step(self, batch: Batch) -> dict[str, Any]:
        second_phase = self.global_step >= self.config.first_phase * self.config.steps
        stegos, terms = self.losses(batch, second_phase)
        if second_phase and self.config.adversarial:
            terms |= self.contest(batch.covers[:JUDGED], stegos[:JUDGED])
        psnr = 10 * torch.log10(255**2 / functional.mse_loss(stegos, batch.covers).clamp(min=1e-6))
        figures = {name: value.detach() for name, value in {"psnr": psnr, **terms}.items()}
        return {"loss": torch.stack(list(terms.values())).sum(), "figures": figures, "stegos": stegos.detach()}

    def contest(self, covers: Tensor, stegos: Tensor) -> dict[str, Tensor]:
        """Both players' losses. Each reaches only its own player's weights, so one backward pass serves both."""
        frozen = {name: weight.detach() for name, weight in self.discriminator.named_parameters()}
        fooled = torch.func.functional_call(self.discriminator, frozen, stegos)
        real, fake = self.discriminator(torch.cat([covers, stegos.detach()])).chunk(2)
        return {
            "adversarial": self.config.adversarial * functional.softplus(-fooled).mean(),
            "discriminator": (functional.softplus(-real) + functional.softplus(fake)).mean() / 2,
        }

    def configure_optimizers(self) -> Any:
        filters = [weight for name, weight in self.named_parameters() if name.endswith(".filters")]
        others = [weight for name, weight in self.named_parameters() if not name.endswith(".filters")]
        groups: list[dict[str, Any]] = [{"params": others}, {"params": filters, "lr": self.config.filter_learning_rate}]
        optimiser = torch.optim.Adam(groups, self.config.learning_rate, betas=(0.9, 0.99), foreach=True)

        def warm_then_cosine(step: int) -> float:
            return min(1, (step + 1) / 50) * (0.51 + 0.49 * math.cos(math.pi * step / self.config.steps))

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, warm_then_cosine)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
