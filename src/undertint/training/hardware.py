"""Where a run trains."""

from dataclasses import dataclass
from typing import Any

import torch

from undertint.errors import InputError


@dataclass(frozen=True)
class Hardware:
    device: str | None = None  # "cpu" or "cuda"; by default a GPU if there is one
    processes: int = 1  # on each machine; with "cuda", each has a GPU of its own
    machines: int = 1
    precision: str | None = None  # "full" or "mixed"; by default mixed on a GPU
    workers: int = 0  # that prepare batches, for each process

    def trainer_options(self) -> dict[str, Any]:
        gpus = torch.cuda.device_count()
        device = self.device or ("cuda" if gpus else "cpu")
        if device == "cuda" and self.processes > gpus:
            way_out = f"--processes {gpus}" if gpus else "--device cpu"
            raise InputError(f"torch finds {gpus} GPUs, and this run needs {self.processes}. Use {way_out}")
        mixed = self.precision == "mixed" if self.precision else device == "cuda"
        bfloat = device == "cpu" or torch.cuda.is_bf16_supported(including_emulation=False)
        return {
            "accelerator": device,
            "devices": self.processes,
            "num_nodes": self.machines,
            # The discriminator is unused in the first phase.
            "strategy": "ddp_find_unused_parameters_true" if self.processes * self.machines > 1 else "auto",
            "precision": "32-true" if not mixed else "bf16-mixed" if bfloat else "16-mixed",
        }
