import copy
import io
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio

import undertint
from undertint import Cancelled, DoesNotFit, InputError, NothingFound
from undertint.envelope.keys import Keyring

OPEN = {"encryption": False}  # where the key is not the subject, this spares the test Argon2id


def test_the_papers_example(workspace):
    stego = undertint.encode(cover_image="photo.png", secret_data="text", encryption=True)
    stego.save("stego.png")
    revealed = undertint.decode(stego_image="stego.png", passphrase=stego.passphrase.upper().replace("-", " "))
    assert (revealed.text, revealed.value, revealed.data) == ("text", "text", b"text")
    assert (revealed.method, revealed.level, revealed.authenticated) == ("neural", "messenger", True)
    assert revealed.margin > 0
    before, after = np.asarray(Image.open("photo.png")), np.asarray(stego.image)
    assert stego.psnr == pytest.approx(peak_signal_noise_ratio(before, after), abs=0.01)
    assert stego.mse == pytest.approx(10 ** (-stego.psnr / 10))
    assert 0.9 < stego.ssim < 1
    assert stego.passphrase not in repr(stego) + str(stego.summary())


def test_a_message_comes_through_a_simulated_messenger(workspace):
    stego = undertint.encode("photo.jpg", "meet at noon", **OPEN)
    assert undertint.decode(undertint.simulate(stego.data)).text == "meet at noon"


def test_a_picture_is_a_path_bytes_a_file_an_image_or_an_array(workspace):
    stego = undertint.encode("small.png", "hello", method="lsb", **OPEN)
    path = stego.save("out.png")
    for source in (path, str(path), stego.data, io.BytesIO(stego.data), stego.image, np.asarray(stego.image)):
        assert undertint.decode(source).text == "hello"


def test_each_kind_of_secret_comes_back_as_what_it_was(workspace):
    Path("notes.txt").write_bytes(b"a file")
    volume, image = np.arange(24, dtype=np.int16).reshape(2, 3, 4), Image.new("LA", (5, 3), (7, 9))
    stego = undertint.encode("small.png", ["notes.txt", Path("notes.txt"), b"\0", image, volume], method="lsb", **OPEN)
    revealed = undertint.decode(stego.data)
    assert revealed.value[:3] == ["notes.txt", b"a file", b"\0"]
    assert (revealed.value[3].mode, revealed.value[3].tobytes()) == ("LA", image.tobytes())
    np.testing.assert_array_equal(revealed.value[4], volume, strict=True)
    assert Path("all/notes.txt") in revealed.save("all")


@pytest.mark.parametrize("method", ["neural", "lsb"])
def test_a_passphrase_never_falls_back_to_the_published_key(photo, method):
    stego = undertint.encode(photo, "forged", method=method, **OPEN)
    assert stego.passphrase is None
    assert not undertint.decode(stego.data).authenticated
    with pytest.raises(NothingFound):
        undertint.decode(stego.data, "the receiver's passphrase")


@pytest.mark.parametrize("cover", ["photo.jpg", "photo.png"])
def test_giving_up_stretches_the_passphrase_at_most_twice(workspace, monkeypatch, cover):
    salts, stretch = [], Keyring._stretch
    monkeypatch.setattr(Keyring, "_stretch", lambda keys, salt: salts.append(salt) or stretch(keys, salt))
    with pytest.raises(NothingFound):
        undertint.decode(cover, "any")
    assert len(salts) == 2


