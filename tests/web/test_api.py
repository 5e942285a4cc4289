import base64
import builtins
import hashlib
import io
import json
import math
import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from PIL import Image
from skimage import data

import undertint

PASSPHRASE = "a passphrase for tests"


@pytest.fixture
def ask(address):
    """Posts a form: bytes and (name, bytes) go as files. Returns the last line of the reply."""

    def ask(name, **fields):
        files = {key: value for key, value in fields.items() if isinstance(value, bytes | tuple)}
        plain = {key: value for key, value in fields.items() if key not in files}
        reply = httpx.post(f"{address}api/{name}", files=files, data=plain, timeout=120)
        return json.loads(reply.raise_for_status().content.splitlines()[-1])

    return ask


@pytest.fixture
def hide(ask, coffee_png):
    def hide(**fields):
        last = ask("hide", **{"cover": ("coffee.png", coffee_png), "passphrase": PASSPHRASE, "method": "lsb"} | fields)
        assert last["problem"] is None
        return base64.b64decode(last["result"]["picture"]["data"])

    return hide


def picture(text):
    return Image.open(io.BytesIO(base64.b64decode(text)))


def test_text_comes_back_byte_for_byte(ask, hide):
    text = "\ufeffone\r\ntwo\n三つ 🙂\u2028\0".encode()
    [secret] = ask("reveal", stego=hide(text=text), passphrase=PASSPHRASE)["result"]["secrets"]
    assert (base64.b64decode(secret["data"]), secret["sha256"]) == (text, hashlib.sha256(text).hexdigest())


def test_the_library_opens_what_the_page_hid(hide):
    [secret] = undertint.decode(hide(files=('the "plan" 100%.txt', b"")), PASSPHRASE).secrets
    assert (secret.name, secret.data) == ('the "plan" 100%.txt', b"")


def test_a_picture_without_a_passphrase_is_not_vouched_for(ask, coffee_png):
    stego = undertint.encode(coffee_png, "for anyone", encryption=False, method="lsb").data
    assert ask("reveal", stego=stego, passphrase="")["result"]["opened"]["authenticated"] is False
    assert ask("reveal", stego=stego, passphrase=PASSPHRASE)["problem"]["kind"] == "nothing-found"


@pytest.mark.parametrize(
    ("fields", "kind", "field"),
    [
        ({"cover": b"no picture"}, "input", "cover"),
        ({"text": b"\xff\xfe"}, "input", "files"),
        ({"packed": b"\x06"}, "input", "files"),
        ({"passphrase": "  "}, "input", "passphrase"),
        ({"method": "invisible ink"}, "input", None),
        ({"files": np.random.default_rng(0).bytes(800_000)}, "does-not-fit", "files"),
    ],
)
def test_a_problem_names_its_field(ask, coffee_png, fields, kind, field):
    form = {"cover": coffee_png, "text": b"hello", "passphrase": PASSPHRASE, "method": "lsb"} | fields
    problem = ask("hide", **form)["problem"]
    assert (problem["kind"], problem["field"]) == (kind, field)


def test_a_malformed_form_is_not_echoed(address):
    reply = httpx.post(f"{address}api/hide", files={"text": b"the secret"}, data={"passphrase": PASSPHRASE})
    assert (reply.status_code, reply.json()["field"]) == (422, "cover")
    assert PASSPHRASE not in reply.text


def test_an_unforeseen_error_keeps_its_text_out_of_the_log(ask, monkeypatch, caplog):
    def size_of(secrets):
        raise KeyError(secrets[0].value)

    monkeypatch.setattr(undertint, "size_of", size_of)
    problem = ask("size", text=b"the secret")["problem"]
    assert problem["kind"] == "bug"
    assert "KeyError" in caplog.text
    assert "the secret" not in caplog.text + problem["message"]


def test_what_was_previewed_is_what_arrives(ask, hide, file_of):
    original = ("cat.png", file_of(data.chelsea(), "PNG"))
    fitted = ask("fit", text=b"a cat", files=original, room=3000)["result"]
    packed = base64.b64decode(fitted["packed"])
    assert ask("size", text=b"a cat", packed=packed)["result"]["bytes"] <= 3000
    revealed = ask("reveal", stego=hide(text=b"a cat", packed=packed), passphrase=PASSPHRASE)["result"]
    assert revealed["secrets"][1:] == fitted["secrets"]
    assert fitted["secrets"][0]["reduced"]


