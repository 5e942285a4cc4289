"""What befalls a stego picture in training: the real codecs, resamplers and edits of `imaging`."""

from dataclasses import dataclass

import numpy as np

from undertint.imaging import channels, edits
from undertint.imaging.resample import Axis, resample, resize


@dataclass(frozen=True)
class Kind:
    share: float
    zoom: tuple[float, float]  # pixels of the sent picture for each pixel of the working grid
    step: tuple[float, float]  # the lattice steps that suit it, in grey levels
    fill: tuple[float, float]  # slots used, a cell


# The encoder picks its strength for the worst case of a level, so most samples are near a worst case.
KINDS = {
    "file": Kind(0.1, zoom=(1, 1), step=(2, 8), fill=(6, 60)),
    "small": Kind(0.1, zoom=(1, 1), step=(16, 40), fill=(2, 24)),
    "sent": Kind(0.08, zoom=(1.33, 2.1), step=(14, 32), fill=(1, 24)),
    "webp": Kind(0.05, zoom=(1.6, 2.1), step=(19, 48), fill=(1.5, 12)),
    "forwarded": Kind(0.42, zoom=(1.37, 1.67), step=(16, 33), fill=(1, 28)),
    "edited": Kind(0.18, zoom=(1.33, 1.7), step=(19, 48), fill=(1.5, 16)),
    "plain": Kind(0.07, zoom=(1, 1.6), step=(30, 76), fill=(1, 9)),  # a cover with no texture to fall back on
}


@dataclass(frozen=True)
class Journey:
    """One square crop's way from the encoder to the decoder."""

    kind: str
    cover: np.ndarray  # luma, at the size at which it is sent
    seed: int

    def __call__(self, residual: np.ndarray) -> np.ndarray:
        """The working grid that the decoder gets when this residual is added to the cover."""
        rng = np.random.default_rng(self.seed)
        side = len(residual)
        pixels = (self.cover + resize(residual, *self.cover.shape)).round().clip(0, 255).astype(np.uint8)
        if self.kind == "file":
            return pixels.astype(np.float32)
        if self.kind == "edited":
            pixels = _edit(pixels, side, rng)
        if self.kind == "forwarded" and rng.random() < 0.3:
            pixels = _aliased(pixels, rng)
        pixels = _compress(pixels, rng, webp=self.kind == "webp")
        if self.kind in ("forwarded", "plain"):
            pixels = _compress(channels.shrink(pixels, round(1.33 * side), "lanczos"), rng)
        # The reader fits position, gain and blur before it reads; this is the error that the fit leaves.
        slack = rng.choice([0.3, 1, 3], p=[0.45, 0.45, 0.1]) * (2 if self.kind == "edited" else 1)
        spacing = len(pixels) / side
        rows, columns = (Axis(side, spacing, len(pixels) / 2 + spacing * slack * rng.normal(0, 0.012)) for _ in "yx")
        grid = resample(pixels, rows, columns)
        return grid + (grid - grid.mean()) * np.float32(slack * rng.normal(0, 0.005))


def _compress(pixels: np.ndarray, rng: np.random.Generator, webp: bool = False) -> np.ndarray:
    top, left = rng.integers(8, size=2)  # the codec's blocks fall anywhere
    shifted = np.pad(pixels, ((top, 0), (left, 0)), mode="edge")
    if webp:
        return channels.webp(shifted, int(rng.integers(72, 82)))[top:, left:]
    return channels.jpeg(shifted, int(rng.choice([65, 70, 70, 70, 70, 70, 75, 85])))[top:, left:]


def _aliased(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A shrink without antialiasing adds noise wherever there is fine detail."""
    detail = pixels - np.roll(pixels, (1, 1), (0, 1)).astype(np.float32)
    noise = detail * rng.standard_normal(pixels.shape, np.float32) * rng.uniform(0, 0.25)
    return (pixels + noise).round().clip(0, 255).astype(np.uint8)


def _edit(pixels: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    """An edit, as much of it as is left once the reader has undone what it can."""
    choice = rng.random()
    if choice < 0.45:  # a screenshot shows the photo smaller than the working grid
        return channels.shrink(pixels, round(side * rng.uniform(0.7, 1.1)), "lanczos")
    if choice < 0.65:
        return edits.caption(pixels, rng.uniform(0.1, 0.4), rng.random())
    if choice < 0.8:
        return edits.noise(pixels, rng.uniform(1, 3), int(rng.integers(2**32)))
    if choice < 0.9:  # clipped by more brightness or contrast
        return pixels.clip(int(rng.integers(20)), 255 - int(rng.integers(28)))
    return edits.gamma(pixels, rng.uniform(0.97, 1.03))
