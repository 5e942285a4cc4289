"""Find the images and the labels in a batch, by the rules of torchvision's CutMix and MixUp."""

from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor
from torchvision import tv_tensors

from undertint.errors import InputError


def find_labels(batch: Any) -> Any:
    """The second item of a sequence; in a mapping, the item called "labels", or else the first called like it."""
    holder = batch[1] if isinstance(batch, tuple | list) and len(batch) > 1 else batch
    if not isinstance(holder, Mapping):
        return None if holder is batch else holder
    keys = [key for key in holder if "label" in str(key).lower()]
    return holder[min(keys, key=lambda key: str(key).lower() != "labels")] if keys else None


def find_images(batch: Any, labels: Tensor) -> list[Tensor]:
    """Every `tv_tensors.Image` and `Video`, or else the first plain tensor."""
    tensors: list[Tensor] = []
    replace(batch, lambda tensor: tensors.append(tensor) if tensor is not labels else None)
    marked = [tensor for tensor in tensors if isinstance(tensor, tv_tensors.TVTensor)]
    for tensor in marked:
        if not isinstance(tensor, tv_tensors.Image | tv_tensors.Video):
            raise InputError(f"StegoMix is for classification, and cannot mix a {type(tensor).__name__}")
    if not tensors:
        raise InputError(
            "the batch holds no image tensor. Convert the images first, with v2.ToImage() or v2.ToTensor()"
        )
    return list(marked) or tensors[:1]


def replace(batch: Any, change: Callable[[Tensor], Any]) -> Any:
    """The same nesting of tuples, lists and mappings, with `change` applied to each tensor."""
    if isinstance(batch, Tensor):
        return change(batch)
    if isinstance(batch, Mapping):
        return {key: replace(item, change) for key, item in batch.items()}
    if isinstance(batch, tuple | list):
        items = [replace(item, change) for item in batch]
        return batch._make(items) if hasattr(batch, "_make") else type(batch)(items)
    return batch
