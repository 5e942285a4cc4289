"""Section 3.3 of the paper, measured on pixels alone: is hiding a picture like a colour change, and is it uniform?

The paper's formula leaves out the secret and keeps only the truncation of the cover. Both maps are measured.
"""

import io
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import torch
from torch import Tensor

from undertint.bitplanes import hide_picture
from undertint.errors import InputError
from undertint.experiments.study.cifar import Split
from undertint.experiments.study.colour import grey, stretch, turn_hue
from undertint.imaging.files import write_new

FILE = "pixels.npz"
CHANGES = ["brightness", "contrast", "saturation", "hue", "gain and offset"]
MAPS = ["hiding", "truncation"]
FITTED, COUNTED, SHOWN = 200, 2000, 12  # images for the colour changes, for the histograms, for the figures
HUE_STEPS = 72


def save(folder: Path, train: Split) -> None:
    packed = io.BytesIO()
    np.savez_compressed(packed, **measure(train))  # type: ignore[arg-type]
    write_new(folder / FILE, packed.getvalue(), force=True)


def load(folder: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(folder / FILE) as saved:
            return dict(saved)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"{folder / FILE} is missing or damaged. Delete it and resume the study") from error


def measure(train: Split) -> dict[str, np.ndarray]:
    """`explained` is (map, k, change), `histograms` (map, k, level); k runs from 1 to 7."""
    covers = torch.from_numpy(train.images[:COUNTED]).permute(0, 3, 1, 2).contiguous()
    secrets = [covers.roll(-1, 0), torch.zeros_like(covers)]
    mixed = torch.stack([hide_picture(covers, secret, k) for secret in secrets for k in range(1, 8)])
    return {
        "explained": explained(covers[:FITTED] / 255, mixed[:, :FITTED] / 255).view(2, 7, -1).numpy(),
        "histograms": np.stack([_histogram(images) for images in mixed]).reshape(2, 7, 256),
        "cover_histogram": _histogram(covers),
        "pairs": np.array([min(FITTED, len(covers)), len(covers)]),
        "images": train.images[:SHOWN],
        "labels": train.labels[:SHOWN],
    }


def explained(covers: Tensor, versions: Tensor) -> Tensor:
    """The percentage of each version's squared difference from the covers that each of `CHANGES` accounts for.

    `versions` is (versions, *covers.shape) and the result (versions, changes). Each image gets its own amount.
    """
    hue_errors = torch.full(versions.shape[:2], torch.inf)
    for turns in torch.arange(HUE_STEPS) / HUE_STEPS:
        hue_errors = hue_errors.minimum(_squared(versions - turn_hue(covers, turns)))
    shares = []
    for target, hue_error in zip(versions, hue_errors, strict=True):
        shift = _mean(target - covers)
        nearest = [
            (covers + shift).clamp(0, 1),
            stretch(covers, 128 / 255, _slope(covers - 128 / 255, target - 128 / 255)),
            stretch(covers, grey(covers), _slope(covers - grey(covers), target - grey(covers))),
        ]
        centred = covers - _mean(covers)
        affine = (_mean(target) + centred * _slope(centred, target - _mean(target))).clamp(0, 1)
        errors = [*(_squared(target - images) for images in nearest), hue_error, _squared(target - affine)]
        shares.append(1 - torch.stack(errors).sum(1) / _squared(target - covers).sum())
    return 100 * torch.stack(shares)


def distance_from_uniform(counts: np.ndarray) -> float:
    """Total variation: the percentage of the samples that would have to move for all counts to be equal."""
    return float(50 * np.abs(counts / counts.sum() - 1 / len(counts)).sum())


def _histogram(images: Tensor) -> np.ndarray:
    return images.flatten().bincount(minlength=256).numpy()


def _mean(images: Tensor) -> Tensor:
    return images.mean((1, 2, 3), keepdim=True)


def _slope(x: Tensor, y: Tensor) -> Tensor:
    """The least-squares factor for each image. A colour change has no negative one."""
    return (_mean(x * y) / _mean(x * x).clamp_min(1e-12)).clamp_min(0)


def _squared(difference: Tensor) -> Tensor:
    return torch.linalg.vector_norm(difference, dim=(-3, -2, -1)) ** 2
