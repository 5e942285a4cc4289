"""The lsb and adaptive methods, through the interface that all methods share."""

import io
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms
from skimage import data

from undertint.envelope.keys import Key, Keyring
from undertint.errors import Cancelled, DoesNotFit, InputError
from undertint.imaging.coefficients.codec import Coefficients
from undertint.imaging.coefficients.structure import Structure
from undertint.imaging.reading import load
from undertint.methods import adaptive, lsb, salt
from undertint.methods.contract import Options
from undertint.methods.shuffle import Shuffle, reach

KEYS = Keyring(None)
RNG = np.random.default_rng(0)
CAT = data.chelsea()[40:240, 100:351]
PNG, JPEG = Options("png"), Options("jpeg")
both_methods = pytest.mark.parametrize("method", [lsb, adaptive], ids=["lsb", "adaptive"])


def saved(pixels, format="JPEG", mode=None, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, format, **options)
    return file.getvalue()


def hidden(method, cover, message, options=PNG, keys=KEYS):
    """The stego picture, once its message has come back."""
    stego = load(next(method.attempts(load(cover), message, keys, options, None)).data)
    assert method.read(stego, keys, options).message == message
    return stego


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(1, 70_000), st.integers(0, 70_000))
def test_a_shuffle_is_a_permutation_and_any_part_stands_alone(count, start):
    shuffle, size = Shuffle(Key(bytes(32)), "test", count), reach(count)
    whole = shuffle.places(0, size)
    assert np.array_equal(np.sort(whole), np.arange(size))
    assert np.array_equal(shuffle.places(start % size, size), whole[start % size :])


@pytest.mark.parametrize("count", [384, 385, 1000, 4099, 600_001])
def test_the_pool_and_the_others_share_out_the_samples(count):
    pool = salt.Pool(count)
    others = pool.other(np.arange(pool.others, dtype=np.uint32))
    assert np.array_equal(np.sort(np.concatenate([pool.places, others])), np.arange(count))


