import contextlib
import io
from itertools import product

import cv2
import jpeglib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from undertint.imaging.coefficients import glimpse
from undertint.imaging.coefficients.codec import Coefficients
from undertint.imaging.coefficients.structure import Structure, Unsupported

CAT = Image.fromarray(data.chelsea()[60:201, 100:303])  # 203 x 141: no whole number of blocks or MCUs


def saved(image, **options):
    file = io.BytesIO()
    image.save(file, "JPEG", **options)
    return file.getvalue()


KINDS = {
    "4:2:0": saved(CAT),
    "4:2:2, fitted tables": saved(CAT, subsampling=1, optimize=True),
    "4:4:4, quality 100": saved(CAT, subsampling=0, quality=100),
    "4:1:1": cv2.imencode(".jpg", np.asarray(CAT), [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, 0x411111])[1].tobytes(),
    "restarts": saved(CAT, restart_marker_blocks=5),
    "progressive": saved(CAT, progressive=True, quality=30),
    "progressive, quality 100": saved(CAT, progressive=True, quality=100),
    "progressive, restarts": saved(CAT, progressive=True, restart_marker_rows=1),
    "16-bit quantiser": saved(CAT, qtables=[[2] * 32 + [300] * 32]),
    "grey": saved(CAT.convert("L")),
    "CMYK": saved(CAT.convert("CMYK")),
    "RGB": saved(CAT, keep_rgb=True),
}
each_kind = pytest.mark.parametrize("file", KINDS.values(), ids=KINDS)


def by_libjpeg(file, folder):
    (folder / "a.jpg").write_bytes(file)
    jpeg = jpeglib.read_dct(str(folder / "a.jpg"))
    return [plane.copy() for plane in (jpeg.Y, jpeg.Cb, jpeg.Cr, jpeg.K) if plane is not None]


@each_kind
def test_an_unchanged_file_is_rewritten_byte_for_byte(file):
    assert Coefficients(Structure(file)).write() == file


def test_runs_of_more_empty_blocks_than_one_symbol_counts():
    file = saved(Image.new("L", (1600, 1600), 90), progressive=True)
    assert Coefficients(Structure(file)).write() == file


@each_kind
def test_libjpeg_reads_exactly_the_changes(file, tmp_path):
    coefficients, expected = Coefficients(Structure(file)), by_libjpeg(file, tmp_path)
    changes = np.random.default_rng(0).choice([-1, 0, 1], coefficients.first.shape, p=[0.02, 0.96, 0.02])
    coefficients.first += changes.astype(np.int16)
    rows, columns = np.divmod(glimpse.ZIGZAG[1:], 8)
    expected[0][: len(changes), : changes.shape[1], rows, columns] += changes

    for found, wanted in zip(by_libjpeg(coefficients.write(), tmp_path), expected, strict=True):
        assert np.array_equal(found, wanted)


def assert_glimpse_is_exact(file):
    modes = Coefficients(Structure(file)).first[..., 2:5].reshape(-1, 3)
    seen = glimpse.Glimpse(Structure(file))
    tame = np.abs(modes).sum(axis=1, keepdims=True) <= glimpse.TAME
    assert np.array_equal(seen[np.arange(len(seen))], (modes * tame).ravel())


@each_kind
def test_a_glimpse_agrees_with_the_full_reading(file):
    assert_glimpse_is_exact(file)


def test_pillows_pixel_limit_does_not_apply(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert_glimpse_is_exact(KINDS["grey"])


def test_a_glimpse_is_exact_for_every_tame_block_and_for_wild_ones():
    near = np.array(list(product(range(-66, 67), repeat=3)))
    near = near[np.abs(near).sum(axis=1) <= 66]
    coefficients = Coefficients(Structure(saved(Image.new("L", (5120, 5120), 128))))
    modes = np.random.default_rng(0).integers(-1023, 1024, (640 * 640, 3))
    modes[: len(near)] = near
    modes[-3 * 2047 :] = np.kron(np.arange(-1023, 1024)[:, None], np.eye(3, dtype=int))
    coefficients.first[..., 2:5] = modes.reshape(640, 640, 3)
    assert_glimpse_is_exact(coefficients.write())


@pytest.mark.parametrize("kind", ["4:2:0", "restarts", "progressive"])
def test_a_cut_off_file_is_refused(kind):
    with pytest.raises(Unsupported):
        Coefficients(Structure(KINDS[kind][:-200]))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(sorted(KINDS)), st.integers(0, 2**32), st.sampled_from([700, None]))
def test_damage_gives_a_refusal_or_a_file_with_the_same_coefficients(kind, seed, within):
    rng, file = np.random.default_rng(seed), np.frombuffer(KINDS[kind], np.uint8).copy()
    file[rng.integers(2, within or len(file), 2)] = rng.integers(0, 256, 2)
    with contextlib.suppress(Unsupported):
        jpeg = Structure(file.tobytes())
        if jpeg.width * jpeg.height < 10**6:  # the pixel limit is the loader's to enforce
            coefficients = Coefficients(jpeg)
            assert np.array_equal(Coefficients(Structure(coefficients.write())).first, coefficients.first)
            glimpse.Glimpse(jpeg)
