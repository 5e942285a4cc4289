import re
import shutil
from dataclasses import replace

import pytest
import torch

from undertint.errors import InputError
from undertint.experiments.study import cifar, pixel_maps, records, training
from undertint.experiments.study.plan import ARMS, Run, Scale

CPU = torch.device("cpu")
SMALL = ["--width", "2", "--images", "24", "--epochs", "2", "--batch", "16", "--seeds", "1", "--devices", "cpu"]


@pytest.fixture(autouse=True)
def _keep_threads():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def study(command, data, tmp_path):
    return lambda *words: command("study", "--data", data, "-o", tmp_path / "out", *SMALL, *words)


def test_an_interrupted_run_ends_as_an_unbroken_one_does(data, tmp_path, monkeypatch):
    run, loaded = Run(ARMS["flip-stego"], 3, Scale(4, 48, 24, 0.02, True, 16, 20, 20, 20)), cifar.load(data)
    unbroken = training.train(run, loaded, CPU, tmp_path / "unbroken.ckpt")
    assert unbroken.accuracy["test"] >= 50

    step, epochs = training.Classifier.training_step, []

    def step_until_stopped(self, batch):
        epochs.append(self.current_epoch)
        if len(epochs) == 14:
            raise KeyboardInterrupt
        return step(self, batch)

    monkeypatch.setattr(training.Classifier, "training_step", step_until_stopped)
    with pytest.raises(KeyboardInterrupt):
        training.train(run, loaded, CPU, tmp_path / "broken.ckpt")
    resumed = training.train(run, loaded, CPU, tmp_path / "broken.ckpt")
    assert epochs[12:18] == [4, 4, 4, 4, 4, 5]
    assert resumed.accuracy == unbroken.accuracy and resumed.by_epoch["loss"] == unbroken.by_epoch["loss"]


def test_a_damaged_checkpoint_is_named(data, tmp_path):
    (tmp_path / "cut.ckpt").write_bytes(b"PK")
    run = Run(ARMS["none"], 0, Scale(2, 24, 1, 0.01, False, 16, 20, 20, 20))
    with pytest.raises(InputError, match=r"cut\.ckpt is damaged"):
        training.train(run, cifar.load(data), CPU, tmp_path / "cut.ckpt")


def test_a_study_with_no_finished_run_keeps_nothing_of_other_data(study, data, tmp_path):
    (tmp_path / "out").mkdir()
    pixel_maps.save(tmp_path / "out", cifar.load(data).test[:2])
    study("--minutes", "0")
    assert pixel_maps.load(tmp_path / "out")["pairs"].tolist() == [48, 48]


def test_a_tuning_run_never_touches_the_test_images(data, tmp_path):
    run = Run(replace(ARMS["stego"], name="trial"), 0, Scale(2, 24, 1, 0.01, False, 16, 20, 20, 20), tuning=True)
    record = training.train(run, replace(cifar.load(data), test=None), CPU, tmp_path / "run.ckpt")
    assert set(record.accuracy) == {"train", "validation"}


def test_a_study_grows_and_is_reported_from_its_files_alone(study, command, tmp_path):
    out = tmp_path / "out"
    assert study("--only", "flip", "--json").json["trained"] == 1
    assert "| It raises accuracy (4.4) | not run |" in (out / "report.md").read_text(encoding="utf-8")
    assert study("--trials", "2", "--json").json["trained"] == len(records.load_all(out)) - 1 >= len(ARMS) + 5
    assert not list(out.glob("runs/*.ckpt"))

    moved = shutil.copytree(out, tmp_path / "moved", ignore=shutil.ignore_patterns("report.md", "figures"))
    assert command("study", "-o", moved, "--report").status == 0
    text = (moved / "report.md").read_text(encoding="utf-8")
    assert text == (out / "report.md").read_text(encoding="utf-8") and "not run" not in text
    assert [(moved / path).exists() for path in re.findall(r"\((figures/.*)\)", text)] == [True] * 8
    stego = next(record for record in records.load_all(out) if record.run.name == "stego-seed0")
    assert f"| stego | 1 | {stego.accuracy['test']:.2f} |" in text

    refused = study("--epochs", "3")
    assert refused.status == 2 and "epochs 2, not 3" in refused.err
    (out / "report.md").write_text("my notes")
    assert study("--report").status == 2 and (out / "report.md").read_text() == "my notes"
    (out / "runs" / "flip-seed0.json").write_text("{")
    assert "flip-seed0.json is not a saved run" in study().err


def test_two_devices_give_the_runs_that_one_does(study, data, tmp_path):
    assert study("--only", "none", "stego", "hue", "--devices", "cpu", "cpu").status == 0
    found = records.load_all(tmp_path / "out")
    again = training.train(found[-1].run, cifar.load(data), CPU, tmp_path / "run.ckpt")
    assert len(found) == 3 and again.by_epoch["loss"] == pytest.approx(found[-1].by_epoch["loss"], rel=1e-4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--only", "nothing"], "neither a part"),
        (["--devices", "cuda:99"], "no device"),
        (["--images", "49"], "at most 48"),
        (["--trials", "500"], "at most 72"),
        (["--epochs", "0"], "from 1 to"),
        (["--learning-rate", "nan"], "from 1e-06 to 1"),
        (["--data", "nowhere"], "binary version"),
        (["--report"], "no finished run"),
        (["--minutes", "0"], "no finished run"),
    ],
)
def test_bad_usage_is_explained(study, words, message):
    outcome = study(*words)
    assert outcome.status == 2 and message in outcome.err
