"""How long calls report, and how they are cancelled."""

from collections.abc import Callable

from undertint.errors import Cancelled

Progress = Callable[[str, float], object]
"""Called with what is being done and how far it is, from 0 to 1. Returning False cancels the call."""


def report(progress: Progress | None, stage: str, done: float) -> None:
    if progress is not None and progress(stage, done) is False:
        raise Cancelled("cancelled; nothing was written")
