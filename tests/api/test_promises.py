"""Nothing is written unverified; decode gives the exact bytes or an error; capacity is true."""

import io
import random
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image

import undertint
from undertint import DoesNotFit, InputError, NothingFound, Secret, UndertintError
from undertint.imaging.reading import load
from undertint.methods import lsb

OPEN = {"encryption": False}
SETTINGS = [
    {"survive": "edit"},
    {"survive": "messenger"},
    {"survive": "messenger", "format": "jpeg"},
    {"survive": "file"},
    {"method": "adaptive"},
    {"method": "adaptive", "format": "jpeg", "max_rate": 0.4},
    {"method": "lsb"},
]


def quick(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


def noise(size):
    return random.Random(size).randbytes(size)


@pytest.fixture
def attempts(monkeypatch):
    """Make lsb offer one attempt for each of the given changes to its real one."""

    def offer(*changes):
        real = lsb.attempts
        monkeypatch.setattr(lsb, "attempts", lambda *call: (change(next(real(*call))) for change in changes))

    return offer


def blank(attempt):
    file = io.BytesIO()
    Image.new("RGB", (96, 64)).save(file, "png")
    return replace(attempt, data=file.getvalue())  # its `pixels` still hold the message


def fragile(attempt):
    return replace(attempt, trials={"untouched": lambda picture: picture, "darkened": lambda p: load(p.pixels // 2)})


@pytest.mark.parametrize(("change", "trial"), [(blank, "the file itself"), (fragile, "darkened")])
def test_a_picture_that_does_not_read_back_is_never_written(workspace, command, files, attempts, change, trial):
    attempts(change)
    before = files()
    done = command("encode", "small.png", "-t", "hi", "--method", "lsb", "--no-encryption", "-o", "out.png")
    assert done.status == 3
    assert trial in done.err
    assert files() == before


def test_the_first_attempt_that_reads_back_is_kept(workspace, attempts):
    attempts(blank, fragile, lambda attempt: replace(attempt, trials={"third": lambda picture: picture}), None)
    assert undertint.encode("small.png", "hi", method="lsb", **OPEN).trials == ("third",)


def test_a_picture_that_gives_back_another_secret_is_refused(workspace, attempts):
    other = undertint.encode("small.png", "another", method="lsb", **OPEN).data
    attempts(lambda attempt: replace(attempt, data=other))
    with pytest.raises(DoesNotFit, match="did not come back"):
        undertint.encode("small.png", "hi", method="lsb", **OPEN)


def test_save_verifies_again_for_another_suffix_or_refuses(workspace):
    stego = undertint.encode("small.png", "hi", method="lsb", **OPEN)
    assert stego.save("same.PNG").read_bytes() == stego.data
    assert Image.open(stego.save("other.webp")).format == "WEBP"
    assert undertint.decode("other.webp").text == "hi"
    with pytest.raises(InputError, match="erase"):
        stego.save("lost.jpg")
    assert not Path("lost.jpg").exists()


def test_save_overwrites_only_with_force_and_never_an_input(workspace, files):
    stego = undertint.encode("photo.png", Path("small.png"), method="lsb", **OPEN)
    Path("taken.png").write_bytes(b"mine")
    before = files()
    for path, force in [("taken.png", False), ("photo.png", True), ("small.png", True)]:
        with pytest.raises(InputError):
            stego.save(path, force)
    assert files() == before
    assert stego.save("taken.png", force=True).read_bytes() == stego.data


one_secret = st.one_of(
    st.text(),
    st.binary(),
    st.builds(Secret, st.just("file"), st.text(min_size=1, max_size=40), st.binary()),
    arrays.arrays(st.sampled_from(["u1", "<i2", "<f4", "?"]), arrays.array_shapes(max_dims=3, max_side=3)),
)


@quick(40)
@given(st.lists(one_secret, min_size=1, max_size=4))
def test_any_secrets_come_back_exactly(photo, secrets):
    revealed = undertint.decode(undertint.encode(photo[:64, :64], secrets, method="lsb", **OPEN).data)
    for sent, received in zip(secrets, revealed.secrets, strict=True):
        if isinstance(sent, np.ndarray):
            np.testing.assert_array_equal(received.value, sent, strict=True)
        else:
            assert sent == (received if isinstance(sent, Secret) else received.value)


@pytest.fixture(
    scope="module", params=[{}, {"method": "adaptive", "format": "jpeg", "max_rate": 0.4}, {"method": "lsb"}], ids=str
)
def stego(request, photo):
    return undertint.encode(photo[70:326, 170:426], noise(40), **request.param, **OPEN)


@quick(6)
@given(st.integers(0, 200), st.integers(0, 200), st.integers(1, 256), st.integers(1, 40))
def test_damaged_pixels_give_the_exact_bytes_or_nothing(stego, top, left, side, strength):
    pixels = np.array(stego.image, np.int16)
    patch = pixels[top : top + side, left : left + side]
    patch += np.random.default_rng(0).integers(-strength, strength + 1, patch.shape, np.int16)
    with suppress(NothingFound):
        assert undertint.decode(pixels.clip(0, 255).astype(np.uint8)).data == noise(40)


@quick(8)
@given(st.floats(0, 1), st.binary(max_size=8), st.integers(0, 8) | st.just(10**9))
def test_a_damaged_file_gives_the_exact_bytes_or_an_error(stego, place, inserted, removed):
    at = int(place * len(stego.data))
    with suppress(UndertintError):
        assert undertint.decode(stego.data[:at] + inserted + stego.data[at + removed :]).data == noise(40)


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_as_many_random_bytes_as_the_capacity_fit_and_come_back(photo, setting):
    holds = undertint.capacity(photo, **setting)
    secret = Secret("file", "quarterly report (final).pdf", noise(holds))
    stego = undertint.encode(photo, secret, **setting, **OPEN)
    assert 0 < undertint.size_of(secret) == stego.used == stego.capacity == holds
    assert undertint.decode(stego.data).secrets == [secret]


@quick(12)
@given(st.integers(16, 90), st.integers(16, 90), st.booleans())
def test_capacity_is_true_and_tight_for_any_shape(photo, height, width, grey):
    cover = photo[:height, :width, 0] if grey else photo[:height, :width]
    if holds := undertint.capacity(cover, method="lsb"):
        assert undertint.encode(cover, noise(holds), method="lsb", **OPEN).used == holds
    with pytest.raises(DoesNotFit) as refusal:
        undertint.encode(cover, noise(holds + 100), method="lsb", **OPEN)
    assert refusal.value.needed > refusal.value.available == holds


@pytest.mark.parametrize(
    ("setting", "size", "way"),
    [
        (["--survive", "edit"], None, "--survive messenger"),
        ([], None, "--survive file"),
        ([], 400_000, "--method lsb"),
        (["--method", "adaptive"], None, "--max-rate"),
    ],
)
def test_a_refusal_names_both_sizes_and_a_way_out_that_works(workspace, command, setting, size, way):
    holds = command("capacity", "photo.png", *setting, "--json").json["capacity"]
    Path("big.bin").write_bytes(noise(size or holds + 100))
    encode = ["encode", "photo.png", "big.bin", "--no-encryption", "-o", "out.png"]
    refusal = command(*encode, *setting, "--json")
    assert (refusal.status, refusal.json["available"]) == (3, holds)
    assert refusal.json["needed"] >= Path("big.bin").stat().st_size
    [advice] = re.findall(r"--[a-z-]+ ?\S*", refusal.err)
    assert advice.startswith(way)
    assert command(*encode, *setting, *advice.split()).status == 0


def test_a_refusal_offers_nothing_that_would_not_work(photo):
    with pytest.raises(DoesNotFit, match="larger photo") as refusal:
        undertint.encode(photo[:256, :256], noise(200_000), **OPEN)
    assert "--" not in str(refusal.value)


def test_a_cover_that_holds_nothing_is_blamed_and_not_the_secret(photo):
    with pytest.raises(DoesNotFit, match=r"too small or too plain.*\nUse another photo"):
        undertint.encode(photo[:2, :2], "hi", **OPEN)
    clear = np.dstack([photo[:160, :160], np.zeros((160, 160), np.uint8)])
    with pytest.raises(DoesNotFit, match=r"too transparent.*\n.*--survive file"):
        undertint.encode(clear, "hi", **OPEN)


@pytest.mark.parametrize("opened", [Image.open, io.FileIO])
def test_save_never_overwrites_the_file_behind_an_open_cover(workspace, photo, opened):
    Image.fromarray(photo).save("original.png")
    with opened("original.png") as cover:
        stego = undertint.encode(cover, "hello", method="lsb", **OPEN)
    with pytest.raises(InputError, match="would be lost"):
        stego.save("original.png", force=True)


def test_fit_leaves_alone_what_fits_by_its_own_count(photo):
    secret = Image.fromarray(photo[:40, :40])
    assert undertint.fit(secret, undertint.size_of(secret)).losses == []
    with pytest.raises(InputError, match="whole number"):
        undertint.fit(secret, "3000")
