import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from skimage import data

import undertint
from undertint.analysis.trailer import file_end, trailers
from undertint.cli import main

TEXT = b"Meet me at the old bridge at noon, and bring the second half of the map with you. Tell nobody."
COVER = data.chelsea()[:200, :240]


def saved(pixels=COVER, format="png", **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def archive():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as opened:
        opened.writestr(zipfile.ZipInfo("note.txt"), TEXT)
    return file.getvalue()


def written(secret, bits=1, view=lambda pixels: pixels, bitorder="big", cover=COVER):
    """The cover with `secret` in the low bits of `view(pixels)`, in that view's own order."""
    pixels = cover.copy()
    stream = np.unpackbits(np.frombuffer(secret + b"\0" * (-len(secret) % bits), np.uint8), bitorder=bitorder)
    values = stream.reshape(-1, bits) @ (1 << np.arange(bits)[::-1])
    samples = view(pixels).flat
    samples[: len(values)] = samples[: len(values)] >> bits << bits | values
    return pixels


def found(picture):
    return [(finding.where, finding.data) for finding in undertint.analyze(picture).findings]


@pytest.mark.parametrize(
    ("layout", "bits", "view", "bitorder"),
    [
        ("b1,rgb,lsb,xy", 1, lambda pixels: pixels, "big"),
        ("b1,bgr,msb,xy", 1, lambda pixels: pixels[..., ::-1], "little"),
        ("b2,g,lsb,yx", 2, lambda pixels: pixels[..., 1].T, "big"),
        ("b3,rgb,lsb,xY", 3, lambda pixels: pixels[::-1], "big"),
        ("b4,b,lsb,xy", 4, lambda pixels: pixels[..., 2], "big"),
    ],
)
def test_text_is_found_in_each_layout(layout, bits, view, bitorder):
    assert found(written(TEXT * 5 + b"\0", bits, view, bitorder)) == [(layout, TEXT * 5)]


def test_text_is_found_in_the_alpha_channel():
    cover = np.dstack([COVER, np.full(COVER.shape[:2], 255, np.uint8)])
    stego = written(TEXT + b"\0", view=lambda pixels: pixels[..., 3], cover=cover)
    assert found(saved(stego)) == [("b1,a,lsb,xy", TEXT)]


@pytest.mark.parametrize("secret", [b"hi", b"A" * 900, "встреча в полдень ".encode() * 40, "正午に".encode() * 40])
def test_steganos_length_in_digits_gives_the_exact_text(secret):
    assert found(written(b"%d:%s" % (len(secret), secret))) == [("b1,rgb,lsb,xy", secret)]


@pytest.mark.parametrize("bits", [1, 2])
@pytest.mark.parametrize("secret", [b"at noon", archive(), np.random.default_rng(0).bytes(6000)], ids=len)
def test_stego_lsbs_binary_length_gives_the_exact_bytes(secret, bits):
    assert found(written(len(secret).to_bytes(3, "little") + secret, bits)) == [(f"b{bits},rgb,lsb,xy", secret)]


@pytest.mark.parametrize("secret", [archive(), saved(COVER[:20, :20]), saved(COVER[:20, :20], "jpeg")], ids=len)
def test_a_file_is_cut_at_its_own_end(secret):
    assert found(written(secret)) == [("b1,rgb,lsb,xy", secret)]


def test_gradients_spell_no_text():
    ramp = np.add.outer(np.arange(200) / 7, np.arange(300) / 5)
    assert found(np.dstack([ramp + 34, ramp + 50, ramp + 67]).astype(np.uint8)) == []


@pytest.mark.parametrize("format", ["png", "jpeg", "gif", "bmp", "webp", "tiff", "avif"])
def test_bytes_after_the_end_are_reported(format):
    file = saved(format=format)
    assert not undertint.analyze(file).flagged
    report = undertint.analyze(file + archive())
    assert [(finding.kind.suffix, finding.data) for finding in report.findings] == [(".zip", archive())]
    assert report.flagged
    assert "after the file's end" in report.verdict


def test_an_end_marker_inside_metadata_is_not_the_end():
    file = saved(format="jpeg", progressive=True, comment=b"\xff\xd9 not yet")
    assert file_end(file + b"more", "jpeg") == len(file)


def test_what_cameras_append_is_ordinary_but_hides_nothing_after_it():
    two_views = saved(format="mpo", save_all=True, append_images=[Image.fromarray(COVER)])
    exif = Image.Exif()
    exif[271] = "a camera"
    padded_preview = saved(format="jpeg", exif=exif) + bytes(100) + saved(format="jpeg")
    for file in (two_views, padded_preview):
        assert [finding.ordinary for finding in trailers(file, "jpeg")] == [True]
        assert not undertint.analyze(file).flagged
        assert trailers(file + archive(), "jpeg")[-1].data == archive()


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(["png", "jpeg", "gif", "bmp", "webp", "tiff"]), st.integers(0, 200), st.binary(max_size=8))
def test_damaged_structure_never_raises(format, position, damage):
    file = saved(COVER[:8, :8], format)
    file = file[:position] + damage + file[position + len(damage) :]
    assert sum(len(finding.data) for finding in trailers(file, format)) <= len(file)


