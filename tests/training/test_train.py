"""undertint train, from the outside."""

import csv
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from PIL import Image

from undertint.errors import Cancelled
from undertint.training.config import RECIPES
from undertint.training.hardware import Hardware
from undertint.training.photos import find_photos
from undertint.training.run import build, train


@pytest.fixture
def config(tmp_path, monkeypatch, tiny):
    """Six steps, of which the last three are in the second phase. The current folder holds them as tiny.toml."""
    monkeypatch.chdir(tmp_path)
    config = RECIPES["default"].changed(tiny | {"steps": 6, "first_phase": 0.5})
    Path("tiny.toml").write_text(config.toml())
    return config


@pytest.fixture
def finished(config, models):
    """A copy of a finished run, in run/."""
    return shutil.copytree(models["default"].parent, Path("run"))


def weights(folder):
    return torch.load(Path(folder, "last.ckpt"), weights_only=True)["state_dict"]


def curves(folder):
    return list(csv.DictReader(Path(folder, "curves.csv").read_text().splitlines()))


def test_a_run_leaves_a_model_curves_and_samples_and_names_what_it_skips(config, photos, command):
    shutil.copytree(photos, "photos")
    Path("photos/cut\x1b.png").write_bytes((photos / "camera.png").read_bytes()[:2000])
    result = command("train", "photos", "-o", "photos/run", "--config", "tiny.toml", "--precision", "mixed")
    assert result.out == "Trained for 6 steps. To use the model, give both sides: --model photos/run/model\n"
    (skipped,) = result.err.splitlines()
    assert skipped.startswith("skipped: cut\\x1b.png")
    assert [bool(point["adversarial"]) for point in curves("photos/run")] == [False] * 3 + [True] * 3
    assert Image.open("photos/run/samples/0000006.png").size == (3 * 40, 3 * 40)
    assert Image.open("photos/run/curves.png").width > 500
    # The run's own pictures lie among the photos now, and must not join them.
    assert command("train", "photos", "-o", "photos/run", "--resume", "--json").json["config"] == config.settings()


def test_a_resumed_run_ends_exactly_where_an_unbroken_one_does(config, photos, command):
    train([photos], config, Path("whole"))
    with pytest.raises(Cancelled, match="--resume to go on from step 4"):
        train([photos], config, Path("parts"), save_every=4, progress=lambda stage, _: "step 5" not in stage)
    assert command("train", photos, "-o", "parts", "--resume").status == 0
    torch.testing.assert_close(weights("parts"), weights("whole"), rtol=0, atol=0)
    assert curves("parts") == curves("whole")


def test_the_seed_chooses_the_weights_and_the_batches(config, photos):
    first, second = (build(config.changed({"seed": seed})) for seed in (0, 1))
    assert not torch.equal(*(recipe.discriminator.layers[0].weight for recipe in (first, second)))
    assert not torch.equal(*(recipe.batches(find_photos([photos]))[0].covers for recipe in (first, second)))


def test_ctrl_c_is_a_cancellation(config, photos):
    def interrupt(stage, done):
        if stage.startswith("step"):
            raise KeyboardInterrupt

    handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(Cancelled, match="from step 0"):
        train([photos], config, Path("run"), progress=interrupt)
    assert signal.getsignal(signal.SIGINT) is handler


def test_two_processes_share_the_batches_and_say_nothing_else(config, photos):
    words = ["train", photos, "-o", "run", "--config", "tiny.toml", "--device", "cpu", "--processes", "2"]
    done = subprocess.run([sys.executable, "-m", "undertint", *words], capture_output=True, text=True, timeout=900)
    assert (done.returncode, done.stderr, len(done.stdout.splitlines())) == (0, "", 1)
    recipe = build(config)
    batches = recipe.batches(find_photos([photos]))
    each = [recipe.losses(batches[number], False)[1]["bce"].item() for number in (0, 1)]
    assert float(curves("run")[0]["bce"]) == pytest.approx(sum(each) / 2, rel=1e-4)
    assert len(curves("run")) == 6
    assert Path("run/model/read.onnx").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "run"], "Add --resume"),
        (["-o", "run", "--resume", "--steps", "9"], "has steps = 4, not 9"),
        (["-o", "."], "holds other files"),
        (["-o", "tiny.toml"], "is a file"),
        (["-o", "tiny.toml/run"], "cannot be written"),
        (["-o", "new", "missing"], "there is no file or folder missing"),
        (["-o", "new", "--steps", "0"], "steps must be from 1"),
        (["-o", "new", "--processes", "0"], "whole number from 1"),
        (["-o", "new", "--device", "cuda", "--processes", "99"], "this run needs 99"),
    ],
)
def test_a_refusal_changes_nothing(finished, photos, command, files, words, message):
    before = files()
    result = command("train", photos, *words)
    assert (result.status, message in result.err) == (2, True), result.err
    assert files() == before


def test_a_run_goes_on_only_with_its_own_photos(finished, photos, command):
    assert "started on other photos" in command("train", photos / "camera.png", "-o", "run", "--resume").err
    assert "no readable picture" in command("train", "tiny.toml", "-o", "new").err


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def test_a_checkpoint_runs_no_code(finished, photos, command):
    torch.save({"global_step": 1, "state_dict": Trap()}, "run/last.ckpt")
    result = command("train", photos, "-o", "run", "--resume")
    assert (result.status, "not a checkpoint of plain tensors" in result.err) == (2, True)
    assert not Path("sprung").exists()


def test_a_missing_extra_is_named(config, photos, command, monkeypatch):
    monkeypatch.delitem(sys.modules, "undertint.training.hardware")
    monkeypatch.setitem(sys.modules, "torch", None)
    result = command("train", photos, "-o", "run")
    assert (result.status, "needs torch, from the train extra" in result.err) == (2, True)


def test_a_cpu_trains_in_full_precision_unless_asked():
    precisions = [Hardware("cpu", precision=asked).trainer_options()["precision"] for asked in (None, "mixed")]
    assert precisions == ["32-true", "bf16-mixed"]
