"""undertint evaluate, from the outside."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from undertint.cli import main; sys.exit(main())"


def test_the_scores_and_tables_1_and_2_need_no_torch(workspace):
    words = [sys.executable, "-c", WITHOUT_TORCH, "evaluate", "photo.png", "--json"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    scores, kinds, methods = (table["rows"] for table in json.loads(done.stdout)["tables"].values())

    assert scores[0]["psnr"] == pytest.approx(scores[0]["paper_psnr"], abs=0.15)
    assert scores[0]["bit_accuracy"] > 0.9
    assert [(row["name"], row["paper_psnr"]) for row in kinds] == [("text", 43.12), ("2D", 41.78), ("3D", 40.95)]
    assert all(1500 < row["bytes"] <= 2048 for row in kinds)
    assert [row["bytes"] for row in methods] == [256, 256, 1024, 1024, 2048, 2048]
    assert methods[4]["psnr"] == pytest.approx(61.9, abs=0.3)  # half of 16,384 samples change, each by one level
    for row in [scores[1], *kinds, *methods]:
        assert row["exact"] == 1
        assert row["mse"] == pytest.approx(10 ** (-row["psnr"] / 10))


def test_a_table_is_printed_with_the_papers_figures(workspace, command):
    Path("notes.txt").write_text("not a photo")
    result = command("evaluate", "photo.jpg", "notes.txt", "--table", "scores")
    headings, raw = result.out.splitlines()[1:3]
    assert raw[headings.index("Paper") :].split() == ["42.95", "0.981", "0.0015"]
    assert result.err.startswith("skipped: notes.txt")


def test_table_3_sets_the_papers_accuracy_beside_a_trained_detectors(workspace, command, photo):
    Path("many").mkdir()
    for number in range(8):
        Image.fromarray(photo[16 * number :, 40 * number :][:260, :260]).save(f"many/{number}.bmp")
    result = command("evaluate", "many", "--table", "3", "--only", "lsb", "--cnn-steps", "0", "--json")
    (row,) = result.json["tables"]["3"]["rows"]
    assert (row["name"], row["pairs"], row["paper"], row["cnn"]) == ("lsb", 8, 0.78, None)
    assert row["ensemble"]["low"] <= row["ensemble"]["value"] <= row["ensemble"]["high"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["photo.png", "--model", "."], "is not a model"),
        (["photo.png", "--train-on", "."], "add --table ablation"),
        (["photo.png", "--table", "1", "--solid", "missing.ply"], "missing.ply"),
        (["photo.png", "--table", "3"], "at least 8 photos"),
        (["photo.png", "--table", "3", "--covers", "4"], "at least 8 covers"),
        (["photo.png", "--steps", "5"], "add --table ablation"),
        (["photo.png", "--table", "ablation", "--psnr", "loud"], "a number from 30 to 55"),
        (["small.png", "--table", "ablation"], "too small"),
        (["photo.png", "--table", "ablation", "--channel", "pigeon", "--train-on", "."], "pigeon"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(workspace, command, files, words, message):
    before = files()
    result = command("evaluate", *words)
    assert (result.status, message in result.err) == (2, True), result.err
    assert files() == before
