"""The first promise: a picture counts only once its final bytes, and each of its trials, give the secrets back."""

from collections.abc import Callable
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass
from threading import Event

from undertint.api.decode import reveal
from undertint.envelope.keys import Keyring
from undertint.imaging import metrics, writing
from undertint.imaging.picture import Picture
from undertint.imaging.reading import load
from undertint.methods.contract import Attempt, Options
from undertint.payload.secrets import Secret
from undertint.progress import Progress, report


@dataclass(frozen=True)
class Verdict:
    """An attempt that passed, and how near it is to its cover."""

    attempt: Attempt
    quality: metrics.Quality


def verify(
    attempt: Attempt,
    cover: Picture,
    secrets: list[Secret],
    keys: Keyring,
    method: str,
    options: Options,
    pool: Executor,
    progress: Progress | None,
) -> Verdict | str:
    """The verdict, or the name of a trial that lost the secrets."""
    picture = load(attempt.data)
    settled = Event()

    def comes_back(journey: Callable[[Picture], Picture]) -> bool:
        revealed = reveal(journey(picture), keys, options, lambda *_: not settled.is_set(), only=method)
        return revealed is not None and revealed.secrets == secrets

    def measure() -> metrics.Quality:
        # A picture of its own, measured first: its colours are freed before the trials need the memory.
        pixels = load(attempt.data).pixels if attempt.pixels is None else attempt.pixels
        return metrics.compare(writing.storable(cover, options.format), pixels)

    quality = pool.submit(measure)
    journeys = {**attempt.trials, "the file itself": lambda picture: picture}
    checks = {pool.submit(comes_back, journey): name for name, journey in journeys.items()}
    try:
        report(progress, "verifying", 0)
        for done, check in enumerate(as_completed(checks), 1):
            if not check.result():
                return checks[check]
            report(progress, "verifying", done / len(checks))
        return Verdict(attempt, quality.result())
    finally:
        settled.set()  # stops a search that is still running
        quality.cancel()
        for check in checks:
            check.cancel()
