"""What the page's server costs over the library, and how it bears a crowd.

    python benchmarks/web.py PHOTO [--runs 5] [--visitors 20]

Give a photo of about 12 megapixels. It starts its own `undertint serve`, and exits with 1 if a target is missed.
"""

import argparse
import base64
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import psutil

import undertint
from undertint.web.app import AT_ONCE

MAX_TIME_RATIO = 1.3
MAX_MEMORY_RATIO = 1.5  # the crowd's peak, over that of as many visitors as are served at once
PASSPHRASE = undertint.generate_passphrase()


@contextlib.contextmanager
def serving() -> Iterator[tuple[httpx.Client, psutil.Process]]:
    command = [sys.executable, "-m", "undertint", "serve", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=None, trust_env=False) as client:
                yield client, psutil.Process(server.pid)
        finally:
            server.terminate()


def ask(client: httpx.Client, name: str, files: dict[str, bytes], **fields: str) -> dict[str, Any]:
    reply = client.post(f"api/{name}", files=files, data=fields).raise_for_status()
    last = json.loads(reply.content.rstrip().rpartition(b"\n")[2])
    if last["problem"]:
        sys.exit(last["problem"]["message"])
    return last["result"]


def hide(client: httpx.Client, photo: bytes, secret: bytes, method: str, passphrase: str = PASSPHRASE) -> bytes:
    hidden = ask(client, "hide", {"cover": photo, "files": secret}, method=method, passphrase=passphrase)
    return base64.b64decode(hidden["picture"]["data"])


def median_seconds(calls: list[Callable[[], object]], runs: int) -> list[float]:
    """The calls take turns, so that they share any drift. The first round only warms up."""
    rounds = [[seconds(call) for call in calls] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def crowd(client: httpx.Client, server: psutil.Process, photo: bytes, visitors: int) -> tuple[int, float]:
    """Visitors hide at once, then reveal at once. Returns how many got their own secret, and the server's peak MB."""
    together = threading.Barrier(visitors)

    def visit() -> bool:
        secret, passphrase = os.urandom(200), undertint.generate_passphrase()
        together.wait()
        stego = hide(client, photo, secret, "neural", passphrase)
        together.wait()
        [revealed] = ask(client, "reveal", {"stego": stego}, passphrase=passphrase)["secrets"]
        return base64.b64decode(revealed["data"]) == secret

    peak = 0
    with ThreadPoolExecutor(visitors) as pool:
        visits = [pool.submit(visit) for _ in range(visitors)]
        while not all(future.done() for future in visits):
            peak = max(peak, server.memory_info().rss)
            if any(future.done() and future.exception() for future in visits):
                together.abort()
            time.sleep(0.01)
    return sum(future.result() for future in visits), peak / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--visitors", type=int, default=20)
    args = parser.parse_args()
    photo, secret, met = args.photo.read_bytes(), os.urandom(200), []

    print("| Hiding 200 bytes | Library | Over HTTP | Ratio |\n|---|---|---|---|")
    with serving() as (client, _):
        for method in ("neural", "adaptive", "lsb"):
            direct = partial(undertint.encode, photo, secret, passphrase=PASSPHRASE, method=method)
            library, page = median_seconds([direct, partial(hide, client, photo, secret, method)], args.runs)
            print(f"| `{method}` | {library:.2f} s | {page:.2f} s | {page / library:.2f} |", flush=True)
            met.append(page <= MAX_TIME_RATIO * library)

    print("\n| Visitors at once | Got their own secret | Server's peak memory |\n|---|---|---|")
    peaks = []
    for visitors in (AT_ONCE, args.visitors):
        with serving() as (client, server):
            right, peak = crowd(client, server, photo, visitors)
        print(f"| {visitors} | {right} | {peak:.0f} MB |", flush=True)
        met.append(right == visitors)
        peaks.append(peak)
    met.append(peaks[1] <= MAX_MEMORY_RATIO * peaks[0])
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
