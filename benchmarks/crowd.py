"""How the page's server bears a crowd. Linux only.

    python benchmarks/crowd.py PHOTO [--visitors 20]

Give a photo of about 12 megapixels. It starts its own `undertint serve`, and exits with 1 if a target is missed.
"""

import argparse
import base64
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from interfaces import ask, peak_megabytes, serving

import undertint
from undertint.web.app import AT_ONCE

MAX_MEMORY_RATIO = 1.5  # the crowd's peak, over that of as many visitors as are served at once


def visit(client: httpx.Client, photo: bytes) -> bool:
    """Hide a secret and reveal it. Returns whether this visitor's own came back."""
    secret, passphrase = os.urandom(200), undertint.generate_passphrase()
    hidden = ask(client, "hide", {"cover": photo, "files": secret}, passphrase=passphrase)["result"]
    stego = base64.b64decode(hidden["picture"]["data"])
    [revealed] = ask(client, "reveal", {"stego": stego}, passphrase=passphrase)["result"]["secrets"]
    return base64.b64decode(revealed["data"]) == secret


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--visitors", type=int, default=20)
    args = parser.parse_args()
    photo, peaks, all_right = args.photo.read_bytes(), [], True
    print("| Visitors at once | Got their own secret | Server's peak memory |\n|---|---|---|")
    for visitors in (AT_ONCE, args.visitors):
        with serving() as (client, pid), ThreadPoolExecutor(visitors) as pool:
            right = sum(pool.map(visit, [client] * visitors, [photo] * visitors))
            peaks.append(peak_megabytes(pid))
        print(f"| {visitors} | {right} | {peaks[-1]:.0f} MB |", flush=True)
        all_right &= right == visitors
    return 0 if all_right and peaks[1] <= MAX_MEMORY_RATIO * peaks[0] else 1


if __name__ == "__main__":
    sys.exit(main())
