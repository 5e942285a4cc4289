import hashlib
import os
import stat
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import undertint

UNDERTINT = [sys.executable, "-m", "undertint"]
QUICK = ["--method", "lsb"]


def hide(secrets, name="stego.png"):
    undertint.encode("small.png", secrets, method="lsb", encryption=False).save(name)


@pytest.fixture
def keyless(workspace, monkeypatch):
    monkeypatch.delenv("UNDERTINT_PASSPHRASE")


def test_the_main_job(workspace, command):
    hidden = command("encode", "photo.jpg", "-t", "meet at noon", "-o", "out.jpg")
    digest = hashlib.sha256(b"meet at noon").hexdigest()
    assert hidden.status == 0
    assert all(fact in hidden.out for fact in ("12 bytes of", "PSNR", "SSIM", "messenger", digest))
    Image.open("out.jpg").save("received.jpg", quality=70)
    revealed = command("decode", "received.jpg")
    assert (revealed.status, revealed.out) == (0, "meet at noon")
    assert digest in revealed.err
    assert "anyone" not in revealed.err


def test_json_on_both_sides(keyless, command):
    Path("a.bin").write_bytes(b"\0\1")
    sent = command(
        "encode", "small.png", "-t", "hi", "a.bin", *QUICK, "--no-encryption", "-o", "out.png", "--json"
    ).json
    assert (sent["output"], sent["method"], sent["survives"], sent["used"]) == ("out.png", "lsb", "file", 4)
    received = command("decode", "out.png", "--json").json
    assert received["secrets"] == [sent["secrets"][0] | {"text": "hi"}, sent["secrets"][1] | {"path": "out/a.bin"}]
    assert received["authenticated"] is False


def test_text_goes_to_the_terminal_and_files_into_a_new_private_folder(keyless, command):
    hide(["hello", undertint.Secret("file", "../../plan.pdf", b"%PDF")])
    done = command("decode", "stego.png")
    assert (done.status, done.out) == (0, "hello")
    assert "anyone could have written" in done.err
    assert list(Path("stego").iterdir()) == [Path("stego/plan.pdf")]
    assert stat.S_IMODE(Path("stego/plan.pdf").stat().st_mode) == 0o600
    assert command("decode", "stego.png").status == 2
    assert command("decode", "stego.png", "--force").status == 0


def test_o_names_a_file_for_one_secret_and_a_folder_for_several(keyless, command):
    hide("one\r\n", "one.png")
    hide(["one", b"two"], "two.png")
    assert command("decode", "one.png", "-o", "one.txt").out == ""
    assert Path("one.txt").read_bytes() == command("decode", "one.png", "-o", "-").raw == b"one\r\n"
    command("decode", "two.png", "-o", "both")
    assert sorted(path.read_bytes() for path in Path("both").iterdir()) == [b"one", b"two"]
    several = command("decode", "two.png", "-o", "-")
    assert (several.status, several.raw) == (2, b"")


def test_a_revealed_file_never_replaces_its_own_picture(keyless, command, files):
    hide([undertint.Secret("file", "stego.png", b"gone"), "and text"])
    before = files()
    assert command("decode", "stego.png", "-o", ".", "--force").status == 2
    assert files() == before


def test_a_strangers_text_and_names_cannot_drive_the_terminal(keyless, command):
    hide(["\x1b]0;title\x07\x9b2J\rover\u202e 世界\n\tkept", undertint.Secret("file", "a\x1b[2J\nb", b"")])
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    piped = subprocess.run(
        [*UNDERTINT, "decode", "stego.png"], env=environment, capture_output=True, stdin=subprocess.DEVNULL
    )
    as_json = command("decode", "stego.png", "--json", "--force")
    for shown in (piped.stdout.decode() + piped.stderr.decode("cp1252"), as_json.out + as_json.err):
        assert not set(shown) & set("\x1b\x07\x9b\r\u202e")
    assert piped.stdout.decode().endswith("世界\n\tkept")


def test_text_redirected_to_a_file_is_exact_in_any_locale(keyless, command):
    text = " Möwe 世界\x1b\r\n\nend"
    hide(text, "one.png")
    hide([text, "two\n"], "two.png")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    with Path("message.txt").open("wb") as file:
        subprocess.run([*UNDERTINT, "decode", "one.png"], env=environment, stdout=file, stdin=subprocess.DEVNULL)
    assert Path("message.txt").read_bytes() == text.encode()
    assert command("decode", "two.png").out == f"{text}\ntwo\n"


def test_a_passphrase_file_comes_before_the_environment(workspace, command, monkeypatch):
    Path("key").write_bytes("\ufeffMo\u0308we\r\n".encode())
    command("encode", "small.png", "-t", "hi", *QUICK, "-o", "out.png", "--passphrase-file", "key")
    monkeypatch.setenv("UNDERTINT_PASSPHRASE", "Möwe")
    assert command("decode", "out.png").out == "hi"


def test_secrets_flow_through_pipes_and_a_closed_pipe_is_quiet(keyless):
    secret = bytes(range(256)) * 1000
    encode = ["encode", "small.png", "-", *QUICK, "--no-encryption", "-o", "out.png"]
    subprocess.run([*UNDERTINT, *encode], input=secret, check=True, capture_output=True)
    decode = [*UNDERTINT, "decode", "out.png", "-o", "-"]
    assert subprocess.run(decode, capture_output=True, stdin=subprocess.DEVNULL).stdout == secret
    reader, writer = os.pipe()
    os.close(reader)
    closed = subprocess.run(decode, stdout=writer, stderr=subprocess.PIPE, stdin=subprocess.DEVNULL)
    os.close(writer)
    assert (closed.returncode, closed.stderr) == (141, b"")


