import struct
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

from undertint.errors import InputError
from undertint.imaging import reading, writing
from undertint.imaging.reading import load

KINDS = [
    ("JPEG", {}),
    ("JPEG", {"progressive": True}),
    ("JPEG", {"restart_marker_rows": 1}),
    ("PNG", {}),
    ("WEBP", {}),
    ("TIFF", {}),
    ("TIFF", {"compression": "tiff_lzw"}),
    ("BMP", {}),
    ("GIF", {}),
    ("AVIF", {"speed": 10}),
    ("HEIC", {}),
]


def test_a_missing_file_a_folder_and_an_impossible_name_are_told_apart(tmp_path):
    causes = {"gone.png": "does not exist", ".": "is a folder", "x" * 300: "cannot be read", "a\0b": "cannot be read"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"BMW service record, spring", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n" * 9, "not a picture"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + bytes(99), "not a picture"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, content, cause):
    (tmp_path / "photo.jpg").write_bytes(content)
    with pytest.raises(InputError, match=rf"photo\.jpg.* {cause}"):
        load(tmp_path / "photo.jpg")


@pytest.mark.parametrize(("format", "options"), KINDS)
def test_a_cut_off_file_is_refused_quietly(capfd, cat, file_of, format, options):
    data = file_of(cat, format, **options)
    for length in (30, 100, len(data) // 2, len(data) * 9 // 10):
        with pytest.raises(InputError, match="is cut off" if length > 100 else "cut off"):
            load(data[:length]).luma()
    assert capfd.readouterr().err == ""


def test_a_cut_off_jpeg_is_refused_despite_its_preview_or_padding(cat, file_of):
    data = file_of(cat, "JPEG", comment=file_of(cat[:16, :16], "JPEG"))
    for broken in (data[:-2000], data[:-2000] + bytes(2000)):
        with pytest.raises(InputError, match="is cut off"):
            load(broken)


@pytest.mark.parametrize(
    "oddity",
    [
        lambda data: data[:-2],
        lambda data: data[:-1],
        lambda data: data[:-2] + bytes(500),
        lambda data: data + b"a motion photo's film \xff\xd8\xff\xda",
        lambda data: data[:20] + b"junk\xff\xff" + data[20:],
        lambda data: data[:2] + b"\xff\xe1\0\x14Exif\0\0MM\0*\0\0\0\x08\x7f\xff\1\2" + data[2:],
        lambda data: data[:2] + b"\xff\xe1\0\x0cExif\0\0what" + data[2:],
        lambda data: data[:2] + b"\xff\xe2\0\x0aMPF\0what" + data[2:],
    ],
)
@pytest.mark.filterwarnings("error")
def test_harmless_oddities_in_a_jpeg_change_nothing(cat, file_of, oddity):
    data = file_of(cat, "JPEG")
    odd = load(oddity(data))
    assert np.array_equal(odd.pixels, load(data).pixels)
    assert writing.write(odd.pixels, odd, "jpeg") == writing.write(odd.pixels, load(data), "jpeg")


@pytest.mark.filterwarnings("error")
def test_harmless_oddities_in_a_png_change_nothing(png_of):
    rows = [[1, 2, 3], [4, 5, 6]]
    plain = png_of(rows, 3, 8, 0)
    for data in (
        plain[:-12],
        plain + b"appended",
        png_of(rows, 3, 8, 0, tEXt=b"Title\0sea").replace(b"sea", b"sky"),
        png_of(rows, 3, 8, 0, iCCP=b"name\0\0not compressed", eXIf=b"nonsense", gAMA=b"\1", tRNS=b"\1"),
    ):
        picture = load(data)
        assert (picture.pixels[..., 0].tolist(), picture.profile, picture.alpha) == (rows, None, None)


def test_a_flaw_in_a_pngs_pixels_is_reported(cat, file_of):
    data = bytearray(file_of(cat, "PNG"))
    data[5000] ^= 1
    with pytest.raises(InputError, match=r"damaged.*checksum"):
        load(data)


@pytest.mark.parametrize(("format", "options"), KINDS)
def test_any_damage_gives_a_picture_or_our_error(cat, file_of, format, options):
    data, random = file_of(cat[:32, :48], format, **options), np.random.default_rng(5)
    for _ in range(60):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[random.integers(0, min(len(data), random.choice([200, 9999])), 3)] = random.integers(0, 256, 3)
        with suppress(InputError):
            picture = load(damaged.tobytes())
            if picture.size[0] * picture.size[1] < 10**5:
                assert picture.luma().shape[::-1] == picture.pixels.shape[1::-1] == picture.size
                assert load(writing.write(writing.storable(picture, "jpeg"), picture, "jpeg")).size == picture.size


def test_too_many_pixels_are_refused_from_the_header(cat, file_of, png_of):
    side = 30_000
    jpeg, bmp, gif = (file_of(cat[:8, :8], format) for format in ("JPEG", "BMP", "GIF"))
    webp = file_of(cat[:8, :8], "WEBP", xmp=b"<x/>")
    frame = jpeg.index(b"\xff\xc0") + 5
    files = [
        png_of([[0]], side, 8, 0, height=side),
        jpeg[:frame] + struct.pack(">HH", side, side) + jpeg[frame + 4 :],
        bmp[:18] + struct.pack("<II", side, side) + bmp[26:],
        gif[:6] + struct.pack("<HH", side, side) + gif[10:],
        webp[:24] + (side - 1).to_bytes(3, "little") * 2 + webp[30:],
    ]
    tracemalloc.start()
    for source in (*files, np.broadcast_to(np.float32(0), (side, side))):
        with pytest.raises(InputError, match="30000 x 30000, or 900 megapixels, and the limit is 250"):
            load(source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_the_largest_phone_photo_is_within_the_limit(png_of):
    assert load(png_of([[0]], 16320, 8, 0, height=12240)).size == (16320, 12240)


def test_a_file_past_the_limit_is_not_read(monkeypatch, tmp_path, cat, file_of):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 1000)
    path = tmp_path / "cat.png"
    path.write_bytes(file_of(cat, "PNG"))
    with path.open("rb") as file:
        for source in (path, file):
            with pytest.raises(InputError, match="the limit for a picture"):
                load(source)
