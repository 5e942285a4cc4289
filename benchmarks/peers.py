"""Hiding and revealing beside the tools that do the same job: whole processes, in one run.

    pip install --no-deps blind-watermark invisible-watermark PyWavelets stegano stego-lsb piexif crayons click
    python benchmarks/peers.py PHOTO.jpg [--jobs neural lsb adaptive short] [--runs 5]

invisible-watermark imports torch, and steghide and outguess must be on the PATH. A peer that takes over 10 s runs once.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from process import PASSPHRASE, UNDERTINT, measure, median_of, python

Command = tuple[str | Path, ...]
Contestant = tuple[str, Command, Command]  # name, hide, reveal

PIXELS_A_BYTE = 115
JPEG_BYTES_A_BYTE = 40  # steghide holds little more
BLIND = "from blind_watermark import WaterMark; w = WaterMark(1, 1)\n"
INVISIBLE = "import cv2; from imwatermark import WatermarkDecoder, WatermarkEncoder\n"


def ours(name: str, cover: Path, secret: Path, output: Path, *options: str) -> Contestant:
    hide = (*UNDERTINT, "encode", cover, secret, "-o", output, "--force", *options)
    # decode tries the published key only when it is given no passphrase
    bare = ("env", "-u", "UNDERTINT_PASSPHRASE") if "--no-encryption" in options else ()
    return name, (*bare, *hide), (*bare, *UNDERTINT, "decode", output, "-o", "-")


def random_secret(photo: Path, folder: Path, most: int) -> tuple[Path, str]:
    """A file of `most` bytes, or fewer for a small photo; and its size in words."""
    with Image.open(photo) as image:
        length = min(most, image.width * image.height // PIXELS_A_BYTE)
    (secret := folder / "secret").write_bytes(os.urandom(length))
    return secret, f"{length:,} B"


def neural(photo: Path, folder: Path) -> Iterator[Contestant]:
    secret, size = random_secret(photo, folder, 1024)
    out = folder / "out.jpg"
    yield ours(f"undertint, {size}", photo, secret, out)
    yield ours("the same, `--no-encryption`", photo, secret, out, "--no-encryption")
    hide = "w.read_img(a[0]); w.read_wm([True, False] * 128, mode='bit'); w.embed(a[1])"
    reveal = "w.extract(a[0], wm_shape=256, mode='bit')"
    yield "blind-watermark, 32 B", python(BLIND + hide, photo, out), python(BLIND + reveal, out)
    hide = "e = WatermarkEncoder(); e.set_watermark('bytes', bytes(range(32)))\n"
    hide += "cv2.imwrite(a[1], e.encode(cv2.imread(a[0]), 'dwtDct'))"
    reveal = "WatermarkDecoder('bytes', 256).decode(cv2.imread(a[0]), 'dwtDct')"
    yield "invisible-watermark dwtDct, 32 B", python(INVISIBLE + hide, photo, out), python(INVISIBLE + reveal, out)


def lsb(photo: Path, folder: Path) -> Iterator[Contestant]:
    cover, out = folder / "cover.png", folder / "out.png"
    measure(*python("from PIL import Image; Image.open(a[0]).save(a[1])", photo, cover))
    secret, size = random_secret(photo, folder, 100 * 1024)
    yield ours(f"undertint lsb, {size}", cover, secret, out, "--method", "lsb")
    yield ours("the same, `--no-encryption`", cover, secret, out, "--method", "lsb", "--no-encryption")
    hide = "from stegano import lsb; lsb.hide(a[0], open(a[1], 'rb').read().hex()[::2]).save(a[2])"
    yield "stegano", python(hide, cover, secret, out), python("from stegano import lsb; lsb.reveal(a[0])", out)
    hide = "from stego_lsb import LSBSteg; LSBSteg.hide_data(a[0], a[1], a[2], 1, 1)"
    reveal = "from stego_lsb import LSBSteg; LSBSteg.recover_data(a[0], a[1], 1)"
    yield "stego-lsb", python(hide, cover, secret, out), python(reveal, out, folder / "revealed")


def adaptive(photo: Path, folder: Path, most: int = 100 * 1024) -> Iterator[Contestant]:
    secret, size = random_secret(photo, folder, min(most, photo.stat().st_size // JPEG_BYTES_A_BYTE))
    out = folder / "out.jpg"
    options = "--method", "adaptive", "--max-rate", "1"
    yield ours(f"undertint adaptive, {size}", photo, secret, out, *options)
    yield ours("the same, `--no-encryption`", photo, secret, out, *options, "--no-encryption")
    hide = ("steghide", "embed", "-f", "-cf", photo, "-ef", secret, "-sf", out, "-p", PASSPHRASE)
    yield "steghide", hide, ("steghide", "extract", "-f", "-sf", out, "-xf", folder / "revealed", "-p", PASSPHRASE)


def short(photo: Path, folder: Path) -> Iterator[Contestant]:
    """A secret that outguess holds too."""
    yield from adaptive(photo, folder, 32)
    outguess, out = ("outguess", "-k", PASSPHRASE), folder / "out.jpg"
    yield "outguess", (*outguess, "-d", folder / "secret", photo, out), (*outguess, "-r", out, folder / "revealed")


JOBS = {"neural": neural, "lsb": lsb, "adaptive": adaptive, "short": short}


def timed(command: Command, runs: int) -> tuple[float, float]:
    """The first run only warms the caches, unless it is slow."""
    first = measure(*command)
    return first if first[0] > 10 else median_of(runs, *command)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--jobs", choices=JOBS, nargs="+", default=list(JOBS))
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    print("| Tool | Hide | Reveal | Time over undertint's |\n|---|---|---|---|")
    for job in args.jobs:
        with tempfile.TemporaryDirectory() as folder:
            base = None
            for name, *commands in JOBS[job](args.photo, Path(folder)):
                hide, reveal = (timed(command, args.runs) for command in commands)
                base = base or (hide[0], reveal[0])
                cells = [f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in (hide, reveal)]
                print(
                    f"| {name} | {' | '.join(cells)} | {hide[0] / base[0]:.1f}, {reveal[0] / base[1]:.1f} |", flush=True
                )


if __name__ == "__main__":
    main()
