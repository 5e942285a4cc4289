"""Makes each row's covers and stegos, and sets both detectors on them."""

import copy
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from undertint.errors import DoesNotFit, InputError
from undertint.experiments.detection import dctr, ensemble, srm
from undertint.experiments.detection.accuracy import FEWEST_PHOTOS, Accuracy, enough_photos
from undertint.experiments.detection.cases import SIDE, Case, cases, cover_file
from undertint.experiments.detection.covers import Covers, cut_covers
from undertint.imaging.picture import Picture
from undertint.imaging.reading import PictureSource, load
from undertint.progress import Progress, report

if TYPE_CHECKING:
    from torch.nn import Module

FEATURES: dict[str, Callable[[Picture], np.ndarray]] = {
    "srm": lambda picture: srm.features(picture.pixels),
    "luma": lambda picture: dctr.plane_features(picture.luma()),
    "dctr": dctr.jpeg_features,
}


@dataclass(frozen=True)
class Row:
    name: str
    format: str
    pairs: int = 0
    payload: int | None = None  # the median message, in bytes
    ensemble: Accuracy | None = None
    cnn: Accuracy | None = None
    note: str = ""  # why a figure is missing, how many covers were refused, or their size if it is not the usual


def table(
    photos: Sequence[PictureSource],
    *,
    only: Sequence[str] = (),
    payload: int = 128,
    side: int | None = None,
    covers: int = 1300,
    cnn_steps: int = 500,
    model: Path | None = None,
    progress: Progress | None = None,
    on_row: Callable[[Row], object] | None = None,
) -> list[Row]:
    """Train and test both detectors for every row, or for those whose names start with one of `only`.

    Up to `covers` covers are cut from the photos, of `side` pixels or else of each row's own. `payload` is the message
    in bytes for the rows that are compared at equal payloads. `cnn_steps=0` leaves the CNN out. `on_row` gets each row
    when it is done.
    """
    chosen = _chosen(cases(payload, model), only, with_tutors=cnn_steps > 0)
    if payload < 1 or cnn_steps < 0 or (side is not None and (side < 64 or side % 16)):
        raise InputError("the payload must be positive, the steps 0 or more, and the side a multiple of 16 from 64")
    if covers < FEWEST_PHOTOS:
        raise InputError(f"training a detector needs at least {FEWEST_PHOTOS} covers, not {covers}")

    @cache
    def bench(side: int) -> _Bench:
        return _Bench(cut_covers(photos, side, covers, progress), cnn_steps)

    def measure(case: Case, step: Progress) -> Row:
        if side or case.side == SIDE:
            return bench(side or SIDE).row(case, step)
        try:
            larger = bench(case.side)
        except InputError as error:  # the other rows' figures must not be lost
            return Row(case.name, case.format, note=f"not measured: {error}")
        row = larger.row(case, step)
        return replace(row, note="; ".join(filter(None, [row.note, f"the covers have {case.side} pixels a side"])))

    rows = []
    for number, case in enumerate(chosen):

        def step(stage: str, done: float, number: int = number, name: str = case.name) -> None:
            report(progress, f"{name}: {stage}", (number + done) / len(chosen))

        rows.append(measure(case, step))
        if on_row:
            on_row(rows[-1])
    return rows


def detect(
    covers: Sequence[np.ndarray] | np.ndarray,
    stegos: Sequence[np.ndarray] | np.ndarray,
    photos: Sequence[int] | np.ndarray | None = None,
) -> Accuracy:
    """The cross-validated accuracy of a fresh rich-model ensemble on pairs of (rows, columns[, 3]) uint8 arrays.

    `photos` says which photo each pair was cut from; by default, each from its own.
    """
    origins = np.unique(np.arange(len(covers)) if photos is None else photos, return_inverse=True)[1]
    if not len(covers) == len(stegos) == len(origins):
        raise InputError(f"there are {len(covers)} covers, {len(stegos)} stegos and {len(origins)} photo numbers")
    if not enough_photos(origins):
        raise InputError(f"{len(set(origins))} photos are too few to train a detector on some and test it on others")
    sides = (np.stack([_features(load(pixels), ("srm", "luma")) for pixels in side]) for side in (covers, stegos))
    return ensemble.cross_validate(next(sides), next(sides), origins)


