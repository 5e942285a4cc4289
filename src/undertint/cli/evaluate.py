"""Score a model as the steganography paper does, with the paper's figures beside ours.

examples:
  undertint evaluate photos/                              the scores and Tables 1 and 2, for the shipped model
  undertint evaluate photos/ --model mine/model --table scores --json
  undertint evaluate photos/ --table 1 --solid bunny.ply
  undertint evaluate many-photos/ --table 3               trains detectors, which takes a while
  undertint evaluate photos/ --table ablation --train-on other-photos/ --steps 700
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from undertint.cli import arguments, console
from undertint.cli.arguments import between
from undertint.cli.extras import needing
from undertint.cli.train import note
from undertint.errors import InputError
from undertint.progress import Progress

if TYPE_CHECKING:
    from undertint.experiments.tables import Table

TABLES = ("scores", "1", "2", "3", "ablation")
STEPS, RUNS = 700, Path("ablation")
_OWN_OPTIONS = {
    "1": ("solid",),
    "3": ("only", "covers", "cnn_steps"),
    "ablation": ("train_on", "steps", "runs", "psnr", "channel"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("photos", type=Path, nargs="+", metavar="PHOTOS", help="pictures, or folders of them")
    add(
        "--table",
        action="append",
        choices=TABLES,
        help="1: kinds of secret; 2: against lsb; 3: detection. May be repeated (default: scores, 1 and 2)",
    )
    arguments.add_model(parser, device=False)
    console.add_json(parser)
    add = parser.add_argument_group("table 1").add_argument
    add("--solid", type=Path, metavar="FILE", help="the 3D secret (default: a generated volume)")
    add = parser.add_argument_group("table 3").add_argument
    add("--only", action="append", metavar="ROW", help="the rows whose names start like this; may be repeated")
    add("--covers", type=between(int, 1), metavar="N", help="the most covers to cut from the photos")
    add("--cnn-steps", type=between(int, 0), metavar="N", help="0 leaves the CNN out, and then torch is not needed")
    add, decibels = parser.add_argument_group("ablation").add_argument, between(float, 30, 55)
    add("--train-on", type=Path, metavar="PHOTOS", help="other photos; without them, no variant is trained")
    add("--steps", type=between(int, 1), metavar="N", help=f"of each variant's training (default: {STEPS})")
    add("--runs", type=Path, metavar="DIR", help=f"for those runs (default: {RUNS})")
    add("--psnr", type=decibels, action="append", metavar="DB", help="may be repeated (default: 43.2 and 49)")
    add("--channel", metavar="STEPS", help="such as messenger,messenger=1024 (default: 1080 px and JPEG 70)")


def run(args: argparse.Namespace) -> int:
    from undertint.api.choices import Choices
    from undertint.experiments import paper
    from undertint.training.photos import find_photos

    names = list(dict.fromkeys(args.table or TABLES[:3]))
    for name, options in _OWN_OPTIONS.items():
        if name not in names and (given := _given(args, *options)):
            raise InputError(f"--{next(iter(given)).replace('_', '-')} belongs to another table: add --table {name}")
    Choices(model=args.model).levels()  # refuses what is not a model, before the photos are read
    runs = (args.runs or RUNS) if args.train_on else None
    tables = {}
    with console.progress_bar() as progress:
        photos = find_photos(args.photos, note, progress, outside=runs)  # a run's curves and samples are no photos
        bench = paper.Bench(photos, args.model, progress)
        makers = {
            "scores": bench.scores,
            "1": lambda: bench.kinds(args.solid),
            "2": bench.methods,
            "3": lambda: paper.detection(photos, args.model, progress, **_given(args, *_OWN_OPTIONS["3"])),
            "ablation": lambda: _ablation(photos, runs, args, progress),
        }
        for name in names:
            with needing("train", f"--table {name}"):
                tables[name] = makers[name]()
            if not args.json:
                _show(tables[name], first=len(tables) == 1)
    if args.json:
        summaries = {name: table.summary() for name, table in tables.items()}
        console.print_json({"model": args.model, "photos": len(photos), "tables": summaries})
    return 0


def _ablation(photos: list[Path], runs: Path | None, args: argparse.Namespace, progress: Progress | None) -> "Table":
    from undertint.experiments import ablation
    from undertint.training.config import Config
    from undertint.training.photos import find_photos

    contest = ablation.Ablation(photos, args.model, **_given(args, "channel"))
    variants = {}
    if runs is not None:
        others = find_photos([args.train_on], note, progress, outside=runs)
        variants = ablation.train_variants(others, Config(steps=args.steps or STEPS), runs, progress)
    return contest.table(variants, args.psnr or ablation.PSNRS, progress)


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def _show(table: "Table", first: bool) -> None:
    with console.above_the_bar():
        console.say(("" if first else "\n") + table.title)
        console.print_table(table.cells())
        for line in table.notes:
            console.say(line)
