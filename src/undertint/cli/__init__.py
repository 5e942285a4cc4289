"""The command: parse, call, show.

Each subcommand is a module here with `add_arguments(parser)` and `run(args) -> int`. The first line of its docstring
is its help and the rest its examples. It imports nothing heavy until it runs.
"""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

from undertint import __version__, heap
from undertint.cli import console
from undertint.errors import Cancelled, InputError, UndertintError

COMMANDS = [
    "encode",
    "decode",
    "capacity",
    "analyze",
    "serve",
    "batch",
    "train",
    "evaluate",
    "study",
]
BROKEN_PIPE = 141  # as if killed by SIGPIPE

DESCRIPTION = "Hide text, files, pictures and 3D data in a photo, and get the exact bytes back."
EXAMPLES = """\
examples:
  undertint encode holiday.jpg -t "meet at noon" -o out.jpg
  undertint decode received.jpg
  undertint capacity holiday.jpg
  undertint encode --help

exit status: 0 done, 1 nothing found, 2 bad usage or input, 3 the secret does not fit"""


class Parser(argparse.ArgumentParser):
    """Raises the product's own error, and takes options before, between and after file names."""

    def __init__(self, **settings: Any) -> None:
        # With abbreviations, `--passphrase WORDS` would be read as `--passphrase-file WORDS`.
        settings |= {"allow_abbrev": False, "formatter_class": argparse.RawDescriptionHelpFormatter}
        super().__init__(**settings)
        self.parse = self.parse_intermixed_args

    def add_subparsers(self, **settings: Any) -> Any:
        self.parse = self.parse_args  # argparse cannot intermix subcommands
        return super().add_subparsers(**settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}\nSee: {self.prog} --help")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a pool that is never used would still spin as it starts
    if argv is None:
        heap.share()
    console.tolerate_any_text()
    try:
        status = _run(words)
        sys.stdout.flush()
    except BrokenPipeError:
        console.discard_output()
        status = BROKEN_PIPE
    except OSError as error:  # above all, a full disk behind standard output
        with suppress(OSError):
            sys.stdout.flush()
        console.discard_output()
        console.note(f"error: {error}")
        status = InputError.status
    if argv is None:  # the process is about to end
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a Ctrl-C while the last threads finish prints no traceback
        gc.freeze()  # spares a last sweep over every loaded library
    return status


def _run(words: list[str]) -> int:
    failure: UndertintError
    try:
        args = _parse(words)
        return import_module(f"{__name__}.{words[0]}").run(args)
    except UndertintError as error:
        failure = error
    except KeyboardInterrupt:
        failure = Cancelled("interrupted")
    except MemoryError:
        failure = InputError("out of memory: close other programs or use a smaller picture")
    except Exception as error:
        if not _interrupted(error):
            raise
        failure = Cancelled("interrupted")
    console.print_error(failure, as_json="--json" in words)
    return failure.status


def _interrupted(error: BaseException | None) -> bool:
    """A compiled library that is interrupted while it loads raises an error of its own."""
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _interrupted(error.__cause__ or error.__context__)
    )


def _parse(words: list[str]) -> argparse.Namespace:
    if any(word.partition("=")[0] in ("--passphrase", "--password") for word in words):
        raise InputError(
            "a passphrase is never an argument, where other users and the shell's history would see it.\n"
            "Type it at the prompt, or use --passphrase-file or UNDERTINT_PASSPHRASE"
        )
    if not words or words[0] not in COMMANDS:
        overview = _overview()
        overview.parse_args(words[:1])
        overview.error(f"name a command: {', '.join(COMMANDS)}")
    summary, examples = _help(words[0])
    parser = Parser(prog=f"undertint {words[0]}", description=summary, epilog=examples)
    import_module(f"{__name__}.{words[0]}").add_arguments(parser)
    return parser.parse(words[1:])


def _overview() -> Parser:
    parser = Parser(prog="undertint", description=DESCRIPTION, epilog=EXAMPLES)
    parser.add_argument("--version", action="version", version=f"undertint {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in COMMANDS:
        commands.add_parser(name, help=_help(name)[0])
    return parser


def _help(command: str) -> tuple[str, str]:
    summary, _, examples = (import_module(f"{__name__}.{command}").__doc__ or "").partition("\n")
    return summary, examples.strip("\n")
