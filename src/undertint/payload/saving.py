"""Revealed secrets as files. Their names come from a stranger."""

import os
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from undertint.errors import InputError
from undertint.imaging.files import write_new
from undertint.payload.secrets import Secret

_NAME_BYTES = 255
_SUFFIX_BYTES = 32
_FORBIDDEN = set('<>:"|?*')
_INVISIBLE = {"Cc", "Cf", "Cs", "Zl", "Zp"}  # controls, direction overrides, surrogates and line breaks
_JOINER_IN_A_WORD = re.compile(r"(?<=[^\x00-\x7f\u200c\u200d])[\u200c\u200d](?=[^\x00-\x7f])")  # Persian, emoji
_WINDOWS_SPECIAL = re.compile(
    r"(con|prn|aux|nul|conin\$|conout\$|clock\$|(com|lpt)[0-9¹²³]) *(\..*)?|desktop\.ini|autorun\.inf|thumbs\.db"
    r"|[^.]{1,6}~[0-9](\.[^.]{1,3})?",  # the short alias of some other file
    re.IGNORECASE,
)


def safe_name(name: str) -> str:
    """One visible path component that is ordinary on Linux, macOS and Windows. Ordinary names stay as they are."""
    name = re.split(r"[/\\]", name)[-1]
    joiners = {match.start() for match in _JOINER_IN_A_WORD.finditer(name)}
    name = "".join(
        "_" if index not in joiners and (char in _FORBIDDEN or unicodedata.category(char) in _INVISIBLE) else char
        for index, char in enumerate(name)
    )
    name = re.sub(r"^\s+|[\s.]+$", "", _shortened(re.sub(r"\s{4,}", " ", name), _NAME_BYTES)) or "secret"
    if _WINDOWS_SPECIAL.fullmatch(name):
        return safe_name("_" + name.replace("~", "_"))
    # A leading dot hides a file; a leading hyphen makes it an option of the next `rm *`.
    return re.sub(r"^[.-]", "_", name)


def file_names(secrets: Sequence[Secret]) -> list[str]:
    """A safe name for each secret. No two are the same, even to a file system that folds case and accents."""
    names, taken = [], set[str]()
    for secret in secrets:
        name = wanted = safe_name(secret.name or _default_name(secret))
        number = 1
        while folded(name) in taken:
            number += 1
            name = _shortened(wanted, _NAME_BYTES, f" ({number})")
        taken.add(folded(name))
        names.append(name)
    return names


def save_one(secret: Secret, path: str | os.PathLike[str], force: bool = False) -> Path:
    """Write the secret's exact bytes to a file that only its owner can read."""
    write_new(Path(path), secret.data, force=force, private=True)
    return Path(path)


def save_all(secrets: Sequence[Secret], folder: str | os.PathLike[str], force: bool = False) -> list[Path]:
    """Write every secret into `folder`, which is made if need be; or, on any failure, none of them."""
    folder = Path(folder)
    names = file_names(secrets)
    try:
        exists = os.path.lexists(folder)
        if exists:
            _check_free(folder, names, force)
        # Everything is written aside first, so that a full disk strikes before anything has changed.
        staging = Path(tempfile.mkdtemp(prefix=".partial-", dir=folder if exists else folder.parent))
        try:
            for secret, name in zip(secrets, names, strict=True):
                save_one(secret, staging / name)
            if exists:
                for name in names:
                    (staging / name).replace(folder / name)
            else:
                staging.rename(folder)
        except InputError as error:
            raise InputError(str(error).replace(str(staging), str(folder))) from error
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise InputError(f"cannot write into {folder}: {error.strerror}. Choose another place with -o") from None
    return [folder / name for name in names]


def _check_free(folder: Path, names: Sequence[str], force: bool) -> None:
    if not folder.is_dir():
        raise InputError(f"{folder} exists and is not a folder. Choose another place with -o")
    for path in (folder / name for name in names):
        if path.is_dir():
            raise InputError(f"{path} is a folder, and a secret has the same name. Choose another place with -o")
        if os.path.lexists(path) and not force:
            raise InputError(f"{path} exists already. Choose another place with -o, or replace it with --force")


def _default_name(secret: Secret) -> str:
    if secret.kind == "image":
        marks = {b"\x89PNG": ".png", b"RIFF": ".webp", b"\0\0\0": ".avif"}
        return "image" + next((suffix for mark, suffix in marks.items() if secret.data.startswith(mark)), ".tif")
    return {"text": "message.txt", "array": "array.npy"}.get(secret.kind, "secret.bin")


def _shortened(name: str, limit: int, addition: str = "") -> str:
    """The name with `addition` before its suffix, and its stem cut so that the whole has at most `limit` bytes."""
    match = re.fullmatch(r"(.+?)((?:\.tar|\.nii|\.sbs)?\.[^.]+)", name, re.DOTALL)
    stem, suffix = match.groups() if match and len(match[2].encode()) <= _SUFFIX_BYTES else (name, "")
    ending = addition + suffix
    return stem.encode()[: limit - len(ending.encode())].decode(errors="ignore") + ending


def folded(name: str) -> str:
    """The same for names that macOS or Windows takes for one."""
    bare = re.sub("[\u200c\u200d]", "", name)
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", bare).upper().casefold())
