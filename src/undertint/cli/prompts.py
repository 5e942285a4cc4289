"""Where a passphrase comes from: a file, the environment or a hidden prompt."""

import getpass
import os
import sys
import warnings
from pathlib import Path

from undertint.cli import console
from undertint.envelope import passphrase
from undertint.errors import InputError

VARIABLE = "UNDERTINT_PASSPHRASE"
SOURCES = f"Use --passphrase-file or {VARIABLE}"


def given(file: Path | None) -> str | None:
    """The passphrase that needs no prompt, if there is one."""
    return passphrase.from_file(file) if file is not None else os.environ.get(VARIABLE) or None


def for_hiding(file: Path | None) -> str:
    """The given passphrase; else one typed twice; else, for an empty answer, a generated one, which is shown."""
    if (known := given(file)) is not None:
        return known
    typed = ask("Passphrase (leave empty to generate one): ", f"{SOURCES}, or --no-encryption")
    if not typed:
        if not sys.stderr.isatty():
            raise InputError(
                "a generated passphrase would be lost or logged, since standard error is not a terminal.\n"
                "Type a passphrase, or drop the redirection"
            )
        generated = passphrase.generate_passphrase()
        console.note(f"Your passphrase: {generated}\nKeep it: without it the secret is lost.")
        return generated
    again = ask("The same again: ")
    if not again or passphrase.canonical(again) != passphrase.canonical(typed):
        raise InputError("the two passphrases differ")
    return typed


def for_revealing(way_out: str = SOURCES) -> str | None:
    return ask("Passphrase (leave empty if there is none): ", way_out) or None


def at_terminal() -> bool:
    # Standard input may be busy with a secret while somebody sits at the terminal.
    return os.isatty(0) or os.isatty(2)


def ask(prompt: str, way_out: str = SOURCES) -> str:
    try:
        if at_terminal():
            # Without a terminal getpass warns, and then reads standard input with its echo on.
            with warnings.catch_warnings(action="error", category=getpass.GetPassWarning):
                return getpass.getpass(prompt)
    except getpass.GetPassWarning:
        pass
    except EOFError:
        console.note("")
        raise InputError("no passphrase was typed") from None
    except UnicodeDecodeError:
        raise InputError("the passphrase is not text in this terminal's encoding") from None
    except KeyboardInterrupt:
        console.note("")
        raise
    raise InputError(f"there is no passphrase, and no terminal to ask for one.\n{way_out}")
