import numpy as np
import pytest
from PIL import Image, ImageEnhance

from undertint.errors import InputError
from undertint.imaging import channels, edits, metrics


@pytest.mark.parametrize("name", edits.NAMES)
def test_each_step_does_to_luma_what_it_does_to_colour(cat, name):
    step = f"{name}=99" if name in ("shrink", "messenger") else name
    colour, luma = edits.apply(cat, step), channels.grey_of(cat)
    assert (colour.dtype, colour.shape[2]) == (np.uint8, 3)
    assert not np.array_equal(colour, cat)
    grey = edits.apply(luma, step)
    assert grey.ndim == 2
    assert metrics.compare(grey, channels.grey_of(colour)).psnr > 34
    assert np.array_equal(edits.apply(luma[..., None], step), grey[..., None])


@pytest.mark.parametrize("name", edits.NAMES)
def test_each_step_copes_with_a_sliver(name):
    assert edits.apply(np.zeros((1, 9), np.uint8), name).size > 0


def test_crop_and_trim_keep_the_stated_part(cat):
    assert np.array_equal(edits.crop(cat[:100, :200], 0.25, x=1, y=0), cat[:50, 100:200])
    assert np.array_equal(edits.trim(cat[:60, :120], 1 / 6), cat[:60, 10:110])
    assert np.array_equal(edits.trim(cat[:120, :60], 1 / 6), cat[10:110, :60])


def test_turns_and_mirrors_move_whole_pixels(cat):
    assert np.array_equal(edits.apply(cat, "quarter-turn"), np.rot90(cat))
    assert np.array_equal(edits.apply(cat, "Quarter_Turn = -1, mirror"), np.rot90(cat, -1)[:, ::-1])


@pytest.mark.parametrize("degrees", [-3, 1, 20])
def test_straightening_leaves_no_empty_corner(degrees):
    kept = edits.straighten(np.full((300, 400), 200, np.uint8), degrees)
    assert kept.min() == 200
    assert kept.size > (0.4 if degrees == 20 else 0.85) * 300 * 400


@pytest.mark.parametrize("cover_up", [edits.caption, edits.sticker])
def test_captions_and_stickers_cover_their_share(cover_up):
    plain = np.full((300, 400, 3), (10, 90, 200), np.uint8)
    assert (cover_up(plain, 0.15) != plain).any(axis=2).mean() == pytest.approx(0.15, abs=0.005)


def test_frames_leave_the_picture_whole(cat):
    assert np.array_equal(edits.border(cat, 0.05)[10:-10, 10:-10], cat)
    assert np.array_equal(edits.letterbox(cat)[26:-26], cat)


def test_a_screenshot_shows_the_whole_photo_on_a_light_or_dark_screen():
    photo = np.full((30, 40, 3), (255, 0, 255), np.uint8)
    light, dark = edits.screenshot(photo), edits.screenshot(photo, dark=True)
    assert (light == photo[0, 0]).all(axis=2).sum() == 1080 * 810
    assert light[-1].mean() > 200 > 40 > dark[-1].mean()


def test_tones_match_pillows(cat):
    for edit, enhancer in ((edits.brightness, ImageEnhance.Brightness), (edits.contrast, ImageEnhance.Contrast)):
        assert np.abs(edit(cat, 1.2).astype(int) - enhancer(Image.fromarray(cat)).enhance(1.2)).max() <= 1
    assert edits.gamma(np.uint8([[0, 128, 255]]), 2).tolist() == [[0, 64, 255]]
    assert (edits.noise(cat, 3).astype(int) - cat).std() == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("blur", "not a step.*crop"),
        ("", "not a step"),
        ("crop=60", "from 0.01 to 1"),
        ("crop=nan", "from 0.01 to 1"),
        ("jpeg=best", "from 1 to 100"),
        ("messenger,mirror=2", "takes no amount"),
    ],
)
def test_a_wrong_step_is_explained(cat, steps, cause):
    with pytest.raises(InputError, match=cause):
        edits.apply(cat, steps)
