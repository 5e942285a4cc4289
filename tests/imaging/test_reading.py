import io
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from undertint.errors import InputError
from undertint.imaging import colour, samples
from undertint.imaging.reading import load

LUMA = [0.299, 0.587, 0.114]


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def deep(shape):
    return np.random.default_rng(0).integers(0, 65536, shape, np.uint16)


def joined(picture):
    return picture.pixels if picture.alpha is None else np.dstack([picture.pixels, picture.alpha])


@pytest.mark.parametrize(
    ("format", "options", "lossy"),
    [
        ("PNG", {}, False),
        ("TIFF", {"compression": "tiff_lzw"}, False),
        ("TIFF", {"compression": "jpeg"}, True),
        ("BMP", {}, False),
        ("GIF", {}, False),
        ("WEBP", {"lossless": True}, False),
        ("WEBP", {}, True),
        ("JPEG", {}, True),
        ("JPEG", {"progressive": True}, True),
        ("AVIF", {"speed": 10}, True),
        ("HEIC", {}, True),
    ],
)
def test_each_format_is_told_by_its_content(tmp_path, cat, file_of, format, options, lossy):
    path = tmp_path / "Möwe 猫.DAT"
    path.write_bytes(file_of(cat, format, **options))
    picture = load(path)
    assert (picture.name, picture.format, picture.lossy) == (path.name, format.lower(), lossy)
    assert (picture.size, picture.notes, picture.alpha) == ((203, 151), (), None)
    assert picture.data == path.read_bytes()
    assert np.abs(picture.pixels.astype(int) - cat).mean() <= (6 if lossy or format == "GIF" else 0)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_every_orientation_comes_out_upright(monkeypatch, cat, file_of, format, orientation):
    monkeypatch.setattr(samples, "BAND_PIXELS", 700)
    data = file_of(cat[:40, :56], format, exif=turned(orientation))
    shown = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    picture = load(data)
    assert picture.size == shown.size == ((56, 40) if orientation < 5 else (40, 56))
    assert np.array_equal(picture.pixels, shown)
    assert np.abs(picture.luma() - picture.pixels @ LUMA).max() < 2


def test_a_turned_heic_is_turned_once(cat, file_of):
    picture = load(file_of(cat, "HEIC", exif=turned(6).tobytes()))
    assert np.abs(picture.pixels.astype(int) - np.rot90(cat, -1)).mean() < 6


def test_a_ten_bit_heic_keeps_its_depth_and_its_wide_gamut(cat):
    file = io.BytesIO()
    wide = cat * np.uint16(257)
    codes = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6, "full_range_flag": 1}
    pillow_heif.encode("RGB;16", (203, 151), wide.tobytes(), file, save_nclx_profile=True, **codes)
    picture = load(file)
    assert picture.pixels.dtype == np.uint16
    assert np.abs(picture.pixels.astype(int) - wide).mean() < 6 * 257
    assert picture.profile == colour.profile_from_codes(12, 13)


@pytest.mark.parametrize(("kind", "channels"), [(0, 1), (4, 2), (2, 3), (6, 4)])
def test_sixteen_bit_png_keeps_every_bit(png_of, kind, channels):
    stored = deep((9, 70, channels))
    picture = load(png_of([row.astype(">u2").tobytes() for row in stored], 70, 16, kind))
    assert picture.pixels.dtype == np.uint16
    assert np.array_equal(joined(picture), stored)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">", "rowsperstrip": 4},
        {"bigtiff": True},
        {"compression": "zlib", "predictor": True, "byteorder": ">", "rowsperstrip": 4},
        {"compression": "zlib", "predictor": True, "tile": (16, 16)},
    ],
)
@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize(
    ("channels", "planes"), [(1, None), (2, "contig"), (3, "contig"), (4, "contig"), (4, "separate")]
)
def test_sixteen_bit_tiff_keeps_every_bit(channels, planes, orientation, options):
    stored, file = deep((19, 37, channels)), io.BytesIO()
    tifffile.imwrite(
        file,
        stored.transpose(2, 0, 1) if planes == "separate" else stored.squeeze(),
        photometric="rgb" if channels > 2 else "minisblack",
        planarconfig=planes,
        extrasamples=None if channels % 2 else ["unassalpha"],
        extratags=[(0x0112, "H", 1, orientation)],
        **options,
    )
    picture = load(file)
    assert np.array_equal(joined(picture), stored if orientation == 1 else np.rot90(stored, -1))
    assert picture.size == picture.pixels.shape[1::-1]


def test_premultiplied_colours_are_restored():
    file = io.BytesIO()
    tifffile.imwrite(file, np.uint16([[[100, 200, 300, 13107]]]), photometric="rgb", extrasamples=["assocalpha"])
    assert joined(load(file)).tolist() == [[[500, 1000, 1500, 13107]]]


@pytest.mark.parametrize(
    ("row", "depth", "kind", "chunks", "alpha"),
    [
        ([0b00_01_10_00], 2, 0, {"tRNS": b"\0\1"}, [255, 0, 255]),
        ([0b010_00000], 1, 0, {"tRNS": b"\0\1"}, [255, 0, 255]),
        ([1, 2, 3, 1, 2, 4, 0, 0, 0], 8, 2, {"tRNS": b"\0\1\0\2\0\3"}, [0, 255, 255]),
        ([1, 2, 1, 3, 0, 0], 16, 0, {"tRNS": b"\1\3"}, [65535, 0, 65535]),
        ([0, 1, 2], 8, 3, {"PLTE": bytes(range(9)), "tRNS": b"\0\x80"}, [0, 128, 255]),
    ],
)
def test_a_transparent_colour_becomes_alpha(png_of, row, depth, kind, chunks, alpha):
    assert load(png_of([row], 3, depth, kind, **chunks)).alpha.tolist() == [alpha]


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "BMP", "GIF"])
def test_grey_stays_grey(cat, file_of, format):
    assert load(file_of(cat[..., 1], format)).pixels.shape == (151, 203, 1)


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_cmyk_becomes_rgb_and_leaves_its_profile_behind(cat, file_of, format):
    unusable = bytes(16) + b"CMYK" + bytes(16) + b"acsp" + bytes(100)
    picture = load(file_of(Image.fromarray(cat).convert("CMYK"), format, icc_profile=unusable))
    assert picture.profile is None
    assert np.abs(picture.pixels.astype(int) - cat).mean() < 5


