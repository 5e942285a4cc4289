import pickle
from collections import namedtuple

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision import tv_tensors
from torchvision.transforms import v2

from undertint.augment import StegoMix, pairing, pixels, targets
from undertint.errors import InputError

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def pictures(count=10, channels=3, rows=6, columns=5):
    return torch.randint(256, (count, channels, rows, columns), dtype=torch.uint8, generator=seeded(1))


def mixed(images, labels=None, **options):
    """Each sample is its own class, so the labels tell who was hidden in whom."""
    labels = torch.arange(len(images)) if labels is None else labels
    return StegoMix(**{"num_classes": len(images), "generator": seeded()} | options)(images, labels)


def partners_of(rows):
    return (rows - 0.999 * rows.diag().diag()).argmax(1)


@pytest.mark.parametrize("k", range(1, 8))
def test_the_low_bits_are_the_partners_high_bits(k):
    images = pictures()
    result, rows = mixed(images, p=1, bits=k)
    cover, secret = images.long(), images[partners_of(rows)].long()
    assert torch.equal(result.long(), cover - cover % 2**k + secret // 2 ** (8 - k))
    assert rows.sum(1).eq(2).all() and rows.diag().eq(1).all()


def depths(count, **options):
    """Black and white pictures alternate, so white hidden in black reads 2**k - 1."""
    shade = torch.arange(count) % 2
    result, _ = mixed((255 * shade).byte().view(-1, 1, 1, 1), shade, num_classes=2, **options)
    return (result.flatten()[::2].float() + 1).log2().long().bincount(minlength=8) / (count / 4)


def test_the_defaults_mix_half_of_the_samples_with_k_uniform():
    assert depths(80_000)[1:].tolist() == pytest.approx([0.5 / 7] * 7, abs=0.007)


def test_k_follows_its_weights():
    assert depths(40_000, p=1, bits={2: 1, 7: 3})[1:].tolist() == pytest.approx([0, 0.25, 0, 0, 0, 0, 0.75], abs=0.02)


def test_every_other_sample_is_as_likely_a_partner():
    mix = StegoMix(4, p=1, generator=seeded())
    counts = sum(mix(pictures(4), torch.arange(4))[1] for _ in range(4000))
    assert (counts[~torch.eye(4, dtype=torch.bool)] / 4000).tolist() == pytest.approx([1 / 3] * 12, abs=0.03)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    shape=st.tuples(st.integers(1, 9), st.sampled_from([1, 3]), st.integers(1, 9), st.integers(1, 9)),
    dtype=st.sampled_from([torch.float32, torch.float64, torch.float16]),
    layout=st.sampled_from([torch.contiguous_format, torch.channels_last]),
    normalised=st.booleans(),
    variant=st.sampled_from([{}, {"area": 0.4}, {"shift": 0.3}]),
)
def test_every_type_and_layout_gives_the_same_picture(shape, dtype, layout, normalised, variant):
    images = pictures(*shape)
    expected, expected_rows = mixed(images, **variant)
    options = {"mean": MEAN[: shape[1]], "std": STD[: shape[1]]} if normalised else {}
    prepare = v2.Normalize(**options) if normalised else torch.clone
    floats = prepare(images / 255).to(dtype).contiguous(memory_format=layout)
    before = floats.clone()
    result, rows = mixed(floats, **variant, **options)
    assert result.dtype == dtype and result.is_contiguous(memory_format=layout)
    torch.testing.assert_close(result.float(), prepare(expected / 255), atol=2e-3, rtol=0)
    assert torch.equal(rows, expected_rows) and torch.equal(floats, before)


@pytest.mark.parametrize("labels", ["both", "normalised", "weighted", "amplitude"])
def test_the_path_for_devices_agrees_with_the_cpus(monkeypatch, labels):
    images = pictures().contiguous(memory_format=torch.channels_last)
    expected = StegoMix(labels=labels, generator=seeded())(images, torch.arange(10))
    monkeypatch.setattr(pairing, "cheapest", lambda tensor: tensor)
    monkeypatch.setattr(targets, "cheapest", lambda tensor: tensor)
    monkeypatch.setattr(pixels, "_fused", pixels._portable)
    result = StegoMix(labels=labels, generator=seeded())(images, torch.eye(10))
    torch.testing.assert_close(result, expected)
    assert result[0].is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("labels", ["both", "normalised", "weighted"])
