"""The manual's examples run, each page's in order, in a folder that has the files that they name.

Those that take too long are parsed.
"""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import trimesh
from PIL import Image

import undertint
from undertint.cli import COMMANDS
from undertint.training.config import load_config

ROOT = Path(__file__).parents[2]
SCRIPTS = [
    ("README.md", "python"),
    ("docs/library.md", "python"),
    ("docs/command.md", "sh"),
    ("docs/batch.md", "sh"),
    ("docs/batch.md", "python"),
    ("docs/secrets.md", "python"),
    ("docs/analyze.md", "python"),
]
QUICKER = {"train": ["--config", "tiny.toml"], "evaluate": ["--table", "scores"]}
TINY = "steps = 4\nbatch = 3\ncells = 4\nwidth = 8\ndepth = 2\nlapped = false\n"


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", read(page), re.DOTALL | re.MULTILINE)
    assert found
    return found


def commands(text):
    """The words after `undertint` in each line, stage of a pipe or table cell that starts with it. No synopses."""
    lines = re.findall(r"(?:^ *|\| `?)undertint ((?:[^`|\n ]| (?! ))+)", text, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines if "[" not in line]


@pytest.fixture
def samples(workspace, photo):
    for folder in ("photos", "other-photos", "examples"):
        shutil.copytree(ROOT / "examples", folder, ignore=shutil.ignore_patterns("*.md"))
    for name in ("holiday.jpg", "beach.jpg", "in.jpg"):
        shutil.copy("examples/coffee.jpg", name)
    for name in ("image.png", "scan.png", "suspect.png"):
        shutil.copy("photo.png", name)
    Image.fromarray(photo[:160, 200:440]).save("map.png")
    trimesh.creation.box().export("bunny.ply")
    Path("notes.txt").write_text("Bring the blue umbrella.\n")
    Path("report.pdf").write_bytes(b"%PDF" + random.Random(0).randbytes(5000))
    Path("tiny.toml").write_text(TINY)


def run_script(language, script):
    runner = [sys.executable] if language == "python" else ["bash", "-e", "-o", "pipefail"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "no_proxy": "127.0.0.1"}
    done = subprocess.run(
        [*runner, "-c", script], env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(("page", "language"), SCRIPTS)
def test_the_examples_run(samples, page, language):
    run_script(language, "\n".join(blocks(page, language)))


@pytest.mark.parametrize("page", ["README.md", "docs/secrets.md", "docs/training.md"])
def test_the_commands_run(samples, command, page):
    """Without the lines that install or serve, and with training cut short."""
    lines = [words for words in commands("".join(blocks(page, "sh"))) if words[0] != "serve"]
    assert lines
    for words in lines:
        done = command(*words, *QUICKER.get(words[0], []))
        assert done.status == 0, (words, done.err)


def test_the_commands_for_steghides_users_run(samples, command):
    Path("secret").write_text("noon")
    encode, decode, capacity = commands(read("docs/threat-model.md").partition("| steghide | undertint |")[2])
    assert command(*encode).status == 0
    Path("secret").unlink()
    assert (command(*decode).status, command(*capacity).status, Path("secret").read_text()) == (0, 0, "noon")


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_http_example_reveals_a_secret(workspace):
    stego = undertint.encode("photo.jpg", "meet at noon", method="adaptive")
    stego.save("received.jpg")
    Path("passphrase.txt").write_text(stego.passphrase + "\n")
    *_, start, request = blocks("docs/page.md", "sh")
    (words,) = commands(start.replace("--port 8000", "--port 0"))  # any free one
    assert "0" in words and "http://127.0.0.1:8000/" in request
    with subprocess.Popen([sys.executable, "-m", "undertint", *words], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            reply = run_script("sh", request.replace("http://127.0.0.1:8000/", address))
        finally:
            server.kill()
    assert stego.secrets[0].sha256 in json.dumps(json.loads(reply)["result"])


def test_the_settings_file_loads(tmp_path):
    (tmp_path / "wide.toml").write_text(*blocks("docs/training.md", "toml"))
    assert load_config(tmp_path / "wide.toml", {}).width == 96


def test_every_command_in_the_manual_and_the_help_parses(command, monkeypatch):
    modules = [import_module(f"undertint.cli.{name}") for name in COMMANDS]
    for module in modules:
        monkeypatch.setattr(module, "run", lambda args: 0)
    manual = "".join(read(page) for page in ["README.md", *(ROOT / "docs").glob("*.md")])
    examples = re.findall(r"^```(?:sh|text)\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    lines = commands("\n".join([*examples, *(module.__doc__ for module in modules)]))
    assert {words[0] for words in lines} == set(COMMANDS)
    for words in lines:
        done = command(*words)
        assert done.status == 0, (words, done.err)
