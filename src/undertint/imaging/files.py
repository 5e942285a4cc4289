"""Write a file whole or not at all, and never over another unless asked to."""

import errno
import os
import secrets
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from undertint.errors import InputError

_WAY_OUT = {
    errno.ENOSPC: "Free some space, or choose another disk.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
}


def check_writable(path: str | os.PathLike[str], force: bool = False) -> None:
    """Refuse, before any long work, a path that `write_new` would refuse."""
    path = Path(path)
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a device or a pipe, not an ordinary file. Name a file.")
        if os.path.lexists(path) and not force:
            raise _exists(path)
        if not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}. Create it first.")
        if not os.access(path.parent, os.W_OK | os.X_OK):
            raise PermissionError(errno.EACCES, "its folder is read-only")
    except OSError as error:
        raise _unwritable(path, error) from error
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} is not a possible file name.")


def write_new(path: str | os.PathLike[str], data: bytes, *, force: bool = False, private: bool = False) -> None:
    """Write atomically. A `private` file is readable by its owner only, from its first byte on."""
    path = Path(path)
    check_writable(path, force)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        mode = 0o600 if private else stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o666
        _write_draft(draft, data, mode)
        if force:
            draft.replace(path)
        else:
            _publish(draft, path)
    except FileExistsError as error:
        raise _exists(path) from error
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _write_draft(draft: Path, data: bytes, mode: int) -> None:
    """Where it can, write a file that has no name until it is whole, so that even a kill leaves nothing behind."""
    if sys.platform == "linux":
        with suppress(OSError), os.fdopen(os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, mode), "wb") as file:
            _store(file, data)
            # Given any directory descriptor, Python calls linkat, which follows this link.
            os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
            return
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        _store(file, data)


def _store(file: BinaryIO, data: bytes) -> None:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())


def _publish(draft: Path, path: Path) -> None:
    """Give the draft its name, unless that has been taken meanwhile."""
    try:
        path.hardlink_to(draft)
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError from None
        draft.rename(path)  # memory cards and some network drives have no hard links


def _exists(path: Path) -> InputError:
    return InputError(f"{path} exists already. Choose another name, or add --force to replace it.")


def _unwritable(path: Path, error: OSError) -> InputError:
    way_out = _WAY_OUT.get(error.errno or 0, "Choose another place.")
    return InputError(f"{path} cannot be written: {(error.strerror or str(error)).lower()}. {way_out}")
