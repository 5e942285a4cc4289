import io
import struct

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin, PngImagePlugin
from skimage import data as photos

from undertint.errors import InputError
from undertint.imaging import channels, colour, icc, metrics, samples, writing
from undertint.imaging.formats import jpeg
from undertint.imaging.reading import load

P3 = colour.profile_from_codes(12, 13)
PRIVATE = b"private"
ALLOWED = {
    "png": {b"IHDR", b"iCCP", b"IDAT", b"IEND"},
    "jpeg": {b"\xe0JFIF", b"\xe1Exif", b"\xe2ICC_", b"\xdb", b"\xc0", b"\xc2", b"\xc4"},
    "webp": {b"VP8X", b"ICCP", b"VP8L"},
    "tiff": {256, 257, 258, 259, 262, 273, 277, 278, 279, 282, 283, 317, 338, 34675},
    "bmp": {40},  # the size of the plain header
}


def rewritten(cover, format):
    return writing.write(writing.storable(cover, format), cover, format)


def parts_of(data, format):
    """The names of a file's chunks, segments or tags. Nothing may follow the last."""
    parts, at = set(), {"png": 8, "webp": 12, "jpeg": 2}.get(format)
    if format == "tiff":
        return set(Image.open(io.BytesIO(data)).tag_v2)
    if format == "bmp":
        assert int.from_bytes(data[2:6], "little") == len(data)
        return {data[14]}
    if format == "jpeg":
        while (marker := data[at + 1 : at + 2]) != b"\xda":
            parts.add(marker + (data[at + 4 : at + 8] if marker >= b"\xe0" else b""))
            at += 2 + int.from_bytes(data[at + 2 : at + 4])
        assert data.index(b"\xff\xd9", at) == len(data) - 2
        return parts
    while at < len(data):
        if format == "png":
            length, name = struct.unpack_from(">I4s", data, at)
        else:
            name, length = struct.unpack_from("<4sI", data, at)
        parts.add(name)
        at += 8 + length + (4 if format == "png" else length % 2)
    assert at == len(data)
    return parts


@pytest.mark.parametrize("format", writing.FORMATS)
@pytest.mark.parametrize("cover_format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIC"])
def test_no_metadata_leaves_with_the_picture(cat, file_of, cover_format, format):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "private", ExifTags.Base.Software: "private"})
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "private"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.BodySerialNumber] = "private"
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "private")
    metadata = {"exif": exif.tobytes(), "xmp": b"<x>private</x>", "comment": PRIVATE, "pnginfo": text}
    cover = load(file_of(cat[:64, :80], cover_format, icc_profile=P3, **metadata) + PRIVATE)

    data = rewritten(cover, format)
    opened = Image.open(io.BytesIO(data))
    assert parts_of(data, format) <= ALLOWED[format]
    assert PRIVATE not in data
    assert b"undertint" not in data.lower()
    assert format == "tiff" or dict(opened.getexif()) == ({0x0112: 6} if format == cover.format == "jpeg" else {})
    assert opened.info.get("icc_profile") == (None if format == "bmp" else P3)
    assert ImageOps.exif_transpose(opened).size == (64, 80)
    assert metrics.compare(channels.as_sent(cover), channels.as_sent(load(data))).psnr > (
        38 if format == "jpeg" else 60
    )


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    format=st.sampled_from(writing.LOSSLESS),
    shape=st.tuples(st.integers(1, 40), st.integers(1, 100), st.integers(1, 4)),
    dtype=st.sampled_from([np.uint8, np.uint16]),
)
def test_lossless_formats_give_back_changed_pixels_and_untouched_alpha(format, shape, dtype):
    stored = np.random.default_rng(shape).integers(0, np.iinfo(dtype).max, shape, dtype)
    cover = load(stored[..., : shape[2] - 1] if format == "bmp" and shape[2] % 2 == 0 else stored)
    changed = writing.storable(cover, format) ^ 1
    result = load(writing.write(changed, cover, format))
    assert np.array_equal(result.pixels, changed)
    assert result.pixels.dtype == (dtype if format in ("png", "tiff") else np.uint8)
    if cover.alpha is None:
        assert result.alpha is None
    elif result.alpha is not None or format != "webp":  # WebP drops alpha that is opaque
        assert np.array_equal(result.alpha, samples.to_8_bit(cover.alpha) if format == "webp" else cover.alpha)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("count", [1, 3, 4])
def test_other_programs_read_our_png_and_tiff(monkeypatch, count, dtype):
    monkeypatch.setattr(samples, "BAND_PIXELS", 500)
    stored = np.random.default_rng(1).integers(0, np.iinfo(dtype).max, (37, 71, count), dtype)
    png, tiff = (rewritten(load(stored), format) for format in ("png", "tiff"))
    opencv = np.atleast_3d(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED))
    assert np.array_equal(opencv[..., [2, 1, 0, 3][:count] if count > 1 else [0]], stored)
    assert np.array_equal(np.atleast_3d(tifffile.imread(io.BytesIO(tiff))), stored)
    assert np.array_equal(load(png).pixels, stored[..., :3])


@pytest.mark.parametrize("format", ["png", "jpeg", "tiff", "bmp"])
def test_grey_stays_grey(cat, format):
    assert Image.open(io.BytesIO(rewritten(load(cat[..., 0]), format))).mode == "L"


