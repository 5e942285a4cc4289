"""Whole-process time and peak memory of encode and decode as the cover grows.

    python benchmarks/scaling.py PHOTO [--megapixels 1 12 120] [--methods neural lsb adaptive]

The covers are the photo, mirrored side by side or cropped to each size, so that all have the same detail.
Exits with 1 if time or memory grows faster than the pixels. Needs Linux or macOS.
"""

import argparse
import math
import multiprocessing
import os
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from process import UNDERTINT, measure

SUFFIXES = {"neural": ".jpg", "lsb": ".png", "adaptive": ".jpg"}
SECRET_BYTES = 128
SLACK = 1.1  # for the noise in a single run


def make_cover(photo: Path, megapixels: float, path: Path) -> None:
    import numpy as np

    from undertint.imaging import channels, reading, writing

    width = round(math.sqrt(megapixels * 1e6 * 4 / 3))
    height = width * 3 // 4
    pixels = channels.as_sent(reading.load(photo))[:height, :width]
    pixels = np.pad(pixels, [(0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0)], "symmetric")
    path.write_bytes(writing.write(pixels, reading.load(pixels), writing.format_of(path)))


def round_trip(photo: Path, method: str, megapixels: float) -> tuple[float, ...]:
    with tempfile.TemporaryDirectory() as folder:
        cover, stego = (Path(folder, name + SUFFIXES[method]) for name in ("cover", "stego"))
        secret, revealed = Path(folder, "secret"), Path(folder, "revealed")
        maker = multiprocessing.Process(target=make_cover, args=(photo, megapixels, cover))
        maker.start()
        maker.join()
        secret.write_bytes(os.urandom(SECRET_BYTES))
        figures = measure(*UNDERTINT, "encode", cover, secret, "-o", stego, "--method", method)
        figures += measure(*UNDERTINT, "decode", stego, "-o", revealed)
        if revealed.read_bytes() != secret.read_bytes():
            sys.exit("decode gave other bytes")
        return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--megapixels", type=float, nargs="+", default=[1, 12, 120])
    parser.add_argument("--methods", choices=SUFFIXES, nargs="+", default=list(SUFFIXES))
    args = parser.parse_args()
    print("| Method | Megapixels | Encode | Decode |\n|---|---|---|---|")
    too_fast = []
    for method in args.methods:
        rows = {}
        for size in sorted(args.megapixels):
            rows[size] = round_trip(args.photo, method, size)
            print("| {} | {:g} | {:.1f} s, {:.0f} MB | {:.1f} s, {:.0f} MB |".format(method, size, *rows[size]))
        for small, large in pairwise(rows):
            if any(b / a > SLACK * large / small for a, b in zip(rows[small], rows[large], strict=True)):
                too_fast.append(f"{method} from {small:g} to {large:g} MP")
    print(f"\nGrew faster than the pixels: {', '.join(too_fast) or 'nothing'}")
    return bool(too_fast)


if __name__ == "__main__":
    sys.exit(main())
