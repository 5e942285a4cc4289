"""Naming the extra that a subcommand lacks."""

from collections.abc import Iterator
from contextlib import contextmanager

from undertint.errors import MissingExtra


@contextmanager
def needing(extra: str, task: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f'{task} needs {error.name}, from the {extra} extra. In a clone of undertint, run: pip install ".[{extra}]"'
        ) from error
