"""Passphrases as people type, retype and save them."""

import json
import re
import secrets
import unicodedata
from functools import cache
from pathlib import Path

from undertint.errors import InputError

GENERATED_WORDS = 7  # 76 bits
MAX_FILE_BYTES = 65_536
_SEPARATORS = re.compile(r"[\s\u2010-\u2015\u2212-]+")  # editors and phones turn hyphens into dashes
_INVISIBLE = re.compile(r"[\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")  # chat apps add these


def generate_passphrase() -> str:
    """A passphrase of seven random words."""
    return "-".join(secrets.choice(words()) for _ in range(GENERATED_WORDS))


@cache
def words() -> tuple[str, ...]:
    """The generator's list. No word begins another, so words written together split in only one way."""
    lines = Path(__file__).with_name("words.txt").read_text("ascii").splitlines()
    return tuple(word for line in lines if not line.startswith("#") for word in line.split())


def canonical(passphrase: str) -> bytes:
    """The bytes that Argon2id stretches. Part of the format."""
    if not isinstance(passphrase, str):
        raise InputError(f"a passphrase is a str, not {type(passphrase).__name__}")
    text = unicodedata.normalize("NFC", passphrase.removeprefix("\ufeff").strip())
    if not text:
        raise InputError("the passphrase is empty")
    letters = _SEPARATORS.sub("", _INVISIBLE.sub("", text)).lower()
    try:
        return (letters if _spells_words(letters) else text).encode()
    except UnicodeEncodeError:
        raise InputError("the passphrase is not valid UTF-8: check the terminal's encoding") from None


def from_file(path: Path) -> str:
    """The one line of text in a file."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        lines = [line for line in re.split(r"[\r\n]", data.decode(json.detect_encoding(data))) if line.strip()]
    except OSError as error:
        raise InputError(f"cannot read the passphrase file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"the passphrase file {path} is not Unicode text: save it as UTF-8") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"the passphrase file {path} is larger than {MAX_FILE_BYTES:,} bytes")
    if len(lines) != 1:
        raise InputError(f"the passphrase file {path} must hold one line of text, but has {len(lines)}")
    return lines[0]


def _spells_words(letters: str) -> bool:
    known, word = set(words()), ""
    longest = max(map(len, known))
    for letter in letters:
        word += letter
        if word in known:
            word = ""
        elif len(word) >= longest:
            return False
    return bool(letters) and not word
