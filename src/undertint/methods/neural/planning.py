"""Choosing the faintest setting at which a message of this length comes back with a margin."""

import bisect
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from undertint.coding import concatenated
from undertint.imaging import writing
from undertint.methods.neural.header import FILLS, HEADER_BITS, MAX_LENGTH, STEPS, Setting
from undertint.methods.neural.host import Host, Plan
from undertint.methods.neural.layout import CANVAS, CONTROL_CHANNELS, LEAST_CELLS, body_slots
from undertint.methods.neural.rehearsal import Outcome, Rehearsal
from undertint.progress import Progress, report

_CUSHION = 220  # bits over what the code needs in the level's worst case: chance moves a short message most
_FULL_MARGIN = 1.1  # so that a message as long as the capacity is sure to find a setting
_HEADER_INFORMATION = 1.9 * HEADER_BITS
_BEACON_A_CLARITY, _STRONGEST_BEACON = 0.035, 3  # grey levels: a first guess, and the limit
_LOSSY_FILE = 14  # notches of strength that the level "file" needs more in a JPEG
_FILE_FILL = 10  # a short message takes only as much of a large picture's middle as it needs at this fill
# Notches of strength and density over the usual limit: for a noisy or narrow cover, then for blank ones.
_LAST_RESORTS = ((8, 10), (17, -16), (36, -16))
_SHORT = 400  # bytes; such a message needs little of the texture
_SPARING_FILL = 0.85  # of the fullest; past it, a picture needs every cell
_REHEARSALS = 5
_DOUBLE = 16  # notches of density
_NEAR = 0.08  # a guess this near the rehearsed setting, in log information, needs no rehearsal of its own


@dataclass(frozen=True)
class Limit:
    """The longest message, and the setting that carries it."""

    setting: Setting
    length: int


