"""Searches resolution and quality for the AVIF picture that is closest to the original."""

import io
import math
from dataclasses import dataclass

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
_LIKELY_BITS = 0.17  # a pixel, at the best resolution
_RUNG = 2.0  # between the pixel counts that are tried
_DECIBELS_A_DOUBLING = 1.8  # of the room
_SMALLEST_SIDE = 8


@dataclass(frozen=True)
class _Candidate:
    size: Size
    level: int
    score: float


def reduce(photo: Photo, room: int, pulse: Pulse, chosen: dict[Size, Size]) -> Reduction | None:
    """`chosen` remembers resolutions, so that pictures of one size, such as a stereo pair, stay of one size."""
    image, views = as_image(photo), len(photo.views)
    if views == 1 and (file := _lossless(image, room)):
        return Reduction(compact.verbatim(file), ".webp", "a lossless WebP picture of 8 bits" + _notes(photo))

    found = None
    if size := chosen.get(image.size):
        found = _fill(_resized(image, size), room, 25, pulse, final=True)
    if not (size and found):
        best = _best_resolution(image, views, room, pulse)
        if best is None:
            return None
        size = chosen[image.size] = best.size
        small = _resized(image, size)
        found = _fill(small, room, best.level, pulse, final=True) or _fill(small, room, best.level, pulse, final=False)
    if found is None:
        return None
    sizes = change((image.width // views, image.height), (size[0] // views, size[1]), "pixels")
    what = "an AVIF picture" if views == 1 else "a side-by-side AVIF picture, each view"
    loss = f"{what} with {sizes}, {fidelity(_psnr(image, found.trial))}{_notes(photo)}"
    return Reduction(found.trial, ".avif" if views == 1 else SIDE_BY_SIDE, loss)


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


def _best_resolution(image: Image.Image, views: int, room: int, pulse: Pulse) -> _Candidate | None:
    """Climb a ladder of resolutions with a quick encoder, from a likely rung, while the picture gets better."""
    pixels = image.width * image.height
    top = min(1, math.sqrt(MAX_PIXELS / pixels), avif.MAX_SIDE / max(image.size))
    last = max(0, int(2 * math.log(top * max(image.size) / _SMALLEST_SIDE, _RUNG)))
    start = min(max(round(math.log(pixels * top**2 * _LIKELY_BITS / (8 * room), _RUNG)), 0), last)

    def size_at(rung: int) -> Size:
        scale = top * _RUNG ** (-rung / 2)
        return views * max(int(image.width / views * scale), 1), max(round(image.height * scale), 1)

    reference = _resized(image, size_at(max(start - 3, 0)))

    def candidate(rung: int, level: int) -> _Candidate | None:
        size = size_at(rung)
        found = _fill(_resized(reference, size), room, level, pulse, final=False)
        if found is None:
            return None
        unused = math.log2(room / len(found.trial)) if found.setting < _LEVELS[-1] else 0
        return _Candidate(size, found.setting, _psnr(reference, found.trial) + _DECIBELS_A_DOUBLING * unused)

    shift = round(0.8 * math.log(_RUNG) / _GROWTH)
    best = candidate(start, 20)
    if best and best.level >= 40 and start == 0:
        return best
    for direction, end in ((1, last + 1), (-1, max(start - 4, -1))):
        for rung in range(start + direction, end, direction):
            other = candidate(rung, best.level + direction * shift if best else 0)
            if best and (other is None or other.score <= best.score):
                break
            best = other
        if best is None or best.size != size_at(start):
            break
    return best


def _fill(image: Image.Image, room: int, level: int, pulse: Pulse, final: bool) -> Found[bytes] | None:
    pixels = image.width * image.height
    speed = (4 if pixels <= 300_000 else 6 if pixels <= 2_000_000 else 8) if final else 8 if pixels <= 300_000 else 9

    def attempt(level: int) -> bytes:
        pulse()
        if image.mode not in ("LA", "RGBA"):
            return avif.strip(image.size, _encode(image, level, speed))
        # Resizing left the colour of clear pixels black or random; a flat one costs the least.
        colour, alpha = image.convert(image.mode[:-1]), image.getchannel("A")
        colour.paste("gray", mask=alpha.point(lambda value: 255 * (value == 0)))
        return avif.strip(image.size, _encode(colour, level, speed), _encode(alpha, level, speed))

    return largest_that_fits(attempt, room, _LEVELS, level, _GROWTH, slack=0.05 if final else 0.2)


def _encode(image: Image.Image, level: int, speed: int) -> bytes:
    file = io.BytesIO()
    subsampling = "4:0:0" if image.mode == "L" else "4:4:4" if level >= 45 else "4:2:0"
    options = {"subsampling": subsampling, "range": "full", "autotiling": False, "advanced": {"tune": "psnr"}}
    image.save(file, "AVIF", quality=round(level * 100 / 63), speed=speed, codec="aom", **options)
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
