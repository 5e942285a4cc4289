from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from undertint.coding import ldpc
from undertint.experiments.ablation.contest import FILLS, Contestant, Limits, climb
from undertint.experiments.ablation.untrained import UntrainedLattice, calibrated
from undertint.experiments.raw_bits import strongest
from undertint.imaging import metrics
from undertint.methods.neural.layout import fill_limits
from undertint.methods.neural.model import load_model
from undertint.training.config import load_config


def test_one_command_trains_every_variant_and_holds_each_to_the_same_limits(workspace, command, photo):
    Image.fromarray(photo[:128, :160]).save("cover.png")
    words = "--table", "ablation", "--train-on", "photo.png", "--steps", "1", "--psnr", "43", "--json"
    Path("ablation").mkdir()
    Image.fromarray(photo[:128, :128]).save("ablation/curves.png")
    result = command("evaluate", "cover.png", "ablation", *words).json
    assert result["photos"] == 1  # what an earlier run drew is not scored
    rows = result["tables"]["ablation"]["rows"]
    without = [f"without the {part}" for part in ("discriminator", "mask", "lattice")]
    assert [row["name"] for row in rows] == ["shipped", "full", *without, "untrained, no mask", "untrained, best mask"]
    assert rows[0]["psnr"] == pytest.approx(43, abs=0.11)
    assert all(row["psnr"] >= 43 and row["smooth"] <= rows[0]["smooth"] for row in rows)
    shipped, one_step, _, unmasked, no_lattice, plain, best_mask = (row["bytes"] for row in rows)
    assert shipped > 1.5 * one_step and one_step > unmasked > 50 and no_lattice < 5
    assert best_mask > 1.2 * plain > 200 and rows[-1]["psnr"] < rows[-2]["psnr"] - 2  # a mask frees the PSNR budget
    assert 0.6 < rows[0]["ratio"] == shipped / best_mask < 2  # on so small a cover, either may lead

    full = load_config(Path("ablation/full/config.toml"), {}).settings()
    for name, change in zip(without, [("adversarial", 0), ("mask", False), ("lattice", False)], strict=True):
        settings = load_config(Path("ablation", name.replace(" ", "-"), "config.toml"), {}).settings()
        assert settings.items() - full.items() == {change}


@pytest.mark.parametrize("mask", [None, "moves", "step"])
def test_the_untrained_lattice_fills_an_undamaged_picture(photo, mask):
    cover, model = photo[200:264, 300:396], UntrainedLattice(load_model(None, "cpu").manifest, mask)
    outcome = Contestant(model, "shrink=1080").best(cover, Limits(40), 0)
    assert outcome.information > 0.9 * 32 * 8 * 12 / 8
    assert metrics.compare(cover, outcome.stego).psnr == pytest.approx(40, abs=0.11)


@pytest.mark.parametrize("fill", FILLS)
def test_every_fill_of_the_contest_uses_that_many_slots(fill):
    assert fill_limits(fill, 32).sum() == pytest.approx(fill)


def test_calibration_finds_each_channels_true_scale():
    rng, noise = np.random.default_rng(0), np.array([0.6, 1, 2])[:, None, None]
    symbols = rng.choice([-1, 1], (3, 100, 100))
    received = symbols + noise * rng.normal(size=symbols.shape)
    found, ideal = calibrated(received, symbols, np.ones((4, 100, 100))), 2 * received / noise**2
    information = [ldpc.information(logits.ravel(), symbols.ravel() > 0) for logits in (found, ideal)]
    assert information[0] == pytest.approx(information[1], rel=0.002)


def test_the_search_for_a_step_ends_just_inside_the_budget():
    step, _ = strongest(np.array, lambda stego: (stego / 50) ** 1.7, 3)
    assert 49.5 < step <= 50
    assert strongest(np.array, lambda stego: 2, 3) is None


def test_climbing_follows_a_ridge_to_its_top():
    def measure(setting):
        return SimpleNamespace(information=-((setting["a"] - setting["b"]) ** 2) - 4 * (setting["b"] - 7) ** 2)

    assert climb(measure, {"a": range(10), "b": range(10)}, {"a": 0, "b": 2})[0] == {"a": 7, "b": 7}
