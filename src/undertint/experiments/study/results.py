"""Means and 95% intervals over seeds, from the saved runs."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from undertint.experiments.study.records import Record

Measure = Callable[[Record], float]


def on_test(record: Record) -> float:
    return record.accuracy["test"]


def gap(record: Record) -> float:
    return record.accuracy["train"] - record.accuracy["test"]


def epoch_seconds(record: Record) -> float:
    return float(np.median(record.by_epoch["seconds"]))


@dataclass(frozen=True)
class Estimate:
    """A mean and the half-width of its 95% interval by Student's t, which is infinite for one seed."""

    mean: float
    margin: float
    seeds: int

    @classmethod
    def of(cls, values: list[float]) -> "Estimate":
        count = len(values)
        margin = stats.t.ppf(0.975, count - 1) * np.std(values, ddof=1) / count**0.5 if count > 1 else np.inf
        return cls(float(np.mean(values)), float(margin), count)

    def __format__(self, spec: str) -> str:
        margin = f" ± {self.margin:{spec.lstrip('+')}}" if self.seeds > 1 else ""
        return f"{self.mean:{spec}}{margin}"


class Results:
    """The tested runs, by arm and seed. Whatever the finished runs cannot give is None."""

    def __init__(self, records: list[Record]) -> None:
        self.records = records
        arms: dict[str, dict[int, Record]] = defaultdict(dict)
        for record in records:
            if not record.run.tuning:
                arms[record.run.arm.name][record.run.seed] = record
        self.arms = dict(arms)

    def having(self, names: list[str]) -> list[str]:
        return [name for name in names if name in self.arms]

    def estimate(self, arm: str, measure: Measure = on_test) -> Estimate:
        return Estimate.of([measure(record) for record in self.arms[arm].values()])

    def series(self, arm: str, values: Callable[[Record], list[float]]) -> list[Estimate]:
        return [Estimate.of(list(column)) for column in zip(*map(values, self.arms[arm].values()), strict=True)]

    def paired(self, arms: list[str], combine: Callable[..., float], measure: Measure = on_test) -> Estimate | None:
        """`combine` of the arms' measures, seed by seed, over the seeds that all of them have finished."""
        runs = [self.arms.get(arm, {}) for arm in arms]
        seeds = [seed for seed in runs[0] if all(seed in other for other in runs)]
        values = [combine(*(measure(by_seed[seed]) for by_seed in runs)) for seed in seeds]
        return Estimate.of(values) if values else None

    def lead(self, arm: str, other: str, measure: Measure = on_test) -> Estimate | None:
        return self.paired([arm, other], lambda ours, theirs: ours - theirs, measure)

    def extra_cost(self, arm: str) -> Estimate | None:
        """Percent more time for an epoch than with no augmentation. Only runs on one kind of device compare."""
        devices = {run.environment["device"] for name in self.having([arm, "none"]) for run in self.arms[name].values()}
        if len(devices) > 1:
            return None
        return self.paired([arm, "none"], lambda ours, plain: 100 * (ours / plain - 1), epoch_seconds)
