"""An exported model is the trained one, and the product runs it."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import undertint
from undertint.methods.neural.model import _TILE, load_model
from undertint.training.config import RECIPES
from undertint.training.export import export
from undertint.training.run import build


@pytest.mark.parametrize(("name", "depth"), [("default", 3), ("paper", 2), ("paper", 3)])
def test_onnx_in_tiles_equals_torch_on_the_whole(tmp_path, name, depth):
    recipe = build(RECIPES[name].changed({"width": 4 if name == "paper" else 16, "depth": depth}))
    networks = recipe.autoencoder.eval().requires_grad_(False)
    for key, weight in networks.named_parameters():  # the last layers start at zero, which would hide the others
        weight += torch.randn_like(weight) * (0.01 if key.endswith("filters") else 0.1)
    export(networks, recipe.manifest(), tmp_path)
    model = load_model(tmp_path, "cpu")

    rows, columns = _TILE + 9, _TILE + 3
    picture = 120 + 9 * torch.randn(1, networks.planes, 8 * rows + 8, 8 * columns + 8)
    symbols = torch.randint(-1, 2, (1, networks.channels, rows, columns)).float()
    dither, step, latent = torch.rand_like(symbols), torch.full((1, 1, 1, 1), 16.0), networks.analyse(picture)
    np.testing.assert_allclose(model.analyse(picture[0].numpy()), latent[0], atol=1e-3)
    for graph, slots in (("embed", symbols), ("read", symbols.abs())):
        tiled = getattr(model, graph)(latent[0].numpy(), slots[0].numpy(), dither[0].numpy(), 16)
        whole = getattr(networks, graph)(latent, slots, dither, step)[0]
        assert whole.std() > 0.01
        np.testing.assert_allclose(tiled, whole, atol=1e-3)


@pytest.mark.parametrize("name", RECIPES)
def test_a_trained_model_hides_and_only_that_model_reveals(workspace, command, models, name):
    secret, own = random.Random(0).randbytes(500), ("--model", models[name])
    Path("secret.bin").write_bytes(secret)
    assert command("capacity", "photo.png", "--survive", "file", "--json", *own).json["capacity"] > len(secret)
    assert command("encode", "photo.png", "secret.bin", "-o", "out.png", "--survive", "file", *own).status == 0
    assert command("decode", "out.png", "-o", "-", *own).raw == secret
    (other,) = (folder for recipe, folder in models.items() if recipe != name)
    assert command("decode", "out.png", "--model", other).status == 1
    assert command("decode", "out.png").status == 1


def test_other_weights_cannot_read_the_shipped_models_file_level(photo, models):
    stego = undertint.encode(photo, "the network's work", survive="file", format="png", encryption=False)
    assert undertint.decode(stego.data).text == "the network's work"
    for folder in models.values():
        with pytest.raises(undertint.NothingFound):
            undertint.decode(stego.data, model=folder)


def test_a_paper_model_offers_only_the_file_level(workspace, command, models):
    words = "encode", "photo.jpg", "-t", "hi", "-o", "out.png", "--model", models["paper"]
    refusal = command(*words, "--survive", "messenger")
    assert (refusal.status, "Use --survive file" in refusal.err) == (2, True)
    assert command(*words, "--json").json["survives"] == "file"


@pytest.mark.parametrize("change", [{"channels": 20}, {"planes": 1}, {"levels": []}, {"levels": ["x"]}, {"reach": "2"}])
def test_a_manifest_that_does_not_suit_its_graphs_is_refused(workspace, command, models, change):
    manifest = shutil.copytree(models["paper"], workspace / "model") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    result = command("capacity", "small.png", "--model", manifest.parent)
    assert (result.status, "manifest.json" in result.err) == (2, True)


def test_a_paper_models_symbols_are_noise_without_the_dither(photo, models):
    model = load_model(models["paper"], "cpu")
    picture = np.moveaxis(photo[:264, :264], 2, 0).astype(np.float32)
    ones, dither = np.ones((16, 32, 32)), np.random.default_rng(0).random((16, 32, 32))
    latent = model.analyse(picture + model.embed(model.analyse(picture), ones, dither, 1))
    assert (model.read(latent, ones, dither, 1) > 0).mean() > 0.9
    assert (model.read(latent, ones, 0 * dither, 1) > 0).mean() == pytest.approx(0.5, abs=0.05)


def test_evaluate_scores_a_paper_model(command, photos, models):
    result = command("evaluate", photos / "chelsea.png", "--table", "scores", "--model", models["paper"], "--json")
    raw, coded = result.json["tables"]["scores"]["rows"]
    assert (raw["bytes"], coded["exact"]) == (2048, 1)
    assert 0.9 < raw["bit_accuracy"] <= 1
    assert 0 < coded["bytes"] < 2048  # its 16,384 slots must also hold pilots, header and parities