@pytest.mark.parametrize(
    "picture", [saved(), saved(format="jpeg"), saved(COVER[:1, :1]), saved(COVER[:3, :, 0])], ids=len
)
def test_an_untouched_picture_is_nothing_found_and_never_clean(picture):
    report = undertint.analyze(picture)
    assert report.verdict.startswith("Nothing found")
    assert "clean" not in json.dumps(report.as_dict(), allow_nan=False)
    assert report.blind_spots
    assert report.heat_map().shape[2] == 3


def test_a_jpeg_report_admits_that_coefficients_go_unseen():
    report = undertint.analyze(saved(format="jpeg"))
    assert report.rate is None
    assert "steghide" in report.blind_spots[0]


def test_the_cover_adds_quality_and_must_match():
    stego = COVER ^ 1
    comparison = undertint.analyze(stego, cover=COVER).as_dict()["comparison"]
    assert (comparison["psnr"], comparison["changed"]) == (pytest.approx(48.13, abs=0.01), 1)
    assert undertint.analyze(COVER, cover=COVER).as_dict()["comparison"]["psnr"] is None
    with pytest.raises(undertint.InputError, match="240 x 200"):
        undertint.analyze(stego, cover=COVER[:100])


class TestCommand:
    @pytest.fixture(autouse=True)
    def pictures(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "cover.png").write_bytes(saved())
        (tmp_path / "stego.png").write_bytes(saved(written(TEXT + b"\0")))

    def test_writes_findings_and_pictures(self, tmp_path):
        words = "stego.png --cover cover.png --extract out --bit-planes out --heat-map h.png --difference d.png"
        assert main(["analyze", *words.split()]) == 0
        assert (tmp_path / "out/stego-b1-rgb-lsb-xy.txt").read_bytes() == TEXT
        assert np.array_equal(Image.open("out/stego-bit7.png"), (COVER >> 7) * 255)
        assert Image.open("h.png").size == Image.open("d.png").size == (240, 200)

    def test_a_file_in_the_way_stops_all_writing(self, tmp_path):
        (tmp_path / "h.png").write_text("mine")
        assert main(["analyze", "stego.png", "--extract", "out", "--heat-map", "h.png"]) == 2
        assert (tmp_path / "h.png").read_text() == "mine"
        assert not (tmp_path / "out").exists()

    @pytest.mark.parametrize("output", ["--heat-map stego.png", "--difference cover.png"])
    def test_force_replaces_no_input(self, files, output):
        before = files()
        assert main(["analyze", "stego.png", "--cover", "cover.png", "--force", *output.split()]) == 2
        assert files() == before

    def test_expands_wildcards_that_name_no_file(self, tmp_path, command):
        (tmp_path / "[c]over.png").write_bytes(saved())
        lines = command("analyze", "[c]over.png", "*o.png", "--json").out.splitlines()
        assert [json.loads(line)["path"] for line in lines] == ["[c]over.png", "stego.png"]
        assert "*.gif does not exist" in command("analyze", "*.gif").err

    def test_a_bad_picture_does_not_stop_the_others(self, capsys):
        assert main(["analyze", "missing.png", "cover.png", "stego.png", "--json"]) == 2
        lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        assert [line.get("flagged") for line in lines] == [None, False, True]

    def test_extracts_to_standard_output(self, capsysbinary):
        assert main(["analyze", "cover.png", "--extract", "-"]) == 1
        assert main(["analyze", "cover.png", "--extract", "-", "--layout", "b8,r,lsb,xy"]) == 0
        assert capsysbinary.readouterr().out == COVER[..., 0].tobytes()

    def test_found_text_cannot_drive_the_terminal(self, tmp_path, capsys):
        (tmp_path / "odd.png").write_bytes(saved() + "one\rtwo\n\u202ethree".encode())
        assert main(["analyze", "odd.png"]) == 0
        assert r"one\rtwo\n\u202ethree" in capsys.readouterr().out