def test_trying_tells_damage_from_a_wrong_passphrase(ask, hide):
    stego = hide(text=b"fragile")
    assert ask("try", stego=stego, passphrase=PASSPHRASE, channel="messenger=200")["result"]["opened"] is None
    assert ask("try", stego=stego, passphrase="wrong", channel="messenger=200")["problem"]["field"] == "passphrase"
    assert ask("try", stego=stego, passphrase=PASSPHRASE, channel="shredder")["problem"]["field"] == "channel"


@pytest.mark.parametrize("pixels", [data.camera()[:90, :60].astype(np.uint16) * 257, data.logo()[:90, :60]])
def test_deep_grey_and_transparent_pictures_show(ask, file_of, pixels):
    file = file_of(pixels, "PNG")
    assert picture(ask("preview", picture=file)["result"]["jpeg"]).size == (60, 90)
    assert picture(ask("compare", cover=file, stego=file)["result"]["difference"]).size == (60, 90)
    inspected = ask("inspect", picture=file, cover=file)["result"]
    assert inspected["quality"]["psnr"] is None
    assert len(inspected["planes"]) == 8 * pixels.itemsize


def test_the_figures_are_the_library_s(ask, coffee_png):
    hidden = ask("hide", cover=coffee_png, text=b"hello", passphrase=PASSPHRASE, method="lsb")["result"]
    stego = np.asarray(picture(hidden["picture"]["data"]), float)
    assert hidden["quality"]["psnr"] == pytest.approx(10 * math.log10(255**2 / np.mean((stego - data.coffee()) ** 2)))


def test_visitors_at_once_each_get_their_own(ask, hide):
    def visit(number):
        text, passphrase = f"secret {number}".encode(), f"passphrase {number}"
        revealed = ask("reveal", stego=hide(text=text, passphrase=passphrase), passphrase=passphrase)
        return base64.b64decode(revealed["result"]["secrets"][0]["data"])

    with ThreadPoolExecutor(5) as visitors:
        assert list(visitors.map(visit, range(5))) == [f"secret {number}".encode() for number in range(5)]


def test_hanging_up_cancels_the_work(address, coffee_png, endless_encode):
    form = {"files": {"cover": coffee_png, "text": b"hello"}, "data": {"passphrase": PASSPHRASE}}
    with httpx.stream("POST", f"{address}api/hide", **form) as reply:
        lines = reply.iter_lines()
        assert json.loads(next(lines))["stage"] == "hiding"
        assert httpx.get(f"{address}api/limits").status_code == 200
        assert not endless_encode.is_set()
    assert endless_encode.wait(30)


@pytest.mark.parametrize(("method", "format"), [("neural", "JPEG"), ("adaptive", "JPEG"), ("lsb", "PNG")])
def test_nothing_is_written_to_disk_or_logged(ask, hide, file_of, monkeypatch, capfd, caplog, method, format):
    # The padding takes the upload past the size at which Starlette would move it to a file.
    cover = ("coffee", file_of(data.coffee(), format) + bytes(2_000_000))
    written = []

    def watching(opener, writes):
        def watched(path, *arguments, **keywords):
            if writes(*arguments, **keywords) and not isinstance(path, int) and "__pycache__" not in str(path):
                written.append(path)
            return opener(path, *arguments, **keywords)

        return watched

    monkeypatch.setattr(os, "open", watching(os.open, lambda flags, *_, **__: flags & (os.O_WRONLY | os.O_RDWR)))
    for module in (builtins, io):
        monkeypatch.setattr(module, "open", watching(module.open, lambda mode="r", *_, **__: set(mode) & set("wax+")))

    stego = hide(cover=cover, text=b"the secret", method=method)
    assert ask("reveal", stego=stego, passphrase=PASSPHRASE)["result"]
    assert ask("inspect", picture=stego)["result"]
    assert written == []
    assert capfd.readouterr() == ("", "")
    assert caplog.text == ""


def test_the_schema_describes_every_form_and_result(address):
    schema = httpx.get(f"{address}openapi.json").json()
    posts = [path["post"] for path in schema["paths"].values() if "post" in path]
    assert len(posts) == 9
    for post in posts:
        assert list(post["requestBody"]["content"]) == ["multipart/form-data"]
        line = post["responses"]["200"]["content"]["application/jsonl"]["itemSchema"]["$ref"].rpartition("/")[2]
        assert "$ref" in schema["components"]["schemas"][line]["properties"]["result"]["anyOf"][0]
    assert httpx.get(f"{address}docs").status_code == 404
