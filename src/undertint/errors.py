"""The one family of errors. Each message names the cause and the way out; `status` is the command's exit status."""


class UndertintError(Exception):
    """Base of every error that undertint raises on purpose."""

    status = 2


class NothingFound(UndertintError):
    """No message opened. A wrong passphrase, no message and too much damage look the same."""

    status = 1


class InputError(UndertintError, ValueError):
    """Bad usage, or a file that cannot be read or written."""


class MissingExtra(UndertintError, ImportError):
    """An optional part of undertint is not installed."""


class DoesNotFit(UndertintError):
    """The secret needs more bytes than the cover holds."""

    status = 3

    def __init__(self, message: str, needed: int = 0, available: int = 0) -> None:
        super().__init__(message)
        self.needed = needed
        self.available = available


class Cancelled(UndertintError):
    """The progress callback asked to stop."""

    status = 130