COVERS = {
    "colour": CAT,
    "grey": CAT[..., 1],
    "grey stored as colour": CAT[..., [1, 1, 1]],
    "16-bit": CAT.astype(np.uint16) * 256 + RNG.integers(0, 256, CAT.shape, np.uint16),
    "alpha": np.dstack([CAT, CAT[..., 0] // 128 * CAT[..., 1]]),
    "48 x 48": CAT[:48, :48],
}


@both_methods
@pytest.mark.parametrize("format", ["png", "webp", "tiff"])
@pytest.mark.parametrize("pixels", COVERS.values(), ids=COVERS)
def test_the_capacity_is_true_and_alpha_stays(method, format, pixels):
    cover, options = load(pixels), Options(format)
    room = method.capacity(cover, options)
    stego = hidden(method, cover, RNG.bytes(room), options)
    assert np.array_equal(stego.alpha, cover.alpha)
    with pytest.raises(DoesNotFit) as refusal:
        hidden(method, cover, bytes(room + 1), options)
    assert (refusal.value.needed, refusal.value.available) == (room + 1, room)


@pytest.mark.parametrize("depth", range(1, 8))
def test_lsb_uses_the_fewest_bits(depth):
    length = lsb.capacity(load(CAT), PNG) * depth // 7 - 20
    assert int((hidden(lsb, CAT, RNG.bytes(length)).pixels ^ CAT).max()).bit_length() == depth


def test_lsb_spreads_a_short_message_over_a_white_cover():
    changed = hidden(lsb, np.full((256, 256, 3), 255, np.uint8), bytes(1000)).pixels != 255
    per_square = changed.reshape(4, 64, 4, 64, 3).sum(axis=(1, 3, 4))
    assert per_square.min() > 180 and per_square.max() < 340


@pytest.mark.parametrize(("method", "options"), [(lsb, PNG), (adaptive, PNG), (adaptive, JPEG)])
def test_only_the_right_passphrase_and_method_read_it_with_one_stretch(method, options, monkeypatch):
    stego = hidden(method, CAT, b"noon", options, Keyring(b"right"))
    stretched, stretch = [], Keyring._stretch
    monkeypatch.setattr(Keyring, "_stretch", lambda keys, value: stretched.append(value) or stretch(keys, value))
    wrong = Keyring(b"wrong")
    assert [each.read(stego, wrong, options) for each in (lsb, adaptive)] == [None, None]
    assert len(stretched) == 1
    assert method.read(stego, KEYS, options) is None


@both_methods
def test_each_picture_has_a_new_salt_and_the_same_zeros_look_different(method):
    first, second = (hidden(method, CAT, bytes(60)) for _ in range(2))
    assert salt.find(first).salt != salt.find(second).salt
    changed = [stego.pixels != CAT for stego in (first, second)]
    assert (changed[0] & changed[1]).sum() < changed[0].sum() / 3


@both_methods
def test_damage_gives_the_message_or_nothing(method):
    stego, outcomes = hidden(method, CAT[:64, :64], b"exact").pixels, set()
    for count in (1, 3, 10, 100, 1000):
        damaged = stego.copy()
        damaged.flat[RNG.choice(damaged.size, count)] ^= 1
        reading = method.read(load(damaged), KEYS, PNG)
        outcomes.add(reading and reading.message)
    assert None in outcomes and outcomes <= {None, b"exact"}


@pytest.mark.parametrize(("method", "options"), [(lsb, PNG), (adaptive, PNG), (adaptive, JPEG)])
@pytest.mark.parametrize("side", [1, 7, 11])
def test_a_tiny_cover_holds_nothing(method, options, side):
    cover = load(CAT[:side, :side] if options is PNG else saved(CAT[:side, :side]))
    assert method.capacity(cover, options) == 0
    assert method.read(cover, KEYS, options) is None
    with pytest.raises(DoesNotFit):
        hidden(method, cover, b"", options)


@both_methods
def test_progress_can_cancel(method):
    with pytest.raises(Cancelled):
        next(method.attempts(load(CAT), b"x", KEYS, PNG, lambda stage, done: stage != "hiding"))


def test_an_adaptive_png_is_the_file_that_opencv_writes():
    for pixels in (CAT, COVERS["grey"], COVERS["16-bit"], COVERS["alpha"]):
        file = hidden(adaptive, pixels, b"noon").data
        assert (
            file == cv2.imencode(".png", cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED))[1].tobytes()
        )


def test_an_adaptive_png_keeps_a_profile_and_grey_with_alpha():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert hidden(adaptive, saved(CAT, "PNG", icc_profile=profile), b"noon").profile == profile
    assert np.array_equal(hidden(adaptive, COVERS["alpha"][..., 2:], b"noon").alpha, COVERS["alpha"][..., 3])


def test_a_jpeg_that_adaptive_cannot_rewrite_gets_its_advice_on_a_line_that_the_page_drops():
    file = saved(CAT, progressive=True)
    with pytest.raises(InputError, match=r"scans are missing\.\nUse --method neural"):
        hidden(adaptive, file[: file.rindex(b"\xff\xda")] + b"\xff\xd9", b"x", JPEG)


def test_adaptive_leaves_flat_saturated_and_transparent_parts_even_when_full():
    cover = np.dstack([CAT, np.full(CAT.shape[:2], 255, np.uint8)])
    cover[:50, :, :3], cover[150:, :, 3] = 120, 0
    cover[100::2, ::3, 0], cover[101::2, ::3, 1] = 255, 0
    options = Options(max_rate=9)
    stego = hidden(adaptive, cover, RNG.bytes(adaptive.capacity(load(cover), options)), options)
    changes = stego.pixels.astype(int) - cover[..., :3]
    assert np.unique(changes).tolist() == [-1, 0, 1]
    assert not changes[:50].any() and not changes[150:].any()
    assert not changes[np.isin(cover[..., :3], (0, 255))].any()


def test_adaptive_keeps_grey_grey():
    pixels = hidden(adaptive, CAT[..., [1, 1, 1]], b"noon").pixels
    assert (pixels == pixels[..., :1]).all()


@pytest.mark.parametrize("options", [PNG, JPEG])
def test_adaptive_needs_only_a_patch_of_texture_and_refuses_none(options):
    cover = np.full((600, 600, 3), 200, np.uint8)
    with pytest.raises(DoesNotFit, match="flat"):
        hidden(adaptive, cover, b"x", options)
    cover[200:400, 200:400] = CAT[:, :200]
    hidden(adaptive, cover, RNG.bytes(adaptive.capacity(load(cover), options)), options)


def test_the_limit_grows_with_the_square_root_and_a_rate_replaces_it():
    small, large = (load(RNG.integers(1, 255, (side, side), np.uint8)) for side in (200, 400))
    assert adaptive.capacity(large, PNG) + 16 == pytest.approx(2 * (adaptive.capacity(small, PNG) + 16), abs=2)
    assert adaptive.capacity(large, Options(max_rate=0.25)) + 16 == 400 * 400 // 4 // 8


@pytest.mark.parametrize("quality", [40, 100])
@pytest.mark.parametrize(
    "kind",
    [{}, {"progressive": True}, {"mode": "L", "optimize": True}, {"mode": "CMYK", "restart_marker_rows": 2}],
    ids=str,
)
@pytest.mark.parametrize("rate", [None, 0.4, 99])
def test_a_jpeg_holds_its_capacity_in_steps_of_one(kind, quality, rate):
    pixels = CAT.copy()
    pixels[:32], pixels[48:56, ::2] = 77, 255
    cover, options = load(saved(pixels, quality=quality, **kind)), Options("jpeg", max_rate=rate)
    stego = hidden(adaptive, cover, RNG.bytes(adaptive.capacity(cover, options)), options)
    before, after = (Coefficients(Structure(picture.data)).first for picture in (cover, stego))
    assert np.abs(after - before).max() == 1
    assert np.array_equal(after[:4], before[:4])


def test_a_jpeg_keeps_its_structure_and_look_and_no_other_metadata():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = 6, "private"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    extras = {"exif": exif, "icc_profile": profile, "comment": "private", "xmp": b"<private/>"}
    cover = saved(CAT, subsampling=1, restart_marker_rows=1, **extras) + b"private"

    stego = hidden(adaptive, cover, b"noon", JPEG)

    before, after = ([(s.marker, s.body) for s in Structure(file).segments] for file in (cover, stego.data))
    assert [marker for marker, _ in after if marker >= 0xE0] == [0xE0, 0xE1, 0xE2]
    assert [pair for pair in after if pair[0] < 0xE0] == [pair for pair in before if pair[0] < 0xE0]
    assert (stego.orientation, stego.profile) == (6, profile)
    assert b"private" not in stego.data


def test_another_lossy_cover_becomes_a_jpeg():
    assert hidden(adaptive, saved(CAT, "AVIF", speed=10), b"noon", JPEG).format == "jpeg"


def test_lsb_and_a_wrong_key_load_no_numba(tmp_path):
    (tmp_path / "a.jpg").write_bytes(hidden(adaptive, CAT, b"noon", JPEG).data)
    (tmp_path / "a.png").write_bytes(hidden(adaptive, CAT, b"noon").data)
    script = """if True:
        import sys
        from undertint.envelope.keys import Keyring
        from undertint.imaging.reading import load
        from undertint.methods import adaptive, contract, lsb
        options, keys = contract.Options(), Keyring(None)
        assert adaptive.read(load("a.jpg"), Keyring(b"wrong"), options) is None
        assert adaptive.read(load("a.png"), keys, options).message == b"noon"
        assert lsb.read(load(next(lsb.attempts(load("a.png"), b"x", keys, options, None)).data), keys, options)
        assert "numba" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
