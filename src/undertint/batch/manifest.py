"""A table of pictures and their secrets, as a spreadsheet saves it."""

import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from undertint.errors import InputError

_ROLES = {
    **dict.fromkeys(("picture", "cover", "image", "photo", "stego"), "picture"),
    **dict.fromkeys(("text", "message"), "text"),
    **dict.fromkeys(("secret", "file"), "secret"),
    "output": "output",
}
# Ignoring these would silently do something else than the row says.
_BATCH_WIDE = {"passphrase", "password", "method", "survive", "format", "maxrate"}
_HEADER_WITHIN = 20  # rows: a title may stand above it


@dataclass(frozen=True)
class Row:
    picture: Path
    secrets: tuple[str | Path, ...]
    output: str


def read(path: Path) -> list[Row]:
    """The rows under the header. Paths are relative to the manifest's folder; columns of other names are ignored."""
    text = _text(path)
    for delimiter in ",;\t|":
        table = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        if roles := _header(table, path):
            try:
                cells = ((table.line_num, row) for row in table if any(map(str.strip, row)))
                return [_row(row, roles, path, line) for line, row in cells if _roles(row) != roles]
            except csv.Error as error:
                raise InputError(f"{path}, line {table.line_num}: {error}. Check its quotation marks") from None
    raise InputError(
        f"{path} has no column named picture. Its first row names the columns: picture, and any of text, secret, output"
    )


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the manifest {path}: {error.strerror}") from None
    # Excel's plain "CSV" is Windows-1252. A statistical detector would now and then take short UTF-8 for that too.
    for encoding in (json.detect_encoding(data), "cp1252"):
        with suppress(UnicodeDecodeError):
            return data.decode(encoding)
    raise InputError(f"the manifest {path} is not text in a known encoding: save it as CSV UTF-8")


def _header(table: Iterator[list[str]], path: Path) -> list[str | None]:
    """The role of each column; nothing if this delimiter shows no header."""
    try:
        for _, row in zip(range(_HEADER_WITHIN), table, strict=False):
            roles = _roles(row)
            if "picture" in roles:
                break
        else:
            return []
    except csv.Error:
        return []
    if refused := next((cell for cell in row if _bare(cell) in _BATCH_WIDE), None):
        raise InputError(f"{path} has a column {refused!r}, but that is set once, for the whole batch. Remove it")
    for role in ("picture", "output"):
        if roles.count(role) > 1:
            raise InputError(f"{path} has {roles.count(role)} columns that name the {role}. Keep one")
    return roles


def _roles(row: list[str]) -> list[str | None]:
    """By the exact name, in any case and perhaps numbered: `filename` and `Message #` are somebody's own columns."""
    return [_ROLES.get(re.sub(r"[\s_]*\d+$", "", cell.strip()).lower()) for cell in row]


def _bare(heading: str) -> str:
    """Without case, numbers or decoration: `Max. rate` is `maxrate`."""
    return re.sub(r"[ \xa0\d_#*:.()-]", "", heading).lower()


def _row(cells: list[str], roles: list[str | None], path: Path, line: int) -> Row:
    if any(re.match(' +"', cell) for cell in cells):  # the marks would become text, and its commas would split it
        raise InputError(f"{path}, line {line} has a space before an opening quotation mark. Remove the space")
    if any(map(str.strip, cells[len(roles) :])):
        raise InputError(f"{path}, line {line} has more cells than the header. Put a text that has commas in quotes")
    filled = [(role, cell) for role, cell in zip(roles, cells, strict=False) if cell.strip()]
    named = dict(filled)
    if "picture" not in named:
        raise InputError(f"{path}, line {line} names no picture")
    secrets = tuple(
        cell if role == "text" else _locate(cell, path.parent) for role, cell in filled if role in ("text", "secret")
    )
    return Row(_locate(named["picture"], path.parent), secrets, named.get("output", "").strip().replace("\\", "/"))


def _locate(cell: str, folder: Path) -> Path:
    """The file that a cell means, also when the table comes from Windows or the file's name from macOS."""
    name = cell.strip().replace("\\", "/")
    spellings = [
        folder / spelling for spelling in (cell, name, *(unicodedata.normalize(f, name) for f in ("NFC", "NFD")))
    ]
    return next(filter(os.path.exists, spellings), folder / name)
