"""Measure how often `analyze` flags untouched photos, and pictures from stegano and stego-lsb.

    pip install --no-deps stegano stego-lsb piexif
    python benchmarks/analyze_accuracy.py FOLDER...

Every photo is analysed as a lossless picture too, because the detectors sit out on a lossy file. The first row of the
output is `FALSE_ALARMS` in analysis/report.py.
"""

import argparse
import base64
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from stegano import lsb as stegano
from stego_lsb import LSBSteg

import undertint
from undertint.envelope.keys import Keyring
from undertint.imaging import channels, reading
from undertint.methods import lsb
from undertint.methods.contract import Options

PEER_SIDE = 768  # both tools loop over pixels in Python


def stegos(pixels: np.ndarray, random: np.random.Generator) -> Iterator[tuple[str, np.ndarray, bytes | None]]:
    """Each case's name, its picture, and the bytes that `--extract` should give."""
    for share in (0.1, 0.9):
        room = int(share * pixels.size / 8)
        text = base64.b64encode(random.bytes(room))[:room]
        yield f"stegano, {share:.0%} full", np.asarray(stegano.hide(Image.fromarray(pixels), text.decode())), text
        for bits in (1, 2):
            secret = random.bytes(bits * room)
            hidden = LSBSteg.hide_message_in_image(Image.fromarray(pixels), secret, bits)
            yield f"stego-lsb -n {bits}, {share:.0%} full", np.asarray(hidden), secret
    for share in (0.02, 0.05, 0.1, 0.25):
        cover = reading.load(pixels)
        secret = random.bytes(int(share * pixels.size / 8))
        stego = next(lsb.attempts(cover, secret, Keyring(None), Options(), None))
        yield f"undertint lsb, {share:.0%} of the samples", reading.load(stego.data).pixels, None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--hide-in", type=int, default=16, metavar="N", help="photos of each folder to hide in")
    args = parser.parse_args()

    random = np.random.default_rng(0)
    counts: dict[str, list[tuple[bool, bool, bool]]] = defaultdict(list)
    for folder in args.folders:
        paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in Image.registered_extensions()]
        for number, path in enumerate(paths):
            picture = reading.load(path)
            reports = [undertint.analyze(picture.pixels), undertint.analyze(picture)]
            flagged = any(report.flagged for report in reports)
            for name in ("untouched", f"untouched: {folder.name}"):
                counts[name].append((flagged, reports[0].detectors.flagged, False))
            if flagged:
                print(path.name, *(report.verdict for report in reports if report.flagged))
            if number < args.hide_in:
                cover = np.broadcast_to(channels.as_sent(picture), (*picture.pixels.shape[:2], 3))
                for name, stego, secret in stegos(cover[:PEER_SIDE, :PEER_SIDE].copy(), random):
                    report = undertint.analyze(stego)
                    exact = any(finding.data == secret for finding in report.findings)
                    counts[name].append((report.flagged, report.detectors.flagged, exact))

    print("| Pictures | Tried | Flagged | By the detectors alone | Extracted exactly |\n|---|---|---|---|---|")
    for name in sorted(counts, key=lambda name: not name.startswith("untouched")):
        print(f"| {name} | {len(counts[name])} | {' | '.join(map(str, np.sum(counts[name], axis=0)))} |")


if __name__ == "__main__":
    main()
