"""The options that several subcommands share."""

import argparse
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any


def add_setting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        choices=("neural", "adaptive", "lsb"),
        help="neural (default) travels through apps; adaptive is the hardest to detect; lsb holds the most",
    )
    parser.add_argument(
        "--survive",
        choices=("file", "messenger", "edit"),
        help="what a neural picture must come through: nothing, shrinking and JPEG (default), or crops and edits too",
    )
    parser.add_argument(
        "--max-rate", type=float, metavar="R", help="let adaptive use up to R bits a pixel, past its default limit"
    )


def add_hiding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-t", "--text", action="append", default=[], help="a text to hide")
    add_setting(parser)
    parser.add_argument("--fit", action="store_true", help="shrink pictures and 3D data that do not fit")
    add_key(parser)


def add_key(parser: argparse.ArgumentParser) -> None:
    key = parser.add_mutually_exclusive_group()
    add_passphrase(key)
    key.add_argument("--no-encryption", action="store_true", help="use the published key, which anyone can open")


def add_passphrase(parser: Any) -> None:
    parser.add_argument(
        "--passphrase-file",
        type=Path,
        metavar="FILE",
        help="read the passphrase from FILE (otherwise from UNDERTINT_PASSPHRASE, or a prompt)",
    )


def add_model(parser: argparse.ArgumentParser, device: bool = True) -> None:
    parser.add_argument("--model", type=Path, metavar="PATH", help="a model that you trained; both sides need it")
    if device:
        parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"), help="where the networks run")


def setting(args: argparse.Namespace) -> dict[str, Any]:
    """The library's keywords for what `add_setting` and `add_model` parsed."""
    return {"method": args.method or "neural", "survive": args.survive, "max_rate": args.max_rate, "model": args.model}


def between(kind: type, low: float, high: float = math.inf) -> Callable[[str], Any]:
    """An argument's type: an int or a float within these limits."""

    def parse(text: str) -> Any:
        with suppress(ValueError):
            if low <= kind(text) <= high:
                return kind(text)
        what, limit = "whole number" if kind is int else "number", "up" if high == math.inf else f"to {high}"
        raise argparse.ArgumentTypeError(f"must be a {what} from {low} {limit}, not {text!r}")

    return parse
