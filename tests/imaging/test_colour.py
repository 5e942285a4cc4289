import struct

import numpy as np
import pytest
from PIL import Image, ImageCms

from undertint.imaging import colour, icc
from undertint.imaging.reading import load

P3_TO_SRGB = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])  # of linear light


def test_display_p3_converts_as_its_matrix_says(cat):
    signal = cat / 255
    light = (np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4) @ P3_TO_SRGB.T).clip(0, 1)
    expected = 255 * np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    assert np.abs(colour.to_srgb(cat, colour.profile_from_codes(12, 13)) - expected).max() < 1.5


def test_srgb_profiles_are_told_from_others():
    assert colour.is_srgb(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    assert not colour.is_srgb(colour.profile_from_codes(12, 13))
    assert not colour.is_srgb(icc.build(icc.SRGB_PRIMARIES, 1.8, grey=True))


@pytest.mark.parametrize(("transfer", "paper_white"), [(colour.PQ, 148), (colour.HLG, 191)])
def test_hdr_is_shown_with_room_above_paper_white(transfer, paper_white):
    ramp = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3)
    shown = colour.to_srgb(ramp, colour.profile_from_codes(9, transfer))[0, :, 1].astype(int)
    assert (np.diff(shown) >= 0).all()
    assert 210 < shown[paper_white] < 230 < shown[-1]


def test_nonsense_chromaticities_are_ignored():
    assert colour.effective_profile(None, {b"cHRM": bytes(32), b"gAMA": bytes(4)}, grey=False) is None


def test_cmyk_goes_through_its_profile(file_of):
    """A press on which cyan ink prints middle grey, which no formula would guess."""
    ramp, identity = bytes(range(256)), struct.pack(">9i", *(65536 * np.eye(3, dtype=int).ravel()))
    corners = b"".join(bytes([lightness, 128, 128]) for lightness in [255, *[128] * 14, 0])
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + ramp * 4 + corners + ramp * 3
    header = struct.pack(">I4xI4s4s4s12x4s88x", 144 + len(table), 0x02100000, b"prtr", b"CMYK", b"Lab ", b"acsp")
    profile = header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    picture = load(file_of(Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "TIFF", icc_profile=profile))
    assert np.abs(picture.pixels.astype(int) - 119).max() <= 2
    assert picture.profile is None
