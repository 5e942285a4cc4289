"""Hide each image's partner in it: one fused loop on the CPU, tensor operations anywhere else."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from undertint.augment import kernel
from undertint.augment.arrays import Array, beside
from undertint.bitplanes import hide_picture
from undertint.errors import InputError

VALUES_PER_THREAD = 1_000_000  # below this, starting a thread costs more than it saves


class Normalisation(NamedTuple):
    """What `Normalize(mean, std)` did to images in [0, 1]: one number for each channel, or one for all."""

    mean: tuple[float, ...]
    std: tuple[float, ...]


UNIT = Normalisation((0.0,), (1.0,))


def hide_partners(
    images: Tensor,
    secrets: Tensor,
    bits: Array,
    partners: Array,
    normalisation: Normalisation | None,
    check_range: bool,
) -> Tensor:
    """Return new images with `secrets[partners[i]]` in the `bits[i]` low bits of `images[i]`; 0 bits make a copy.

    Both are (batch, ..., channels, rows, columns). The result has the images' type, device and memory format.
    """
    if images.is_cpu and images.dtype in (torch.uint8, torch.float32) and not images.requires_grad:
        return _fused(images, secrets, bits, partners, normalisation)
    if check_range and normalisation is None and images.is_floating_point():
        lowest, highest = _extremes(images)
        if not -kernel.SLACK <= lowest <= highest <= 1 + kernel.SLACK:
            raise _out_of_range(images)
    return _portable(images, secrets, beside(bits, images), beside(partners, images), normalisation or UNIT)


def _portable(images: Tensor, secrets: Tensor, bits: Tensor, partners: Tensor, normalisation: Normalisation) -> Tensor:
    k = bits.to(torch.uint8).view(-1, *[1] * (images.ndim - 1))
    if images.dtype == torch.uint8:
        return hide_picture(images, secrets[partners], k)
    gain, offset = _to_levels(normalisation, images.device)
    shown, hidden = ((x * gain + offset).clamp_(0, 255).add_(0.5).to(torch.uint8) for x in (images, secrets[partners]))
    mixed = (hide_picture(shown, hidden, k) - offset) / gain
    return torch.where(k > 0, mixed.to(images.dtype), images)


def _fused(
    images: Tensor, secrets: Tensor, bits: Array, partners: Array, normalisation: Normalisation | None
) -> Tensor:
    values = images.numpy()
    channels_last = values.ndim == 4 and values.strides[1] < values.strides[3]

    def in_memory_order(array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(array.transpose(0, 2, 3, 1) if channels_last else array)

    stored = in_memory_order(values)
    hidden = stored if secrets is images else in_memory_order(secrets.numpy())
    # NumPy asks the system for huge pages and torch does not. On large batches page faults outweigh the mixing.
    out = np.empty_like(stored)
    count = len(stored)
    rows = stored.reshape(count, -1), hidden.reshape(count, -1), out.reshape(count, -1)
    arguments = (*rows, beside(bits, out), beside(partners, out))
    if images.dtype == torch.uint8:
        loop = partial(kernel.mix_bytes, *arguments)
    elif normalisation is None:
        loop = partial(kernel.mix_unit, *arguments)
    else:
        loop = partial(kernel.mix_normalised, *arguments, *_row_to_levels(normalisation, out.shape[1:], channels_last))
    if _in_threads(loop, count, min(torch.get_num_threads(), stored.size // VALUES_PER_THREAD)):
        raise _out_of_range(images)
    return torch.from_numpy(out.transpose(0, 3, 1, 2) if channels_last else out)


def _in_threads(loop: Callable[[np.ndarray], bool], count: int, threads: int) -> bool:
    if threads <= 1:
        return loop(np.arange(count))
    # numba's own thread pools do not survive the fork of a DataLoader; threads that end with the call do.
    with ThreadPoolExecutor(threads) as pool:
        return any(list(pool.map(loop, np.array_split(np.arange(count), threads))))


@lru_cache(maxsize=16)
def _to_levels(normalisation: Normalisation, device: torch.device) -> tuple[Tensor, Tensor]:
    """Gain and offset, (channels, 1, 1), that turn a value into its 8-bit level."""
    with torch.inference_mode(False):  # they outlive the call, and a later one may need gradients
        gain, offset = (torch.tensor(values, dtype=torch.float32) for values in (normalisation.std, normalisation.mean))
        return 255 * gain.view(-1, 1, 1).to(device), 255 * offset.view(-1, 1, 1).to(device)


@lru_cache(maxsize=4)
def _row_to_levels(normalisation: Normalisation, shape: tuple[int, ...], channels_last: bool) -> list[np.ndarray]:
    """The same for each value of one stored image."""
    by_channel = (tensor.numpy() for tensor in _to_levels(normalisation, torch.device("cpu")))
    return [np.broadcast_to(values.ravel() if channels_last else values, shape).flatten() for values in by_channel]


def _extremes(images: Tensor) -> list[float]:
    return [float(extreme) for extreme in images.detach().aminmax()]


def _out_of_range(images: Tensor) -> InputError:
    lowest, highest = _extremes(images)
    return InputError(
        f"float images must lie in [0, 1], but these run from {lowest:.3g} to {highest:.3g}. If they are normalised, "
        "give StegoMix the same mean= and std=; otherwise scale or clamp them first"
    )
