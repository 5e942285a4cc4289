import numpy as np
import pytest
import torch
from scipy import stats
from torchvision.transforms.v2 import functional as reference

from undertint.bitplanes import reveal_picture
from undertint.experiments.study import augmentations, colour, pixel_maps, probes
from undertint.experiments.study.network import Airbench
from undertint.experiments.study.plan import ARMS, Arm
from undertint.experiments.study.results import Estimate


@pytest.fixture
def images():
    torch.manual_seed(0)
    batch = torch.rand(4, 3, 32, 32)
    batch[:, :, 0] = 0.5  # greys have no hue
    return batch


def test_the_papers_network_has_two_million_parameters():
    assert sum(weights.numel() for weights in Airbench().parameters()) == 1_972_792


@pytest.mark.parametrize(
    ("step", "expected", "amounts"),
    [
        ("brightness", reference.adjust_brightness, (0.8, 1.2)),
        ("contrast", reference.adjust_contrast, (0.8, 1.2)),
        ("saturation", reference.adjust_saturation, (0.8, 1.2)),
        ("hue", reference.adjust_hue, (-0.1, 0.1)),
        ("blur", lambda image, sigma: reference.gaussian_blur(image, [3, 3], [sigma, sigma]), (0.1, 2)),
    ],
)
def test_each_image_gets_torchvisions_change_with_its_own_amount(images, step, expected, amounts):
    torch.manual_seed(1)
    drawn = torch.empty(len(images)).uniform_(*amounts).tolist()
    torch.manual_seed(1)
    result = augmentations.STEPS[step](images)
    torch.testing.assert_close(result, torch.stack(list(map(expected, images, drawn))), atol=1e-4, rtol=0)


def test_half_of_the_images_are_erased_or_flipped():
    torch.manual_seed(0)
    erased = 1 - augmentations.erase(torch.ones(2000, 1, 32, 32)).mean((1, 2, 3))
    assert (erased > 0).float().mean() == pytest.approx(0.5, abs=0.04)
    assert erased[erased > 0].mean() == pytest.approx(0.175, abs=0.01) and erased.max() < 0.36
    flipped = augmentations.flip(torch.tensor([0.0, 1]).expand(2000, 1, 1, 2))
    assert flipped[..., 0].mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("name", ARMS)
def test_every_arm_but_none_changes_the_batch(images, name):
    batch = images.repeat(8, 1, 1, 1)
    result, rows = augmentations.Augmentation(ARMS[name])(batch, torch.arange(32) % 10, 0)
    assert rows.shape == (32, 10) and torch.equal(result, batch) == (name == "none")
    assert torch.equal(batch[:4], images)


@pytest.mark.parametrize("mix", ["stego", "mixup", "cutmix"])
def test_a_schedule_ends_the_mixing(images, mix):
    augment = augmentations.Augmentation(Arm("x", mix=mix, p=1, schedule="stop"))
    assert not torch.equal(augment(images, torch.arange(4), 0.7)[0], images)
    assert torch.equal(augment(images, torch.arange(4), 0.8)[0], images)


def test_a_true_colour_change_is_recognised_and_noise_is_not(images):
    covers = 0.25 + images / 2
    versions = [
        covers + 0.1,
        colour.stretch(covers, 128 / 255, torch.tensor(1.3)),
        reference.adjust_saturation(covers, 0.6),
        reference.adjust_hue(covers, 0.125),
        0.7 * covers + 0.2,
        covers + 0.05 * torch.randn_like(covers),
    ]
    explained = pixel_maps.explained(covers, torch.stack(versions))
    assert explained.diag().min() > 99.9 and explained[5].max() < 1


def test_distance_from_uniform():
    assert pixel_maps.distance_from_uniform(np.array([3, 3, 3, 3])) == 0
    assert pixel_maps.distance_from_uniform(np.array([8, 0, 0, 0])) == 75


class Reader(torch.nn.Module):
    """Names one of two classes by the top bit of a pixel, after `read`."""

    def __init__(self, read):
        super().__init__()
        self.read = read

    def forward(self, images):
        levels = (255 * images[:, 0, 0, 0]).round().byte()
        return torch.eye(10)[1 + (self.read(levels) >> 7).long()]


def test_the_probes_find_the_bit_that_a_network_reads():
    labels = 1 + torch.arange(400) % 2
    pictures = (255 * (labels - 1)).byte().view(-1, 1, 1, 1)
    top = probes.measure(Reader(lambda levels: levels), pictures, labels)
    assert top["cover_found"] == [100] * 7 and top["hidden_found"] == [0] * 7
    third = probes.measure(Reader(lambda levels: reveal_picture(levels, 3)), pictures, labels)
    assert third["plane_loss"] == pytest.approx([0, 0, 50, 0, 0, 0, 0, 0], abs=6)
    assert third["hidden_found"] == [0, 0, 100, 100, 100, 100, 100]


def test_intervals_are_students():
    values = [74.1, 74.9, 73.8, 74.4, 75.0]
    estimate, expected = Estimate.of(values), stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate.mean - estimate.margin, estimate.mean + estimate.margin) == pytest.approx(expected)
    assert (f"{estimate:+.1f}", f"{Estimate.of([3]):.1f}") == ("+74.4 ± 0.6", "3.0")
