"""Bookkeeping for a batch, written once for NumPy and torch.

An operation on 64 numbers costs torch several times what it costs NumPy, and on small pictures the draws and the labels
would take longer than the pixels. So they run in NumPy when they are on the host, and in torch on a device.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

Array = Any
"""A NumPy array or a tensor."""


def cheapest(tensor: Tensor) -> Array:
    """A NumPy view of the tensor where there can be one, or else the tensor."""
    return tensor.numpy() if tensor.is_cpu and not tensor.requires_grad and tensor.dtype != torch.bfloat16 else tensor


def library(array: Array) -> Any:
    return np if isinstance(array, np.ndarray) else torch


def as_tensor(array: Array) -> Tensor:
    return torch.from_numpy(array) if isinstance(array, np.ndarray) else array


def beside(array: Array, other: Array) -> Array:
    """`array` in the library and on the device of `other`."""
    if isinstance(other, np.ndarray):
        return array if isinstance(array, np.ndarray) else array.cpu().numpy()
    tensor = as_tensor(array)
    return tensor.to(other.device, non_blocking=tensor.is_cpu)  # only a copy towards the host must be waited for


class Table:
    """A few constants, copied to each device once."""

    def __init__(self, values: list[float]) -> None:
        self._values = np.array(values, np.float32)
        self._copies: dict[object, Array] = {}

    def beside(self, other: Array) -> Array:
        if other.device not in self._copies:
            self._copies[other.device] = beside(self._values, other)
        return self._copies[other.device]

    def __reduce__(self) -> tuple[type, tuple[list[float]]]:
        return Table, (self._values.tolist(),)  # a worker or a checkpoint must not need this process's GPU
