"""Searches resolution and quality for the AVIF picture that is closest to the original."""

import io
import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image, ImageChops

from undertint.payload import compact
from undertint.payload.compact import avif
from undertint.payload.reducing.search import Found, Pulse, Reduction, change, decibels, fidelity, largest_that_fits
from undertint.payload.sources.models import Photo
from undertint.payload.sources.pictures import SIDE_BY_SIDE, as_image

Size = tuple[int, int]

MAX_PIXELS = 6_000_000
_LEVELS = range(63)  # AV1's quantisers, coarsest first, without the lossless one
_GROWTH = 0.06  # of the size's logarithm, for each level
_LIKELY_BITS = 0.22  # a pixel, at the best resolution
_NOTCHES = 128  # of resolution, for each halving of the number of pixels
_DECIBELS_A_DOUBLING = 1.8  # of the room
_SMALLEST_SIDE = 8
# tune: libavif's default trades PSNR for texture. The two filters are off by default in a still picture.
_AOM = {"tune": "psnr", "enable-cdef": "1", "enable-restoration": "1"}


@dataclass(frozen=True)
class _Candidate:
    notch: int
    level: int
    stream: bytes
    score: float


def reduce(photo: Photo, room: int, pulse: Pulse, chosen: dict[Size, int]) -> Reduction | None:
    """`chosen` remembers resolutions, so that pictures of one size, such as a stereo pair, stay of one size."""
    image, views = as_image(photo), len(photo.views)
    if views == 1 and (file := _lossless(image, room)):
        return Reduction(compact.verbatim(file), ".webp", "a lossless WebP picture of 8 bits" + _notes(photo))
    search = _Search(image, views, room, pulse)
    found = search.at(chosen[image.size]) if image.size in chosen else None
    if not (found := found or search.best()):
        return None
    chosen[image.size] = found.setting
    width, height = search.size(found.setting)
    sizes = change((image.width // views, image.height), (width // views, height), "pixels")
    what = "an AVIF picture" if views == 1 else "a side-by-side AVIF picture, each view"
    loss = f"{what} with {sizes}, {fidelity(_psnr(image, found.trial))}{_notes(photo)}"
    return Reduction(found.trial, ".avif" if views == 1 else SIDE_BY_SIDE, loss)


class _Search:
    """A resolution is a notch: 0 is the largest that may be used, and the others are negative."""

    def __init__(self, image: Image.Image, views: int, room: int, pulse: Pulse) -> None:
        self._size, self._views, self._room, self._pulse = image.size, views, room, pulse
        pixels = image.width * image.height
        self._scale = min(1, math.sqrt(MAX_PIXELS / pixels), avif.MAX_SIDE / max(image.size))
        self._lowest = -_NOTCHES * max(0, int(2 * math.log2(self._scale * max(image.size) / _SMALLEST_SIDE)))
        likely = _NOTCHES * round(math.log2(8 * room / _LIKELY_BITS / (pixels * self._scale**2)))
        self._likely = min(max(likely, self._lowest), 0)
        self._highest = min(self._likely + 3 * _NOTCHES, 0)
        self._reference = _resized(image, self.size(self._highest))
        self._small = math.prod(self.size(self._likely)) <= 300_000  # then there is time for a slow encoder

    def size(self, notch: int) -> Size:
        scale, (width, height) = self._scale * 2 ** (notch / _NOTCHES / 2), self._size
        return self._views * max(int(width / self._views * scale), 1), max(round(height * scale), 1)

    def at(self, notch: int, level: int = 20) -> Found[bytes] | None:
        found = self._best_level(notch, level, final=True)
        return Found(notch, found.trial) if found else None

    def best(self) -> Found[bytes] | None:
        rough = self._climb()
        if rough is None:
            return None
        if self._small and rough.notch < self._highest:
            # One level is a tenth of the size or more, so the last bytes are filled with pixels instead.
            notches = range(max(rough.notch - _NOTCHES, self._lowest), min(rough.notch + _NOTCHES, self._highest) + 1)
            growth = 0.5 / _NOTCHES
            start = rough.notch + int(math.log(0.95 * self._room / len(rough.stream)) / growth)
            attempt = partial(self._encode, level=rough.level, final=True)
            found = largest_that_fits(attempt, self._room, notches, start, growth, slack=0.025)
        else:
            found = self.at(rough.notch, rough.level)
        return found or Found(rough.notch, rough.stream)

    def _climb(self) -> _Candidate | None:
        """With a quick encoder, double or halve the pixels for as long as the picture gets better."""
        best = self._candidate(self._likely, 16)
        for direction, end in ((1, self._highest + 1), (-1, self._lowest - 1)):
            if best is None and direction == 1:
                continue
            if best and (best.notch != self._likely or (direction == -1 and best.level >= 35)):
                break
            for notch in range(self._likely + direction * _NOTCHES, end, direction * _NOTCHES):
                other = self._candidate(notch, best.level - 8 * direction if best else 0)
                if best and (other is None or other.score <= best.score):
                    break
                best = other
        return best

    def _candidate(self, notch: int, level: int) -> _Candidate | None:
        found = self._best_level(notch, level, final=False)
        if found is None:
            return None
        unused = math.log2(self._room / len(found.trial)) if found.setting < _LEVELS[-1] else 0
        score = _psnr(self._reference, found.trial) + _DECIBELS_A_DOUBLING * unused
        return _Candidate(notch, found.setting, found.trial, score)

    def _best_level(self, notch: int, level: int, final: bool) -> Found[bytes] | None:
        attempt = partial(self._encode, notch, final=final)
        return largest_that_fits(attempt, self._room, _LEVELS, level, _GROWTH, slack=0.05 if final else 0.2)

    def _encode(self, notch: int, level: int, final: bool) -> bytes:
        self._pulse()
        image = _resized(self._reference, self.size(notch))
        rough, careful = (6, 3) if self._small else (8, 6 if image.width * image.height <= 2_000_000 else 8)
        speed = careful if final else rough
        if image.mode not in ("LA", "RGBA"):
            return avif.strip(image.size, _avif(image, level, speed))
        # Clear pixels may have any colour, and a flat one costs the least.
        colour, alpha = image.convert(image.mode[:-1]), image.getchannel("A")
        colour.paste("gray", mask=alpha.point(lambda value: 255 * (value == 0)))
        return avif.strip(image.size, _avif(colour, level, speed), _avif(alpha, level, speed))


def _notes(photo: Photo) -> str:
    return "; only its first frame is kept" if any("frame" in note for note in photo.views[0].notes) else ""


def _lossless(image: Image.Image, room: int) -> bytes | None:
    """Screenshots and drawings often fit whole."""
    pixels = image.width * image.height
    if pixels > min(MAX_PIXELS, 400 * room) or max(image.size) > avif.MAX_SIDE:
        return None
    if pixels > 2 * room and image.getcolors(4096 if image.mode.startswith("RGB") else 64) is None:
        return None
    file = io.BytesIO()
    image.save(file, "WEBP", lossless=True)
    return file.getvalue() if file.tell() < room else None


def _avif(image: Image.Image, level: int, speed: int) -> bytes:
    file = io.BytesIO()
    layout = {"subsampling": "4:0:0" if image.mode == "L" else "4:4:4", "range": "full", "autotiling": False}
    image.save(file, "AVIF", quality=round(level * 100 / 63), speed=speed, codec="aom", advanced=_AOM, **layout)
    return file.getvalue()


def _resized(image: Image.Image, size: Size) -> Image.Image:
    return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)


def _psnr(original: Image.Image, stream: bytes) -> float:
    """At the original's size. Colours count as far as they are opaque."""
    with Image.open(io.BytesIO(compact.expand(stream)), formats=("AVIF",)) as copy:
        pair = original, _resized(copy.convert(original.mode), original.size)
    if original.mode in ("LA", "RGBA"):
        pair = pair[0].convert("RGBA").convert("RGBa"), pair[1].convert("RGBA").convert("RGBa")
    counts = np.reshape(ImageChops.difference(*pair).histogram(), (-1, 256)).sum(axis=0)
    return decibels(float(counts @ np.arange(256) ** 2 / counts.sum()), 255)