def test_capacity_lists_every_setting_unless_one_is_named(workspace, command):
    listed = command("capacity", "photo.jpg", "--json").json
    holds = {(row["method"], row["survives"]): row["capacity"] for row in listed["settings"]}
    assert len(holds) == 5
    assert listed["capacity"] == holds["neural", "messenger"] == undertint.capacity("photo.jpg")
    assert holds["neural", "edit"] <= holds["neural", "messenger"] < holds["neural", "file"] < holds["lsb", "file"]
    heading, row = command("capacity", "photo.jpg", *QUICK).out.splitlines()
    assert dict(zip(heading.split(), row.split(), strict=True))["bytes"] == f"{holds['lsb', 'file']:,}"


BAD_INPUT = [
    ("encode missing.jpg -t hi -o out.jpg", 2, "missing.jpg"),
    ("encode cut.jpg -t hi -o out.jpg", 2, "cut off"),
    ("encode cut.png -t hi -o out.png --method lsb", 2, "cut off"),
    ("encode notes.txt -t hi -o out.png", 2, "not a picture"),
    ("encode dot.png -t hi -o out.png", 3, "too small"),
    ("encode dot.png -t hi -o out.png --method lsb", 3, "too small"),
    ("encode dot.png -t hi -o out.png --method adaptive", 3, "too small"),
    ("encode small.png big.bin -o out.png --method lsb", 3, "big.bin needs 30.0 kB, but small.png holds 1"),
    ("encode small.png missing.txt -o out.png", 2, "missing.txt"),
    ("encode small.png hello -o out.png", 2, "-t before a text"),
    ("encode small.png -o out.png", 2, "nothing to hide"),
    ("encode small.png - - -o out.png", 2, "only once"),
    ("encode small.png -t hi -o photo.png", 2, "--force"),
    ("encode small.png -t hi -o small.png --force", 2, "is the input"),
    ("encode small.png -t hi -o link.png --force", 2, "is the input"),
    ("encode photo.png small.png -o small.png --force", 2, "is the input"),
    ("encode small.png -t hi -o nowhere/out.png", 2, "no folder"),
    ("encode small.png -t hi -o notes.txt/out.png", 2, "cannot be written"),
    ("encode small.png -t hi -o out.pdf", 2, ".png"),
    ("encode small.png -t hi -o out.jpg --method lsb", 2, "erase"),
    ("encode photo.jpg -t hi -o out.png --method adaptive", 2, "would show"),
    ("encode stego.png -t hi -o out.png --method lsb --no-encryption", 2, "already holds"),
    ("encode small.png -t hi -o out.png --passphrase hunter2", 2, "never an argument"),
    ("encode small.png -t hi -o out.png --passphrase-file missing", 2, "missing"),
    ("encode small.png -t hi -o out.png --passphrase-file notes.txt --no-encryption", 2, "not allowed with"),
    ("encode small.png -t hi", 2, "--output"),
    ("decode stego.png -o notes.txt --force", 1, "passphrase may be wrong"),
    ("decode small.png", 1, "nothing found"),
    ("decode dot.png", 1, "nothing found"),
    ("decode cut.jpg", 2, "cut off"),
    ("decode notes.txt", 2, "not a picture"),
    ("decode stego.png -o notes.txt", 2, "--force"),
    ("decode stego.png -o stego.png --force", 2, "is the input"),
    ("capacity missing.png", 2, "missing.png"),
    ("capacity photo.jpg --method lsb --format jpeg", 2, "erase"),
    ("reveal stego.png", 2, "invalid choice"),
]


@pytest.mark.parametrize(("line", "status", "cause"), BAD_INPUT, ids=[case[0] for case in BAD_INPUT])
def test_bad_input_gets_one_message_and_changes_nothing(workspace, command, files, line, status, cause):
    for suffix in (".jpg", ".png"):
        Path("cut" + suffix).write_bytes(Path("photo" + suffix).read_bytes()[:20_000])
    Path("notes.txt").write_text("mine")
    Path("big.bin").write_bytes(hashlib.shake_128().digest(30_000))
    Path("link.png").symlink_to("small.png")
    Image.new("RGB", (4, 4)).save("dot.png")
    hide("old")
    before = files()
    done = command(*line.split(), "--json")
    assert done.status == done.json["status"] == status
    assert done.err.startswith("error: ")
    assert cause in done.err
    assert cause in done.json["error"]
    assert "hunter2" not in done.err
    assert files() == before


@pytest.mark.parametrize(
    "line",
    ["encode small.png -t hi -o out.png", "decode small.png", "batch encode . -t hi -o out", "batch decode . -o out"],
)
def test_with_no_terminal_and_no_passphrase_the_status_is_2(keyless, command, files, line):
    before = files()
    done = command(*line.split())
    assert done.status == 2
    assert "UNDERTINT_PASSPHRASE" in done.err
    assert files() == before


def test_a_piped_secret_is_not_taken_for_the_passphrase(workspace):
    words = "encode", "small.png", "-", "--passphrase-file", "/dev/stdin", "--method", "lsb", "-o", "out.png"
    done = subprocess.run([*UNDERTINT, *words], input=b"the secret", capture_output=True)
    assert (done.returncode, Path("out.png").exists()) == (2, False)
    assert b"one line of text" in done.stderr


def test_an_os2_bitmap_is_not_taken_for_a_palette_picture(workspace, photo):
    pixels = photo[:64, :96].copy()
    pixels[-1, 0] = 0  # stored where a newer header has its bits a pixel
    Path("old.bmp").write_bytes(struct.pack("<2sI4xIIHHHH", b"BM", 0, 26, 12, 96, 64, 1, 24) + pixels[::-1].tobytes())
    assert "palette" not in str(undertint.analyze("old.bmp").as_dict())
