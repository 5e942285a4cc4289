"""Many pictures at once, on every core or on a Dask cluster.

`sources` are folders, pictures and CSV manifests. Each picture gives one report line, a dict whose "status" is "done",
"skipped" (an earlier run finished it) or "failed". A failure never stops the others.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from undertint.api.choices import Choices, FilePath
from undertint.batch import tasks, workers
from undertint.batch.jobs import Job, plan
from undertint.batch.report import Report
from undertint.batch.tasks import Line, Task
from undertint.envelope.passphrase import canonical
from undertint.errors import InputError
from undertint.payload.secrets import SecretData, gather
from undertint.progress import Progress
from undertint.progress import report as report_progress

__all__ = ["Line", "Tally", "analyze", "decode", "encode"]

Sources = FilePath | Sequence[FilePath]


@dataclass
class Tally:
    """How a batch went. Only the lines of failures are kept; `report` and `on_line` get them all."""

    done: int = 0
    skipped: int = 0
    failed: list[Line] = field(default_factory=list)

    @property
    def status(self) -> int:
        """The command's exit status: 0, or the highest of any picture."""
        return max((line["code"] for line in self.failed), default=0)


def encode(
    sources: Sources,
    secret_data: SecretData | None = None,
    *,
    output: FilePath | None = None,
    passphrase: str | None = None,
    encryption: bool = True,
    method: str = "neural",
    survive: str | None = None,
    format: str | None = None,
    max_rate: float | None = None,
    fit: bool = False,
    model: FilePath | None = None,
    device: str = "cpu",
    force: bool = False,
    report: FilePath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    on_line: Callable[[Line], object] | None = None,
    progress: Progress | None = None,
) -> Tally:
    """Hide `secret_data`, and what a manifest's row names, in each cover, and write the pictures into `output`."""
    if encryption == (passphrase is None):
        raise InputError("give either a passphrase (see generate_passphrase) or encryption=False")
    choices = Choices(method, survive, format, max_rate, _absolute(model), device)
    choices.levels()  # a missing model is one error, not one for each picture
    common = [] if secret_data is None else gather(secret_data)
    jobs = plan(_listed(sources), _absolute(output), needs_output=True)
    if not common and not any(job.secrets for job in jobs):
        raise InputError("there is nothing to hide.\nAdd -t or --secret, or a text or secret column to the manifest")
    task = tasks.Encode(_checked(passphrase), choices, force, tuple(common), fit)
    return _run(task, jobs, report, force, workers, scheduler, on_line, progress)


def decode(
    sources: Sources,
    passphrase: str | None = None,
    *,
    output: FilePath | None = None,
    model: FilePath | None = None,
    device: str = "cpu",
    force: bool = False,
    report: FilePath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    on_line: Callable[[Line], object] | None = None,
    progress: Progress | None = None,
) -> Tally:
    """Write each picture's secrets into a folder of its name in `output`. No passphrase means the published key."""
    choices = Choices(model=_absolute(model), device=device)
    choices.levels()
    jobs = plan(_listed(sources), _absolute(output), needs_output=True)
    task = tasks.Decode(_checked(passphrase), choices, force)
    return _run(task, jobs, report, force, workers, scheduler, on_line, progress)


def analyze(
    sources: Sources,
    *,
    force: bool = False,
    report: FilePath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    on_line: Callable[[Line], object] | None = None,
    progress: Progress | None = None,
) -> Tally:
    """Look for signs of hidden data in each picture. Those that `report` lists already are skipped."""
    jobs = plan(_listed(sources), None, needs_output=False)
    return _run(tasks.Analyze(), jobs, report, force, workers, scheduler, on_line, progress)


def _run(
    task: Task,
    jobs: list[Job],
    report_path: FilePath | None,
    force: bool,
    count: int | None,
    scheduler: str | None,
    on_line: Callable[[Line], object] | None,
    progress: Progress | None,
) -> Tally:
    tally = Tally()
    with (
        closing(workers.start(count, scheduler, len(jobs))) as pool,
        closing(Report(_absolute(report_path), task, jobs, force)) as report,
    ):
        # Analysis leaves nothing behind but its line. For the others, the outputs tell what is finished.
        waiting = list(report.unlisted(jobs)) if isinstance(task, tasks.Analyze) else jobs
        tally.skipped = len(jobs) - len(waiting)
        report_progress(progress, f"{tally.skipped} of {len(jobs)}", tally.skipped / len(jobs))
        for finished, (job, line) in enumerate(workers.run_all(pool, task, waiting), tally.skipped + 1):
            report.add(job, line)
            tally.done += line["status"] == "done"
            tally.skipped += line["status"] == "skipped"
            if line["status"] == "failed":
                tally.failed.append(line)
            if on_line is not None:
                on_line(line)
            report_progress(progress, f"{finished} of {len(jobs)}", finished / len(jobs))
    return tally


def _listed(sources: Sources) -> list[Path]:
    return [Path(source).absolute() for source in ([sources] if isinstance(sources, str | os.PathLike) else sources)]


def _absolute(path: FilePath | None) -> Path | None:
    """Workers have a current folder of their own."""
    return None if path is None else Path(path).absolute()


def _checked(passphrase: str | None) -> str | None:
    if passphrase is not None:
        canonical(passphrase)
    return passphrase
