"""What each level promises: the worst case that it plans for, and the trials that a finished picture must pass."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from PIL.Image import Resampling

from undertint.imaging import channels, edits
from undertint.imaging.picture import Picture
from undertint.imaging.reading import load

Channel = Callable[[np.ndarray], np.ndarray]  # on uint8 luma
Trial = Callable[[Picture], Picture]
Parts = Callable[[np.ndarray], list[np.ndarray]]  # from any map over the picture, the parts that may be left of it

TRIM = 1 / 6
LEAST_FOR_WEBP = 768  # pixels; in the smooth parts of a smaller picture, no strength outlives WebP
STAND_IN = 1280  # pixels along the long side of the copy on which settings are rehearsed


@dataclass(frozen=True)
class Hardship:
    """A channel that keeps the picture's frame, and parts of which each must be enough alone."""

    channel: Channel
    parts: Parts = lambda whole: [whole]
    headroom: float = 1  # information to plan for while the picture has room, since an edit comes in every amount


@dataclass(frozen=True)
class Level:
    steps: tuple[float, float]  # in grey levels: the one at which a bit costs least change, and a full picture's
    fills: tuple[float, float]  # slots a cell: where the step starts to rise, and a full picture's
    typical: float  # bits that a slot brings at the first step, as a first guess
    floor: int  # bytes that a photo should hold, even if that takes more than a full picture's step
    hardships: tuple[Hardship, ...]
    clarity: float = 0  # standard deviations by which the beacon must stand out
    spared: float = 0  # smooth regions stay untouched if they are less than this share of the picture
    trials: Mapping[str, Trial] = field(default_factory=dict)


def _forwarded(luma: np.ndarray) -> np.ndarray:
    """The least size and quality, twice, with blocks that do not line up. The reader's fit undoes any blur."""
    once = channels.messenger(luma, 1080, 70, "lanczos")
    return channels.messenger(once, 1024, 70, "lanczos")


def _sent(luma: np.ndarray) -> np.ndarray:
    return channels.messenger(luma, 1200, 70, "lanczos")


def _screenshot_sent(luma: np.ndarray) -> np.ndarray:
    """A photo as wide as a phone's screen, when the screen's height is 1280 px."""
    height, width = luma.shape
    return channels.messenger(luma, round(max(luma.shape) * min(540 / width, 860 / height)), 75, "lanczos")


def _clipped_and_sent(luma: np.ndarray) -> np.ndarray:
    """What more brightness or contrast leaves, once the reader has undone the gain."""
    mean = float(luma.mean())
    return _sent(luma.clip(round(mean - mean / 1.15), round(min(255 / 1.1, mean + (255 - mean) / 1.15))))


def _as_webp(luma: np.ndarray) -> np.ndarray:
    """WebP wipes smooth regions, less so in a larger picture. So a shrunk stand-in first gets its size back."""
    if max(luma.shape) == STAND_IN:
        luma = channels.resize(luma, (round(luma.shape[1] * 1.25), round(luma.shape[0] * 1.25)), Resampling.BICUBIC)
    return channels.webp(channels.shrink(luma, 1600), 75)


def _trimmed(whole: np.ndarray) -> list[np.ndarray]:
    return [edits.trim(whole, TRIM)]


def _cropped(whole: np.ndarray) -> list[np.ndarray]:
    ends = (0, 0.5, 1)
    shapes = ((0.6, 1), (0.775, 0.775), (1, 0.6))
    return [edits.window(whole, across, down, x, y) for across, down in shapes for x in ends for y in ends]


def shrunk_badly(picture: Picture) -> Picture:
    """As the worst messenger does it, without antialiasing: what aliases is noise to the reader."""
    pixels = channels.shrink(picture.pixels, STAND_IN, "plain-bilinear")
    alpha = None if picture.alpha is None else channels.shrink(picture.alpha, STAND_IN, "plain-bilinear")
    return picture.with_pixels(pixels, alpha)


def _forwarded_badly(picture: Picture) -> Picture:
    if channels.stores_sent_luma(picture):
        picture = load(picture.luma())
    once = channels.jpeg(channels.as_sent(shrunk_badly(picture), grey=True), 70)
    return load(channels.messenger(once, 1024, 70, "bilinear"))


def _trial(channel: Channel | str) -> Trial:
    """A channel, or the steps of `edits.apply`, on luma."""
    run = partial(edits.apply, steps=channel) if isinstance(channel, str) else channel
    return lambda picture: load(run(channels.as_sent(picture, grey=True, long_side=1536)))


_MESSENGER_TRIALS = {
    "trimmed by a sixth": _trial(f"trim={TRIM},messenger=1080"),
    "forwarded at 1280 and 1024 px, JPEG 70": _forwarded_badly,
}

_LEVELS = {
    "file": Level((3.6, 8), (20, 32), 0.9, 1000, (Hardship(lambda luma: luma),)),
    "messenger": Level(
        steps=(18, 29),
        fills=(10, 18),
        typical=0.52,
        floor=4400,
        hardships=(Hardship(_forwarded), Hardship(_sent, _trimmed)),
        clarity=8.5,
        spared=0.25,
        trials=_MESSENGER_TRIALS,
    ),
    "edit": Level(
        steps=(25.5, 42),
        fills=(4.5, 9),
        typical=0.36,
        floor=1200,
        hardships=(
            Hardship(_sent, _cropped, headroom=1.25),
            Hardship(_screenshot_sent, headroom=1.1),
            Hardship(_clipped_and_sent, headroom=1.25),
        ),
        clarity=16,
        spared=0.2,
        trials={
            **_MESSENGER_TRIALS,
            "cropped to 60%": _trial(lambda luma: channels.messenger(edits.crop(luma, 0.6, 0, 1), 1280, 75)),
            "straightened by 3°": _trial("shrink=1600,straighten=3,messenger=1280"),
            "in a screenshot": _trial("screenshot,messenger=1600"),
            "captioned, with more contrast": _trial("shrink=1600,contrast=1.15,caption,messenger=1280"),
        },
    ),
}


def promise(name: str, long_side: int) -> Level:
    """What a level holds a cover of this size to."""
    level = _LEVELS[name]
    if name != "edit" or long_side < LEAST_FOR_WEBP:
        return level
    trials = {**level.trials, "as WebP 75": _trial(_as_webp)}
    return replace(level, hardships=(*level.hardships, Hardship(_as_webp)), trials=trials)
