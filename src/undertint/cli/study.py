"""Measure steganography as a training augmentation on CIFAR-10.

examples:
  undertint study                               the quick preset, into study-quick/; repeat it to resume
  undertint study --preset paper                the paper's size, for a GPU
  undertint study --only headline --minutes 30  the six main arms, for half an hour
  undertint study --only none stego --seeds 10  single arms
  undertint study -o study-quick --report       only draw the report of the runs that have finished
"""

import argparse
import math
import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from undertint.cli import console
from undertint.cli.arguments import between
from undertint.cli.extras import needing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, count, images = parser.add_argument, between(int, 1, 10_000), between(int, 20)
    add("--preset", choices=["quick", "paper"], default="quick", help="default: quick, for two cores")
    add("-o", "--output", type=Path, metavar="DIR", help="for the runs and the report (default: study-PRESET)")
    add("--data", type=Path, metavar="DIR", help="CIFAR-10's binary version (default: download it, 170 MB)")
    add("--only", nargs="+", dest="parts", metavar="NAME", help="headline, classic, search, sweeps, or single arms")
    add("--devices", nargs="+", default=[], metavar="DEVICE", help="a run at a time on each (default: all that exist)")
    add("--minutes", type=between(float, 0), default=math.inf, help="start no run after this long")
    add("--report", action="store_true", help="train nothing, and draw the report of the finished runs")
    console.add_json(parser)
    add = parser.add_argument_group("effort (may grow when a study is resumed)").add_argument
    add("--seeds", type=count, help="runs of each arm")
    add("--trials", type=count, help="settings tried for each of StegoMix, MixUp and CutMix")
    add("--trial-seeds", type=count, help="runs of each trial")
    add = parser.add_argument_group("scale (the same throughout a study)").add_argument
    add("--width", type=between(int, 1, 256), help="channels of the network's first group; the paper has 64")
    add("--images", type=images, help="training images, up to 40000")
    add("--epochs", type=count)
    add("--batch", type=count)
    add("--learning-rate", type=between(float, 1e-6, 1))
    add("--decay", action=argparse.BooleanOptionalAction, help="warm the rate up, then let it fall to zero")
    add("--test-images", type=images, help="for the final test accuracy, and for judging a trial")
    add("--watch-images", type=images, help="scored after each epoch, for the curves")
    add("--probe-images", type=images, help="for training accuracy, the bit planes and the hidden class")


def run(args: argparse.Namespace) -> int:
    with needing("train", "the study"):
        from undertint.experiments.study import report

    folder = args.output or Path(f"study-{args.preset}")
    trained = 0 if args.report else _train(args, folder)
    path = report.write(folder)
    if args.json:
        console.print_json({"report": path, "runs": folder / "runs", "trained": trained})
    else:
        console.say(path)
    return 0


def _train(args: argparse.Namespace, folder: Path) -> int:
    with needing("train", "the study"):
        from undertint.experiments.study import cifar, plan, runner

    preset = plan.PRESETS[args.preset]
    study = replace(_overridden(preset, args), scale=_overridden(preset.scale, args))
    runner.check(study)
    devices = runner.find_devices(args.devices)
    data = args.data or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "undertint"
    if not args.data:
        with console.progress_bar() as progress:
            cifar.download(data, progress)
    finalists = ", and any new finalists of the search" if "search" in study.parts else ""
    left = runner.runs_left(study, folder)
    console.note(f"{left} runs to train on {', '.join(map(str, devices))}{finalists}")
    trained = 0
    for trained, record in enumerate(runner.conduct(study, data, folder, devices, args.minutes), 1):
        console.note(
            f"{trained:4}  {record.run.name:28} validation {record.accuracy['validation']:5.1f}%"
            f"  {sum(record.by_epoch['seconds']):6.1f} s of training"
        )
    return trained


def _overridden(settings: Any, args: argparse.Namespace) -> Any:
    given = {field.name: getattr(args, field.name, None) for field in fields(settings)}
    return replace(settings, **{name: value for name, value in given.items() if value is not None})
