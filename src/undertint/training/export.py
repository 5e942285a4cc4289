"""An autoencoder as the product loads it: three ONNX graphs and a manifest."""

import io
import json
import warnings
from dataclasses import asdict
from pathlib import Path

import onnx  # noqa: F401 - the exporter needs it, and should not find it missing after hours of training
import torch

from undertint.imaging.files import write_new
from undertint.methods.neural.model import CELL, GRAPHS, MANIFEST, Manifest
from undertint.training.networks.autoencoder import Autoencoder


def export(autoencoder: Autoencoder, manifest: Manifest, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    picture, slots = torch.zeros(1, autoencoder.planes, 7 * CELL, 9 * CELL), torch.ones(1, autoencoder.channels, 6, 8)
    examples = {
        "picture": picture,
        "latent": autoencoder.analyse(picture).detach(),
        "symbols": slots,
        "used": slots.clone(),
        "dither": slots.clone(),
        "step": torch.ones(1, 1, 1, 1),
    }
    for graph, inputs in GRAPHS.items():
        free = {name: {0: "batch", 2: f"{name}_height", 3: f"{name}_width"} for name in (*inputs, "output")}
        file = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                getattr(autoencoder, graph),
                tuple(examples[name] for name in inputs),
                file,  # type: ignore[arg-type]
                input_names=list(inputs),
                output_names=["output"],
                dynamic_axes=free,
                opset_version=18,
                dynamo=False,  # the newer exporter writes source paths into the file
            )
        write_new(folder / f"{graph}.onnx", file.getvalue(), force=True)
    write_new(folder / MANIFEST, (json.dumps(asdict(manifest), indent=2) + "\n").encode(), force=True)
