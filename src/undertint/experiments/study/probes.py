"""What a trained network does with untouched images, with scrambled bit planes, and with hidden pictures."""

import torch
from torch import Tensor, nn

from undertint.bitplanes import hide_picture
from undertint.experiments.study.cifar import Split

Examples = tuple[Tensor, Tensor]
"""uint8 images, (count, 3, 32, 32) and channels-last, and their class indices."""


def examples(split: Split, device: torch.device) -> Examples:
    return torch.from_numpy(split.images).permute(0, 3, 1, 2).to(device), torch.from_numpy(split.labels).to(device)


@torch.inference_mode()
def logits(network: nn.Module, images: Tensor) -> Tensor:
    was_training = network.training
    network.eval()
    scores = torch.cat([network(batch / 255) for batch in images.split(64 if images.is_cpu else 1000)])
    network.train(was_training)
    return scores


def accuracy(network: nn.Module, images: Tensor, labels: Tensor) -> float:
    return _percent(logits(network, images).argmax(1) == labels)


def measure(network: nn.Module, images: Tensor, labels: Tensor) -> dict[str, list[float]]:
    return plane_reliance(network, images, labels) | hidden_class(network, images, labels)


def plane_reliance(network: nn.Module, images: Tensor, labels: Tensor) -> dict[str, list[float]]:
    """For planes 0 (lowest) to 7: the points of accuracy lost when that plane is replaced by random bits."""
    generator = torch.Generator().manual_seed(0)
    noise = torch.randint(256, images.shape, generator=generator, dtype=torch.uint8).to(images.device)
    whole = accuracy(network, images, labels)
    return {"plane_loss": [whole - accuracy(network, images ^ (noise & (1 << n)), labels) for n in range(8)]}


def hidden_class(network: nn.Module, images: Tensor, labels: Tensor) -> dict[str, list[float]]:
    """For k from 1 to 7, over pairs of different classes: how often each class leads, the other one left aside.

    By chance alone the hidden class leads once in nine times.
    """
    differ = labels != labels.roll(1)
    covers, secrets = images[differ], images.roll(1, 0)[differ]
    shown, hidden = labels[differ, None], labels.roll(1)[differ, None]
    found: dict[str, list[float]] = {"hidden_found": [], "cover_found": []}
    for k in range(1, 8):
        scores = logits(network, hide_picture(covers, secrets, k).contiguous(memory_format=torch.channels_last))
        for name, sought, other in (("hidden_found", hidden, shown), ("cover_found", shown, hidden)):
            found[name].append(_percent(scores.scatter(1, other, -torch.inf).argmax(1, keepdim=True) == sought))
    return found


def _percent(hits: Tensor) -> float:
    return 100 * int(hits.sum()) / hits.numel()
