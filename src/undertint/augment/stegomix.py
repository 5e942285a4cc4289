"""The transform: its options, and its random draws."""

import math
from collections.abc import Callable, Sequence
from typing import Any, get_args

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import get_worker_info
from torchvision import tv_tensors

from undertint.augment import batches, pairing, targets
from undertint.augment.arrays import Array, as_tensor, beside
from undertint.augment.pairing import Bits
from undertint.augment.pixels import Normalisation, hide_partners
from undertint.errors import InputError


class StegoMix(nn.Module):
    """Hide one image of a batch in the low bits of another, and label the result with both classes.

    From "Steganographic Embeddings as an Effective Data Augmentation"; the defaults are the paper's. Call it as
    torchvision's `v2.CutMix` or timm's `mixup_fn`: `images, labels = mix(images, labels)`. Images are
    (batch, channels, rows, columns), uint8 or float in [0, 1]. Labels come back as (batch, classes).

    Args:
        num_classes: may be None if the labels are already rows.
        p: the chance that a sample is mixed. It may be assigned between batches, for a schedule.
        bits: how many bits `k` the hidden image takes, from 1 to 7: a number, an inclusive range, or `{k: weight}`.
        labels: "both" gives each class a 1, for binary cross-entropy. The others sum to 1, for cross-entropy, and give
            the hidden class a half ("normalised"), `k / 8` ("weighted") or `(2**k - 1) / 255` ("amplitude").
        label_smoothing: the share of each label that is spread over all classes.
        area: the share of the image, a rectangle at a random place, that is mixed. It scales the weights by `k` too.
        shift: how far the hidden images may be displaced, as a share of the side. One offset serves the whole batch.
        mean, std: those that the images were normalised with. They are undone before mixing and redone after it.
        generator: the source of randomness; torch's own by default. Each DataLoader worker derives its own from it.
        labels_getter: given the batch, returns its labels, as in torchvision.
    """

    def __init__(
        self,
        num_classes: int | None = 10,
        p: float = 0.5,
        bits: Bits = (1, 7),
        *,
        labels: targets.Labelling = "both",
        label_smoothing: float = 0.0,
        area: float = 1.0,
        shift: float = 0.0,
        mean: float | Sequence[float] | Tensor | None = None,
        std: float | Sequence[float] | Tensor | None = None,
        generator: torch.Generator | None = None,
        labels_getter: Callable[[Any], Any] | str = "default",
    ) -> None:
        super().__init__()
        if num_classes is not None and (not isinstance(num_classes, int | np.integer) or num_classes < 1):
            raise InputError(f"num_classes must be a positive integer or None, not {num_classes!r}")
        if labels not in get_args(targets.Labelling):
            raise InputError(f"labels must be one of {', '.join(get_args(targets.Labelling))}, not {labels!r}")
        if labels_getter != "default" and not callable(labels_getter):
            raise InputError(f'labels_getter must be "default" or a function, not {labels_getter!r}')
        if not 0 < area <= 1:
            raise InputError(f"area must be above 0 and at most 1, not {area}")
        self.num_classes = num_classes
        self.p = p
        self.bits = bits
        self.labels = labels
        self.label_smoothing = _share("label_smoothing", label_smoothing)
        self.area = area
        self.shift = _share("shift", shift)
        self.generator = generator
        self.labels_getter = labels_getter
        self.mixup_enabled = True  # timm's switch: when False, the labels are still made into rows and smoothed
        self._normalisation = _normalisation(mean, std)
        self._range_checked: set[torch.device] = set()
        self._worker_seed: int | None = None

    @property
    def p(self) -> float:
        return self._p

    @p.setter
    def p(self, p: float) -> None:
        self._p = _share("p", p)

    @property
    def bits(self) -> Bits:
        return self._bits

    @bits.setter
    def bits(self, bits: Bits) -> None:
        self._depths, self._bits = pairing.thresholds(bits), bits

    def extra_repr(self) -> str:
        return f"num_classes={self.num_classes}, p={self.p}, bits={self.bits}, labels={self.labels!r}"

    def forward(self, *inputs: Any) -> Any:
        if len(inputs) == 2 and type(inputs[0]) is type(inputs[1]) is Tensor and self.labels_getter == "default":
            return tuple(self._mix_all([inputs[0]], inputs[1]))  # the usual call needs no search of the batch
        batch = inputs[0] if len(inputs) == 1 else inputs
        labels = self.labels_getter(batch) if callable(self.labels_getter) else batches.find_labels(batch)
        if not isinstance(labels, Tensor):
            raise InputError(
                f"StegoMix works on batches and needs their labels as a tensor, but found {type(labels).__name__}. "
                "Call it as mix(images, labels) after collation, or pass labels_getter="
            )
        views = batches.find_images(batch, labels)
        mixed = dict(zip(map(id, [*views, labels]), self._mix_all(views, labels), strict=True))
        return batches.replace(batch, lambda tensor: mixed.get(id(tensor), tensor))

    def _mix_all(self, views: list[Tensor], labels: Tensor) -> list[Tensor]:
        """Each view of the samples, all mixed alike, and last their labels."""
        rows = targets.as_rows(labels, self.num_classes)
        for images in views:
            self._check(images, len(rows))
        p = self.p if self.mixup_enabled else 0
        bits, partners, corners = pairing.draw(len(rows), p, self._depths, self._own_generator(), views[0].device)
        rows = targets.combine(rows, bits, partners, self.labels, self.area)
        if self.label_smoothing:
            rows = rows * (1 - self.label_smoothing) + self.label_smoothing / rows.shape[1]
        label_rows = as_tensor(rows)
        return [*(self._mix(images, bits, partners, corners) for images in views), label_rows]

    def _check(self, images: Tensor, count: int) -> None:
        dimensions = 5 if isinstance(images, tv_tensors.Video) else 4
        if images.ndim != dimensions or images.shape[0] != count or not images.numel():
            raise InputError(
                f"for {count} labels StegoMix needs a batch of shape ({count}, channels, rows, columns) that is not "
                f"empty, but got {tuple(images.shape)}"
            )
        if images.dtype != torch.uint8 and not images.is_floating_point():
            raise InputError(f"images must be uint8 or float, not {images.dtype}")
        if self._normalisation and len(self._normalisation.mean) not in (1, images.shape[-3]):
            raise InputError(
                f"mean and std have {len(self._normalisation.mean)} values, "
                f"but images of shape {tuple(images.shape)} have {images.shape[-3]} channels"
            )

    def _own_generator(self) -> torch.Generator | None:
        """Workers start as copies, so each would repeat the draws of the others and of the epoch before."""
        worker = get_worker_info()
        if self.generator is not None and worker is not None and worker.seed != self._worker_seed:
            seed = np.random.SeedSequence([self.generator.initial_seed(), worker.seed]).generate_state(1)[0]
            self.generator = torch.Generator(self.generator.device).manual_seed(int(seed))
            self._worker_seed = worker.seed
        return self.generator

    def _mix(self, images: Tensor, bits: Array, partners: Array, corners: Array) -> Tensor:
        plain = images.as_subclass(Tensor) if isinstance(images, tv_tensors.TVTensor) else images
        secrets = _shifted(plain, self.shift, beside(corners, plain)) if self.shift else plain
        unchecked = plain.device not in self._range_checked
        mixed = hide_partners(plain, secrets, bits, partners, self._normalisation, unchecked)
        if not plain.is_cpu and plain.is_floating_point():
            self._range_checked.add(plain.device)  # the check makes the host wait for the device
        if self.area < 1:
            inside = _patches(plain, self.area, beside(corners, plain))
            mixed = mixed.copy_(torch.where(inside, mixed, plain))  # in place, to keep the memory format
        return mixed if plain is images else tv_tensors.wrap(mixed, like=images)


