"""One run, under Lightning. The data stays on the device, and a batch is only a list of indices."""

import logging
import math
import platform
import time
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import lightning
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from undertint import __version__
from undertint.errors import InputError
from undertint.experiments.study import probes
from undertint.experiments.study.augmentations import Augmentation
from undertint.experiments.study.cifar import Cifar
from undertint.experiments.study.network import Airbench
from undertint.experiments.study.plan import PROBED, Run
from undertint.experiments.study.records import Record
from undertint.training.folder import Checkpoints

LOSSES = {"bce": functional.binary_cross_entropy_with_logits, "ce": functional.cross_entropy}
WARM_UP = 0.2  # of the steps, when the rate decays


class Classifier(lightning.LightningModule):
    """All arms of one seed start from the same weights and see the same batches, so their results come in pairs."""

    def __init__(self, run: Run, data: Cifar, device: torch.device) -> None:
        super().__init__()
        self.run, self.scale = run, run.scale
        torch.manual_seed(run.seed)
        self.network = Airbench(run.scale.width).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.augment = Augmentation(run.arm)
        train, watch = data.train[: run.scale.images], run.scale.watch_images
        self.images, self.labels = probes.examples(train, device)
        self.watched = {
            "train": probes.examples(train[:watch], device),
            "validation": probes.examples(data.validation[:watch], device),
        }
        self.by_epoch: dict[str, list[float]] = defaultdict(list)
        self.augment(self.images[:2] / 255, self.labels[:2], 0)  # compiling is no part of an epoch's cost

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(
            self.parameters(), self.scale.learning_rate, betas=(0.9, 0.95), weight_decay=0.01, fused=True
        )
        steps = self.scale.epochs * self.steps_per_epoch

        def factor(step: int) -> float:
            done = (step + 0.5) / steps
            return max(0, min(done / WARM_UP, (1 - done) / (1 - WARM_UP))) if self.scale.decay else 1

        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, factor)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self.labels) / self.scale.batch)

    def train_dataloader(self) -> range:
        return range(self.steps_per_epoch)

    def on_train_epoch_start(self) -> None:
        # Each epoch has a seed of its own, so a resumed run goes on as if it had never stopped.
        torch.manual_seed(int(np.random.SeedSequence([self.run.seed, self.current_epoch]).generate_state(1)[0]))
        self.batches = torch.randperm(len(self.labels)).to(self.device).split(self.scale.batch)
        self.losses: list[Tensor] = []
        self.started = self._clock()

    def training_step(self, step: int) -> Tensor:
        indices, done = self.batches[step], self.current_epoch / self.scale.epochs
        images, targets = self.augment(self.images[indices] / 255, self.labels[indices], done)
        logits = self.network(images.contiguous(memory_format=torch.channels_last))
        loss = LOSSES[self.run.arm.loss](logits, targets)  # type: ignore[operator]
        self.losses.append(loss.detach())
        return loss

    def on_train_epoch_end(self) -> None:
        loss = float(torch.stack(self.losses).mean())  # waits for the device, so it comes before the clock
        self.by_epoch["seconds"].append(self._clock() - self.started)
        if not math.isfinite(loss):
            raise InputError(f"{self.run.name} diverged in epoch {self.current_epoch + 1}. Lower --learning-rate")
        self.by_epoch["loss"].append(loss)
        for name, watched in self.watched.items():
            self.by_epoch[name].append(probes.accuracy(self.network, *watched))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["by_epoch"] = dict(self.by_epoch)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.by_epoch.update(checkpoint["by_epoch"])

    def _clock(self) -> float:
        """Processor time on the CPU, which other programs disturb less; elapsed time on a GPU."""
        return time.process_time() if self.device.type == "cpu" else time.perf_counter()


class EveryEpoch(lightning.pytorch.callbacks.Checkpoint):
    """Replaces one file. As a `Checkpoint` it runs after the module's own hook."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: lightning.Trainer, module: lightning.LightningModule) -> None:
        trainer.save_checkpoint(self.path)


def train(run: Run, data: Cifar, device: torch.device, checkpoint: Path) -> Record:
    """Train, going on from `checkpoint` if it exists, and measure the network as it is after the last epoch."""
    classifier = Classifier(run, data, device)
    _fit(classifier, device, checkpoint)
    network, scale = classifier.network.to(device), run.scale
    splits = {"train": data.train[: scale.images], "validation": data.validation}
    if not run.tuning:
        splits["test"] = data.test
    accuracy = {
        name: probes.accuracy(network, *probes.examples(split[: _final_count(run, name)], device))
        for name, split in splits.items()
    }
    probed = {}
    if run.arm.name in PROBED:
        probed = probes.measure(network, *probes.examples(data.test[: scale.probe_images], device))
    return Record(run, accuracy, dict(classifier.by_epoch), probed, data.sha256, _environment(device))


def _final_count(run: Run, split: str) -> int:
    """The whole budget goes to the split that the run is judged on."""
    return run.scale.test_images if split == ("validation" if run.tuning else "test") else run.scale.probe_images


def _fit(classifier: Classifier, device: torch.device, checkpoint: Path) -> None:
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)  # it would introduce itself before each run
    logging.getLogger("lightning.fabric").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice on loaders and idle GPUs
        trainer = lightning.Trainer(
            accelerator=device.type,
            devices=[device.index or 0] if device.type == "cuda" else 1,
            max_epochs=classifier.scale.epochs,
            callbacks=[EveryEpoch(checkpoint)],
            plugins=[Checkpoints()],
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            benchmark=True,
        )
        try:
            trainer.fit(classifier, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True)
        except SystemExit as stop:  # how Lightning passes on Ctrl-C and SIGTERM
            raise KeyboardInterrupt from stop


def _environment(device: torch.device) -> dict[str, str]:
    name = f"{platform.machine()} CPU, one thread" if device.type == "cpu" else device.type
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else name,
        "torch": str(torch.__version__),
        "lightning": lightning.__version__,
        "undertint": __version__,
    }
