"""A table of results, for the terminal or as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class Table:
    title: str
    columns: Mapping[str, tuple[str, str]]  # for each key of a row, its heading and its format
    rows: list[Row]  # a figure that was not measured is missing or None
    notes: list[str] = field(default_factory=list)

    def cells(self) -> list[list[str]]:
        """The headings, then each row."""
        body = [
            ["-" if row.get(key) is None else format(row[key], spec) for key, (_, spec) in self.columns.items()]
            for row in self.rows
        ]
        return [[heading for heading, _ in self.columns.values()], *body]

    def summary(self) -> dict[str, Any]:
        """In types that JSON has."""
        rows = [{key: _plain(row.get(key)) for key in self.columns} for row in self.rows]
        return {"title": self.title, "rows": rows, "notes": self.notes}


def _plain(value: Any) -> Any:
    return value._asdict() if isinstance(value, tuple) and hasattr(value, "_asdict") else value
