import errno
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from undertint.errors import InputError
from undertint.payload.saving import file_names, safe_name, save_all, save_one
from undertint.payload.secrets import Secret


def files(*names):
    return [Secret("file", name, str(number).encode()) for number, name in enumerate(names)]


@pytest.mark.parametrize(
    "name", ["report.pdf", "Été 2024 (1).tar.gz", "写真.png", "console.log", "a~b.txt", "می\u200cشود.txt", "x" * 255]
)
def test_ordinary_names_stay(name):
    assert safe_name(name) == name


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("../../etc/passwd", "passwd"),
        ("C:\\Windows\\evil.dll", "evil.dll"),
        ("..", "secret"),
        ("", "secret"),
        (".bashrc", "_bashrc"),
        ("-rf", "_rf"),
        ("NUL", "_NUL"),
        ("com¹ .txt", "_com¹ .txt"),
        ("Desktop.ini", "_Desktop.ini"),
        ("PROGRA~1", "_PROGRA_1"),
        ("a.txt:stream", "a.txt_stream"),
        ("a.exe. .", "a.exe"),
        ("photo\u202egnp.exe", "photo_gnp.exe"),
        ("photo.png" + " " * 99 + ".exe", "photo.png .exe"),
        ("\x1b[2Ja\n", "_[2Ja_"),
        ("é" * 300 + ".pdf", "é" * 125 + ".pdf"),
    ],
)
def test_hostile_names_are_tamed(name, safe):
    assert safe_name(name) == safe


@settings(derandomize=True, deadline=None, database=None)
@given(st.text() | st.text("./\\ ~1conCON\u200d\0é", max_size=400))
def test_any_name_becomes_one_visible_component(name):
    safe = safe_name(name)
    assert 0 < len(safe.encode()) <= 255
    assert not re.search(r'^[.\s-]|[.\s]$|[\x00-\x1f/\\<>:"|?*]', safe)


def test_names_that_a_file_system_folds_together_are_numbered():
    names = file_names(files("é.txt", "e\u0301.txt", "É.TXT", "é (2).txt", "straße", "STRASSE", "x" * 255, "X" * 255))
    assert names[:6] == ["é.txt", "e\u0301 (2).txt", "É (3).TXT", "é (2) (2).txt", "straße", "STRASSE (2)"]
    assert names[7] == "X" * 251 + " (2)"


def test_everything_lands_in_the_folder_for_its_owner_only(tmp_path):
    secrets = [*files("../a", "a"), Secret("text", "", b"hi")]
    paths = save_all(secrets, tmp_path / "out")
    assert [path.name for path in paths] == ["a", "a (2)", "message.txt"]
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "out", *paths]
    assert [path.read_bytes() for path in paths] == [secret.data for secret in secrets]
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))


def test_nothing_is_overwritten_without_force_and_links_are_not_followed(tmp_path):
    folder, outside = tmp_path / "out", tmp_path / "outside"
    folder.mkdir()
    outside.write_text("mine")
    (folder / "b").symlink_to(outside)
    with pytest.raises(InputError, match="--force"):
        save_all(files("a", "b"), folder)
    with pytest.raises(InputError, match="--force"):
        save_one(files("a")[0], outside)
    assert list(folder.iterdir()) == [folder / "b"]
    save_all(files("a", "b"), folder, force=True)
    assert ((folder / "b").read_text(), outside.read_text()) == ("1", "mine")


@pytest.mark.parametrize("folder", ["new", "."])
def test_a_full_disk_leaves_nothing(tmp_path, monkeypatch, folder):
    (tmp_path / "a").write_text("mine")
    writes = iter([True])

    def fsync(_):
        if not next(writes, False):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="space") as caught:
        save_all(files("a", "b"), tmp_path / folder, force=True)
    assert ".partial" not in str(caught.value)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "mine")]
