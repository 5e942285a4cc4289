"""The levels' promises, through Pillow's and OpenCV's own resamplers and codecs, at amounts that no trial uses."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from skimage import data

import undertint
from undertint.imaging import edits, metrics

SECRET = np.random.default_rng(1).bytes(600)


def send(image, long_side, quality, kernel=Image.Resampling.BICUBIC, codec="JPEG"):
    scale, file = min(1, long_side / max(image.size)), io.BytesIO()
    image.resize([round(side * scale) for side in image.size], kernel).save(file, codec, quality=quality)
    return Image.open(file).convert("RGB")


def plain_bilinear(image):
    return Image.fromarray(cv2.resize(np.asarray(image), (1300, 867), interpolation=cv2.INTER_LINEAR))


def edit(steps):
    return lambda image: Image.fromarray(edits.apply(np.asarray(image), steps))


@pytest.fixture(scope="module")
def for_a_messenger(friend, large_photo):
    return friend.hide(large_photo, SECRET)


@pytest.fixture(scope="module")
def for_an_edit(friend, large_photo):
    return friend.hide(large_photo, SECRET, survive="edit")


MESSENGERS = {
    "smallest": lambda image: send(image, 1024, 70, Image.Resampling.HAMMING),
    "not shrunk": lambda image: send(image, 4096, 70),
    "plain bilinear": lambda image: send(plain_bilinear(image), 1300, 70),
    "box": lambda image: send(image, 1370, 70, Image.Resampling.BOX),
    "box, in step with the blocks": lambda image: send(image, 1200, 75, Image.Resampling.BOX),
    "twice": lambda image: send(send(image, 1200, 70), 1030, 72, Image.Resampling.BILINEAR),
    "trimmed": lambda image: send(ImageOps.fit(image, (1283, 1000)), 1080, 75),
    "trimmed a little": lambda image: send(ImageOps.fit(image, (1480, 1000)), 1080, 75),
    "turned": lambda image: send(image.transpose(Image.Transpose.ROTATE_270), 1280, 80),
}


@pytest.mark.parametrize("name", MESSENGERS)
def test_the_default_level_survives_messengers(friend, for_a_messenger, name):
    assert friend.reveal(MESSENGERS[name](for_a_messenger.image)).data == SECRET


def test_the_default_level_is_faint(for_a_messenger, large_photo):
    assert for_a_messenger.psnr > 48
    assert metrics.smooth_change(large_photo, np.asarray(for_a_messenger.image)) < 0.75


EDITS = {
    "corner": (lambda image: image.crop((340, 0, 1500, 780)), "cropped to about 60%"),
    "upright slice": (lambda image: image.crop((101, 0, 1011, 1000)), "cropped to about 60%"),
    "straightened": (lambda image: ImageOps.crop(image.rotate(-2, Image.Resampling.BICUBIC), 30), "turned 2°"),
    "upside down": (lambda image: image.rotate(180), "turned 180°"),
    "mirrored and cropped": (lambda image: ImageOps.mirror(image).crop((0, 90, 1300, 1000)), "mirrored"),
    "border": (lambda image: ImageOps.expand(image, (40, 40, 40, 260), "white"), "a border"),
    "letterbox": (edit("letterbox"), None),
    "dark screenshot": (edit("dark-screenshot"), "inside a screenshot"),
    "sticker": (edit("sticker"), None),
    "darker": (lambda image: ImageEnhance.Brightness(image).enhance(0.82), None),
    "more contrast": (lambda image: ImageEnhance.Contrast(image).enhance(1.2), None),
    "gamma": (edit("gamma=0.8"), None),
    "saturated": (lambda image: ImageEnhance.Color(image).enhance(1.4), None),
    "grey": (lambda image: image.convert("L"), None),
    "sharpened": (lambda image: image.filter(ImageFilter.UnsharpMask(1.5, 100, 0)), None),
    "webp": (lambda image: send(image, 1400, 75, codec="WEBP"), None),
}


@pytest.mark.parametrize("name", EDITS)
def test_the_edit_level_survives_edits_and_tells_what_it_found(friend, for_an_edit, name):
    change, found = EDITS[name]
    revealed = friend.reveal(send(change(for_an_edit.image), 1400, 75))
    assert revealed.data == SECRET
    assert revealed.found is None if found is None else found in revealed.found


def test_a_smooth_photo_is_marked_strongly_enough_for_webp(friend, large_photo):
    hazy = Image.fromarray(large_photo).filter(ImageFilter.GaussianBlur(9)).resize((1650, 1100))
    stego = friend.hide(hazy, SECRET, survive="edit")
    assert friend.reveal(send(stego.image, 1600, 75, codec="WEBP")).data == SECRET


def test_the_margin_falls_with_damage_until_nothing_comes_back(friend, for_a_messenger):
    image = for_a_messenger.image
    fine, coarse, ruined = (friend.reveal(send(image, 1080, q, Image.Resampling.LANCZOS)) for q in (85, 60, 10))
    assert fine.margin > coarse.margin > 0
    assert ruined is None


@pytest.mark.parametrize("level", [0, 128, 255])
def test_flat_covers_work(friend, level):
    stego = friend.hide(np.full((900, 1200, 3), level, np.uint8), "meet at noon")
    assert friend.reveal(send(stego.image, 1080, 70)).text == "meet at noon"


@pytest.mark.parametrize("level", ["messenger", "edit", "file"])
def test_a_small_black_cover_works(friend, level):
    stego = friend.hide(np.zeros((300, 300, 3), np.uint8), "meet at noon", survive=level)
    assert friend.reveal(stego.data).text == "meet at noon"


def test_a_half_transparent_cover_opens_as_it_is_and_flattened(friend, photo):
    alpha = np.broadcast_to(np.linspace(60, 220, 600).astype(np.uint8), (400, 600))
    stego = friend.hide(np.dstack([photo, alpha]), SECRET[:100])
    on_white = Image.alpha_composite(Image.new("RGBA", (600, 400), "white"), stego.image).convert("RGB")
    assert friend.reveal(stego.data).data == friend.reveal(send(on_white, 1080, 70)).data == SECRET[:100]


def test_a_cover_has_capacity_only_if_it_is_thick_enough_to_read(friend, large_photo):
    assert undertint.capacity(large_photo[:30, :700], survive="file") == 0
    assert friend.reveal(friend.hide(large_photo[:31, :700], "thin", survive="file").data).text == "thin"


@pytest.mark.parametrize("tall", [False, True])
def test_eight_to_one_works(friend, large_photo, tall):
    panorama = np.hstack([large_photo[100:475], large_photo[600:975]])
    stego = friend.hide(panorama.swapaxes(0, 1) if tall else panorama, SECRET[:100])
    assert friend.reveal(send(stego.image, 1024, 70)).data == SECRET[:100]


def test_a_small_cover_survives_jpeg_at_its_own_size(friend, photo):
    stego = friend.hide(photo[71:328, 150:409], SECRET[:200])
    assert friend.reveal(send(stego.image, 1080, 70)).data == SECRET[:200]


def test_the_file_level_holds_a_quarter_of_a_bit_a_pixel_faintly(friend, large_photo):
    secret = np.random.default_rng(2).bytes(1500 * 1000 // 32)
    stego = friend.hide(large_photo, secret, survive="file")
    assert friend.reveal(stego.data).data == secret
    assert stego.psnr > 43.2


@pytest.mark.parametrize("name", ["rocket", "astronaut", "coffee"])
def test_a_short_secret_does_not_fall_back_to_the_loudest_setting(friend, name):
    cover = getattr(data, name)()[:256, :256]
    short, long = (friend.hide(cover, np.random.default_rng(4).bytes(n), survive="file") for n in (200, 1500))
    assert short.psnr > long.psnr - 1


@pytest.mark.parametrize("level", ["messenger", "edit", "file"])
@pytest.mark.parametrize("format", ["png", "jpeg"])
def test_a_full_picture_reads_back(friend, photo, level, format):
    secret = np.random.default_rng(3).bytes(undertint.capacity(photo, survive=level, format=format))
    assert friend.reveal(friend.hide(photo, secret, survive=level, format=format).data).data == secret
