"""How much one picture may hide. The same limits bound what a stranger's message can expand to."""

from undertint.errors import InputError

MAX_BYTES = 250_000_000
MAX_SECRETS = 1000
MAX_NAME_BYTES = 1024


def check_count(count: int) -> None:
    if count == 0:
        raise InputError("there is nothing to hide: give a text or at least one file")
    if count > MAX_SECRETS:
        raise InputError(
            f"{count:,} secrets are more than the {MAX_SECRETS:,} that one picture takes. Put them in a zip archive"
        )


def check_total(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"the secrets are larger than the {human_size(MAX_BYTES)} that one picture takes "
            f"({size:,} bytes or more). Split them over several pictures"
        )


def human_size(size: int) -> str:
    if size < 1000:
        return f"{size} byte{'' if size == 1 else 's'}"
    value, unit = (size / 1e3, "kB") if size < 999_500 else (size / 1e6, "MB")
    return f"{value:.{1 if value < 99.95 else 0}f} {unit}"
