"""The page in real Chromium. Every test also fails on a console error, a foreign request or anything stored."""

import hashlib
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import trimesh
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from skimage import data

import undertint
from undertint import Secret

PASSPHRASE = "a passphrase for tests"
MARKUP = '<img src="x" onerror="console.error(1)"><script>console.error(2)</script>'
PATIENCE = 120_000  # ms; only a failing test waits this long


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.fail("these tests need `chromium` on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser, address):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"], reduced_motion="reduce") as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        errors, page.requested = [], []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on("request", lambda request: page.requested.append(request.url))
        page.goto(address)
        expect(page.locator("#hide-passphrase")).not_to_have_value("")
        yield page
        assert errors == []
        own_files = rf"{address}((js|css|vendor)/[\w./-]+|api/\w+|icon\.svg)?|blob:{address}[\w-]+"
        assert [url for url in page.requested if not re.fullmatch(own_files, url)] == []
        assert context.storage_state(indexed_db=True) == {"cookies": [], "origins": []}
        assert page.evaluate("sessionStorage.length") == 0


@pytest.fixture(scope="module")
def photo(file_of):
    return "coffee.jpg", file_of(np.asarray(Image.fromarray(data.coffee()).resize((1200, 800))), "JPEG", quality=92)


def view(page):
    return page.locator("[data-view]:visible")


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def upload(field, *files):
    field.set_input_files([{"name": name, "mimeType": "", "buffer": content} for name, content in files])


def choose_picture(page, file):
    upload(view(page).locator(".stage input[type=file]"), file)
    expect(view(page).get_by_alt_text(f"Preview of {file[0]}")).to_be_visible()


def add_files(page, *files):
    upload(page.get_by_label("Add files"), *files)
    expect(page.locator(".files li")).to_have_count(len(files))


def download(page, name="Download"):
    with page.expect_download() as started:
        press(page, name)
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def hide(page):
    """Returns the downloaded file and its passphrase."""
    press(page, "Hide it")
    expect(page.get_by_role("heading", name="Your photo is ready")).to_be_focused()
    return download(page), page.locator("#hidden output").inner_text()


def recompressed(file):
    """What a chat app makes of it, by Pillow alone."""
    image, sent = Image.open(io.BytesIO(file[1])), io.BytesIO()
    image.thumbnail((1080, 1080))
    image.save(sent, "JPEG", quality=75)
    return "received.jpg", sent.getvalue()


def reveal(page, file, passphrase):
    page.get_by_role("link", name="Reveal").click()
    expect(page).to_have_title("Reveal · undertint")
    choose_picture(page, file)
    view(page).get_by_label("passphrase").fill(passphrase)
    page.keyboard.press("Enter")


def through_a_chat_app(page):
    file, passphrase = hide(page)
    reveal(page, recompressed(file), passphrase)
    expect(page.get_by_role("heading", name="Here is the secret")).to_be_focused()
    return view(page).locator(".secret")


def reveal_hidden(page, cover, secrets):
    stego = undertint.encode(cover, secrets, passphrase=PASSPHRASE, method="lsb")
    reveal(page, ("stego.png", stego.data), PASSPHRASE)
    expect(view(page).locator(".secret")).to_have_count(len(secrets))


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    assert [(found["id"], found["nodes"][0]["html"]) for found in violations] == []


def drawing(canvas):
    return canvas.evaluate("canvas => canvas.toDataURL()")


