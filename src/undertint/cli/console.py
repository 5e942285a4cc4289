"""What every subcommand shows: safe text, JSON, tables, errors and a progress bar."""

import argparse
import io
import os
import re
import stat
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from undertint.api import strict_json
from undertint.errors import DoesNotFit, InputError, UndertintError
from undertint.progress import Progress

PATIENCE = 0.7  # seconds of work before a progress bar appears

# Control characters but tab and line ends, and the overrides that make text read in another order than it is stored.
_UNSAFE = re.compile("\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    """The text with anything that could drive a terminal spelt out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def safe_line(text: object) -> str:
    """Like `safe`, for a name that must stay on its line."""
    return safe(text).replace("\r", "\\r").replace("\n", "\\n").replace("\t", "\\t")


def is_plain_text(data: bytes) -> bool:
    """Whether these bytes are UTF-8 that `safe` would leave as it is."""
    try:
        return not _UNSAFE.search(data.decode())
    except UnicodeDecodeError:
        return False


def say(text: object = "") -> None:
    """Print a result on standard output."""
    print(safe(text))


def note(text: object) -> None:
    """Print a remark on standard error."""
    print(safe(text), file=sys.stderr, flush=True)


def write_text(text: str) -> None:
    """Write a stranger's text to standard output: exactly to a file, and `safe` to a pipe, which may end on screen."""
    if sys.stdout.isatty():
        say(text.removesuffix("\n").removesuffix("\r"))
        sys.stdout.flush()
    else:
        to_file = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
        write_bytes((text if to_file else safe(text)).encode())


def write_bytes(data: bytes) -> None:
    """Write a stranger's exact bytes to standard output, or refuse if they could drive the terminal there."""
    if sys.stdout.isatty() and not is_plain_text(data):
        raise InputError("these bytes could drive the terminal.\nRedirect them, or name a place instead of -")
    rest = memoryview(data)
    while rest:  # unbuffered, Python takes only a part at a time
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.flush()


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result, or the error, as JSON")


def print_json(result: object) -> None:
    print(strict_json.dumps(result))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[safe_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def print_error(error: UndertintError, as_json: bool = False) -> None:
    note("error: " + str(error).replace("\n", "\n       "))
    if as_json:
        sizes = {"needed": error.needed, "available": error.available} if isinstance(error, DoesNotFit) else {}
        print_json({"error": str(error), "kind": type(error).__name__, "status": error.status, **sizes})


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A `progress=` callback that draws on standard error once the work proves slow. None without a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    lock = threading.Lock()
    latest = ("working", 0.0)
    bar: Any = None

    def show(stage: str, done: float) -> None:
        nonlocal latest
        with lock:
            latest = (stage, done)
            if bar is not None:
                draw()

    def draw() -> None:
        bar.n = min(max(latest[1], 0), 1)
        bar.set_description_str(safe_line(latest[0]))

    def appear() -> None:
        from tqdm import tqdm

        nonlocal bar
        with lock:
            bar = tqdm(total=1, leave=False, dynamic_ncols=True, bar_format="{desc} {percentage:3.0f}% {bar}")
            draw()

    timer = threading.Timer(PATIENCE, appear)  # the first step alone may be the slow one
    timer.start()
    try:
        yield show
    finally:
        timer.cancel()
        timer.join()
        if bar is not None:
            bar.close()


def above_the_bar() -> AbstractContextManager[object]:
    """For printing while a progress bar may be showing."""
    from tqdm import tqdm

    return tqdm.external_write_mode()


def tolerate_any_text() -> None:
    """Spell out what the terminal's encoding lacks, instead of failing on it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def discard_output() -> None:
    """After standard output has failed, keep Python from failing on it again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
