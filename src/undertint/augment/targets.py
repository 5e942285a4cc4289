"""The label of an image that holds two classes."""

from typing import Literal

import numpy as np
from torch import Tensor
from torch.nn import functional

from undertint.augment import kernel
from undertint.augment.arrays import Array, Table, beside, cheapest, library
from undertint.errors import InputError

Labelling = Literal["both", "normalised", "weighted", "amplitude"]

HIDDEN_SHARE = {
    "weighted": Table([k / 8 for k in range(8)]),  # its share of the bits
    "amplitude": Table([(2**k - 1) / 255 for k in range(8)]),  # its share of the range of intensities
}


def as_rows(labels: Tensor, num_classes: int | None) -> Array:
    """Float (batch, classes) from class indices, or from one-hot or soft rows."""
    if labels.ndim == 2:
        if num_classes not in (None, labels.shape[1]):
            raise InputError(
                f"the labels have {labels.shape[1]} columns, but num_classes is {num_classes}. "
                f"Pass num_classes={labels.shape[1]}"
            )
        return cheapest(labels if labels.is_floating_point() else labels.float())
    if labels.ndim != 1 or labels.is_floating_point():
        raise InputError(
            "labels must be integers of shape (batch,) or rows of shape (batch, classes), "
            f"not {labels.dtype} of shape {tuple(labels.shape)}"
        )
    if num_classes is None:
        raise InputError("the labels are class indices, so StegoMix needs num_classes=")
    if not labels.is_cpu:
        return functional.one_hot(labels.long(), num_classes).float()  # the device checks the range itself
    indices = labels.numpy().astype(np.int64, copy=False)
    rows = np.zeros((len(indices), num_classes), np.float32)
    if kernel.mark_classes(indices, rows):
        raise InputError(
            f"the labels run from {indices.min()} to {indices.max()}, but num_classes={num_classes} "
            f"allows 0 to {num_classes - 1}"
        )
    return rows


def combine(rows: Array, bits: Array, partners: Array, labelling: Labelling, area: float) -> Array:
    """Each row joined with its partner's. A sample that was not mixed is its own partner."""
    hidden = rows[beside(partners, rows)]
    if labelling == "both":
        return library(rows).maximum(rows, hidden)
    if labelling == "normalised":
        both = rows + hidden
        total = both.sum(1)[:, None]
        return both / (total + (total == 0))  # a row with no class stays empty
    share = HIDDEN_SHARE[labelling].beside(rows)[beside(bits, rows)] * area
    return rows + share[:, None] * (hidden - rows)
