"""Bytes found in a picture's file or in its low bits."""

from dataclasses import dataclass, field
from typing import Any

from undertint.analysis.content import TEXT, Kind

PREVIEW_CHARACTERS = 80


@dataclass(frozen=True)
class Finding:
    where: str  # "trailer", or a layout of low bits in zsteg's words: "b1,rgb,lsb,xy"
    kind: Kind
    data: bytes = field(repr=False)
    ordinary: bool = False  # cameras write this, so it does not count towards the verdict

    @property
    def description(self) -> str:
        place = "after the file's end" if self.where == "trailer" else f"in the low bits ({self.where})"
        return f"{self.kind.description}, {len(self.data):,} bytes {place}"

    @property
    def preview(self) -> str | None:
        """The start of a text. A stranger wrote it: escape it before showing it."""
        if self.kind != TEXT:
            return None
        return self.data[: 4 * PREVIEW_CHARACTERS].decode(errors="ignore")[:PREVIEW_CHARACTERS]

    @property
    def file_name(self) -> str:
        place = self.where.replace(",", "-").replace("xY", "up")  # some file systems ignore case
        return ("ordinary-" if self.ordinary else "") + place + self.kind.suffix

    def as_dict(self) -> dict[str, Any]:
        return {
            "where": self.where,
            "kind": self.kind.description,
            "bytes": len(self.data),
            "description": self.description,
            "preview": self.preview,
            "ordinary": self.ordinary,
        }
