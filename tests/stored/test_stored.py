"""What a release stored opens for ever. If a test here fails, mend the product: never replace a picture.

`scripts/store_pictures.py` made them from photos that scikit-image ships: "Coffee" by Rachel Michetti (CC0), "Chelsea"
by Stefan van der Walt (CC0), and NASA's portrait of Eileen Collins (public domain).
"""

import json
from pathlib import Path

import pytest

import undertint

HERE = Path(__file__).parent


@pytest.mark.parametrize("note", sorted(HERE.glob("*/*.json")), ids=lambda note: f"{note.parent.name}/{note.stem}")
def test_a_stored_picture_has_its_expected_outcome(note):
    expected = json.loads(note.read_bytes())
    try:
        revealed = undertint.decode(note.with_suffix(""), expected["passphrase"])
    except undertint.NothingFound:
        assert expected["outcome"] is None
    else:
        secrets = [[secret.kind, secret.name, secret.reduced, secret.sha256] for secret in revealed.secrets]
        assert expected["outcome"] == {"method": revealed.method, "level": revealed.level, "secrets": secrets}


def test_every_method_and_level_is_stored():
    outcomes = [json.loads(note.read_bytes())["outcome"] for note in HERE.glob("format-1/*.json")]
    stored = {(outcome["method"], outcome["level"]) for outcome in outcomes if outcome}
    levels = {("neural", level) for level in ("messenger", "edit", "file")}
    assert stored == levels | {("adaptive", "file"), ("lsb", "file")}


def test_a_stored_picture_stays_shut_under_another_passphrase():
    with pytest.raises(undertint.NothingFound):
        undertint.decode(HERE / "format-1/messenger.jpg", "sieben Moewen")
