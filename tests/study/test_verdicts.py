"""The search and the claims, on made-up records whose right answer is known."""

from dataclasses import replace

import pytest

from undertint.experiments.study import claims, runner, search
from undertint.experiments.study.augmentations import Augmentation
from undertint.experiments.study.plan import ARMS, PRESETS, Run
from undertint.experiments.study.records import Record
from undertint.experiments.study.results import Estimate, Results

STUDY = PRESETS["quick"]
TRIALS = search.trials(search.MOST_TRIALS)


def record(run, **accuracy):
    return Record(run, accuracy, {}, {}, "", {})


def tried(best, trials=4):
    runs = search.tuning_runs(replace(STUDY, trials=trials, trial_seeds=2))
    return [record(run, validation=50 + (run.arm in TRIALS[best])) for run in runs]


def scored(arm, gain):
    return [record(Run(arm, seed, STUDY.scale), test=50 + 5 * seed + gain) for seed in range(5)]


def test_the_headline_arms_come_first_and_seed_by_seed(tmp_path):
    names = [run.name for run in next(runner.stages(STUDY, tmp_path))]
    assert names[:2] == ["none-seed0", "stego-seed0"] and names[6] == "none-seed1" and len(names) == 30


def test_candidates_are_valid_distinct_and_tried_on_seeds_of_their_own():
    assert len(TRIALS) == search.MOST_TRIALS
    arms = [arm for trial in TRIALS for arm in trial]
    assert len({replace(arm, name="") for arm in arms}) == len(arms)
    assert all(Augmentation(arm).mix for arm in arms)
    assert min(run.seed for run in search.tuning_runs(STUDY)) > 10_000


def test_eight_trials_try_every_value_of_every_setting():
    for family, arms in zip(search.FAMILIES, zip(*TRIALS[:8], strict=True), strict=True):
        assert replace(arms[0], name=family.name) == family
        for name, values in (search.SHARED | search.OWN[family.name]).items():
            assert {getattr(arm, name) for arm in arms} == set(values)


def test_a_trial_counts_only_when_every_family_has_finished_it():
    assert search.winners(tried(best=3))["stego"].name == "stego-trial3"
    standings = search.standings(tried(best=3)[:-1])
    assert [len(ranked) for ranked in standings.values()] == [3, 3, 3]
    assert search.winners(tried(best=3)[:-1])["stego"] == ARMS["stego"]
    assert search.finalists([]) == []


@pytest.mark.parametrize(
    ("paper", "variant", "loss", "twice", "beats"),
    [
        (1, 3, 0, "held", "held"),
        (1, 1.5, 0, "did not hold", "did not hold"),
        (1, 3, 2, "did not hold", "held"),  # most of the gain comes from the loss
        (-2, -1, 0, "did not hold", "did not hold"),  # twice a loss is no bar
    ],
)
def test_the_verdict_on_the_best_variant(paper, variant, loss, twice, beats):
    best = next(n for n, trial in enumerate(TRIALS) if trial[0].loss == "ce")
    stego, mixup, cutmix = TRIALS[best]
    gains = {
        ARMS["none"]: 0,
        ARMS["stego"]: paper,
        stego: variant,
        search.control_for(stego): loss,
        mixup: 2,
        cutmix: 1,
    }
    records = tried(best, best + 1) + [run for arm, gain in gains.items() for run in scored(arm, gain)]
    assert [claim.verdict for claim in claims.beyond_the_paper(Results(records))] == ["not run", twice, beats]


@pytest.mark.parametrize(
    ("leads", "expected"),
    [
        ([Estimate(1, 0.5, 5)], "held"),
        ([Estimate(1, 1.5, 5)], "undecided"),
        ([Estimate(1, 0.5, 5), None], "undecided"),
        ([Estimate(1, 0.5, 5), Estimate(-1, 0.5, 5)], "did not hold"),
        ([Estimate(1, 0.5, 3)], "held (provisional: 3 of 5 seeds)"),
        ([Estimate.of([9])], "undecided (provisional: 1 of 5 seeds)"),
    ],
)
def test_verdicts(leads, expected):
    assert claims.verdict(leads) == expected
