"""Each claim of the paper, the rule that judges it, and its verdict. The rules do not depend on the results."""

from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from undertint.experiments.study import search
from undertint.experiments.study.pixel_maps import distance_from_uniform
from undertint.experiments.study.plan import CLASSIC, K_SWEEP
from undertint.experiments.study.records import Record
from undertint.experiments.study.results import Estimate, Results, gap

ENOUGH_SEEDS = 5
FREE = 5  # percent more time for an epoch that still counts as no overhead
RESEMBLES = 50  # percent of the squared difference that a colour change must account for
UNIFORM = 5  # percent of total variation


@dataclass(frozen=True)
class Claim:
    text: str
    evidence: str
    verdict: str


def verdict(leads: list[Estimate | None]) -> str:
    """Held if every interval lies above zero; did not hold if any lies wholly below it."""
    known = [lead for lead in leads if lead]
    if not known:
        return "not run"
    if any(lead.mean + lead.margin < 0 for lead in known):
        outcome = "did not hold"
    elif len(known) == len(leads) and all(lead.mean - lead.margin > 0 for lead in known):
        outcome = "held"
    else:
        outcome = "undecided"
    seeds = min(lead.seeds for lead in known)
    return outcome if seeds >= ENOUGH_SEEDS else f"{outcome} (provisional: {seeds} of {ENOUGH_SEEDS} seeds)"


def _claim(text: str, leads: dict[str, Estimate | None]) -> Claim:
    evidence = "; ".join(f"{name}: {lead:+.2f}" if lead else f"{name}: not run" for name, lead in leads.items())
    return Claim(text, evidence if any(leads.values()) else "", verdict(list(leads.values())))


def _beats(text: str, results: Results, arm: str, others: list[str]) -> Claim:
    return _claim(text, {f"{arm} less {other}": results.lead(arm, other) for other in others})


def _while_training(record: Record) -> float:
    return fmean(record.by_epoch["validation"])


def _low_planes(record: Record) -> float:
    return sum(record.probes["plane_loss"][:4])


def _hidden_found(record: Record) -> float:
    return fmean(record.probes["hidden_found"])


def of_the_paper(results: Results, pixels: dict[str, np.ndarray]) -> list[Claim]:
    return [
        _beats("It raises accuracy (4.4)", results, "stego", ["none"]),
        _beats("It beats colour changes, blur and erasing (4.4)", results, "stego", CLASSIC),
        _beats("Flips beat it (4.4)", results, "flip", ["stego"]),
        _beats("With flips it beats either alone (4.4)", results, "flip-stego", ["flip", "stego"]),
        _beats("p = 0.5 beats a much higher p (4.3)", results, "stego", ["stego-p100"]),
        _beats("A random k beats every fixed k (4.3)", results, "stego", [arm.name for arm in K_SWEEP]),
        _claim(
            "It learns more in the same epochs (3.2)",
            {"validation accuracy over all epochs, stego less none": results.lead("stego", "none", _while_training)},
        ),
        _no_overhead(results),
        _like_a_colour_change(pixels),
        _uniform(pixels),
        _claim(
            "The network comes to rely on the low bits (3.4)",
            {"points lost over planes 0 to 3, stego less none": results.lead("stego", "none", _low_planes)},
        ),
        _claim(
            "The network learns to see the hidden image (3.2, 3.4)",
            {"hidden class found, mean over k, stego less none": results.lead("stego", "none", _hidden_found)},
        ),
        _claim("It overfits less (3.4)", {"training-test gap, none less stego": results.lead("none", "stego", gap)}),
    ]


def _no_overhead(results: Results) -> Claim:
    cost = results.extra_cost("stego")
    evidence = f"time of an epoch, against none: {cost:+.1f}%; the limit is {FREE}%" if cost else ""
    return Claim("It adds no training time (3.2)", evidence, verdict([cost and replace(cost, mean=FREE - cost.mean)]))


def _like_a_colour_change(pixels: dict[str, np.ndarray]) -> Claim:
    best = pixels["explained"][0].max(1)
    evidence = f"the nearest one accounts for {best.min():.0f} to {best.max():.0f}% of the change, by k"
    outcome = "held" if best.min() >= RESEMBLES else "did not hold"
    if best.min() < RESEMBLES <= best.max():
        outcome = f"held only for k = {', '.join(str(k + 1) for k in np.flatnonzero(best >= RESEMBLES))}"
    return Claim("It approximates a colour change (3.3)", f"{evidence}; {RESEMBLES}% is asked", outcome)


def _uniform(pixels: dict[str, np.ndarray]) -> Claim:
    mixed, covers = (distance_from_uniform(h) for h in (pixels["histograms"][0].sum(0), pixels["cover_histogram"]))
    evidence = f"distance from uniform {mixed:.1f}%, and {covers:.1f}% before mixing; the limit is {UNIFORM}%"
    return Claim("The mixed intensities are uniform (3.3)", evidence, "held" if mixed <= UNIFORM else "did not hold")


def beyond_the_paper(results: Results) -> list[Claim]:
    claims = [_beats("It beats MixUp and CutMix, all with usual settings", results, "stego", ["mixup", "cutmix"])]
    if best := search.winners(results.records):
        variant, control = best["stego"].name, search.control_for(best["stego"]).name
        # Where the paper's settings lose accuracy, twice their gain is no bar, so the variant must also gain.
        gains = {
            f"{variant} less {control}": results.lead(variant, control),
            "that, less twice the paper's gain": results.paired(
                [variant, control, "stego", "none"], lambda ours, base, paper, none: ours - base - 2 * (paper - none)
            ),
        }
        rivals = [best["mixup"].name, best["cutmix"].name]
        claims += [
            _claim("The best variant has twice the paper's gain", gains),
            _beats("The best variant beats MixUp and CutMix, tuned as much", results, variant, rivals),
        ]
    return claims
