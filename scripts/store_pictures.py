"""Add the pictures that tests/stored lacks, with their expected outcomes. One that is there is never replaced."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

import undertint
from undertint.envelope.sealing import FORMAT_VERSION

FOLDER = Path(__file__).parents[1] / f"tests/stored/format-{FORMAT_VERSION}"
PASSPHRASE = "sieben Möwen"
TEXT = "Meet at noon. Встретимся в полдень. 正午に会おう。"

large = Image.fromarray(data.coffee()).resize((1200, 800), Image.Resampling.LANCZOS)
small = Image.fromarray(data.chelsea()[60:220, 120:328])
jpeg = io.BytesIO()
Image.fromarray(data.chelsea()).save(jpeg, "JPEG", quality=85, progressive=True)
files = [TEXT, undertint.Secret("file", "ñ.bin", bytes(range(256))), np.arange(12, dtype="<i2").reshape(3, 4)]
y, x, z = np.mgrid[:40, :40, :40]
volume = (1000 * np.sin(x / 7) * np.cos(y / 5) + z * z).astype("<i2")
lossy = [Image.fromarray(data.astronaut()), volume]

CASES = {  # cover, secrets, options, and the journey that ends in a JPEG of quality 70
    "messenger.jpg": (large, files, {}, "shrink=1080"),
    "messenger-trimmed.jpg": (large, TEXT, {}, "trim=0.15,shrink=1024"),
    "messenger-small.jpg": (small, TEXT, {}, "shrink=1080"),
    "messenger-unencrypted.jpg": (small, TEXT, {"encryption": False, "passphrase": None}, "shrink=1080"),
    "messenger-thumbnail.jpg": (large, files, {}, "shrink=160"),
    "edit-cropped.jpg": (large, files, {"survive": "edit"}, "crop=0.6"),
    "edit-straightened.jpg": (large, TEXT, {"survive": "edit"}, "contrast=1.1,straighten=2,shrink=1024"),
    "edit-screenshot.jpg": (large, TEXT, {"survive": "edit"}, "screenshot,shrink=1600"),
    "file.png": (small, lossy, {"survive": "file", "fit": True}, None),
    "file.jpg": (jpeg.getvalue(), files, {"survive": "file", "format": "jpeg"}, None),
    "adaptive.png": (small, TEXT, {"method": "adaptive", "max_rate": 0.1}, None),
    "adaptive.jpg": (jpeg.getvalue(), TEXT, {"method": "adaptive", "max_rate": 0.1}, None),
    "lsb.png": (small, files, {"method": "lsb"}, None),
    "lsb-recompressed.jpg": (small, TEXT, {"method": "lsb"}, "shrink=1080"),
}
LOST = ("messenger-thumbnail.jpg", "lsb-recompressed.jpg")

FOLDER.mkdir(parents=True, exist_ok=True)
for name, (cover, secrets, options, journey) in CASES.items():
    if (path := FOLDER / name).exists():
        continue
    stego = undertint.encode(cover, secrets, **{"passphrase": PASSPHRASE} | options)
    if journey:
        undertint.simulate(stego.data, journey).save(path, quality=70)
    else:
        stego.save(path)
    hidden = [[secret.kind, secret.name, secret.reduced, secret.sha256] for secret in stego.secrets]
    outcome = None if name in LOST else {"method": stego.method, "level": stego.survives, "secrets": hidden}
    expected = {"passphrase": stego.passphrase, "journey": journey, "outcome": outcome}
    (FOLDER / f"{name}.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")
