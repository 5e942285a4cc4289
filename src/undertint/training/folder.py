"""A run's folder: what it holds, and whether a run may start or go on in it."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.plugins import TorchCheckpointIO

from undertint.errors import InputError
from undertint.imaging.files import write_new
from undertint.training.config import CONFIG, Config, load_config


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config, self.photos, self.checkpoint = path / CONFIG, path / "photos.txt", path / "last.ckpt"
        self.model, self.samples = path / "model", path / "samples"

    def check(self, config: Config, resume: bool) -> None:
        """Refuse to overwrite anything but an earlier part of this very run."""
        if not self.path.exists():
            return
        if not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Name a folder for the run")
        if not (self.config.exists() or self.checkpoint.exists()):
            if any(self.path.iterdir()):
                raise InputError(f"{self.path} holds other files. Name a new or an empty folder for the run")
        elif not resume:
            raise InputError(f"{self.path} holds a run already. Add --resume to go on with it, or name another folder")
        elif self.config.exists():
            before, now = load_config(self.config, {}).settings(), config.settings()
            if name := next((name for name in before if before[name] != now[name]), None):
                raise InputError(
                    f"the run in {self.path} has {name} = {before[name]}, not {now[name]}. "
                    "Resume it as it was, or name another folder"
                )

    def record(self, config: Config, photos: Sequence[Path]) -> None:
        """Write down what the run's batches depend on."""
        names = "".join(f"{photo.name}\n" for photo in photos).encode(errors="surrogateescape")
        if self.checkpoint.exists() and self.photos.exists() and self.photos.read_bytes() != names:
            raise InputError(
                f"the run in {self.path} started on other photos, which {self.photos} lists. "
                "Name the same ones in the same order, or another folder"
            )
        try:
            self.samples.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{self.path} cannot be written: {str(error.strerror).lower()}") from error
        write_new(self.config, config.toml().encode(), force=True)
        write_new(self.photos, names, force=True)

    def steps_done(self) -> int:
        return int(Checkpoints().load_checkpoint(self.checkpoint)["global_step"]) if self.checkpoint.exists() else 0


class Checkpoints(TorchCheckpointIO):
    """Written whole or not at all, and read as tensors and numbers only, so that loading one runs no code."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        file = io.BytesIO()
        torch.save(checkpoint, file)
        write_new(path, file.getvalue(), force=True)

    def load_checkpoint(self, path: Any, map_location: Any = None, weights_only: bool | None = None) -> dict[str, Any]:
        try:
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
            int(checkpoint["global_step"])
        except Exception as error:  # a damaged file raises whatever its bytes lead to
            raise InputError(
                f"{path} is damaged, or is not a checkpoint of plain tensors. Remove it to start the run again"
            ) from error
        return checkpoint
