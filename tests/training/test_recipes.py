import numpy as np
import pytest
import torch

from undertint.imaging import metrics
from undertint.training.config import RECIPES
from undertint.training.networks.plain.encoder import gradient_mask
from undertint.training.paper_recipe import ssim
from undertint.training.photos import find_photos
from undertint.training.run import build


@pytest.fixture
def prepared(photos, tiny):
    def prepare(name, **changes):
        recipe = build(RECIPES[name].changed(tiny | changes))
        return recipe, recipe.batches(find_photos([photos]))[0]

    return prepare


def test_the_paper_hides_128_by_128_bits_in_256_by_256_pixels(prepared):
    _, batch = prepared("paper", cells=RECIPES["paper"].cells)
    assert batch.covers.shape[1:] == (3, 256, 256)
    assert batch.symbols[0].abs().sum() == 128 * 128


def test_the_papers_phases_have_the_papers_losses(prepared):
    recipe, batch = prepared("paper")
    (_, first), (stegos, second) = (recipe.losses(batch, phase) for phase in (False, True))
    assert list(first) == ["bce"]
    torch.testing.assert_close(second["bce"], 0.3 * first["bce"])
    torch.testing.assert_close(second["mse"], 0.6 * ((stegos - batch.covers) / 255).square().mean())
    torch.testing.assert_close(second["ssim"], 0.1 * (1 - ssim(batch.covers, stegos)))
    assert second["total_variation"] > 0
    assert ((stegos - batch.covers).abs() <= gradient_mask(batch.covers) + 1e-3).all()


def test_the_papers_mask_runs_from_smooth_to_textured():
    picture = torch.full((1, 3, 16, 32), 100.0)
    picture[..., 16:] += 100 * (torch.arange(16) // 2 % 2)
    mask = gradient_mask(picture) / 255
    assert (mask[0, 0, 8, 4].item(), mask[0, 0, 8, 24].item()) == pytest.approx((0.045, 0.09))


def test_the_ssim_of_the_loss_is_the_ssim_that_is_reported(photo):
    cover = photo[:80, :120]
    stego = (cover + np.random.default_rng(0).normal(0, 4, cover.shape)).clip(0, 255).astype(np.uint8)
    tensors = (torch.tensor(pixels).permute(2, 0, 1)[None].float() for pixels in (cover, stego))
    assert ssim(*tensors).item() == pytest.approx(metrics.compare(cover, stego).ssim, abs=1e-4)


@pytest.mark.parametrize("name", RECIPES)
def test_each_player_of_the_gan_trains_only_itself(prepared, name):
    recipe, batch = prepared(name)
    terms = recipe.contest(batch.covers, recipe.losses(batch, True)[0])
    for term, player in (("adversarial", "autoencoder"), ("discriminator", "discriminator")):
        recipe.zero_grad()
        terms[term].backward(retain_graph=True)
        assert {key.split(".")[0] for key, weight in recipe.named_parameters() if weight.grad is not None} == {player}


def test_mixed_precision_leaves_the_lattice_arithmetic_exact(prepared):
    # Before training the CNNs give exact zeros, so any difference would come from the arithmetic around them.
    recipe, batch = prepared("default")
    stegos, terms = recipe.losses(batch, True)
    with torch.autocast("cpu", torch.bfloat16):
        mixed_stegos, mixed_terms = recipe.losses(batch, True)
    assert torch.equal(mixed_stegos, stegos)
    assert mixed_terms == terms
