"""The report file: one line a picture, as JSON Lines or CSV, which a second run completes."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from undertint.api import strict_json
from undertint.batch.jobs import Job
from undertint.batch.tasks import Line, Task
from undertint.errors import InputError
from undertint.imaging import files, writing

_BOM = "\ufeff"  # without it, Excel misreads UTF-8


class Report:
    """Keeps each line of an earlier run until this run has a newer one. `force` starts afresh.

    New lines are appended, so that a kill loses none. The lines that they replace go on closing.
    """

    def __init__(self, path: Path | None, task: Task, jobs: Sequence[Job], force: bool) -> None:
        self._task = task
        self._csv = path is not None and path.suffix.lower() == ".csv"
        self._columns = ("picture", "status", "code", "error", *task.columns)
        self._header = _BOM + _csv_line(self._columns) if self._csv else ""
        self._finished: dict[tuple[object, object], list[str]] = {}  # earlier lines, by picture and output
        self._failures: list[str] = []  # earlier lines, of pictures that this run does not try again
        self._file = None
        if path is None:
            return
        if path.suffix.lower() not in (".csv", ".jsonl", ".ndjson", ".json"):
            raise InputError(f"the report {path} must be named .csv or .jsonl")
        if path.exists():
            self._read_earlier(path, jobs)
        if force:
            self._finished, self._failures = {}, []
        kept = self._kept()
        files.write_new(path, kept, force=True, private=True)
        self._new_from = len(kept)
        self._file = path.open("a", encoding="utf-8", newline="")

    def unlisted(self, jobs: Sequence[Job]) -> Iterator[Job]:
        """The jobs that no earlier line without an output stands for. A picture listed twice needs two lines."""
        seen: Counter[tuple[object, object]] = Counter()
        for job in jobs:
            seen[key := self._key(job, "")] += 1
            if seen[key] > len(self._finished.get(key, ())):
                yield job

    def add(self, job: Job, line: Line) -> None:
        if self._file is None or (line["status"] == "skipped" and self._key(job, line["output"]) in self._finished):
            return
        if self._csv:
            self._file.write(_csv_line([_cell(line.get(column)) for column in self._columns]))
        else:
            self._file.write(strict_json.dumps(line | {"task": self._task.name}) + "\n")
        self._file.flush()
        for output in [line["output"]] if "output" in line else _possible_outputs(job):
            self._finished.pop(self._key(job, output), None)

    def close(self) -> None:
        if self._file is None:
            return
        self._file.close()
        if len(kept := self._kept()) < self._new_from:
            path = Path(self._file.name)
            files.write_new(path, kept + path.read_bytes()[self._new_from :], force=True, private=True)

    def _kept(self) -> bytes:
        return "".join([self._header, *chain(*self._finished.values()), *self._failures]).encode()

    def _key(self, job: Job, output: str) -> tuple[object, object]:
        return self._stored(str(job.picture)), self._stored(output)

    def _stored(self, text: str) -> object:
        return _cell(text) if self._csv else text

    def _read_earlier(self, path: Path, jobs: Sequence[Job]) -> None:
        """Even `force` replaces only a report: a manifest has the same suffix."""
        pictures = {self._stored(str(job.picture)) for job in jobs}
        try:
            text = path.read_bytes().decode()
            *whole, _ = text.removeprefix(self._header).split("\n")  # a kill may have cut the last line short
            if text and not text.startswith(self._header or '{"picture":'):
                raise ValueError
            for row in whole:
                line = dict(zip(self._columns, *csv.reader([row]), strict=True)) if self._csv else json.loads(row)
                if not self._csv and line["task"] != self._task.name:
                    raise ValueError
                if line["status"] != "failed":
                    key = line["picture"], line.get("output", "")
                    # An output has one line: two are what a kill left of a replacement.
                    self._finished[key] = [*([] if key[1] else self._finished.get(key, [])), row + "\n"]
                elif line["picture"] not in pictures:
                    self._failures.append(row + "\n")
        except OSError as error:
            raise InputError(f"cannot read the report {path}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, csv.Error):
            raise InputError(
                f"{path} exists, and is not as batch {self._task.name} left it. Give the report another name"
            ) from None


def _possible_outputs(job: Job) -> list[str]:
    """A failure names no output, and `encode` picks the suffix only once it has read the cover."""
    if job.output is None:
        return []
    suffixes = [] if job.named else [job.picture.suffix, *writing.SUFFIX.values()]
    return [f"{job.output}{suffix}" for suffix in ("", *suffixes)]


def _csv_line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(cells)
    return line.getvalue()


def _cell(value: object) -> object:
    """Text on one line that a spreadsheet will not run as a formula, whichever delimiter it splits at."""
    if isinstance(value, list | tuple):
        value = " | ".join(
            f"{item['name'] or item['kind']} {item['sha256']}" if isinstance(item, dict) else item for item in value
        )
    if not isinstance(value, str):
        return value
    text = re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match[0])[1:-1], value)
    return re.sub(r'(^|;)(?=[\s"]*[=+\-@])', r"\1'", text)