@pytest.mark.parametrize("generator", [None, seeded()])
@pytest.mark.parametrize(
    ("dtype", "options"),
    [(torch.uint8, {}), (torch.float32, {}), (torch.float16, {"mean": MEAN, "std": STD, "area": 0.5, "shift": 0.2})],
)
def test_no_value_is_read_back_from_a_device(labels, generator, dtype, options):
    """Meta tensors have no values: whatever would make the host wait for a GPU raises here."""
    mix = StegoMix(labels=labels, label_smoothing=0.1, generator=generator, **options)
    mix._range_checked.add(torch.device("meta"))
    images, rows = mix(pictures().to("meta", dtype), torch.arange(10, device="meta"))
    assert images.is_meta and rows.is_meta and images.dtype == dtype and rows.shape == (10, 10)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_on_a_gpu():
    images, labels = (pictures() / 255).cuda(), torch.arange(10).cuda()
    torch.testing.assert_close(mixed(images, labels), mixed(images.cpu()), check_device=False)
    with pytest.raises(InputError, match="mean="):
        mixed(images - 1, labels)
    mix = StegoMix()
    mix(images, labels)
    torch.cuda.set_sync_debug_mode("error")
    try:
        mix(images, labels)
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_threads_and_strides_change_nothing(monkeypatch):
    images = (pictures(rows=12) / 255)[:, :, ::2]
    expected = mixed(images.contiguous())
    monkeypatch.setattr(pixels, "VALUES_PER_THREAD", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    torch.testing.assert_close(mixed(images), expected, atol=0, rtol=0)
    images[-1, 0, 0, 0] = 2
    with pytest.raises(InputError):
        mixed(images)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_samples_that_are_not_mixed_are_not_even_rounded(dtype):
    images = torch.rand(40, 3, 4, 4, generator=seeded(2)).to(dtype)
    result, rows = mixed(images)
    alone = rows.sum(1) == 1
    assert 0 < alone.sum() < 40 and torch.equal(result[alone], images[alone])


def test_a_batch_of_one_is_left_alone():
    result, rows = mixed(pictures(1), torch.tensor([2]), num_classes=3, p=1)
    assert torch.equal(result, pictures(1)) and rows.tolist() == [[0, 0, 1]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [1, 1, 0]),
        ({"labels": "normalised"}, [0.5, 0.5, 0]),
        ({"labels": "weighted"}, [0.75, 0.25, 0]),
        ({"labels": "weighted", "area": 0.5}, [0.875, 0.125, 0]),
        ({"labels": "amplitude"}, [252 / 255, 3 / 255, 0]),
        ({"labels": "normalised", "label_smoothing": 0.3}, [0.45, 0.45, 0.1]),
    ],
)
@pytest.mark.parametrize("labels", [torch.tensor([0, 1]), torch.tensor([0, 1]).byte(), torch.eye(3)[:2].long()])
def test_labels(options, expected, labels):
    _, rows = StegoMix(3, p=1, bits=2, **options)(pictures(2), labels)
    assert rows.dtype == torch.float32 and rows[0].tolist() == pytest.approx(expected)


def test_soft_labels_and_pairs_of_one_class():
    soft = torch.tensor([[0.8, 0.2], [0.4, 0.6]])
    assert StegoMix(None, p=1)(pictures(2), soft)[1][0].tolist() == pytest.approx([0.8, 0.6])
    assert StegoMix(None, p=1, labels="normalised")(pictures(2), soft)[1][0].tolist() == pytest.approx([0.6, 0.4])
    assert StegoMix(2, p=1)(pictures(2), torch.tensor([1, 1]))[1].tolist() == [[0, 1], [0, 1]]
    assert soft.tolist() == torch.tensor([[0.8, 0.2], [0.4, 0.6]]).tolist()


def test_a_patch_has_the_stated_area():
    images = torch.tensor([0, 255], dtype=torch.uint8).view(2, 1, 1, 1).expand(2, 3, 16, 16)
    changed = mixed(images, p=1, area=0.25)[0] != images
    assert changed.float().mean((1, 2, 3)).tolist() == [0.25, 0.25]
    assert changed.any(3).sum(2).eq(8).all()


def test_a_shift_moves_the_hidden_image_and_leaves_the_cover():
    images = torch.zeros(2, 1, 16, 16, dtype=torch.uint8)
    images[0, 0, 2, 2], images[1, 0, 8, 8] = 240, 240
    mix, places = StegoMix(p=1, bits=4, shift=0.125, generator=seeded()), set()
    for _ in range(300):
        result = mix(images, torch.arange(2))[0][0, 0]
        assert result[2, 2] == 240 and result.sum() == 255
        places.add(tuple((result == 15).nonzero()[0].tolist()))
    assert places == {(y, x) for y in range(6, 11) for x in range(6, 11)}


