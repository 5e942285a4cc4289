"""The manual's examples run as they stand, each page's in order, in a folder that has the files that they name."""

import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]
PAGES = [
    ("README.md", "python"),
    ("docs/library.md", "python"),
    ("docs/command.md", "sh"),
    ("docs/batch.md", "sh"),
    ("docs/batch.md", "python"),
    ("docs/secrets.md", "python"),
    ("docs/analyze.md", "python"),
]


@pytest.mark.parametrize(("page", "language"), PAGES)
def test_the_examples_run(workspace, photo, page, language):
    for folder in ("photos", "examples"):
        shutil.copytree(ROOT / "examples", folder, ignore=shutil.ignore_patterns("*.md"))
    shutil.copy("examples/coffee.jpg", "holiday.jpg")
    for name in ("image.png", "scan.png", "suspect.png"):
        shutil.copy("photo.png", name)
    Image.fromarray(photo[:160, 200:440]).save("map.png")
    Path("notes.txt").write_text("Bring the blue umbrella.\n")
    Path("report.pdf").write_bytes(b"%PDF" + random.Random(0).randbytes(5000))

    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    runner = [sys.executable] if language == "python" else ["bash", "-e", "-o", "pipefail"]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [*runner, "-c", "\n".join(blocks)], env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
