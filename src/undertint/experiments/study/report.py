"""The report of a study, from its saved runs alone: report.md and the figures beside it."""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from undertint.errors import InputError
from undertint.experiments.study import claims, figures, pixel_maps, records, search
from undertint.experiments.study.figures import DEPTHS, Pixels
from undertint.experiments.study.network import Airbench
from undertint.experiments.study.plan import ARMS, PROBED
from undertint.experiments.study.results import Estimate, Results, epoch_seconds, gap
from undertint.imaging.files import write_new

TITLE = "# Steganography as an augmentation, on CIFAR-10"
CAPTIONS = {
    "batch": "The paper's Figure 1: pairs of images, and the batch that they become",
    "depths": "The paper's Figure 2: one pair at each depth",
    "accuracy": "The paper's Figure 3: accuracy by epoch",
    "gap": "Training accuracy, and its gap to validation, by epoch",
    "sweeps": "Sweeps of p and k",
    "probes": "Reliance on each bit plane, and the two classes of a mixed image",
    "colour": "How near each depth comes to a colour change",
    "histograms": "Intensities of the mixed images",
}


def write(folder: Path) -> Path:
    """Draw the report of whatever has finished, in place of an earlier one, and return its path."""
    results, path = Results(records.load_all(folder)), folder / "report.md"
    if not results.records:
        raise InputError(f"{folder} holds no finished run. Train some with: undertint study -o {folder}")
    if path.exists() and not path.read_bytes().startswith(TITLE.encode()):
        raise InputError(f"{path} is not the report of a study, and would be lost. Move it, then add --report")
    pixels = pixel_maps.load(folder)
    (folder / "figures").mkdir(exist_ok=True)
    drawn = {}
    for name, figure in figures.draw_all(results, pixels):
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=100)
        write_new(folder / "figures" / f"{name}.png", png.getvalue(), force=True)
        drawn[name] = f"![{CAPTIONS[name]}](figures/{name}.png)"
    sections = [
        TITLE,
        *_scale(results),
        *_accuracy(results),
        *_claims(results, pixels),
        *_search(results),
        *_probes(results),
        *_pixels(pixels),
        "## Figures",
        *(f"{caption}.\n\n{drawn[name]}" for name, caption in CAPTIONS.items() if name in drawn),
        "CIFAR-10 is by Alex Krizhevsky, Vinod Nair and Geoffrey Hinton (2009). Airbench is by Keller Jordan.",
    ]
    write_new(path, ("\n\n".join(sections) + "\n").encode(), force=True)
    return path


def _scale(results: Results) -> Iterator[str]:
    scale = results.records[0].run.scale
    parameters = sum(weights.numel() for weights in Airbench(scale.width).parameters())
    machines = {"{device}, torch {torch}".format(**record.environment) for record in results.records}
    yield (
        f"{len(results.records)} finished runs of Airbench at width {scale.width} ({parameters:,} parameters), each "
        f"{scale.epochs} epochs on {scale.images:,} images at batch {scale.batch}, with AdamW at a "
        f"{'peak' if scale.decay else 'constant'} rate of {scale.learning_rate:g} ({'; '.join(sorted(machines))}). "
        "The paper has width 64, 50 epochs, 40,000 images and a constant 0.0002; at another scale results may differ."
    )
    yield (
        "Each figure is a mean over seeds with its 95% interval (Student's t), not corrected for the number of "
        "comparisons. Arms share their seeds, so differences are taken seed by seed. No image that is scored was "
        f"augmented. Images scored, at most: {scale.test_images:,} for test accuracy and for each trial of the search, "
        f"{scale.probe_images:,} for training accuracy and the probes, and {scale.watch_images:,} for the curves."
    )


def _accuracy(results: Results) -> Iterator[str]:
    rows = []
    for arm in [*results.having(list(ARMS)), *sorted(results.arms.keys() - ARMS.keys())]:
        rows.append(
            [
                arm,
                len(results.arms[arm]),
                f"{results.estimate(arm):.2f}",
                _cell(results.lead(arm, "none") if arm != "none" else None, "+.2f"),
                f"{results.estimate(arm, gap):.1f}",
                f"{results.estimate(arm, epoch_seconds):.2f}",
                _cell(results.extra_cost(arm) if arm != "none" else None, "+.1f"),
            ]
        )
    head = ["Arm", "Seeds", "Test accuracy (%)", "Over none", "Training less test", "Epoch (s)", "Extra time (%)"]
    yield from ("## Accuracy and cost", _table(head, rows))
    yield "An epoch's time leaves out scoring. It is processor time on a CPU and elapsed time on a GPU."


def _claims(results: Results, pixels: Pixels) -> Iterator[str]:
    groups = {
        "The paper's claims": claims.of_the_paper(results, pixels),
        "Beyond the paper": claims.beyond_the_paper(results),
    }
    for title, group in groups.items():
        yield f"## {title}"
        yield _table(["Claim", "Verdict", "Evidence"], ([c.text, c.verdict, c.evidence] for c in group))
    yield (
        "A claim held if each of its intervals lies above zero, and did not hold if one lies wholly below zero. "
        "Otherwise these runs leave it undecided. Differences are in points of test accuracy unless they say otherwise."
    )


def _search(results: Results) -> Iterator[str]:
    if standings := search.standings(results.records):
        yield "## The search"
        yield (
            f"Each family had {len(standings['stego'])} trials, ranked on validation images. Trial 0 is its usual "
            "settings. The first of each family, trained again on other seeds, stands in the tables above."
        )
        rows = ([arm.name, f"{score:.2f}", arm.describe()] for ranked in standings.values() for arm, score in ranked)
        yield _table(["Trial", "Validation accuracy (%)", "Settings"], rows)


def _probes(results: Results) -> Iterator[str]:
    if not (arms := results.having(PROBED)):
        return
    yield "## What the networks use"
    texts = {
        "plane_loss": ("Plane", range(8), "Points of accuracy lost when one bit plane is random (0 is the lowest)."),
        "hidden_found": (
            "k",
            DEPTHS,
            "Percent of mixed test images whose hidden class leads all but the cover's class. Chance is 11.1.",
        ),
    }
    for probe, (name, steps, text) in texts.items():
        columns = [results.series(arm, lambda record: record.probes[probe]) for arm in arms]  # noqa: B023
        yield text
        yield _table([name, *arms], ([n, *(f"{e:.1f}" for e in row)] for n, *row in zip(steps, *columns, strict=True)))


def _pixels(pixels: Pixels) -> Iterator[str]:
    fitted, counted = pixels["pairs"]
    yield "## What mixing does to pixels"
    yield (
        "The percentage of the squared difference from the cover that a colour change accounts for, with its amount "
        f"fitted to each of {fitted:,} images; and the total variation between the intensities of {counted:,} images "
        "and a uniform distribution. In brackets, the same for the paper's formula, which truncates the cover and "
        "leaves out the secret, over the levels that it can give."
    )
    rows = []
    for k, explained, (mixed, truncated) in zip(
        DEPTHS, pixels["explained"].transpose(1, 2, 0), pixels["histograms"].swapaxes(0, 1), strict=True
    ):
        distances = [pixel_maps.distance_from_uniform(counts) for counts in (mixed, truncated[:: 2**k])]
        rows.append([k, *(f"{true:z.0f} ({paper:z.0f})" for true, paper in (*explained, distances))])
    yield _table(["k", *map(str.capitalize, pixel_maps.CHANGES), "From uniform"], rows)


def _cell(estimate: Estimate | None, spec: str) -> str:
    return format(estimate, spec) if estimate else ""


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (head, ["---"] * len(head), *rows))