@pytest.mark.parametrize("format", ["jpeg", "bmp"])
def test_transparency_is_refused_where_it_would_be_lost(cat, format):
    rgba = np.dstack([cat, np.full(cat.shape[:2], 255, np.uint8)])
    assert load(rewritten(load(rgba), format)).size == (203, 151)
    rgba[0, 0, 3] = 254
    with pytest.raises(InputError, match=r"transparent.*\.png"):
        writing.storable(load(rgba), format)


@pytest.mark.parametrize(("format", "length"), [("webp", 16_384), ("jpeg", 65_501)])
def test_a_side_too_long_for_the_format_is_refused(format, length):
    with pytest.raises(InputError, match=rf"{length} px long.*\.png"):
        writing.storable(load(np.zeros((1, length), np.uint8)), format)


@pytest.mark.parametrize("format", writing.FORMATS)
@pytest.mark.parametrize("chunks", [{"gAMA": (100_000).to_bytes(4)}, {"cICP": bytes([1, 8, 0, 1])}])
@pytest.mark.parametrize(("kind", "count"), [(0, 1), (2, 3)])
def test_a_linear_png_looks_the_same_in_every_format(png_of, kind, count, chunks, format):
    cover = load(png_of([[128] * 8 * count] * 8, 8, 8, kind, **chunks))
    result = load(rewritten(cover, format))
    assert np.abs(channels.as_sent(result).astype(int) - 188).max() <= 1  # half the light, in sRGB
    assert format != "png" or result.colour_chunks == {name.encode(): body for name, body in chunks.items()}


def test_a_grey_profile_is_applied_where_it_cannot_be_kept(file_of):
    linear = icc.build(icc.SRGB_PRIMARIES, 1.0, grey=True)
    cover = load(file_of(np.full((8, 8), 128, np.uint8), "PNG", icc_profile=linear))
    assert load(rewritten(cover, "jpeg")).profile == linear
    webp = load(rewritten(cover, "webp"))
    assert (webp.profile, webp.pixels[0, 0].tolist()) == (None, [188] * 3)


def test_the_usual_gamma_chunk_needs_no_profile(png_of):
    assert load(rewritten(load(png_of([[9] * 24] * 8, 8, 8, 2, gAMA=(45455).to_bytes(4))), "jpeg")).profile is None


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_a_jpeg_keeps_its_covers_grid_so_saving_it_again_loses_little(
    monkeypatch, cat, file_of, subsampling, orientation
):
    monkeypatch.setattr(samples, "BAND_PIXELS", 5000)
    exif = Image.Exif()
    exif[0x0112] = orientation
    cover = load(file_of(cat, "JPEG", quality=80, subsampling=subsampling, exif=exif))
    data = rewritten(cover, "jpeg")
    before, after = Image.open(io.BytesIO(cover.data)), Image.open(io.BytesIO(data))
    assert (after.size, after.quantization[1]) == (before.size, before.quantization[1])
    assert JpegImagePlugin.get_sampling(after) == subsampling
    assert metrics.compare(cover.pixels, load(data).pixels).psnr > 47


@pytest.mark.parametrize("quality", [70, 85, 96])
def test_a_faint_change_outlives_quantisation_at_little_cost(file_of, quality):
    size = (1600, 1064)
    cover = load(
        file_of(Image.fromarray(photos.coffee()).resize(size, Image.Resampling.LANCZOS), "JPEG", quality=quality)
    )
    coarse = np.random.default_rng(2).standard_normal((266, 400), np.float32)
    change = np.rint(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC))
    data = writing.write((cover.pixels + change[..., None]).clip(0, 255).astype(np.uint8), cover, "jpeg")
    kept = load(data).luma().astype(np.float32) - cover.luma()
    assert (kept * change).sum() / (change * change).sum() > 0.7
    assert len(data) <= 1.25 * len(cover.data)


def test_only_coarse_steps_of_low_frequency_are_refined():
    steps = np.reshape(jpeg.refined([3, 16, 17] + [40] * 61, long_side=2000, coarsest=9), (8, 8))
    assert steps[:4, :4].tolist() == [[3, 8, 9, 40], [8, 8, 8, 40], [8, 8, 40, 40], [40] * 4]
    assert (steps[4:] == 40).all()


@pytest.mark.parametrize("options", [{"quality": 100, "subsampling": 0}, {"quality": 5}, {"keep_rgb": True}])
def test_noise_can_be_written_into_any_jpeg_cover(file_of, options):
    noise = np.random.default_rng(3).integers(0, 256, (300, 300, 3), np.uint8)
    cover = load(file_of(np.zeros_like(noise), "JPEG", **options))
    assert load(writing.write(noise, cover, "jpeg")).size == (300, 300)


def test_the_suffix_names_the_format():
    names = {"a.PNG": "png", "b.c.JPeG": "jpeg", "猫.jpg": "jpeg", "d.tiff": "tiff", "e.webp": "webp", "f.bmp": "bmp"}
    assert {name: writing.format_of(name) for name in names} == names
    for name in ("a.gif", "a.heic", "a"):
        with pytest.raises(InputError, match=r"End the name in \.png"):
            writing.format_of(name)
