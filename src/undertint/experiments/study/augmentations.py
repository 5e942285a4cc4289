"""Each arm's augmentation, on a whole batch of float images in [0, 1].

torchvision's transforms draw once for a batch, and calling them image by image would cost more than the network does.
These draw for each image, from the same distributions and with the strengths in the paper's code.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.transforms import v2

from undertint.augment import StegoMix
from undertint.experiments.study.cifar import CLASSES
from undertint.experiments.study.colour import grey, stretch, turn_hue
from undertint.experiments.study.plan import Arm

SCHEDULES: dict[str, Callable[[float], float]] = {
    "constant": lambda done: 1.0,
    "fade": lambda done: 1 - done,
    "stop": lambda done: float(done < 0.8),
}


def _uniform(images: Tensor, low: float, high: float) -> Tensor:
    return images.new_empty(len(images), 1, 1, 1).uniform_(low, high)


def flip(images: Tensor) -> Tensor:
    return torch.where(_uniform(images, 0, 1) < 0.5, images.flip(3), images)


def blur(images: Tensor, sigma: Tensor) -> Tensor:
    """A 3 x 3 Gaussian, with the edges mirrored."""
    side = torch.exp(-0.5 / sigma**2)
    padded = functional.pad(images, (1, 1, 1, 1), mode="reflect")
    rows = padded[..., 1:-1] + side * (padded[..., :-2] + padded[..., 2:])
    return (rows[:, :, 1:-1] + side * (rows[:, :, :-2] + rows[:, :, 2:])) / (1 + 2 * side) ** 2


def erase(images: Tensor) -> Tensor:
    """In half of the images a black rectangle: 2 to 33% of the area, and 0.3 to 3.3 times as high as wide."""
    size = images.shape[-1]
    area, ratio = _uniform(images, 0.02, 0.33) * size**2, _uniform(images, math.log(0.3), math.log(3.3)).exp()
    spans = []
    for length in ((area * shape).sqrt().round().clamp(max=size - 1) for shape in (ratio, 1 / ratio)):
        offsets = torch.arange(size, device=images.device) - (_uniform(images, 0, 1) * (size - length + 1)).floor()
        spans.append((offsets >= 0) & (offsets < length))
    return images * ~(spans[0].mT & spans[1] & (_uniform(images, 0, 1) < 0.5))


STEPS: dict[str, Callable[[Tensor], Tensor]] = {
    "flip": flip,
    "brightness": lambda images: stretch(images, 0, _uniform(images, 0.8, 1.2)),
    "contrast": lambda images: stretch(images, grey(images).mean((2, 3), keepdim=True), _uniform(images, 0.8, 1.2)),
    "saturation": lambda images: stretch(images, grey(images), _uniform(images, 0.8, 1.2)),
    "hue": lambda images: turn_hue(images, _uniform(images, -0.1, 0.1)),
    "blur": lambda images: blur(images, _uniform(images, 0.1, 2)),
    "erasing": erase,
}


class Augmentation:
    """Images and class indices to images and label rows. `done` is the share of the epochs that lies behind."""

    def __init__(self, arm: Arm) -> None:
        self.arm = arm
        self.mix: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None = None
        if arm.mix == "stego":
            self.mix = StegoMix(len(CLASSES), arm.p, arm.bits, labels=arm.labels, area=arm.area, shift=arm.shift)  # type: ignore[arg-type]
        elif arm.mix:
            self.mix = {"mixup": v2.MixUp, "cutmix": v2.CutMix}[arm.mix](alpha=arm.alpha, num_classes=len(CLASSES))

    def __call__(self, images: Tensor, labels: Tensor, done: float) -> tuple[Tensor, Tensor]:
        for step in self.arm.steps:
            images = STEPS[step](images)
        p = self.arm.p * SCHEDULES[self.arm.schedule](done)
        if isinstance(self.mix, StegoMix):
            self.mix.p = p
            return self.mix(images, labels)
        if self.mix and torch.rand(()) < p:  # MixUp and CutMix treat a whole batch alike
            return self.mix(images, labels)
        return images, functional.one_hot(labels, len(CLASSES)).float()
