"""One training run, from photos to an exported model."""

from collections.abc import Sequence
from pathlib import Path

import torch
from lightning import Trainer, seed_everything
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from torch.utils.data import DataLoader

from undertint.training.config import Config
from undertint.training.default_recipe import DefaultRecipe
from undertint.training.export import export
from undertint.training.photos import find_photos


def train(sources: Sequence[Path], config: Config, folder: Path) -> Path:
    seed_everything(config.seed, verbose=False)
    torch.set_flush_denormal(True)
    recipe = DefaultRecipe(config)
    batches = DataLoader(
        recipe.batches(find_photos(sources)),
        batch_size=None,
        sampler=range(config.steps),
        collate_fn=lambda batch: batch,
    )
    trainer = Trainer(
        max_steps=config.steps,
        gradient_clip_val=1.0,
        logger=CSVLogger(folder, name="", version=""),
        log_every_n_steps=5,
        callbacks=[ModelCheckpoint(folder, "last", every_n_train_steps=250, enable_version_counter=False)],
    )
    trainer.fit(recipe, batches)
    export(recipe.autoencoder.cpu(), recipe.manifest(), folder / "model")
    return folder / "model"