def test_a_generator_repeats_and_leaves_torchs_own_alone():
    state = torch.get_rng_state()
    assert torch.equal(mixed(pictures())[0], mixed(pictures())[0])
    assert torch.equal(torch.get_rng_state(), state)


def test_it_can_be_pickled():
    mix = StegoMix(generator=seeded(), labels="weighted", mean=MEAN, std=STD)
    mix(pictures() / 255, torch.arange(10))
    copy = pickle.loads(pickle.dumps(mix))
    torch.testing.assert_close(copy(pictures() / 255, torch.arange(10)), mix(pictures() / 255, torch.arange(10)))


def test_batches_keep_their_structure():
    images, labels = pictures(), torch.arange(10)
    expected, rows = mixed(images)

    def mix(*batch, **options):
        return StegoMix(generator=seeded(), **options)(*batch)

    result = mix({"name": "a", "image": tv_tensors.Image(images), "label": labels})
    assert result["name"] == "a" and type(result["image"]) is tv_tensors.Image
    assert torch.equal(result["image"], expected) and torch.equal(result["label"], rows)
    assert torch.equal(mix([images, {"labels": labels}])[1]["labels"], rows)
    assert torch.equal(mix(images, labels, labels + 1)[2], labels + 1)
    assert torch.equal(mix(namedtuple("Batch", "x y")(images, labels)).x, expected)
    assert torch.equal(mix({"x": images, "y": labels}, labels_getter=lambda batch: batch["y"])["x"], expected)
    video, _ = mix(tv_tensors.Video(torch.stack([images, images], 1)), labels)
    assert type(video) is tv_tensors.Video and torch.equal(video[:, 1], expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
@pytest.mark.parametrize("value", [-0.01, 1.01, float("nan"), float("inf")])
@pytest.mark.parametrize("p", [0, 1])
def test_values_outside_the_unit_range_name_the_way_out(dtype, value, p):
    images, mix = (pictures() / 255).to(dtype), StegoMix(p=p)
    mix(images, torch.arange(10))
    images[7, 2, 3, 4] = value
    with pytest.raises(InputError, match="mean= and std="):
        mix(images, torch.arange(10))


@pytest.mark.parametrize(
    "options",
    [
        *({"bits": bits} for bits in (0, 8, (0, 7), (5, 2), (1, 2, 3), 2.5, "17", {}, {8: 1}, {1: -1}, {1: 0})),
        *({"p": p} for p in (-0.1, 1.1, float("nan"))),
        {"num_classes": 0},
        {"labels": "soft"},
        {"area": 0},
        {"shift": 2},
        {"label_smoothing": 2},
        {"mean": MEAN},
        {"mean": MEAN, "std": (1, 0, 1)},
        {"labels_getter": "labels"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        StegoMix(**options)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ((pictures(),), "labels as a tensor"),
        ((pictures()[0], 3), "works on batches"),
        ((pictures(), torch.arange(9)), r"\(10, 3, 6, 5\)"),
        ((pictures(3)[0], torch.arange(3)), r"\(3, 6, 5\)"),
        ((pictures(0), torch.arange(0)), "not empty"),
        ((pictures().long(), torch.arange(10)), "uint8 or float"),
        ((pictures(), torch.arange(10) + 1), "from 1 to 10"),
        ((pictures(), torch.arange(10) - 1), "from -1 to 8"),
        ((pictures(), torch.zeros(10)), "integers"),
        ((pictures(), torch.zeros(10, 4)), "num_classes=4"),
        (("picture", torch.arange(10)), "no image tensor"),
        ((pictures(), torch.arange(10), tv_tensors.Mask(pictures())), "Mask"),
    ],
)
def test_bad_batches_are_refused(batch, message):
    with pytest.raises(InputError, match=message):
        StegoMix()(*batch)


@pytest.mark.parametrize("k", range(1, 8))
def test_floats_mix_exactly_as_bytes_do_for_every_pair_of_levels(k):
    levels = torch.arange(256, dtype=torch.uint8).expand(256, 256)
    images = torch.stack([levels, levels.T])[:, None]
    result, _ = mixed(images / 255, p=1, bits=k)
    assert torch.equal((255 * result).round().byte(), mixed(images, p=1, bits=k)[0])
