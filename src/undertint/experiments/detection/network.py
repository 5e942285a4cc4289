"""A CNN detector that a CPU can train: a stem that keeps noise, then a pretrained ResNet-18's first stage."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from undertint.errors import InputError
from undertint.experiments.detection import srm
from undertint.experiments.detection.accuracy import Accuracy, accuracy, best_threshold, folds
from undertint.progress import Progress, report

BACKBONE = "resnet18.a1_in1k"
CROP = 48
PAIRS_A_STEP = 8
TRUNCATION = 3.0
LEARNING_RATE = 6e-3
THRESHOLD_PAIRS = 100


class PixelStem(nn.Module):
    """Truncated noise residuals of luma and two colour differences, from (pictures, rows, columns, 3) samples."""

    filters: Tensor

    def __init__(self) -> None:
        super().__init__()
        kernels = [srm.SECOND, srm.SECOND.T, srm.SQUARE_3, srm.SQUARE_5]
        padded = np.stack([np.pad(kernel, [((5 - side) // 2,) * 2 for side in kernel.shape]) for kernel in kernels])
        planes = np.array([[0.299, 0.587, 0.114], [1, -1, 0], [0, -1, 1]], np.float32)
        self.register_buffer("filters", torch.from_numpy(np.einsum("pc,kyx->pkcyx", planes, padded)).flatten(0, 1))
        self.mix = nn.Conv2d(12, 16, 3, padding=1, bias=False)

    def forward(self, pixels: Tensor) -> Tensor:
        residuals = functional.conv2d(pixels.permute(0, 3, 1, 2).float(), self.filters)
        return self.mix(residuals.clamp_(-TRUNCATION, TRUNCATION))


class CoefficientStem(nn.Module):
    """Magnitudes of a JPEG's coefficients, beside their neighbours in the block and in the next blocks.

    The input is (pictures, rows, columns), in 8 x 8 blocks. After Yousfi and Fridrich's OneHotConv, 2020.
    """

    def __init__(self) -> None:
        super().__init__()
        self.within = nn.Conv2d(4, 8, 3, padding=1, bias=False)
        self.between = nn.Conv2d(4, 8, 3, padding=8, dilation=8, bias=False)

    def forward(self, coefficients: Tensor) -> Tensor:
        rows, columns = (torch.arange(side) % 8 for side in coefficients.shape[1:])
        frequency = ((rows[:, None] + columns) / 7).expand(coefficients.shape)
        magnitudes = [coefficients.abs() > least for least in range(3)]
        planes = torch.stack([*magnitudes, frequency], dim=-1).permute(0, 3, 1, 2)
        return torch.cat([self.within(planes), self.between(planes)], dim=1)


def assemble(stem: nn.Module, stage: nn.Module) -> nn.Module:
    """Gives each picture a logit. ResNet's own stem would average the embedding away, so it is left out."""
    layers = nn.Sequential(
        stem,
        nn.BatchNorm2d(16),
        nn.ReLU(inplace=True),
        nn.Conv2d(16, 64, 2, stride=2, bias=False),
        nn.BatchNorm2d(64),
        nn.ReLU(inplace=True),
        nn.AvgPool2d(4),
        stage,
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.BatchNorm1d(64),
        nn.Linear(64, 1),
        nn.Flatten(0),
    )
    return layers.to(memory_format=torch.channels_last)


def fresh(format: str) -> nn.Module:
    with torch.random.fork_rng():
        stage = _first_stage()
        torch.manual_seed(0)
        return assemble(CoefficientStem() if format == "jpeg" else PixelStem(), stage)


def train(
    network: nn.Module,
    covers: np.ndarray,
    stegos: np.ndarray,
    photos: np.ndarray,
    steps: int,
    progress: Progress | None,
) -> None:
    """Train on all folds but the first. Covers and stegos are in the form that the stem takes."""
    known, random = np.flatnonzero(folds(photos)), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.train().parameters(), fused=True)
    for step in range(steps):
        report(progress, "training a CNN", step / steps)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(8 * (step + 1) / steps, 1 - step / steps)
        crops = [_crop(covers[pair], stegos[pair], random) for pair in random.choice(known, PAIRS_A_STEP)]
        on_covers, on_stegos = network(torch.from_numpy(np.stack(crops, axis=1)).flatten(0, 1)).chunk(2)
        # Ranking a stego above its own cover cancels the content, and so gives a gradient from the first step.
        loss = functional.softplus(torch.cat([on_covers, -on_stegos, 2 * (on_covers - on_stegos)])).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


def test(network: nn.Module, covers: np.ndarray, stegos: np.ndarray, photos: np.ndarray) -> Accuracy:
    """Judge the first fold's whole pictures, with a threshold chosen on training pictures."""
    held_out = folds(photos) == 0
    known = np.flatnonzero(~held_out)[:THRESHOLD_PAIRS]
    threshold = best_threshold(*(_scores(network, side[known]) for side in (covers, stegos)))
    on_covers, on_stegos = (_scores(network, side[held_out]) > threshold for side in (covers, stegos))
    return accuracy(on_covers, on_stegos, photos[held_out])


def _first_stage() -> nn.Module:
    import timm

    try:
        return timm.create_model(BACKBONE, pretrained=True).get_submodule("layer1")
    except OSError as error:
        raise InputError(f"timm/{BACKBONE} could not be downloaded from Hugging Face: {error}") from error


def _crop(cover: np.ndarray, stego: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The same window of both, pixels mirrored at random. It keeps its place on JPEG's 8-pixel grid."""
    top, left = (8 * random.integers(max(side - CROP, 0) // 8 + 1) for side in cover.shape[:2])
    pair = np.stack([picture[top : top + CROP, left : left + CROP] for picture in (cover, stego)])
    return np.flip(pair, tuple(axis for axis in (1, 2) if cover.ndim == 3 and random.integers(2)))


@torch.inference_mode()
def _scores(network: nn.Module, pictures: np.ndarray) -> np.ndarray:
    return torch.cat([network.eval()(batch) for batch in torch.from_numpy(pictures).split(2)]).numpy()