def markdown(rows: Iterable[Row]) -> str:
    lines = ["| Row | Pairs | Message, bytes | Rich model and ensemble | CNN | Note |", "|---|---|---|---|---|---|"]
    for row in rows:
        cells = (row.name, row.pairs, row.payload, row.ensemble, row.cnn, row.note)
        lines.append(f"| {' | '.join('' if cell is None else str(cell) for cell in cells)} |")
    return "\n".join(lines)


def _chosen(every: list[Case], only: Sequence[str], with_tutors: bool) -> list[Case]:
    for start in only:
        if not any(case.name.startswith(start) for case in every):
            raise InputError(f"no row starts with {start!r}. The rows are: {'; '.join(case.name for case in every)}")
    asked = [case for case in every if not only or case.name.startswith(tuple(only))]
    tutors = {case.tutor for case in asked if with_tutors}
    return [case for case in every if case in asked or case.name in tutors]


def _features(picture: Picture, names: Sequence[str]) -> np.ndarray:
    return np.concatenate([FEATURES[name](picture) for name in names])


class _Bench:
    """The covers, with what rows can share: their features, and the controls' networks."""

    def __init__(self, covers: Covers, cnn_steps: int) -> None:
        self._covers, self._steps = covers, cnn_steps
        self._order = np.random.default_rng(0).permutation(len(covers.photos))
        self._cover_features: dict[tuple[int, tuple[str, ...]], np.ndarray] = {}
        self._networks: dict[str | None, Module] = {}

    def row(self, case: Case, progress: Progress) -> Row:
        if case.program and not shutil.which(case.program):
            return Row(case.name, case.format, note=f"not measured: {case.program} is not installed")
        tried = self._order[: max(round(case.share * len(self._order)), 64)]
        pairs = list(self._pairs(case, tried, progress))
        photos = self._covers.photos[[number for number, *_ in pairs]]
        refused = f"{len(tried) - len(pairs)} of {len(tried)} covers refused" if len(pairs) < len(tried) else ""
        if not enough_photos(photos):
            return Row(case.name, case.format, len(pairs), note=f"not measured: {refused or 'too few photos'}")
        numbers, covers, stegos, features, sizes = (np.stack(column) for column in zip(*pairs, strict=True))
        cover_features = np.stack([self._cover_features[number, case.features] for number in numbers])
        rich = ensemble.cross_validate(cover_features, features, photos)
        cnn = self._cnn(case, covers, stegos, photos, progress) if self._steps else None
        return Row(case.name, case.format, len(pairs), int(np.median(sizes)), rich, cnn, refused)

    def _pairs(
        self, case: Case, numbers: np.ndarray, progress: Progress
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray, int]]:
        for done, number in enumerate(numbers):
            report(progress, "hiding", 0.7 * done / len(numbers))
            pixels = self._covers.pixels[number]
            cover = cover_file(pixels, case.format)
            try:
                stego, size = case.hide(cover, pixels)
            except DoesNotFit:
                continue
            if (number, case.features) not in self._cover_features:
                self._cover_features[number, case.features] = _features(cover, case.features)
            seen = [dctr.coefficient_plane(side) if case.format == "jpeg" else side.pixels for side in (cover, stego)]
            yield number, seen[0], seen[1], _features(stego, case.features), size

    def _cnn(
        self, case: Case, covers: np.ndarray, stegos: np.ndarray, photos: np.ndarray, progress: Progress
    ) -> Accuracy:
        from undertint.experiments.detection import network

        tutor = self._networks.get(case.tutor)
        net = self._networks[case.name] = copy.deepcopy(tutor) if tutor else network.fresh(case.format)
        steps = max(self._steps // 2, 1) if tutor else self._steps
        network.train(net, covers, stegos, photos, steps, lambda stage, done: progress(stage, 0.7 + 0.3 * done))
        return network.test(net, covers, stegos, photos)
