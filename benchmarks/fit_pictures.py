"""How much closer to the original a fitted picture is than the best JPEG of the same size.

    python benchmarks/fit_pictures.py FOLDER [--room 4000]

Both are scored by PSNR over RGB after Lanczos enlargement to the original's size. The fitted picture's room holds its
whole container, name included. The JPEG has the same bytes for its file alone, and is the best of 17 resolutions,
each at the highest quality that fits, with optimised Huffman tables, baseline and progressive.
"""

import argparse
import io
import statistics
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from undertint.payload import container, fitting, secrets


def psnr(original: Image.Image, file: bytes) -> float:
    copy = Image.open(io.BytesIO(file)).convert("RGB").resize(original.size, Image.Resampling.LANCZOS)
    return float(10 * np.log10(255**2 / np.square(np.subtract(original, copy, dtype=np.float32)).mean()))


def jpeg(image: Image.Image, progressive: bool, quality: int) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=quality, optimize=True, progressive=progressive)
    return file.getvalue()


def jpegs_that_fit(original: Image.Image, room: int) -> Iterator[bytes]:
    for scale in np.geomspace(1 / 8, 1, 17):
        small = original.resize([round(side * scale) for side in original.size], Image.Resampling.LANCZOS)
        for encode in (partial(jpeg, small, progressive) for progressive in (False, True)):
            if quality := bisect_right(range(1, 101), room, key=lambda quality, encode=encode: len(encode(quality))):
                yield encode(quality)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="of PNG photos, such as the Kodak suite")
    parser.add_argument("--room", type=int, default=4000, help="in bytes")
    args = parser.parse_args()
    paths = sorted(args.folder.glob("*.png"))
    if not paths:
        parser.error(f"{args.folder} holds no PNG file")

    rows = []
    for path in paths:
        original = Image.open(path).convert("RGB")
        message = container.pack(fitting.fit(secrets.gather(path), args.room).secrets, checksum=False)
        fitted = psnr(original, container.unpack(message)[0].data)
        best = max(psnr(original, file) for file in jpegs_that_fit(original, args.room))
        rows.append((fitted, best, fitted - best))
        print(f"{path.name}  {len(message)} bytes  fit {fitted:.2f} dB  JPEG {best:.2f} dB  {fitted - best:+.2f}")
    fitted, best, gain = map(statistics.mean, zip(*rows, strict=True))
    gains = [row[2] for row in rows]
    print(f"mean of {len(rows)}: fit {fitted:.2f} dB  JPEG {best:.2f} dB  gain {gain:+.2f}")
    print(f"gains: {min(gains):+.2f} to {max(gains):+.2f}; {sum(gain >= 2 for gain in gains)} reach 2 dB")


if __name__ == "__main__":
    main()
