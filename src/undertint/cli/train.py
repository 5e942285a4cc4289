"""Train a neural model on your own photos.

examples:
  undertint train photos/ -o mine                    the recipe of the shipped model
  undertint train photos/ -o mine --resume           go on after an interruption
  undertint train photos/ -o paper --recipe paper    the paper's plain autoencoder
  undertint train photos/ -o wide --config wide.toml --processes 4
  undertint encode holiday.jpg -t hello -o out.png --model mine/model
"""

import argparse
import os
from pathlib import Path

from undertint.cli import console
from undertint.cli.arguments import between
from undertint.cli.extras import needing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, count = parser.add_argument, between(int, 1)
    add("photos", type=Path, nargs="+", metavar="PHOTOS", help="pictures, or folders of them")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="for the model, checkpoint, curves and samples")
    add("--recipe", choices=("default", "paper"), help="default: the shipped model's; paper: a plain autoencoder")
    add("--config", type=Path, metavar="FILE", help="TOML settings that replace the recipe's")
    add("--steps", type=int, metavar="N", help="of the optimiser, both phases together")
    add("--seed", type=int, metavar="N")
    add("--resume", action="store_true", help="go on from DIR's checkpoint, with DIR's settings")
    add("--save-every", type=count, default=250, metavar="N", help="steps between checkpoints (default: 250)")
    console.add_json(parser)
    add = parser.add_argument_group("hardware").add_argument
    add("--device", choices=("cpu", "cuda"), help="default: a GPU if there is one")
    add("--precision", choices=("full", "mixed"), help="default: mixed on a GPU, full on a CPU")
    add("--processes", type=count, default=1, metavar="N", help="on each machine; with cuda, one for each GPU")
    add("--machines", type=count, default=1, metavar="N", help="set MASTER_ADDR, MASTER_PORT and NODE_RANK on each")
    add("--workers", type=between(int, 0), default=0, metavar="N", help="that prepare batches, for each process")


def run(args: argparse.Namespace) -> int:
    from undertint.training.config import CONFIG, load_config

    earlier = args.output / CONFIG
    file = args.config or (earlier if args.resume and earlier.exists() else None)
    flags = {name: value for name in ("recipe", "steps", "seed") if (value := getattr(args, name)) is not None}
    config = load_config(file, flags)
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")  # or DDP warns of a flag that the first phase needs
    with needing("train", "training"):
        from undertint.training.hardware import Hardware
        from undertint.training.run import train

    hardware = Hardware(args.device, args.processes, args.machines, args.precision, args.workers)
    with console.progress_bar() as progress:
        model = train(
            args.photos,
            config,
            args.output,
            resume=args.resume,
            hardware=hardware,
            save_every=args.save_every,
            progress=progress,
            note=note,
        )
    if model is not None and args.json:
        console.print_json({"model": model, "config": config.settings()})
    elif model is not None:
        console.say(f"Trained for {config.steps:,} steps. To use the model, give both sides: --model {model}")
    return 0


def note(text: str) -> None:
    with console.above_the_bar():
        console.note(console.safe_line(text))
