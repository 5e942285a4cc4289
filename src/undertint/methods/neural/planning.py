"""Choosing the faintest setting at which a message of this length comes back with a margin."""

import bisect
import math
from dataclasses import dataclass, replace
from functools import cached_property

from undertint.coding import concatenated
from undertint.imaging import writing
from undertint.methods.neural.header import FILLS, HEADER_BITS, MAX_LENGTH, STEPS, Setting
from undertint.methods.neural.host import Host
from undertint.methods.neural.layout import CANVAS, body_slots
from undertint.methods.neural.levels import LEVELS
from undertint.methods.neural.rehearsal import Outcome, Rehearsal
from undertint.progress import Progress, report

MARGIN = 1.03  # over the worst case of the level
_FULL_MARGIN = 1.1  # so that a message as long as the capacity still leaves room to try a stronger setting
_HEADER_INFORMATION = 1.7 * HEADER_BITS
_BEACON_A_CLARITY, _STRONGEST_BEACON = 0.033, 2.5  # grey levels: a first guess, and the limit
_LOSSY_FILE = 2.2  # how much larger a step the level "file" needs in a JPEG
_FILE_FILL = 10  # a short message takes only as much of a large picture's middle as it needs at this fill
_REHEARSALS = 4


@dataclass(frozen=True)
class Plan:
    setting: Setting
    beacon: float  # its amplitude, in grey levels

    def stronger(self, notches: int) -> "Plan":
        strength = min(self.setting.strength + notches, len(STEPS) - 1)
        return Plan(replace(self.setting, strength=strength), self.beacon * (STEPS[notches] / STEPS[0]) ** 1.5)


class Planner:
    """Lengths are of sealed messages, in bytes."""

    def __init__(self, host: Host) -> None:
        self._host, self._level = host, LEVELS[host.level]
        lossy_file = host.level == "file" and host.format not in writing.LOSSLESS
        step = self._level.strongest * (_LOSSY_FILE if lossy_file else 1)
        fill = min(self._level.most_fill, host.model.manifest.channels)
        self._fullest = Setting(host.level, _notch(step), _density(fill), *host.cells)
        self._beacon = _BEACON_A_CLARITY * self._level.clarity

    @cached_property
    def rehearsal(self) -> Rehearsal:
        return Rehearsal(self._host, self._fullest)

    @cached_property
    def capacity(self) -> int:
        if body_slots(self._fullest) <= 0:
            return 0
        outcome = self.rehearsal.run(self._fullest, 0)
        return bisect.bisect(
            range(1, MAX_LENGTH + 1), False, key=lambda length: _margin(outcome, self._fullest, length) < _FULL_MARGIN
        )

    def plan(self, length: int, progress: Progress | None) -> Plan:
        """For a length within the capacity."""
        if not self._host.model.manifest.lattice:
            return Plan(self._fullest, self._beacon)
        slots = concatenated.information_needed(length, 40 * length + 4000) / self._level.bits_a_slot
        setting = self._sized(slots)
        if setting != self._fullest:
            whole = (setting.rows, setting.columns) == self._host.cells
            rehearsal = self.rehearsal if whole else Rehearsal(self._host, setting)
            plan = self._faintest(rehearsal, setting, length, progress)
            if plan.setting.strength <= self._fullest.strength:
                return plan
            denser = replace(self._fullest, density=min(self._fullest.density, setting.density + 20))
            plan = self._faintest(self.rehearsal, denser, length, progress)
            if plan.setting.strength <= self._fullest.strength or denser == self._fullest:
                return plan
        return self._faintest(self.rehearsal, self._fullest, length, progress)

    def _sized(self, slots: float) -> Setting:
        """The smallest area and density that give the body this many slots."""
        setting = self._fullest
        if setting.level == "file":
            side = max(CANVAS, math.sqrt(slots / _FILE_FILL), slots / _FILE_FILL / min(setting.rows, setting.columns))
            cells = 2 * math.ceil(side / 2)
            setting = replace(setting, rows=min(setting.rows, cells), columns=min(setting.columns, cells))
        densities = range(setting.density)
        density = bisect.bisect(densities, slots, key=lambda density: body_slots(replace(setting, density=density)))
        return replace(setting, density=density)

    def _faintest(self, rehearsal: Rehearsal, setting: Setting, length: int, progress: Progress | None) -> Plan:
        """The secant method: the log of the information is nearly linear in the strength."""
        beacon, strength = self._beacon, setting.strength - (8 if self._level.trials else 14)
        slope, last = 0.09, None
        for done in range(_REHEARSALS):
            report(progress, "choosing the strength", done / _REHEARSALS)
            outcome = rehearsal.run(replace(setting, strength=strength), beacon)
            lack = math.log(MARGIN / max(_margin(outcome, setting, length), 0.05))
            if last is not None and strength != last[0]:
                slope = min(max((last[1] - lack) / (strength - last[0]), 0.02), 0.2)
            last, move = (strength, lack), min(max(math.ceil(lack / slope - 0.2), -10), 10)
            strength = min(max(strength + move, 0), len(STEPS) - 1)
            louder = min(self._level.clarity / max(outcome.beacon, 1), 3) if beacon else 1
            beacon = min(beacon * louder, _STRONGEST_BEACON)
            if abs(move) <= 2 and 0.6 < louder < 1.6:  # near enough for the last step to need no check
                break
        return Plan(replace(setting, strength=strength), beacon)


def _margin(outcome: Outcome, setting: Setting, length: int) -> float:
    """Information that arrives over information needed, for the body or the header, whichever is less."""
    slots = body_slots(setting)
    surely = int(slots - 4 * math.sqrt(slots))  # the count varies with the key
    return min(
        outcome.body * slots / concatenated.information_needed(length, surely), outcome.header / _HEADER_INFORMATION
    )


def _notch(step: float) -> int:
    return bisect.bisect(STEPS, step) - 1


def _density(fill: float) -> int:
    return bisect.bisect(FILLS, fill) - 1