@pytest.mark.parametrize(
    ("cover", "choices", "format"),
    [
        ("photo.jpg", {}, "jpeg"),
        ("photo.jpg", {"survive": "file"}, "png"),
        ("photo.jpg", {"method": "adaptive"}, "jpeg"),
        ("photo.jpg", {"method": "lsb"}, "png"),
        ("photo.avif", {}, "jpeg"),
        ("photo.avif", {"method": "adaptive"}, "jpeg"),
        ("photo.avif", {"method": "lsb"}, "png"),
        ("photo.tif", {"method": "adaptive"}, "tiff"),
        ("photo.gif", {"method": "lsb"}, "png"),
        ("photo.png", {"format": "JPG"}, "jpeg"),
    ],
)
def test_the_format_is_the_covers_where_the_method_survives_it(workspace, photo, cover, choices, format):
    Image.fromarray(photo[:320, 100:500]).save(cover, quality=92) if cover != "photo.tif" else Image.fromarray(
        photo
    ).save(cover)
    stego = undertint.encode(cover, "hi", **choices, **OPEN)
    assert stego.format == stego.image.format.lower() == format
    assert undertint.decode(stego.data).text == "hi"


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"method": "lsb", "format": "jpeg"}, "erase"),
        ({"method": "adaptive", "format": "png"}, "would show"),
        ({"method": "lsb", "survive": "messenger"}, "survives nothing"),
        ({"method": "adaptive", "model": "."}, "no network"),
        ({"max_rate": 0.1}, "only the adaptive"),
        ({"method": "adaptive", "max_rate": float("nan")}, "rate"),
        ({"method": "jsteg"}, "neural, adaptive, lsb"),
        ({"survive": "printing"}, "edit, messenger, file"),
        ({"format": "gif"}, "png"),
        ({"model": "missing"}, "no model"),
        ({"passphrase": ""}, "empty"),
        ({"passphrase": "mine", "encryption": False}, "without encryption"),
    ],
)
def test_choices_that_lose_or_give_away_the_secret_are_refused(workspace, choices, cause):
    with pytest.raises(InputError, match=cause):
        undertint.encode("photo.jpg", "hi", **choices)


def test_adaptive_makes_no_lossless_file_from_a_webp_image_that_may_be_lossy(workspace, photo):
    for name, lossless in [("lossy.webp", False), ("exact.webp", True)]:
        Image.fromarray(photo[200:264, 300:396]).save(name, lossless=lossless)
    setting = {"method": "adaptive", "format": "png"}
    assert undertint.capacity(Image.open("exact.webp"), **setting) == undertint.capacity("exact.webp", **setting)
    image = Image.open("lossy.webp")
    with pytest.raises(InputError, match="was compressed with loss, so"):
        undertint.capacity(image, **setting)
    image.load()
    with pytest.raises(InputError, match="Pass the file"):
        undertint.capacity(image, **setting)


@pytest.mark.parametrize("format", ["jpeg", "png"])
def test_adaptive_sends_a_lossy_transparent_cover_to_another_method(workspace, format):
    Image.new("RGBA", (32, 32), (9, 9, 9, 99)).save("clear.webp")
    with pytest.raises(InputError, match=r"transparent parts\.\nUse --method neural"):
        undertint.encode("clear.webp", "hi", method="adaptive", format=format, **OPEN)


def test_a_copy_of_a_stego_saves_in_its_own_format_only(workspace):
    stego = undertint.encode("small.png", "hi", method="lsb", **OPEN)
    for twin in (pickle.loads(pickle.dumps(stego)), copy.deepcopy(stego)):
        assert twin == stego
        assert twin.save("out.png", force=True).read_bytes() == stego.data
        with pytest.raises(InputError, match="its own format"):
            twin.save("out.bmp")
    assert undertint.decode(stego.save("out.bmp")).text == "hi"


def test_a_closing_slash_saves_one_secret_into_a_folder(workspace):
    revealed = undertint.decode(undertint.encode("small.png", "hi", method="lsb", **OPEN).data)
    assert revealed.save("out/") == [Path("out/message.txt")]


@pytest.mark.parametrize(("first", "second"), [("neural", "lsb"), ("lsb", "neural"), ("adaptive", "adaptive")])
def test_a_cover_that_opens_with_this_passphrase_is_refused(photo, first, second):
    used = undertint.encode(photo, "old", method=first, **OPEN).data
    with pytest.raises(InputError, match="already holds"):
        undertint.encode(used, "new", method=second, **OPEN)


def test_a_cropped_copy_of_such_a_cover_is_refused_too(photo):
    cropped = undertint.simulate(undertint.encode(photo, "old", survive="edit", **OPEN).data, "crop=0.8")
    with pytest.raises(InputError, match="already holds"):
        undertint.encode(cropped, "new", method="lsb", **OPEN)


