"""Throughput of `undertint batch` on one core and on two, and its peak memory at two batch sizes. Linux only.

    python benchmarks/batch.py PHOTO [--method lsb] [--pictures 100 1000]

The covers are shifted copies of the photo. Times are of the whole command, and memory is the peak of the resident
sizes of all its processes together.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from PIL import Image, ImageChops
from process import PASSPHRASE, UNDERTINT

ENVIRONMENT = os.environ | {"UNDERTINT_PASSPHRASE": PASSPHRASE}


def measure(words: list[object], cores: list[int]) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    line = ["taskset", "-c", ",".join(map(str, cores)), *UNDERTINT, "batch", *map(str, words)]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(line, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children(recursive=True)]))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(process.stderr.read().decode())
    return time.perf_counter() - started, peak / 1e6


def make_covers(photo: Path, count: int, folder: Path) -> None:
    """No two alike: equal covers would share the Argon2id that looks for an older message."""
    folder.mkdir()
    with Image.open(photo) as image:
        for number in range(count):
            shifted = ImageChops.offset(image, *divmod(number, 32))
            shifted.save(folder / f"{number}{photo.suffix}", quality=92)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--method", default="neural")
    parser.add_argument("--pictures", type=int, nargs=2, default=(100, 1000))
    args = parser.parse_args()
    (few, many), cores = args.pictures, sorted(os.sched_getaffinity(0))[:2]
    print("| Operation | Pictures | Cores | Pictures a second | Peak MB |\n|---|---|---|---|---|")
    for count in (few, many):
        with tempfile.TemporaryDirectory() as scratch:
            covers, stegos, secrets = (Path(scratch, name) for name in ("covers", "stegos", "secrets"))
            make_covers(args.photo, count, covers)
            encode = ["encode", covers, "-t", "Property of Ada", "--method", args.method, "-o", stegos]
            for words in (encode, ["decode", stegos, "-o", secrets]):
                too_slow_on_one = words is encode and count == many
                for used in [cores] if too_slow_on_one else [cores[:1], cores]:
                    shutil.rmtree(words[-1], ignore_errors=True)
                    seconds, peak = measure(words, used)
                    print(f"| {words[0]} | {count:,} | {len(used)} | {count / seconds:.2f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
