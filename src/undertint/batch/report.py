"""The report file: one line a picture, as JSON Lines or CSV, which a second run completes."""

import csv
import io
import json
import math
import re
from collections.abc import Sequence
from pathlib import Path

from undertint.batch.jobs import Job
from undertint.batch.tasks import Line, Task
from undertint.errors import InputError
from undertint.imaging import files

_BOM = "\ufeff"  # without it, Excel misreads UTF-8


class Report:
    """Keeps the lines of an earlier run, but for failures that this run will try again. `force` starts afresh."""

    def __init__(self, path: Path | None, task: Task, jobs: Sequence[Job], force: bool) -> None:
        self._task = task
        self._csv = path is not None and path.suffix.lower() == ".csv"
        self._columns = ("picture", "status", "code", "error", *task.columns)
        self._listed: set[tuple[str, str]] = set()
        self._file = None
        if path is None:
            return
        if path.suffix.lower() not in (".csv", ".jsonl", ".ndjson", ".json"):
            raise InputError(f"the report {path} must be named .csv or .jsonl")
        header = _BOM + _csv_line(self._columns) if self._csv else ""
        kept = self._earlier(path, header, jobs) if path.exists() else []
        files.write_new(path, (header + ("" if force else "".join(kept))).encode(), force=True)
        if force:
            self._listed.clear()
        self._file = path.open("a", encoding="utf-8", newline="")

    def lists(self, job: Job, output: str = "") -> bool:
        return (self._stored(str(job.picture)), self._stored(output)) in self._listed

    def add(self, job: Job, line: Line) -> None:
        if self._file is None or (line["status"] != "failed" and self.lists(job, line.get("output", ""))):
            return
        if self._csv:
            self._file.write(_csv_line([_cell(line.get(column)) for column in self._columns]))
        else:
            finite = {key: None if value in (math.inf, -math.inf) else value for key, value in line.items()}
            self._file.write(json.dumps(finite | {"task": self._task.name}) + "\n")
        self._file.flush()

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _stored(self, text: str) -> object:
        return _cell(text) if self._csv else text

    def _earlier(self, path: Path, header: str, jobs: Sequence[Job]) -> list[str]:
        """Even `force` replaces only a report: a manifest has the same suffix."""
        pictures = {self._stored(str(job.picture)) for job in jobs}
        kept = []
        try:
            text = path.read_bytes().decode()
            *whole, _ = text.removeprefix(header).split("\n")  # a kill may have cut the last line short
            if text and not text.startswith(header or '{"picture":'):
                raise ValueError
            for row in whole:
                line = dict(zip(self._columns, *csv.reader([row]), strict=True)) if self._csv else json.loads(row)
                if not self._csv and line["task"] != self._task.name:
                    raise ValueError
                if line["status"] != "failed":
                    self._listed.add((line["picture"], line.get("output", "")))
                if line["status"] != "failed" or line["picture"] not in pictures:
                    kept.append(row + "\n")
        except OSError as error:
            raise InputError(f"cannot read the report {path}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, csv.Error):
            raise InputError(
                f"{path} exists, and is not as batch {self._task.name} left it. Give the report another name"
            ) from None
        return kept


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