class Planner:
    """Lengths are of sealed messages, in bytes.

    A bit costs least change at one step, which the channel's noise sets. So a longer message first takes more slots,
    and a larger step only as it reaches the higher channels, which are noisier.
    """

    def __init__(self, host: Host) -> None:
        self._host, self._level = host, host.promise
        extra = _LOSSY_FILE if host.level == "file" and host.format not in writing.LOSSLESS else 0
        self._thriftiest, strongest = (bisect.bisect(STEPS, step) - 1 + extra for step in self._level.steps)
        densest = bisect.bisect(FILLS, min(self._level.fills[1], host.model.manifest.channels)) - 1
        self._usual = Setting(host.level, strongest, densest, *host.cells)
        # A rehearsal of a large cover leaves out the noise of its own JPEG.
        self._headroom = 1 if host.format in writing.LOSSLESS else 1.06
        self._first_beacon = _BEACON_A_CLARITY * self._level.clarity
        self._rehearsal = (
            Rehearsal(host, self._usual) if min(host.cells) >= LEAST_CELLS and body_slots(self._usual) > 0 else None
        )

    def limits(self) -> list[Limit]:
        """Rising limits; the last is the capacity.

        A cover that holds little at the usual one gets stronger settings, but only as far as the level's floor.
        """
        usual, manifest = self._usual, self._host.model.manifest
        limits = [self._limit_at(usual)]
        floor = round(self._level.floor * min(1, max(self._host.cells) / CANVAS) ** 2) if manifest.lattice else 0
        for notches, densities in _LAST_RESORTS:
            if limits[-1].length < floor:
                strength = min(usual.strength + notches, len(STEPS) - 1)
                density = min(max(0, usual.density + densities), bisect.bisect(FILLS, manifest.channels) - 1)
                limit = self._limit_at(replace(usual, strength=strength, density=density))
                if limit.length > limits[-1].length:
                    limits.append(Limit(limit.setting, min(limit.length, floor)))
        return limits

    def _limit_at(self, setting: Setting) -> Limit:
        if self._rehearsal is None:
            return Limit(setting, 0)
        outcome = self._rehearsal.run(Plan(setting))
        lengths = range(1, MAX_LENGTH + 1 if outcome.header >= _HEADER_INFORMATION else 0)
        return Limit(
            setting, bisect.bisect(lengths, False, key=lambda n: _margin(outcome.body, setting, n) < _FULL_MARGIN)
        )

    def _plan(self, length: int, fullest: Setting, progress: Progress | None) -> Plan:
        """`fullest` itself, if no fainter setting will do."""
        if self._rehearsal is None or not self._host.model.manifest.lattice:
            return Plan(fullest, self._first_beacon)
        if (middle := _middle(fullest, length)) != fullest:
            plan = self._faintest(Rehearsal(self._host, middle), middle, length, progress)
            if plan.setting != middle:
                return plan
        # Smooth regions carry well, but show it. Where they are few, the texture can take their load.
        few = self._level.spared * (1.7 if length < _SHORT else 1)
        if few and 0 < self._host.grid(*self._host.cells).smooth.mean() < few:
            plan = self._faintest(self._rehearsal, fullest, length, progress, spare=True)
            if plan.setting.fill < _SPARING_FILL * fullest.fill:
                return plan
        return self._faintest(self._rehearsal, fullest, length, progress)

    def plan(self, length: int, progress: Progress | None) -> tuple[Plan | None, int]:
        """The plan, or None if the message does not fit; and the longest one that does."""
        # Most covers have the usual limit, so planning need not wait for it.
        with ThreadPoolExecutor(1) as pool:
            measuring = pool.submit(self.limits)
            hopeless = concatenated.fewest_slots(length) > body_slots(self._usual)
            plan = None if hopeless else self._plan(length, self._usual, progress)
            limits = measuring.result()
        fullest = next((limit.setting for limit in limits if length <= limit.length), None)
        if fullest != self._usual:
            plan = None if fullest is None else self._plan(length, fullest, progress)
        return plan, limits[-1].length

    def _faintest(
        self, rehearsal: Rehearsal, fullest: Setting, length: int, progress: Progress | None, spare: bool = False
    ) -> Plan:
        least_strength, beacon = self._thriftiest, self._first_beacon
        typical = replace(fullest, strength=least_strength, density=bisect.bisect(FILLS, CONTROL_CHANNELS))
        setting = self._first_enough(
            fullest, least_strength, length, typical, self._level.typical * (0.8 if spare else 1)
        )
        proven = None
        for done in range(_REHEARSALS):
            report(progress, "choosing the strength", done / _REHEARSALS)
            tried, outcome = setting, rehearsal.run(Plan(setting, beacon, spare))
            if _arrives(outcome, tried, length):
                proven = Plan(tried, beacon, spare)
            elif outcome.header < _HEADER_INFORMATION:
                lack = math.log(_HEADER_INFORMATION / max(outcome.header, 0.4 * _HEADER_INFORMATION))
                # A header that is short again gains little from strength, and must not use up the rehearsals.
                least_strength = min(tried.strength + math.ceil(lack / 0.08) + done**2, fullest.strength)
            setting = self._first_enough(fullest, least_strength, length, tried, outcome.counted)
            # Rounding swallows a faint beacon wherever nothing else changes, so clarity grows faster than amplitude.
            louder = min(self._level.clarity / max(outcome.beacon, 1), 4) ** 0.75 if beacon else 1
            beacon = min(beacon * louder, _STRONGEST_BEACON)
            if (
                abs(math.log(_gain(tried, setting))) < _NEAR
                and 0.7 < setting.fill / tried.fill < 1.4
                and 0.6 < louder < 1.5
            ):
                return Plan(setting, beacon, spare)
        if proven or spare:
            return replace(proven or Plan(fullest), beacon=beacon)
        # In a very smooth cover rounding swallows a sparse mark, and only more slots help.
        denser = (replace(tried, density=n) for n in range(tried.density + _DOUBLE, fullest.density, _DOUBLE))
        return Plan(next((s for s in denser if _arrives(rehearsal.run(Plan(s, beacon)), s, length)), fullest), beacon)

    def _first_enough(self, fullest: Setting, least_strength: int, length: int, tried: Setting, body: float) -> Setting:
        """The first setting on the path to the fullest that should do, given the information a slot at `tried`."""
        knee = min(bisect.bisect(FILLS, self._level.fills[0]), fullest.density - 1)

        def on_path(density: int) -> Setting:
            past_knee = max(0, density - knee) / (fullest.density - knee)
            strength = round(self._thriftiest + past_knee * (fullest.strength - self._thriftiest))
            return replace(fullest, density=density, strength=max(strength, least_strength))

        def enough(density: int) -> bool:
            setting = on_path(density)
            return _margin(1 - (1 - max(body, 0.02)) ** _gain(tried, setting), setting, length) >= self._headroom

        return on_path(bisect.bisect(range(fullest.density), False, key=enough))


def _middle(whole: Setting, length: int) -> Setting:
    """At the level "file", time follows the cells in use, so they should follow the message and not the picture."""
    if whole.level != "file":
        return whole
    cells = 16 * length / _FILE_FILL
    side = 2 * math.ceil(max(CANVAS, math.sqrt(cells), cells / min(whole.rows, whole.columns)) / 2)
    return replace(whole, rows=min(whole.rows, side), columns=min(whole.columns, side))


def _gain(tried: Setting, setting: Setting) -> float:
    """A rough law for how a slot's information, while it is small, changes between two settings."""
    crowding = max(setting.fill, CONTROL_CHANNELS) / max(tried.fill, CONTROL_CHANNELS)
    return (setting.step / tried.step) ** 1.7 * crowding**-0.5


def _arrives(outcome: Outcome, setting: Setting, length: int) -> bool:
    return outcome.header >= _HEADER_INFORMATION and _margin(outcome.body, setting, length) >= 1


def _margin(body: float, setting: Setting, length: int) -> float:
    """Information that arrives over information needed, when a slot brings `body` bits."""
    slots = body_slots(setting)
    surely = int(slots - 4 * math.sqrt(max(slots, 0)))  # the count varies with the key
    return body * slots / (concatenated.information_needed(length, surely) + _CUSHION)
