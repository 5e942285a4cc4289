"""What every reducer shares: its result, and the search for the setting that fills a room."""

import math
from collections.abc import Callable, Sized
from dataclasses import dataclass
from typing import Generic, TypeVar

Pulse = Callable[[], None]
"""Called between trials; it reports progress, and raises if the caller cancels."""

_MAX_TRIALS = 14


@dataclass(frozen=True)
class Reduction:
    stream: bytes
    suffix: str  # of the file that it expands to
    loss: str  # a clause: what it is now, against what it was


Trial = TypeVar("Trial", bound=Sized)


@dataclass(frozen=True)
class Found(Generic[Trial]):
    setting: int
    trial: Trial


def largest_that_fits(
    attempt: Callable[[int], Trial], room: int, settings: range, start: int, growth: float, slack: float = 0.01
) -> Found[Trial] | None:
    """The highest setting whose trial has at most `room` bytes, or one that leaves under `slack` of it unused.

    `growth` is a guess at how much the logarithm of the size grows with each setting.
    """
    best, under, over = None, None, None
    setting, target = min(max(start, settings[0]), settings[-1]), math.log(room * (1 - slack / 2))
    for turn in range(_MAX_TRIALS):
        trial = attempt(setting)
        size = math.log(max(len(trial), 1))
        if len(trial) <= room:
            best, under = Found(setting, trial), (setting, size)
            if len(trial) >= room * (1 - slack):
                break
        else:
            over = (setting, size)
        low, high = under[0] + 1 if under else settings[0], over[0] - 1 if over else settings[-1]
        if low > high:
            break
        if under and over:
            share = min(max((target - under[1]) / (over[1] - under[1]), 0.1), 0.9)
            guess = under[0] + share * (over[0] - under[0])
        else:
            guess = setting + (target - size) / growth * 1.6**turn  # bolder each time, to cross a plateau
        setting = min(max(math.floor(guess), low), high) if best or turn < _MAX_TRIALS - 2 else low
    return best


def decibels(mean_squared_error: float, peak: float) -> float:
    return 10 * math.log10(peak**2 / mean_squared_error) if mean_squared_error else math.inf


def fidelity(psnr: float) -> str:
    return f"PSNR {psnr:.1f} dB" if math.isfinite(psnr) else "the same values"


def change(before: tuple[int, ...], after: tuple[int, ...], unit: str) -> str:
    """Such as "384 x 256 pixels instead of 768 x 512"."""
    old, new = (
        " x ".join(f"{side:,}" if len(sides) == 1 else str(side) for side in sides) for sides in (before, after)
    )
    return f"all {new} {unit}" if before == after else f"{new} {unit} instead of {old}"