def _patches(images: Tensor, area: float, corners: Tensor) -> Tensor:
    """For each image a mask of one rectangle that lies wholly inside it. `corners` is (2, batch) tickets."""
    inside = []
    for length, corner in zip(images.shape[-2:], corners, strict=True):
        side = max(1, round(length * math.sqrt(area)))
        offsets = torch.arange(length, device=images.device) - corner[:, None] * (length - side + 1) // pairing.TICKETS
        inside.append((offsets >= 0) & (offsets < side))
    mask = inside[0][:, :, None] & inside[1][:, None, :]
    return mask.view(len(images), *[1] * (images.ndim - 3), *images.shape[-2:])


def _shifted(images: Tensor, shift: float, corners: Tensor) -> Tensor:
    """The images moved by one offset, with their edges repeated. It uses the low digits of the first tickets."""
    for axis, ticket in zip((-2, -1), corners[:, 0], strict=True):
        length = images.shape[axis]
        reach = round(shift * length)
        sources = torch.arange(length, device=images.device) + ticket % (2 * reach + 1) - reach
        images = images.index_select(axis, sources.clamp(0, length - 1))
    return images


def _share(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{name} must be between 0 and 1, not {value}")
    return value


def _normalisation(mean: Any, std: Any) -> Normalisation | None:
    if mean is None and std is None:
        return None
    if mean is None or std is None:
        raise InputError("give mean= and std= together")
    means, stds = (torch.as_tensor(values, dtype=torch.float64).flatten().tolist() for values in (mean, std))
    if len(means) != len(stds) or not all(map(math.isfinite, means + stds)) or min(stds, default=0) <= 0:
        raise InputError(f"mean and std need one finite number a channel each, with std above 0, not {mean} and {std}")
    return Normalisation(tuple(means), tuple(stds))