def test_a_profile_inside_a_bmp_is_kept(cat, file_of):
    plain, profile = file_of(cat, "BMP"), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    header = struct.pack("<I36s16x4s52xII4x", 124, plain[18:54], b"DEBM", 124 + len(plain) - 54, len(profile))
    picture = load(plain[:10] + struct.pack("<I", 14 + 124) + header + plain[54:] + profile)
    assert picture.profile == profile
    assert np.array_equal(picture.pixels, cat)


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF", "MPO"])
def test_only_the_first_frame_is_used_and_a_note_says_so(cat, file_of, format):
    first = cat[:48, :64]
    picture = load(file_of(first, format, save_all=True, append_images=[Image.fromarray(255 - first)]))
    assert "only the first" in picture.notes[0]
    assert np.abs(picture.pixels.astype(int) - first).mean() < 6


def test_every_kind_of_source_gives_the_same_pixels(tmp_path, cat, file_of):
    data, path = file_of(cat, "PNG"), tmp_path / "cat.png"
    path.write_bytes(data)
    with path.open("rb") as file, Image.open(path) as opened:
        sources = [path, str(path), data, bytearray(data), file, file, opened, Image.fromarray(cat), load(data)]
        for source in [*sources, cat, cat / 255, cat.astype(np.int64), np.asfortranarray(cat)]:
            assert np.array_equal(load(source).pixels, cat)
        assert load(file).name == "cat.png"


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "PA", "RGBA", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV"])
def test_a_pillow_image_of_any_mode_is_read_as_it_looks(cat, mode):
    image = Image.fromarray(cat).convert("RGBA" if mode == "RGBa" else "RGB").convert(mode)
    shown = (image.convert("RGBA") if mode == "RGBa" else image).convert("RGB")
    assert (load(image).pixels == np.asarray(shown)).all()


def test_an_opened_image_is_read_from_its_file_until_it_is_changed(cat, file_of):
    data = file_of(cat, "JPEG")
    image = Image.open(io.BytesIO(data))
    assert load(image).data == data
    image.putpixel((0, 0), (1, 2, 3))
    changed = load(image)
    assert (changed.data, changed.lossy, changed.pixels[0, 0].tolist()) == (None, True, [1, 2, 3])


def test_pixels_are_read_only_but_the_callers_array_is_not(cat):
    array = cat.copy()
    picture = load(array)
    assert array.flags.writeable
    assert not picture.pixels.flags.writeable
    assert not picture.luma().flags.writeable


@pytest.mark.parametrize(
    ("format", "size", "long_side", "shape"),
    [
        ("JPEG", (192, 144), 90, (72, 96)),
        ("JPEG", (192, 144), 20, (18, 24)),
        ("JPEG", (196, 146), 20, (73, 98)),
        ("JPEG", (192, 143), 20, (143, 192)),
        ("PNG", (192, 144), 60, (48, 64)),
        ("PNG", (192, 144), 500, (144, 192)),
    ],
)
def test_luma_shrinks_only_by_a_factor_that_spans_the_picture(cat, file_of, format, size, long_side, shape):
    picture = load(file_of(cat[: size[1], : size[0]], format, quality=95))
    luma, factor = picture.luma(long_side), size[1] // shape[0]
    means = (picture.pixels @ LUMA).reshape(shape[0], factor, shape[1], factor).mean(axis=(1, 3))
    assert luma.shape == shape
    assert np.abs(luma - means).mean() < (0.5 if format == "JPEG" else 1e-3)


def test_threads_share_one_decoding(cat, file_of):
    picture = load(file_of(cat, "JPEG"))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: (id(picture.pixels), id(picture.luma())), range(16)))
    assert len(set(results)) == 1


def test_pillows_own_pixel_limit_neither_applies_nor_changes(monkeypatch, cat, file_of):
    monkeypatch.setattr(samples, "BAND_PIXELS", 500)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    for format in ("JPEG", "PNG", "TIFF", "GIF", "WEBP", "BMP"):
        assert load(file_of(cat, format)).pixels.shape == cat.shape
    assert Image.MAX_IMAGE_PIXELS == 1000


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros((3, 20, 20), np.uint8), r"\(3, 20, 20\)"),
        (np.zeros((0, 5), np.uint8), "no pixels"),
        (np.full((4, 4), 200.0), "from 0 to 1"),
        (np.full((4, 4), np.nan), "nan"),
        (np.full((4, 4), -3), "-3"),
        (io.StringIO("words"), "rb"),
        (42, "not int"),
    ],
)
def test_what_is_no_picture_is_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        load(source)


def test_a_jpeg_needs_no_heavy_library(tmp_path, cat, file_of):
    (tmp_path / "cat.jpg").write_bytes(file_of(cat, "JPEG"))
    script = (
        "import sys; from undertint.imaging import channels, metrics, reading, writing;"
        "cover = reading.load('cat.jpg'); writing.write(cover.pixels, cover, 'jpeg');"
        "channels.messenger(cover.luma(), 64);"
        "print({'cv2', 'pillow_heif', 'numba', 'scipy', 'PIL.ImageCms'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "set()"
