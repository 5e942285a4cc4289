import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from undertint.errors import InputError
from undertint.imaging.files import check_writable, write_new


@pytest.fixture(params=["this system", "no hard links"])
def folder(request, monkeypatch, tmp_path):
    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", failing(PermissionError(errno.EPERM, "as on a memory card")))
    return tmp_path


def failing(error):
    def fail(*arguments, **options):
        raise error

    return fail


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_only_force_replaces_a_file(folder):
    path = folder / "Möwe.png"
    write_new(path, b"first")
    with pytest.raises(InputError, match=r"exists already.*--force"):
        write_new(path, b"second")
    assert contents(folder) == {path.name: b"first"}
    write_new(path, b"third", force=True)
    assert contents(folder) == {path.name: b"third"}


def test_of_racing_writers_exactly_one_wins(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        attempts = [pool.submit(write_new, tmp_path / "out", bytes([number])) for number in range(8)]
    (winner,) = (number for number, attempt in enumerate(attempts) if attempt.exception() is None)
    assert contents(tmp_path) == {"out": bytes([winner])}


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX permissions")
def test_a_private_file_is_its_owners_alone_and_stays_so(folder):
    path = folder / "secret"
    write_new(path, b"1", private=True)
    assert path.stat().st_mode & 0o777 == 0o600
    write_new(path, b"2", force=True)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("error", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_full_disk_or_ctrl_c_changes_nothing(monkeypatch, folder, error, raised):
    (folder / "old").write_bytes(b"kept")
    monkeypatch.setattr(os, "fsync", failing(error))
    for name in ("old", "new"):
        with pytest.raises(raised):
            write_new(folder / name, b"lost", force=True)
    assert contents(folder) == {"old": b"kept"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
def test_a_kill_leaves_nothing_behind(tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("this file system has no files without a name")
    script = (
        "import os, signal; from undertint.imaging.files import write_new;"
        "os.fsync = lambda _: signal.raise_signal(signal.SIGKILL); write_new('out', b'half')"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    assert contents(tmp_path) == {}


def test_a_link_is_never_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="exists already"):
        write_new(tmp_path / "link", b"x")
    write_new(tmp_path / "link", b"x", force=True)
    assert contents(tmp_path) == {"link": b"x"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [(".", "is a folder"), ("absent/out", "no folder"), ("x" * 300, "shorter name"), ("a\0b", "not a possible")],
    ids=["folder", "absent", "long", "null"],
)
def test_an_unwritable_path_is_refused_before_any_work(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_writable(tmp_path / name, force=True)


def test_the_longest_name_can_be_written(tmp_path):
    write_new(tmp_path / ("x" * 255), b"x")
    assert contents(tmp_path) == {"x" * 255: b"x"}
