"""Throughput of `undertint batch` on one core and on two, and its peak memory at two batch sizes. Linux only.

    python benchmarks/batch.py PHOTO [--method lsb] [--pictures 100 1000]

The photo is repeated to make up the numbers. Times are of the whole command, and memory is the peak of the resident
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


def encode_and_decode(photo: Path, count: int, cores: list[int], method: str) -> dict[str, tuple[float, float]]:
    folder = Path(tempfile.mkdtemp())
    (folder / "covers").mkdir()
    for number in range(count):
        (folder / "covers" / f"{number}{photo.suffix}").symlink_to(photo.absolute())
    encode = ["encode", folder / "covers", "-t", "Property of Ada", "--method", method, "-o", folder / "stegos"]
    figures = {
        "encode": measure(encode, cores),
        "decode": measure(["decode", folder / "stegos", "-o", folder / "secrets"], cores),
    }
    shutil.rmtree(folder)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--method", default="neural")
    parser.add_argument("--pictures", type=int, nargs=2, default=(100, 1000))
    args = parser.parse_args()
    (few, many), cores = args.pictures, sorted(os.sched_getaffinity(0))[:2]
    runs = [(few, cores[:1]), (few, cores), (many, cores)]
    one, two, large = results = [encode_and_decode(args.photo, count, used, args.method) for count, used in runs]
    print("| Operation | Pictures | Cores | Pictures a second | Peak MB |\n|---|---|---|---|---|")
    for name in one:
        for (count, used), result in zip(runs, results, strict=True):
            print(f"| {name} | {count} | {len(used)} | {count / result[name][0]:.2f} | {result[name][1]:.0f} |")
    for name in one:
        print(
            f"\n{name}: {len(cores)} cores give {one[name][0] / two[name][0]:.2f} times the throughput of one; "
            f"{many} pictures take {large[name][1] / two[name][1]:.2f} times the memory of {few}"
        )


if __name__ == "__main__":
    main()