def test_a_used_cover_takes_another_passphrase(photo):
    used = undertint.encode(photo[:64, :64], "old", method="lsb", passphrase="one!").data
    assert undertint.decode(undertint.encode(used, "new", method="lsb", passphrase="two!").data, "two!").text == "new"


@pytest.mark.parametrize("grey", [0, 128, 255])
@pytest.mark.parametrize("method", ["neural", "lsb"])
def test_flat_black_and_white_covers_work(grey, method):
    stego = undertint.encode(np.full((384, 384, 3), grey, np.uint8), "hi", method=method, **OPEN)
    assert undertint.decode(stego.data).text == "hi"


def test_a_rotated_phone_photo_comes_out_upright(workspace, photo):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(photo)).save("phone.jpg", quality=92, exif=exif)
    stego = undertint.encode("phone.jpg", "hi", format="png", **OPEN)
    assert peak_signal_noise_ratio(photo, np.asarray(stego.image)) > 30


def test_fit_shrinks_only_when_asked_and_says_so(workspace):
    with pytest.raises(DoesNotFit, match="--fit"):
        undertint.encode("small.png", ["exact", Path("photo.png")], method="lsb", **OPEN)
    stego = undertint.encode("small.png", ["exact", Path("photo.png")], method="lsb", fit=True, **OPEN)
    text, picture = undertint.decode(stego.data).secrets
    assert (text.value, text.reduced, picture.reduced) == ("exact", False, True)
    assert Image.open(io.BytesIO(picture.data)).width > 100
    assert len(stego.losses) == 1


def test_a_refusal_says_why_fit_did_not_help(workspace):
    table = np.random.default_rng(0).random((1000, 3))
    with pytest.raises(DoesNotFit, match=r"small\.png holds.*\n.*it is a list or a table"):
        undertint.encode("small.png", table, method="lsb", fit=True, **OPEN)


@pytest.mark.parametrize(("share", "warned"), [(0.1, False), (0.9, True)])
def test_a_change_that_may_show_gets_a_note(photo, share, warned):
    cover = photo[:64, :64]
    secret = np.random.default_rng(0).bytes(int(share * undertint.capacity(cover, method="lsb")))
    notes = undertint.encode(cover, secret, method="lsb", **OPEN).notes
    assert any("may be visible" in note for note in notes) == warned


def test_progress_reports_and_cancels(photo):
    seen = []
    undertint.encode(photo, "hi", method="lsb", progress=lambda stage, done: seen.append(done), **OPEN)
    assert all(0 <= done <= 1 for done in seen)
    assert seen[-1] == 1
    with pytest.raises(Cancelled):
        undertint.encode(photo, "hi", method="lsb", progress=lambda stage, done: stage != "verifying", **OPEN)
    with pytest.raises(Cancelled):
        undertint.decode(photo, progress=lambda stage, done: False)


def test_every_public_name_loads():
    assert all(callable(getattr(undertint, name)) for name in undertint.__all__)
    assert not hasattr(undertint, "encoder")


@pytest.mark.parametrize("words", ["--help", "--version", "encode --help", "batch decode --help"])
def test_help_loads_no_library(words):
    script = f"""
import sys
before = set(sys.modules)
import undertint.cli
try:
    undertint.cli.main({words.split()})
finally:
    print(*{{name.partition(".")[0] for name in set(sys.modules) - before}} - sys.stdlib_module_names, file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "undertint" in done.stdout
    assert done.stderr.split() == ["undertint"]


@pytest.mark.parametrize("name", ["large.jpg", "large.tiff"])
def test_pillows_own_pixel_limit_neither_warns_nor_refuses(workspace, photo, monkeypatch, recwarn, name):
    Image.fromarray(photo).save(name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", photo[..., 0].size - 1)
    assert undertint.fit(Path(name), 400).losses
    assert undertint.encode(name, "hello", method="lsb", encryption=False).image.size == photo.shape[1::-1]
    assert not [warning for warning in recwarn if warning.category is Image.DecompressionBombWarning]
