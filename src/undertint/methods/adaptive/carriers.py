"""A cover as one row of integers with a cost for each: its pixels, or its JPEG coefficients."""

from concurrent.futures import ThreadPoolExecutor
from math import sqrt
from typing import Protocol

import numpy as np

from undertint.errors import InputError
from undertint.imaging import writing
from undertint.imaging.coefficients import glimpse
from undertint.imaging.coefficients.structure import Structure, Unsupported
from undertint.imaging.picture import Picture
from undertint.methods import salt as salts
from undertint.methods.adaptive import costs, limits

FLAT = 1000  # HILL passes this only within reach of a patch with no texture at all
LARGEST_COEFFICIENT = 1023

Written = tuple[bytes, np.ndarray | None]  # a file, and its pixels if they are known


class Carrier(Protocol):
    """The salt and the header lie in the *front*: those samples that a reader can have cheaply."""

    samples: np.ndarray
    costs: np.ndarray  # infinite where a sample must stay
    safe_bits: float
    rate_units: int  # what `max_rate` multiplies
    front_size: int
    front_share: int

    def front(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where these places of the front are among the samples, and whether each is read at all."""

    def finish(self, samples: np.ndarray) -> Written:
        """The cover with these samples."""


def carrier_of(cover: Picture, format: str) -> Carrier:
    if format != "jpeg":
        return _Pixels(cover, format)
    try:
        if cover.format == "jpeg" and cover.data is not None:
            return _Jpeg(cover.data, cover.orientation)
        return _Jpeg(writing.write(writing.storable(cover, format), cover, format), 1)
    except Unsupported as error:
        cover.luma()  # a file that nothing can read gets the reader's own error
        raise InputError(f"adaptive cannot rewrite {cover.name}: {error}.\nUse --method neural") from error


class _Pixels:
    front_share = salts.PIXEL_SHARE

    def __init__(self, cover: Picture, format: str) -> None:
        self._cover, self._format = cover, format
        stored = writing.storable(cover, format)
        pixels = np.ascontiguousarray(salts.distinct_channels(stored))
        self._shape = stored.shape
        prices = costs.hill(pixels)
        prices[(prices > FLAT) | (pixels == 0) | (pixels == np.iinfo(pixels.dtype).max)] = np.inf
        if cover.alpha is not None:
            prices[cover.alpha == 0] = np.inf
        self.samples, self.costs = pixels.reshape(-1), prices.reshape(-1)
        self.safe_bits = limits.SAFE_PIXEL_BITS * sqrt(np.count_nonzero(np.isfinite(prices)))
        self.rate_units, self.front_size = len(pixels) * pixels.shape[1], pixels.size

    def front(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return places, np.ones(len(places), bool)

    def finish(self, samples: np.ndarray) -> Written:
        pixels = np.ascontiguousarray(np.broadcast_to(samples.reshape(*self._shape[:2], -1), self._shape))
        return writing.write(pixels, self._cover, self._format, inconspicuous=True), pixels


class _Jpeg:
    front_share = salts.JPEG_SHARE

    def __init__(self, data: bytes, orientation: int) -> None:
        jpeg = Structure(data)
        with ThreadPoolExecutor(1) as pool:
            pricing = pool.submit(_block_costs, jpeg)
            from undertint.imaging.coefficients.codec import Coefficients  # numba loads meanwhile

            self._file, self._orientation = Coefficients(jpeg), orientation
            prices, saturated = pricing.result()
        if not self._file.complete:
            raise Unsupported("some of its scans are missing")
        blocks = self._file.first.copy().reshape(-1, 63)
        non_zero = (blocks != 0).sum(axis=1, dtype=np.uint8)
        prices[saturated | (non_zero == 0)] = np.inf
        if max(blocks.max(initial=0), -blocks.min(initial=0)) >= LARGEST_COEFFICIENT:  # seldom, and the mask is large
            prices[np.abs(blocks) >= LARGEST_COEFFICIENT] = np.inf
        # No change may carry a block across the line beyond which a glimpse reads it as zero.
        modes = slice(glimpse.MODES.start - 1, glimpse.MODES.stop - 1)
        excess = np.abs(blocks[:, modes]).sum(axis=1) - glimpse.TAME
        prices[np.abs(excess) <= len(glimpse.MODES), modes] = np.inf
        self._tame = excess <= 0

        self.samples, self.costs = blocks.reshape(-1), prices.reshape(-1)
        self.safe_bits = limits.SAFE_JPEG_BITS * sqrt(non_zero[~saturated].sum())
        self.rate_units, self.front_size = int(non_zero.sum()), len(blocks) * len(glimpse.MODES)

    def front(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        blocks, modes = np.divmod(places, len(glimpse.MODES))
        return 63 * blocks + modes + glimpse.MODES.start - 1, self._tame[blocks]

    def finish(self, samples: np.ndarray) -> Written:
        self._file.first[:] = samples.reshape(self._file.first.shape)
        return self._file.write(self._orientation), None


def _block_costs(jpeg: Structure) -> tuple[np.ndarray, np.ndarray]:
    """The (blocks, 63) costs in zigzag order, and whether each block has a saturated pixel."""
    plane = glimpse.first_plane(jpeg)
    steps = np.maximum(jpeg.steps, 1)[np.argsort(glimpse.ZIGZAG)].reshape(8, 8)
    prices = costs.juniward(plane, steps, glimpse.ZIGZAG[1:]).reshape(-1, 63)
    rows = glimpse.clipped(plane).reshape(len(plane) // 8, 8, plane.shape[1]).any(axis=1)
    return prices, np.asarray(rows.reshape(-1, 8).any(axis=1))
