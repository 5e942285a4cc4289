"""What the search costs against an ordinary decode, and whether it ever returns something that is not there.

    python benchmarks/search.py PHOTO... [--tries 1000]

Times are of whole processes, on pictures that went through a messenger (1280 px, JPEG 70).
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from process import UNDERTINT, measure, median_of, python

SEND = """from PIL import Image
from undertint.imaging import channels, edits, reading
pixels = edits.apply(channels.as_sent(reading.load(a[0])), a[2])
Image.fromarray(pixels.squeeze()).save(a[1], quality=70)"""
CASES = {  # which picture, what befalls it, and the status of decode
    "ordinary": ("stego", "shrink=1280", 0),
    "cropped to 60%": ("stego", "crop=0.6,shrink=1280", 0),
    "straightened": ("stego", "straighten=2,shrink=1280", 0),
    "screenshot": ("stego", "screenshot", 0),
    "no message": ("cover", "shrink=1280", 1),
}


def times(photo: Path) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        secret, stego, sent = (Path(folder, name) for name in ("secret", "stego.jpg", "sent.jpg"))
        secret.write_bytes(os.urandom(512))
        measure(*UNDERTINT, "encode", photo, secret, "-o", stego, "--survive", "edit")
        seconds = []
        for picture, steps, status in CASES.values():
            measure(*python(SEND, stego if picture == "stego" else photo, sent, steps))
            seconds.append(median_of(3, *UNDERTINT, "decode", sent, "-o", "-", status=status)[0])
        return seconds


def false_returns(photos: list[Path], tries: int) -> int:
    """Each try has a new passphrase. Half the pictures are clean, and half hold a message under another one."""
    import undertint

    clean = [undertint.simulate(photo, "shrink=400") for photo in photos]
    pictures = [*clean, *(undertint.encode(picture, "meet at noon").image for picture in clean)]
    returned = 0
    for number in range(tries):
        try:
            undertint.decode(pictures[number % len(pictures)], f"wrong {number}")
            returned += 1
        except undertint.NothingFound:
            pass
    return returned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--tries", type=int, default=0, help="count false returns over this many tries instead")
    args = parser.parse_args()
    if args.tries:
        print(f"{false_returns(args.photos, args.tries)} returned in {args.tries} tries")
        return
    rows = [times(photo) for photo in args.photos]
    print("| Picture | Median time | Over the ordinary decode, at most |\n|---|---|---|")
    for column, name in enumerate(CASES):
        ratio = max(row[column] / row[0] for row in rows)
        print(f"| {name} | {statistics.median(row[column] for row in rows):.2f} s | {ratio:.1f} |")


if __name__ == "__main__":
    main()
