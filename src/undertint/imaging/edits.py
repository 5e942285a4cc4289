"""What people do to a photo before they pass it on, and a small language that strings such steps together.

Like the channels, each edit takes uint8 (height, width) or (height, width, 1 or 3) pixels, leaves them unchanged, and
returns pixels with the same channels. For the tonal edits, an amount of 1 changes nothing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

from undertint.errors import InputError
from undertint.imaging import channels
from undertint.imaging.channels import like
from undertint.imaging.picture import check_size
from undertint.imaging.samples import as_image, bands

SCREEN = (1179, 2556)


def crop(pixels: np.ndarray, area: float, x: float = 0.5, y: float = 0.5) -> np.ndarray:
    """Keep this share of the area, in the same proportions. `x` and `y` slide it from 0 (left, top) to 1."""
    return window(pixels, math.sqrt(area), math.sqrt(area), x, y)


def trim(pixels: np.ndarray, share: float) -> np.ndarray:
    """Take this share off the long side, evenly at both ends, as a photo feed does."""
    wide = pixels.shape[1] > pixels.shape[0]
    return window(pixels, 1 - share if wide else 1, 1 if wide else 1 - share)


def straighten(pixels: np.ndarray, degrees: float) -> np.ndarray:
    """Turn anticlockwise, and keep the largest middle part of the same proportions that has no empty corner."""
    height, width = pixels.shape[:2]
    angle = math.radians(degrees)
    share = 1 / (abs(math.cos(angle)) + abs(math.sin(angle)) * max(width / height, height / width))
    turned = like(pixels, as_image(pixels).rotate(degrees, Image.Resampling.BICUBIC))
    return window(turned, share - 2 / width, share - 2 / height) if degrees else turned


def quarter_turn(pixels: np.ndarray, turns: int = 1) -> np.ndarray:
    """Turn anticlockwise."""
    return like(pixels, as_image(pixels).rotate(90 * int(turns), expand=True))


def mirror(pixels: np.ndarray) -> np.ndarray:
    return like(pixels, as_image(pixels).transpose(Image.Transpose.FLIP_LEFT_RIGHT))


def screenshot(pixels: np.ndarray, dark: bool = False) -> np.ndarray:
    """The photo among the bubbles of a chat, on a phone's screen."""
    height, width = pixels.shape[:2]
    scale = min(1080 / width, 1720 / height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    photo = as_image(channels.resize(pixels, size, Image.Resampling.BICUBIC))
    paper, bubble, ink = ("#101418", "#2a3942", "#e9edef") if dark else ("#efeae2", "#ffffff", "#111b21")
    screen = Image.new(photo.mode, SCREEN, paper)
    draw = ImageDraw.Draw(screen)
    draw.rectangle((0, 0, SCREEN[0], 230), fill="#1f5f8b")
    draw.text((60, 120), "Weekend", fill="white", font_size=56)
    photo_top = 437
    below = photo_top + photo.height + 35
    for top, words in ((290, "Did you get there?"), (below, "An hour ago"), (below + 140, "What a view")):
        draw.rounded_rectangle((50, top, 150 + 26 * len(words), top + 110), 36, fill=bubble)
        draw.text((90, top + 28), words, fill=ink, font_size=46)
    screen.paste(photo, (50, photo_top))
    return like(pixels, screen)


def border(pixels: np.ndarray, share: float = 0.05, level: int = 255) -> np.ndarray:
    """Add a plain frame, this share of the long side wide."""
    margin = round(share * max(pixels.shape[:2]))
    return _padded(pixels, margin, margin, level)


def letterbox(pixels: np.ndarray, level: int = 0) -> np.ndarray:
    """Make the picture square with two plain bars."""
    height, width = pixels.shape[:2]
    return _padded(pixels, max(0, width - height) // 2, max(0, height - width) // 2, level)


def caption(pixels: np.ndarray, share: float = 0.15, y: float = 0.9) -> np.ndarray:
    """Cover this share of the picture with a bar of text. `y` slides it from 0 (top) to 1."""
    captioned = pixels.copy()
    bar = window(captioned, 1, share, y=y)
    height, width = bar.shape[:2]
    image = Image.new(as_image(bar).mode, (width, height), "black")
    size = max(4, min(height / 2, width / 12))
    ImageDraw.Draw(image).text((width / 2, height / 2), "Wish you were here", "white", anchor="mm", font_size=size)
    bar[:] = like(pixels, image)
    return captioned


def sticker(pixels: np.ndarray, share: float = 0.15, x: float = 0.7, y: float = 0.3) -> np.ndarray:
    """Cover this share of the picture with an oval. `x` and `y` slide it from 0 (left, top) to 1."""
    stuck = pixels.copy()
    side = min(1, math.sqrt(share * 4 / math.pi))
    place = window(stuck, side, side, x, y)
    image = as_image(place).copy()
    ImageDraw.Draw(image).ellipse((0, 0, *image.size), "gold", "white", width=min(image.size) // 20)
    place[:] = like(pixels, image)
    return stuck


def brightness(pixels: np.ndarray, amount: float) -> np.ndarray:
    return _toned(pixels, lambda level: level * amount)


def contrast(pixels: np.ndarray, amount: float) -> np.ndarray:
    """Stretch the levels about the mean luma."""
    mean = float(channels.grey_of(pixels).mean())
    return _toned(pixels, lambda level: mean + (level - mean) * amount)


def gamma(pixels: np.ndarray, amount: float) -> np.ndarray:
    """Raise the levels to this power: over 1 darkens the middle tones."""
    return _toned(pixels, lambda level: 255 * (level / 255) ** amount)


def saturation(pixels: np.ndarray, amount: float) -> np.ndarray:
    return like(pixels, ImageEnhance.Color(as_image(pixels)).enhance(amount))


def greyscale(pixels: np.ndarray) -> np.ndarray:
    return saturation(pixels, 0)


def sharpen(pixels: np.ndarray, amount: float = 0.6) -> np.ndarray:
    """Add this share of the detail that a blur of 2 px removes."""
    return like(pixels, as_image(pixels).filter(ImageFilter.UnsharpMask(2, round(100 * amount), 0)))


def noise(pixels: np.ndarray, sigma: float, seed: int = 0) -> np.ndarray:
    """Add Gaussian noise of `sigma` grey levels to each sample."""
    random, noisy = np.random.default_rng(seed), np.empty_like(pixels)
    for band in bands(*pixels.shape[:2]):
        noisy[band] = np.rint(pixels[band] + sigma * random.standard_normal(noisy[band].shape, np.float32)).clip(0, 255)
    return noisy


@dataclass(frozen=True)
class _Step:
    run: Callable[..., np.ndarray]
    description: str
    amount: tuple[float, float, float] | None = None  # default, least, most


_STEPS = {
    "messenger": _Step(lambda p, side: channels.messenger(p, int(side)), "shrink to N px, JPEG 70", (1080, 16, 65_500)),
    "shrink": _Step(lambda p, side: channels.shrink(p, int(side)), "shrink to N px", (1080, 16, 65_500)),
    "jpeg": _Step(channels.jpeg, "save as a JPEG of quality N", (70, 1, 100)),
    "webp": _Step(channels.webp, "save as a WebP of quality N", (75, 1, 100)),
    "crop": _Step(crop, "keep the middle share N of the area", (0.6, 0.01, 1)),
    "trim": _Step(trim, "take the share N off the long side", (1 / 6, 0, 0.9)),
    "straighten": _Step(straighten, "turn by N degrees and crop the empty corners", (2, -45, 45)),
    "quarter-turn": _Step(quarter_turn, "make N quarter turns anticlockwise", (1, -3, 3)),
    "mirror": _Step(mirror, "swap left and right"),
    "screenshot": _Step(screenshot, "show it in a light chat window"),
    "dark-screenshot": _Step(lambda p: screenshot(p, dark=True), "show it in a dark chat window"),
    "border": _Step(border, "add a white frame, the share N of the long side wide", (0.05, 0, 0.25)),
    "letterbox": _Step(letterbox, "make it square with black bars"),
    "caption": _Step(caption, "cover the share N with a bar of text", (0.15, 0.01, 1)),
    "sticker": _Step(sticker, "cover the share N with a sticker", (0.15, 0.01, 0.75)),
    "brightness": _Step(brightness, "multiply the levels by N", (1.1, 0, 10)),
    "contrast": _Step(contrast, "multiply the contrast by N", (1.15, 0, 10)),
    "gamma": _Step(gamma, "raise the levels to the power N", (1.2, 0.1, 10)),
    "saturation": _Step(saturation, "multiply the saturation by N", (1.3, 0, 10)),
    "greyscale": _Step(greyscale, "remove the colour"),
    "sharpen": _Step(sharpen, "add the share N of the fine detail again", (0.6, 0, 10)),
    "noise": _Step(noise, "add noise of N grey levels", (2, 0, 255)),
}
_SPELLINGS = {"grayscale": "greyscale", "rotate": "straighten", "resize": "shrink", "jpg": "jpeg"}

NAMES = {
    name: step.description + (f" (N is {step.amount[0]:.4g} by default)" if step.amount else "")
    for name, step in _STEPS.items()
}


def apply(pixels: np.ndarray, steps: str) -> np.ndarray:
    """Run steps from NAMES in order, each with an optional amount: "crop=0.6,messenger"."""
    for edit, arguments in [_parse(step) for step in steps.split(",")]:
        pixels = edit(pixels, *arguments)
    return pixels


def _parse(text: str) -> tuple[Callable[..., np.ndarray], tuple[float, ...]]:
    name, equals, given = (part.strip() for part in text.lower().replace("_", "-").partition("="))
    step = _STEPS.get(_SPELLINGS.get(name, name))
    if step is None:
        raise InputError(f"{name!r} is not a step. Join any of these with commas: {', '.join(NAMES)}.")
    if step.amount is None:
        if equals:
            raise InputError(f"{name} takes no amount, but was given {given!r}.")
        return step.run, ()
    default, least, most = step.amount
    try:
        amount = float(given) if equals else default
    except ValueError:
        amount = math.nan
    if not least <= amount <= most:
        raise InputError(f"{name} takes a number from {least:g} to {most:g}, not {given!r}: {name}={default:.4g}.")
    return step.run, (amount,)


def window(pixels: np.ndarray, across: float, down: float, x: float = 0.5, y: float = 0.5) -> np.ndarray:
    """A view of these shares of the width and the height."""
    width, height = max(1, round(pixels.shape[1] * across)), max(1, round(pixels.shape[0] * down))
    left, top = round(x * (pixels.shape[1] - width)), round(y * (pixels.shape[0] - height))
    return pixels[top : top + height, left : left + width]


def _padded(pixels: np.ndarray, rows: int, columns: int, level: int) -> np.ndarray:
    check_size("The framed picture", (pixels.shape[1] + 2 * columns, pixels.shape[0] + 2 * rows))
    return np.pad(pixels, [(rows, rows), (columns, columns), (0, 0)][: pixels.ndim], constant_values=level)


def _toned(pixels: np.ndarray, curve: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    return np.rint(curve(np.arange(256.0))).clip(0, 255).astype(np.uint8)[pixels]
