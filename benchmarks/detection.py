"""Train detectors against each method, and print the table of docs/detection.md.

python benchmarks/detection.py PHOTOS
python benchmarks/detection.py PHOTOS --only neural
"""

import argparse
import sys
import time
from pathlib import Path

from PIL import Image

from undertint.experiments import detection


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=(), metavar="ROW", help="rows whose names start like this")
    for name in ("payload", "side", "covers", "cnn-steps"):
        parser.add_argument(f"--{name}", type=int, default=argparse.SUPPRESS)
    parser.add_argument("--model", type=Path)
    settings = vars(parser.parse_args())
    paths = sorted(settings.pop("folder").rglob("*"))
    photos = [path for path in paths if path.suffix.lower() in Image.registered_extensions()]

    def show(row: detection.Row) -> None:
        print(detection.markdown([row]).splitlines()[-1], f"{time.process_time():.0f} s of CPU", file=sys.stderr)

    print(detection.markdown(detection.table(photos, on_row=show, **settings)))


if __name__ == "__main__":
    main()
