"""A balanced random search for a better variant, which gives StegoMix, MixUp and CutMix the same number of runs."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from statistics import fmean
from typing import Any

from undertint.experiments.study.plan import ARMS, CUTMIX, MIXUP, STEGO, Arm, Run, Study
from undertint.experiments.study.records import Record

FAMILIES = [STEGO, MIXUP, CUTMIX]
FIRST_SEED = 1_000_000  # a winner must not be judged on the luck that chose it

SHARED: dict[str, list[Any]] = {"p": [0.5, 0.75, 1.0], "schedule": ["constant", "fade", "stop"], "loss": ["bce", "ce"]}
OWN: dict[str, dict[str, list[Any]]] = {
    "stego": {
        "bits": [(1, 7), (4, 7), (5, 7), (6, 7), (5, 6)],
        "labels": ["both", "normalised", "weighted", "amplitude"],
        "area": [1.0, 0.5],
        "shift": [0.0, 0.125],
    },
    "mixup": {"alpha": [0.2, 0.5, 1.0, 2.0]},
    "cutmix": {"alpha": [0.2, 0.5, 1.0, 2.0]},
}
MOST_TRIALS = min(math.prod(map(len, (SHARED | own).values())) for own in OWN.values())


def candidates(default: Arm) -> Iterator[Arm]:
    """The usual settings, then always a combination of the least tried values, so that a few trials cover them all."""
    space = SHARED | OWN[default.name]
    arms = [replace(default, **dict(zip(space, values, strict=True))) for values in product(*space.values())]
    left = [arm for arm in arms if (arm.loss, arm.labels, arm.mix) != ("ce", "both", "stego")]
    # random() is the one method whose sequence Python keeps from version to version.
    draws = random.Random(default.name)
    left.sort(key=lambda arm: (arm != default, draws.random()))
    tried: Counter[tuple[str, Any]] = Counter()
    for number in range(len(left)):
        arm = min(left, key=lambda arm: sum(tried[name, getattr(arm, name)] for name in space))
        left.remove(arm)
        tried.update((name, getattr(arm, name)) for name in space)
        yield replace(arm, name=_trial_name(default.name, number))


def trials(count: int) -> list[tuple[Arm, ...]]:
    """The first trials. Each is one candidate of each family."""
    return list(islice(zip(*map(candidates, FAMILIES), strict=False), count))


def _trial_name(family: str, number: int) -> str:
    return f"{family}-trial{number}"


def tuning_runs(study: Study) -> list[Run]:
    seeds = range(FIRST_SEED, FIRST_SEED + study.trial_seeds)
    return [Run(arm, seed, study.scale, True) for trial in trials(study.trials) for seed in seeds for arm in trial]


def standings(records: list[Record]) -> dict[str, list[tuple[Arm, float]]]:
    """For each family its candidates and their mean validation accuracy, best first.

    A trial counts once all three families have finished it with every seed, so the effort is equal at any moment.
    """
    scores: dict[Arm, dict[int, float]] = defaultdict(dict)
    for record in records:
        if record.run.tuning:
            scores[record.run.arm][record.run.seed] = record.accuracy["validation"]
    seeds = set().union(*scores.values())
    whole = {arm.name: arm for arm in scores if scores[arm].keys() == seeds}
    names = ([_trial_name(family.name, number) for family in FAMILIES] for number in range(MOST_TRIALS))
    finished = [[whole[name] for name in trial] for trial in names if whole.keys() >= set(trial)]
    return {
        family.name: sorted(((arm, fmean(scores[arm].values())) for arm in arms), key=lambda entry: -entry[1])
        for family, arms in zip(FAMILIES, zip(*finished, strict=True), strict=False)
    }


def winners(records: list[Record]) -> dict[str, Arm]:
    """Each family's best candidate. Usual settings that win are the headline arm, which needs no second training."""
    best = {family: ranked[0][0] for family, ranked in standings(records).items()}
    return {family: ARMS[family] if arm.name == _trial_name(family, 0) else arm for family, arm in best.items()}


def control_for(arm: Arm) -> Arm:
    """No augmentation, with the same loss: a gain from the loss alone must not be credited to a mix."""
    return ARMS["none"] if arm.loss == "bce" else Arm(f"none-{arm.loss}", loss=arm.loss)


def finalists(records: list[Record]) -> list[Arm]:
    """All that the verdict on the winners needs, to be trained on the study's own seeds and tested."""
    best = list(winners(records).values())
    return list(dict.fromkeys([*best, *map(control_for, best), ARMS["none"], STEGO])) if best else []
