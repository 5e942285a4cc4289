import hashlib
import math
import unicodedata
from itertools import pairwise

import pytest

from undertint import InputError
from undertint.envelope import passphrase
from undertint.envelope.passphrase import canonical, from_file, generate_passphrase, words

TYPED = "sieben Möwen über dem Hafen"


def test_generated_passphrases_have_70_bits_even_without_their_hyphens():
    chosen = generate_passphrase().split("-")
    assert set(chosen) <= set(words())
    assert len(chosen) * math.log2(len(set(words()))) >= 70
    assert not any(later.startswith(word) for word, later in pairwise(sorted(words())))
    assert len({generate_passphrase() for _ in range(50)}) == 50


def test_the_word_list_is_part_of_the_format():
    assert hashlib.sha256(" ".join(words()).encode()).hexdigest()[:16] == "77e0f78d00ba1a73"


@pytest.mark.parametrize(
    "retyped",
    [
        "Zebra Abandon Tiger",
        "ZEBRA-ABANDON-TIGER",
        " zebra  abandon\ttiger ",
        "zebraabandontiger",
        "zebra\u2013abandon - tiger",
        "\u2068ze\xadbra-\u200baban\u2060don-\u202atiger\u202c\ufeff\u200f\u2069",
    ],
)
def test_list_words_may_be_retyped_loosely(retyped):
    assert canonical(retyped) == canonical("zebra-abandon-tiger") == b"zebraabandontiger"


@pytest.mark.parametrize("other", ["Sieben Möwen", "sieben-Möwen", "sieben  Möwen", "sieben\u200d Möwen"])
def test_any_other_passphrase_is_exact(other):
    assert canonical(other) != canonical("sieben Möwen")
    assert canonical("Zebra Tiger 7") != canonical("zebra tiger 7")


def test_white_space_around_a_passphrase_does_not_count():
    assert canonical(f"\ufeff \t{TYPED}\xa0 \r\n") == TYPED.encode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n", " \r\n", "\r\n\r\n"])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_file_as_people_save_it_means_what_was_typed(tmp_path, encoding, ending, form):
    (tmp_path / "key").write_bytes(unicodedata.normalize(form, TYPED + ending).encode(encoding))
    assert canonical(from_file(tmp_path / "key")) == TYPED.encode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "has 0"), (b"a\nb\n", "has 2"), (b"M\xf6wen", "UTF-8"), (b"a" * (passphrase.MAX_FILE_BYTES + 1), "larger")],
    ids=["empty", "two lines", "latin-1", "huge"],
)
def test_a_file_that_holds_no_passphrase_is_refused(tmp_path, content, cause):
    (tmp_path / "key").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        from_file(tmp_path / "key")


@pytest.mark.parametrize("bad", ["", "\n", "  ", "\udcff", b"bytes"])
def test_what_is_no_passphrase_is_refused(bad):
    with pytest.raises(InputError):
        canonical(bad)
