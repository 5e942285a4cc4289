"""What `decode` returns."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from undertint.api.choices import FilePath
from undertint.errors import InputError
from undertint.payload import saving
from undertint.payload.secrets import Secret


@dataclass(frozen=True)
class Revealed:
    """The secrets of one picture, byte for byte, and how they were read."""

    secrets: list[Secret]
    method: str
    level: str
    margin: float | None  # information to spare, as a share of what was needed; None where nothing may be lost
    found: str | None  # what a search had to undo
    authenticated: bool  # False under the published key: anyone could have written these secrets

    @property
    def value(self) -> Any:
        """What was hidden, as what it was: a str, bytes, a Pillow image or an array; a list for several."""
        return self.secrets[0].value if len(self.secrets) == 1 else [secret.value for secret in self.secrets]

    @property
    def data(self) -> bytes:
        """The bytes of the only secret."""
        if len(self.secrets) != 1:
            raise InputError(f"the picture holds {len(self.secrets)} secrets, not one: use .secrets")
        return self.secrets[0].data

    @property
    def text(self) -> str | None:
        """The text secrets, one after another on new lines; None if there are none."""
        texts = [secret.value for secret in self.secrets if secret.kind == "text"]
        return "\n".join(texts) if texts else None

    def summary(self) -> dict[str, Any]:
        """Everything but the secrets' contents, in types that JSON has."""
        facts = {name: getattr(self, name) for name in ("method", "level", "margin", "found", "authenticated")}
        return facts | {"secrets": [describe(secret) for secret in self.secrets]}

    def save(self, path: FilePath, force: bool = False) -> list[Path]:
        """Write one secret as the file `path`, or several into the folder `path`, for their owner's eyes only."""
        if len(self.secrets) == 1 and not (Path(path).is_dir() or os.fspath(path).endswith(("/", os.sep))):
            return [saving.save_one(self.secrets[0], path, force)]
        return saving.save_all(self.secrets, path, force)


def describe(secret: Secret) -> dict[str, Any]:
    return {"size": len(secret.data)} | {name: getattr(secret, name) for name in ("kind", "name", "sha256", "reduced")}
