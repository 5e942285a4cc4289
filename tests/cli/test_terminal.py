"""The command in a real pseudo-terminal."""

import re
import signal
import sys
from pathlib import Path

import pexpect
import pytest

import undertint

ENCODE = "encode small.png -t hello --method lsb -o out.png"


def spawn(program, *arguments):
    """A background job ignores Ctrl-C and passes that on, so restore it as a login shell would."""
    return pexpect.spawn(
        program, list(arguments), timeout=120, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )


@pytest.fixture
def terminal(workspace, monkeypatch):
    monkeypatch.delenv("UNDERTINT_PASSPHRASE")

    def run(line, *answers, before="", patience=0.7):
        """The exit status and the screen, after typing each answer at its prompt."""
        script = f"import sys, undertint.cli as cli; cli.console.PATIENCE = {patience}; sys.exit(cli.main())"
        shell = spawn("sh", "-c", f'{before} exec "$0" -c "$1" {line}', sys.executable, script)
        screen = b""
        for answer in answers:
            shell.expect(rb"(Passphrase|again)[^\n]*: ")
            screen += shell.before + shell.after
            shell.send(answer)
        screen += shell.read()
        shell.close()
        return shell.exitstatus, screen.decode()

    return run


def test_encode_asks_twice_and_decode_once_and_neither_echoes(terminal):
    status, screen = terminal(ENCODE, "Möwe 77\n", "Möwe 77\n")
    assert status == 0
    assert "Möwe" not in screen
    status, screen = terminal("decode out.png", "Möwe 77\n")
    assert status == 0
    assert "hello" in screen
    assert "Möwe" not in screen


def test_an_empty_answer_generates_and_shows_a_passphrase_even_with_a_secret_on_standard_input(terminal):
    status, screen = terminal("encode small.png - --method lsb -o out.png", "\n", before="printf piped |")
    assert status == 0
    assert undertint.decode("out.png", re.search(r"passphrase: (\S+)", screen)[1]).text == "piped"


@pytest.mark.parametrize(
    ("answers", "status", "cause"),
    [(["one!\n", "two!\n"], 2, "differ"), (["\x04"], 2, "no passphrase"), (["\x03"], 130, "interrupted")],
    ids=["mistyped", "Ctrl-D", "Ctrl-C"],
)
def test_leaving_the_prompt_writes_nothing(terminal, answers, status, cause):
    ended, screen = terminal(ENCODE, *answers)
    assert ended == status
    assert cause in screen
    assert "Traceback" not in screen
    assert not Path("out.png").exists()


def test_the_published_key_is_tried_before_the_prompt_and_raw_bytes_stay_off_the_screen(terminal):
    undertint.encode("small.png", "\x1b[2Jhello", method="lsb", encryption=False).save("open.png")
    status, screen = terminal("decode open.png")
    assert status == 0
    assert "\\x1b[2Jhello" in screen
    assert "anyone could have written" in screen
    status, screen = terminal("decode open.png -o -")
    assert status == 2
    assert "\x1b[2J" not in screen


def test_no_passphrase_is_generated_into_a_log(terminal):
    status, _ = terminal(f"{ENCODE} 2>log", "\n")
    assert status == 2
    assert "not a terminal" in Path("log").read_text()
    assert not Path("out.png").exists()


def test_extracted_bytes_stay_off_the_screen(terminal):
    Path("odd.png").write_bytes(Path("small.png").read_bytes() + b"\x1b[2Jhello")
    status, screen = terminal("analyze odd.png --extract -")
    assert status == 2
    assert "could drive the terminal" in screen
    assert "\x1b[2J" not in screen


def test_slow_work_shows_its_progress(terminal):
    status, screen = terminal(f"{ENCODE} --no-encryption", patience=0)
    assert status == 0
    assert re.search(r"(preparing|hiding|verifying|done) +\d+%", screen)


def test_ctrl_c_during_the_work_changes_no_file(workspace, files):
    before = files()
    script = "import sys, undertint.cli as cli; cli.console.PATIENCE = 0; sys.exit(cli.main())"
    shell = spawn(sys.executable, "-c", script, "encode", "photo.png", "-t", "hi", "-o", "out.png")
    shell.delaybeforesend = None
    shell.expect(r"\d%")
    shell.sendintr()
    screen = shell.read().decode()
    shell.close()
    assert shell.exitstatus == 130
    assert "interrupted" in screen
    assert "Traceback" not in screen
    assert files() == before