def wait_until_drawn(canvas):
    centre = "canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"
    for _ in range(PATIENCE // 100):
        if canvas.evaluate(centre):
            return
        canvas.page.wait_for_timeout(100)
    pytest.fail("nothing was drawn")


def test_text_is_hidden_tried_and_revealed(page, photo):
    text = "Meet at noon.\n  Bring the κλειδί 🔑"
    choose_picture(page, photo)
    page.get_by_label("Message").fill(text)
    expect(page.locator("#room")).to_contain_text("It fits")
    press(page, "Copy the passphrase")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert_accessible(page)

    file, passphrase = hide(page)
    assert passphrase == copied
    expect(view(page).locator(".figures")).to_contain_text(re.compile(r"PSNR\d\d\.\d dB.*SSIM[01]\.\d{4}"))
    page.get_by_label("Divider").press("End")
    expect(page.locator(".wipe")).to_have_css("--divider", "100%")
    assert_accessible(page)
    page.get_by_text("Difference", exact=True).click()
    expect(page.get_by_alt_text("The difference")).to_be_visible()

    press(page, "Try it first")
    page.get_by_role("button", name="Try it").click()
    expect(view(page).locator(".verdict")).to_contain_text(re.compile(r"opens.*Margin: \d+%"))
    assert_accessible(page)

    reveal(page, recompressed(file), passphrase)
    expect(view(page).locator(".hash")).to_contain_text(hashlib.sha256(text.encode()).hexdigest())
    press(page, "Copy the message")
    assert page.evaluate("navigator.clipboard.readText()") == text
    assert_accessible(page)
    assert not any("three" in url for url in page.requested)


def test_a_picture_too_large_is_shrunk_with_a_preview(page, photo, file_of):
    choose_picture(page, photo)
    add_files(page, ("cat.png", file_of(data.chelsea()[:200, 100:300], "PNG")))
    expect(page.locator("#room")).to_contain_text("Too large")
    press(page, "Shrink to fit")
    expect(page.get_by_role("dialog").get_by_alt_text("The hidden picture")).to_be_visible()
    promised = page.locator("dialog .hash").inner_text()
    assert_accessible(page)
    press(page, "Use the smaller copy")
    expect(page.locator("#room")).to_contain_text("It fits")

    secret = through_a_chat_app(page)
    expect(secret.locator("img")).not_to_have_js_property("naturalWidth", 0)
    expect(secret).to_contain_text("a smaller copy")
    assert hashlib.sha256(download(page)[1]).hexdigest() in promised


def test_a_mesh_arrives_and_turns(page, photo):
    mesh = "box.stl", trimesh.creation.box((1, 2, 3)).export(file_type="stl")
    choose_picture(page, photo)
    add_files(page, mesh)
    canvas = through_a_chat_app(page).locator("canvas")
    assert download(page) == mesh

    wait_until_drawn(canvas)
    first = drawing(canvas)
    canvas.drag_to(canvas, source_position={"x": 100, "y": 100}, target_position={"x": 160, "y": 100})
    dragged = drawing(canvas)
    canvas.press("ArrowUp")
    assert len({first, dragged, drawing(canvas)}) == 3
    assert_accessible(page)


def test_a_volume_arrives_and_is_sliced(page, photo):
    volume = io.BytesIO()
    np.save(volume, np.arange(9, dtype=np.uint8)[:, None, None] * np.tri(9, dtype=np.uint8))
    choose_picture(page, photo)
    add_files(page, ("scan.npy", volume.getvalue()))
    canvas = through_a_chat_app(page).locator("canvas")
    assert download(page) == ("scan.npy", volume.getvalue())

    middle = drawing(canvas)
    page.get_by_role("slider", name="Slice").press("End")
    expect(view(page)).to_contain_text("9 of 9")
    assert drawing(canvas) != middle
    assert_accessible(page)


def test_a_stereo_pair_and_points_show_in_the_dark_on_a_phone(page, coffee_png):
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    assert_accessible(page)
    left, right = (Image.fromarray(data.chelsea()[:60, shift : shift + 80]) for shift in (0, 4))
    pair = io.BytesIO()
    left.save(pair, "MPO", save_all=True, append_images=[right])
    cloud = trimesh.PointCloud(np.random.default_rng(0).random((200, 3)), colors=[200, 50, 50]).export(file_type="ply")
    reveal_hidden(
        page, coffee_png, [Secret("file", "pair.mpo", pair.getvalue()), Secret("file", "x" * 99 + ".ply", cloud)]
    )
    expect(page.get_by_alt_text("right eye")).to_be_visible()
    wait_until_drawn(view(page).locator("canvas"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    assert_accessible(page)


def test_two_pictures_of_one_size_can_be_seen_as_a_pair(page, coffee_png):
    views = [Image.fromarray(data.chelsea()[:30, shift : shift + 40]) for shift in (0, 4)]
    reveal_hidden(page, coffee_png, views)
    page.get_by_text("as a stereo pair").click()
    expect(page.get_by_alt_text("The pair, left eye").first).to_be_visible()


def test_a_wrong_passphrase_is_told_beside_its_field(page, coffee_png):
    stego = undertint.encode(coffee_png, "hello", passphrase=PASSPHRASE, method="lsb")
    reveal(page, ("stego.png", stego.data), "not the passphrase")
    field = view(page).get_by_label("passphrase")
    expect(field).to_have_accessible_description(re.compile("Nothing opened"))
    expect(field).to_be_focused()
    expect(field).to_have_value("not the passphrase")
    assert_accessible(page)

    field.fill(PASSPHRASE)
    field.press("Enter")
    expect(view(page).locator(".message")).to_have_text("hello")
    expect(view(page)).not_to_contain_text("Nothing opened")


def test_a_secret_too_large_is_refused_and_kept(page, photo):
    choose_picture(page, photo)
    page.get_by_label("Message").fill("still here")
    add_files(page, ("noise.bin", np.random.default_rng(0).bytes(40_000)))
    expect(page.locator("#room")).to_contain_text("Too large: it takes 40.0 kB")
    press(page, "Hide it")
    expect(page.get_by_label("Message")).to_have_accessible_description(re.compile(r"needs 40\.0 kB.*holds \d"))
    expect(page.get_by_label("Message")).to_have_value("still here")
    expect(page.locator(".files")).to_contain_text("noise.bin")
    press(page, "Shrink to fit")
    expect(page.get_by_label("Message")).to_have_accessible_description(re.compile("cannot be made small enough"))
    press(page, "Switch to")
    expect(page.locator("#room")).to_contain_text("It fits")


def test_markup_stays_text(page, address, coffee_png):
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg"><image href="{address}fetched"/>{MARKUP}</svg>'.encode()
    scene = json.dumps({"asset": {"version": "2.0"}, "buffers": [{"uri": f"{address}fetched", "byteLength": 4}]})
    name = '<img src="x" onerror="console.error(3)">.html'
    choose_picture(page, (f"{name}.png", coffee_png))
    page.get_by_label("Message").fill(MARKUP)
    add_files(page, (name, MARKUP.encode()), ("drawing.svg", drawing), ("scene.gltf", scene.encode()))
    expect(page.locator(".files bdi").first).to_have_text(name)
    page.get_by_label("with the most room").check()
    file, passphrase = hide(page)
    assert undertint.decode(file[1], passphrase).secrets[1].name == name

    reveal(page, file, passphrase)
    expect(view(page).locator(".message")).to_have_text(MARKUP)
    expect(view(page).locator(".secret")).to_have_count(4)
    expect(view(page).locator(".secret :is(img, svg, script, iframe)")).to_have_count(0)
    assert download(page, "Download _img") == ("_img src=_x_ onerror=_console.error(3)__.html", MARKUP.encode())


def test_long_work_shows_progress_and_can_be_cancelled(page, coffee_png, endless_encode):
    choose_picture(page, ("coffee.png", coffee_png))
    page.get_by_label("Message").fill("still here")
    press(page, "Hide it")
    expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "50")
    page.keyboard.press("Enter")  # the focus has moved to Cancel
    expect(page.get_by_role("button", name="Hide it")).to_be_focused()
    expect(page.get_by_label("Message")).to_have_value("still here")
    assert endless_encode.wait(30)


def test_a_cover_can_be_dropped_or_pasted_and_may_be_heic(page, file_of):
    pixels, heic = data.chelsea()[:64, :96], io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(heic)
    deliver = """([type, name, bytes]) => {
        const files = new DataTransfer();
        files.items.add(new File([new Uint8Array(bytes)], name));
        const options = {bubbles: true, cancelable: true, dataTransfer: files, clipboardData: files};
        document.body.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
    }"""
    for how, name, content in [("drop", "phone.heic", heic.getvalue()), ("paste", "image.png", file_of(pixels, "PNG"))]:
        page.evaluate(deliver, [how, name, list(content)])
        expect(page.get_by_alt_text(f"Preview of {name}")).to_have_js_property("naturalWidth", 96)
    page.evaluate(deliver, ["drop", "notes.txt", list(b"no picture")])
    expect(view(page).get_by_label("Choose a photo")).to_have_accessible_description(re.compile("not a picture"))
    expect(page.get_by_alt_text("Preview of image.png")).to_be_visible()


def test_inspecting_finds_replaced_bits(page, file_of):
    pixels = data.chelsea()
    noisy = pixels & 0xFE | np.random.default_rng(0).integers(0, 2, pixels.shape, np.uint8)
    press(page, "Inspect")
    expect(page).to_have_title("Inspect · undertint")
    choose_picture(page, ("cat.png", file_of(noisy, "PNG")))
    upload(page.get_by_label("Choose the original"), ("original.png", file_of(pixels, "PNG")))
    page.get_by_role("button", name="Inspect").click()
    expect(view(page).locator(".verdict")).to_contain_text("Signs of hidden data")
    expect(page.get_by_alt_text("Heat map")).to_be_visible()
    page.get_by_text("Bit planes").click()
    page.get_by_role("slider", name="Bit").press("End")
    expect(page.get_by_alt_text("Bit 7 of")).to_be_visible()
    assert_accessible(page)
    page.get_by_text("Difference", exact=True).click()
    expect(view(page).locator(".figures")).to_contain_text("51.1 dB")
