"""How far a stego picture is from its cover."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from undertint.errors import InputError
from undertint.imaging.channels import fitted_size
from undertint.imaging.samples import bands, luma_of

WINDOW = 7
EXACT_SSIM_PIXELS = 1 << 20  # above this, SSIM is a mean over a sample of tiles
_TILE = 16  # windows along a sampled tile's side
_TILES = 2048


@dataclass(frozen=True)
class Quality:
    psnr: float  # in dB; infinite for equal pictures
    ssim: float
    mse: float  # on the 0 to 1 scale


def compare(cover: np.ndarray, stego: np.ndarray) -> Quality:
    """Compare (height, width) or (height, width, 1 or 3) pictures, uint8 or uint16, over all their channels."""
    cover, stego = comparable(cover, stego)
    mse = _squared_error(cover, stego) / cover.size / np.iinfo(cover.dtype).max ** 2
    return Quality(psnr=-10 * math.log10(mse) if mse else math.inf, ssim=_ssim(cover, stego), mse=mse)


def smooth_change(cover: np.ndarray, stego: np.ndarray) -> float:
    """RMS change of luma, in grey levels, in the smooth 16 px blocks of a 1080 px view. NaN if none is smooth.

    This is the mottling that the eye finds in a sky, and that PSNR and SSIM miss.
    """
    cover, stego = comparable(cover, stego)
    return SmoothAreas(cover).change(stego)


class SmoothAreas:
    """`smooth_change` for many stegos of one cover, all (height, width, channels)."""

    def __init__(self, cover: np.ndarray) -> None:
        blocks = _blocks_of_view(cover)
        self._smooth = blocks.std(axis=(2, 3)) < 3 if blocks.size else np.zeros(blocks.shape[:2], bool)
        self._before = blocks[self._smooth]

    def change(self, stego: np.ndarray) -> float:
        if not self._before.size:
            return math.nan
        return float(np.sqrt(np.square(_blocks_of_view(stego)[self._smooth] - self._before).mean()))


def amplified_difference(cover: np.ndarray, stego: np.ndarray, gain: float | None = None) -> np.ndarray:
    """The change as a uint8 picture around middle grey. By default the gain makes its RMS 32 levels."""
    cover, stego = comparable(cover, stego)
    level = np.iinfo(cover.dtype).max / 255
    if gain is None:
        gain = 32 * level / (math.sqrt(_squared_error(cover, stego) / cover.size) or 1)
    shown = np.empty(cover.shape, np.uint8)
    for band in bands(*cover.shape[:2]):
        shown[band] = (np.subtract(stego[band], cover[band], dtype=np.float32) * (gain / level) + 128.5).clip(0, 255)
    return shown


def comparable(cover: np.ndarray, stego: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both with as many channels and bits as the richer one has."""
    if cover.shape[:2] != stego.shape[:2]:
        sizes = " and ".join(f"{pixels.shape[1]} x {pixels.shape[0]}" for pixels in (cover, stego))
        raise InputError(f"Only pictures of one size can be compared, and these are {sizes}.")
    if not all(pixels.dtype in (np.uint8, np.uint16) for pixels in (cover, stego)):
        raise InputError(f"Pictures are compared as uint8 or uint16, not as {cover.dtype} and {stego.dtype}.")
    if cover.dtype != stego.dtype:
        cover, stego = (pixels * np.uint16(257) if pixels.itemsize == 1 else pixels for pixels in (cover, stego))
    cover, stego = np.broadcast_arrays(np.atleast_3d(cover), np.atleast_3d(stego))
    return cover, stego


def _squared_error(cover: np.ndarray, stego: np.ndarray) -> int:
    import cv2

    return sum(round(cv2.norm(cover[band], stego[band], cv2.NORM_L2SQR)) for band in bands(*cover.shape[:2]))


def _ssim(cover: np.ndarray, stego: np.ndarray) -> float:
    """Mean SSIM (Wang et al. 2004) as scikit-image defines it: uniform 7 px windows, sample covariance."""
    height, width = cover.shape[:2]
    window = min(WINDOW, height, width)
    side = _TILE + window - 1
    if height * width > EXACT_SSIM_PIXELS and min(height, width) >= side:
        tops, lefts = _tile_corners(height - side, width - side)
        tiles = [sliding_window_view(pixels, (side, side), axis=(0, 1)) for pixels in (cover, stego)]
        # Tiles and channels go last, where NumPy's loops are long.
        pairs = (
            [view[tops[at : at + 64], lefts[at : at + 64]].transpose(2, 3, 0, 1) for view in tiles]
            for at in range(0, _TILES, 64)
        )
    else:
        rows = [slice(band.start, band.stop + window - 1) for band in bands(height - window + 1, 4 * width)]
        pairs = ([cover[band], stego[band]] for band in rows)
    total, count = 0.0, 0
    for first, second in pairs:
        local = _local_ssim(first, second, window)
        total, count = total + float(local.sum(dtype=np.float64)), count + local.size
    return total / count


def _tile_corners(last_top: int, last_left: int) -> tuple[np.ndarray, np.ndarray]:
    """A golden-ratio lattice: even over the picture, and in step with no block grid."""
    index = np.arange(_TILES) + 0.5
    along, across = index / _TILES, index * (math.sqrt(5) - 1) / 2 % 1
    down, right = (along, across) if last_top >= last_left else (across, along)
    return (down * (last_top + 1)).astype(int), (right * (last_left + 1)).astype(int)


def _local_ssim(first: np.ndarray, second: np.ndarray, window: int) -> np.ndarray:
    """SSIM of every whole window over the first two axes. The moments are exact integers."""
    peak, count = np.iinfo(first.dtype).max, window * window
    wide = "int32" if peak == 255 else "int64"
    x, y = first.astype(wide, order="C"), second.astype(wide, order="C")
    sum_x, sum_y = _window_sums(x, window), _window_sums(y, window)
    product, squares = 2 * sum_x * sum_y, sum_x * sum_x + sum_y * sum_y
    covariance = 2 * count * _window_sums(x * y, window) - product
    variances = count * _window_sums(x * x + y * y, window) - squares
    c1, c2 = (0.01 * peak * count) ** 2, (0.03 * peak) ** 2 * count * max(count - 1, 1)
    above = (product.astype(np.float32) + c1) * (covariance.astype(np.float32) + c2)
    return above / ((squares.astype(np.float32) + c1) * (variances.astype(np.float32) + c2))


def _window_sums(values: np.ndarray, window: int) -> np.ndarray:
    for _ in range(2):
        count = len(values) - window + 1
        total = values[:count].copy(order="K")
        for shift in range(1, window):
            total += values[shift : shift + count]
        values = total.swapaxes(0, 1)
    return values


def _blocks_of_view(pixels: np.ndarray) -> np.ndarray:
    """(rows, columns, 16, 16) luma, seen at 1080 px."""
    width, height = fitted_size((pixels.shape[1], pixels.shape[0]), 1080)
    narrow = np.empty((len(pixels), width), np.float32)
    for band in bands(*pixels.shape[:2]):
        rows = Image.fromarray(luma_of(pixels[band]))
        narrow[band] = np.asarray(rows.resize((width, rows.height), Image.Resampling.LANCZOS))
    view = np.asarray(Image.fromarray(narrow).resize((width, height), Image.Resampling.LANCZOS))
    return view[: height // 16 * 16, : width // 16 * 16].reshape(height // 16, 16, width // 16, 16).swapaxes(1, 2)
