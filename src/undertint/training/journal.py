"""What a run leaves behind as it goes: checkpoints, curves and sample pictures."""

import io
import math
import time
from collections import defaultdict
from typing import Any

import numpy as np
import torch
from lightning import Callback, LightningModule, Trainer
from matplotlib.figure import Figure
from PIL import Image
from torch import Tensor

from undertint.errors import InputError
from undertint.imaging.files import write_new
from undertint.imaging.metrics import amplified_difference
from undertint.progress import Progress, report
from undertint.training.folder import RunFolder
from undertint.training.samples import Batch

POINTS = 500  # on a whole run's curves
SHOWN = 6  # pictures of a sample
GAIN = 16  # of a sample's differences


class Journal(Callback):
    """The curves are part of the checkpoint, so a resumed run neither loses nor repeats a point."""

    def __init__(self, folder: RunFolder, save_every: int, progress: Progress | None) -> None:
        self._folder, self._save_every, self._progress = folder, save_every, progress
        self._curves: list[dict[str, float]] = []
        self._recent: dict[str, list[Tensor]] = defaultdict(list)

    def state_dict(self) -> dict[str, Any]:
        return {"curves": self._curves}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._curves = state_dict["curves"]

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._started = time.monotonic(), trainer.global_step

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, batch: Batch, batch_idx: int
    ) -> None:
        step, steps = trainer.global_step, trainer.max_steps
        for name, value in outputs["figures"].items():
            self._recent[name].append(value)
        saving = step % self._save_every == 0 or step == steps
        if saving or step % math.ceil(steps / POINTS) == 0:
            self._add_point(trainer)
        if saving:
            trainer.save_checkpoint(self._folder.checkpoint, weights_only=False)  # that is, with the optimiser
        if trainer.is_global_zero:
            if saving:
                self._draw(step, batch.covers, outputs["stegos"])
            report(self._progress, self._status(step, steps), step / steps)

    def _add_point(self, trainer: Trainer) -> None:
        """Each figure's mean since the last point, over all processes."""
        means = torch.stack([torch.stack(values).mean() for values in self._recent.values()])
        point = dict(zip(self._recent, trainer.strategy.reduce(means).tolist(), strict=True))
        self._recent.clear()
        if not all(map(math.isfinite, point.values())):
            raise InputError(
                f"the training diverged by step {trainer.global_step}. Lower learning_rate, or use --precision full"
            )
        self._curves.append({"step": trainer.global_step, **point})

    def _status(self, step: int, steps: int) -> str:
        since, first = self._started
        minutes = math.ceil((time.monotonic() - since) / (step - first) * (steps - step) / 60)
        figures = ", BCE {bce:.3f}, {psnr:.1f} dB".format(**self._curves[-1]) if self._curves else ""
        return f"step {step:,} of {steps:,}{figures}, {minutes:,} min left"

    def _draw(self, step: int, covers: Tensor, stegos: Tensor) -> None:
        write_new(self._folder.path / "curves.csv", _csv(self._curves).encode(), force=True)
        write_new(self._folder.path / "curves.png", _plot(self._curves), force=True)
        write_new(self._folder.samples / f"{step:07}.png", _sample(covers, stegos), force=True)


def _names(curves: list[dict[str, float]]) -> list[str]:
    return list(dict.fromkeys(name for point in curves for name in point))


def _csv(curves: list[dict[str, float]]) -> str:
    names = _names(curves)
    rows = [[f"{point[name]:.9g}" if name in point else "" for name in names] for point in curves]
    return "".join(",".join(row) + "\n" for row in [names, *rows])


def _plot(curves: list[dict[str, float]]) -> bytes:
    names = _names(curves)[1:]
    rows = math.ceil(len(names) / 3)
    figure = Figure((11, 2.8 * rows), layout="constrained")
    for place, name in enumerate(names, 1):
        steps, values = zip(*((point["step"], point[name]) for point in curves if name in point), strict=True)
        axes = figure.add_subplot(rows, 3, place, title=name, xlabel="step", xlim=(0, curves[-1]["step"]))
        axes.plot(steps, values, linewidth=1)
        axes.grid(alpha=0.3)
        if 0 < 20 * min(values) < max(values):
            axes.set_yscale("log")
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=90)
    return file.getvalue()


def _sample(covers: Tensor, stegos: Tensor) -> bytes:
    """Three rows: covers, their stegos, and the differences."""
    before, after = (
        torch.hstack(pictures[:SHOWN].permute(0, 2, 3, 1).unbind()).round().clamp(0, 255).byte().cpu().numpy()
        for pictures in (covers, stegos)
    )
    file = io.BytesIO()
    Image.fromarray(np.vstack([before, after, amplified_difference(before, after, GAIN)]).squeeze()).save(file, "PNG")
    return file.getvalue()
