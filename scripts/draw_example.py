"""Draw the README's picture: the sample cover, the same with 1 KiB hidden in it, and their difference, amplified."""

import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import undertint

ROOT = Path(__file__).parents[1]
GAIN = 16

cover = Image.open(ROOT / "examples/coffee.jpg")
stego = undertint.encode(cover, os.urandom(1024), format="png")
difference = np.asarray(stego.image).astype(int) - np.asarray(cover)
panels = {
    "cover": cover,
    f"with 1 KiB that survives a messenger: {stego.psnr:.1f} dB": stego.image,
    f"difference x {GAIN}": Image.fromarray((128 + GAIN * difference).clip(0, 255).astype(np.uint8)),
}
sheet = Image.new("RGB", (3 * cover.width + 16, cover.height + 44), "white")
for index, (caption, panel) in enumerate(panels.items()):
    left = index * (cover.width + 8)
    sheet.paste(panel, (left, 0))
    ImageDraw.Draw(sheet).text((left + 4, cover.height + 8), caption, "black", font_size=24)
sheet.save(ROOT / "docs/images/example.jpg", quality=92)
