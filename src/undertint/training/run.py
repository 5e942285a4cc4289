"""One training run, from photos to an exported model."""

import itertools
import logging
import signal
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer
from torch.utils.data import DataLoader

from undertint.errors import Cancelled
from undertint.progress import Progress, report
from undertint.training.config import Config
from undertint.training.default_recipe import DefaultRecipe
from undertint.training.export import export
from undertint.training.folder import Checkpoints, RunFolder
from undertint.training.hardware import Hardware
from undertint.training.journal import Journal
from undertint.training.paper_recipe import PaperRecipe
from undertint.training.photos import Note, find_photos
from undertint.training.recipe import Recipe

SAVE_EVERY = 250


def build(config: Config) -> Recipe:
    """The recipe's networks, as this seed starts them."""
    torch.manual_seed(config.seed)
    return PaperRecipe(config) if config.recipe == "paper" else DefaultRecipe(config)


def train(
    sources: Sequence[Path],
    config: Config,
    folder: Path,
    *,
    resume: bool = False,
    hardware: Hardware = Hardware(),  # noqa: B008 - frozen
    save_every: int = SAVE_EVERY,
    progress: Progress | None = None,
    note: Note | None = None,
) -> Path | None:
    """Train, and return the folder of the exported model.

    With several processes, each of them runs the whole program and comes here. Only the first writes and reports,
    and the others return None.
    """
    run = RunFolder(folder)
    with _quiet():
        trainer = Trainer(
            max_steps=config.steps,
            gradient_clip_val=1.0,
            callbacks=[Journal(run, save_every, progress)],
            plugins=[Checkpoints()],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            use_distributed_sampler=False,
            **hardware.trainer_options(),
        )
        if trainer.is_global_zero:
            run.check(config, resume)
            photos = find_photos(sources, note, progress, outside=folder)
            run.record(config, photos)
        else:
            photos = find_photos(sources, outside=folder)
        recipe, done = build(config), run.steps_done()
        numbers = _BatchNumbers(done * trainer.world_size + trainer.global_rank, trainer.world_size)
        batches = DataLoader(
            recipe.batches(photos), batch_size=None, sampler=numbers, collate_fn=_as_is, num_workers=hardware.workers
        )
        on_ctrl_c = signal.getsignal(signal.SIGINT)
        try:
            with _arithmetic():
                trainer.fit(recipe, batches, ckpt_path=run.checkpoint if done else None, weights_only=True)
        except (SystemExit, Cancelled):  # Lightning answers Ctrl-C and SIGTERM with an exit
            if signal.getsignal(signal.SIGINT) != on_ctrl_c:  # and ignores any Ctrl-C after the first
                signal.signal(signal.SIGINT, on_ctrl_c)
            raise Cancelled(f"stopped. Add --resume to go on from step {run.steps_done():,}") from None
        if not trainer.is_global_zero:
            return None
        report(progress, "exporting", 1)
        export(recipe.autoencoder.cpu(), recipe.manifest(), run.model)
    return run.model


@dataclass(frozen=True)
class _BatchNumbers:
    """One process's share of the batches. It has no length, so Lightning sees one endless epoch."""

    first: int
    stride: int

    def __iter__(self) -> Iterator[int]:
        return itertools.count(self.first, self.stride)


def _as_is(batch: Any) -> Any:
    return batch


@contextmanager
def _arithmetic() -> Iterator[None]:
    """Denormal numbers slow a CPU down, and a GPU's TF32 keeps too few bits of a pixel for the lattice."""
    torch.set_flush_denormal(True)
    try:
        with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False):
            yield
    finally:
        torch.set_flush_denormal(False)


@contextmanager
def _quiet() -> Iterator[None]:
    """Lightning's tips and warnings are for whoever writes the training loop, not for whoever runs it."""
    for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        yield
