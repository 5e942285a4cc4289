"""A CNN detector small enough to train on a CPU: high-pass filters in front of a pretrained ResNet-18's first stage."""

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


class Network(nn.Module):
    """ResNet's own stem is left out: its stride and pooling would average the embedding away before anything saw it."""

    filters: Tensor

    def __init__(self, stage: nn.Module) -> None:
        super().__init__()
        kernels = [srm.SECOND, srm.SECOND.T, srm.SQUARE_3, srm.SQUARE_5]
        padded = np.stack([np.pad(kernel, [((5 - side) // 2,) * 2 for side in kernel.shape]) for kernel in kernels])
        planes = np.array([[0.299, 0.587, 0.114], [1, -1, 0], [0, -1, 1]], np.float32)
        self.register_buffer("filters", torch.from_numpy(np.einsum("pc,kyx->pkcyx", planes, padded)).flatten(0, 1))
        self.body = nn.Sequential(
            nn.Conv2d(12, 16, 3, padding=1, bias=False),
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
        )

    def forward(self, pixels: Tensor) -> Tensor:
        """A logit for each of (pictures, rows, columns, 3) 8-bit samples."""
        planes = pixels.permute(0, 3, 1, 2).float()
        return self.body(functional.conv2d(planes, self.filters).clamp_(-TRUNCATION, TRUNCATION))[:, 0]


def fresh() -> Network:
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return Network(_first_stage()).to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def train(
    network: Network, covers: np.ndarray, stegos: np.ndarray, photos: np.ndarray, steps: int, progress: Progress | None
) -> None:
    """Train on all folds but the first. Pictures are (pairs, rows, columns, 3)."""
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


def test(network: Network, covers: np.ndarray, stegos: np.ndarray, photos: np.ndarray) -> Accuracy:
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
    """The same window of both, mirrored at random. It keeps its place on JPEG's 8-pixel grid."""
    top, left = (8 * random.integers(max(side - CROP, 0) // 8 + 1) for side in cover.shape[:2])
    pair = np.stack([picture[top : top + CROP, left : left + CROP] for picture in (cover, stego)])
    return np.flip(pair, [axis for axis in (1, 2) if random.integers(2)])


@torch.inference_mode()
def _scores(network: Network, pictures: np.ndarray) -> np.ndarray:
    return torch.cat([network.eval()(batch) for batch in torch.from_numpy(pictures).split(2)]).numpy()
