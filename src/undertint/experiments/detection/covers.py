"""Square covers of one size, cut from photos."""

import logging
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from undertint.errors import InputError
from undertint.experiments.detection.accuracy import FEWEST_PHOTOS
from undertint.imaging import channels, reading
from undertint.progress import Progress, report

MAX_SCALE = 0.75  # shrinking this much erases the grid of an earlier JPEG, which would betray any change

log = logging.getLogger(__name__)


class Covers(NamedTuple):
    pixels: np.ndarray  # (covers, side, side, 3), uint8
    photos: np.ndarray  # which photo each was cut from, numbered in random order


def cut_covers(
    photos: Sequence[reading.PictureSource], side: int, wanted: int, progress: Progress | None = None
) -> Covers:
    """Shrink each photo's central square to one cover or, when photos are few and large, to a grid of them."""
    per_side = max(math.isqrt(wanted // max(len(photos), 1)), 1)
    chosen = np.random.default_rng(0).permutation(len(photos))[:wanted]
    tiles: list[np.ndarray] = []
    origins = []
    for done, number in enumerate(chosen):
        report(progress, "cutting covers", done / len(chosen))
        picture = reading.load(photos[number])
        (width, height), short = picture.size, min(picture.size)
        count = min(per_side, int(MAX_SCALE * short / side))
        if not count:
            log.warning("skipped: %r is under %d pixels a side", picture.name, math.ceil(side / MAX_SCALE))
            continue
        top, left = (height - short) // 2, (width - short) // 2
        square = channels.as_sent(picture)[top : top + short, left : left + short]
        colour = np.ascontiguousarray(np.broadcast_to(square, (short, short, 3)))
        shrunk = channels.resize(colour, (count * side, count * side), Image.Resampling.LANCZOS)
        tiles.append(shrunk.reshape(count, side, count, side, 3).swapaxes(1, 2).reshape(-1, side, side, 3))
        origins += [len(tiles)] * count**2
    if len(tiles) < FEWEST_PHOTOS:
        raise InputError(
            f"training a detector needs at least {FEWEST_PHOTOS} photos of {math.ceil(side / MAX_SCALE)} pixels a side "
            f"or more, and {len(tiles)} were given. Several hundred give useful intervals."
        )
    return Covers(np.concatenate(tiles), np.array(origins))
