"""Every method, level and operation, through each interface and at each size, and the peers beside them. Linux only.

    python benchmarks/speed.py PHOTO [--megapixels 0.07 1 12 120] [--interfaces ...] [--parts ...] [--secrets ...]

The covers are the photo, shrunk or mirrored side by side to each size. Each figure is one run. The part `peers` needs
what peers.py names. With every default it takes about 45 minutes on two cores; one call at 120 MP takes 6.5 GB.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from interfaces import INTERFACES, Call, command

import undertint

SETTINGS = {
    "neural, messenger": ({"method": "neural"}, ".jpg"),
    "neural, edit": ({"method": "neural", "survive": "edit"}, ".jpg"),
    "neural, file": ({"method": "neural", "survive": "file"}, ".png"),
    "adaptive, JPEG": ({"method": "adaptive"}, ".jpg"),
    "adaptive, PNG": ({"method": "adaptive"}, ".png"),
    "lsb": ({"method": "lsb"}, ".png"),
}
PARTS = ("paths", "first", "peers", "batch", "augment")
TINY, LARGEST = 16, 200_000_000  # bytes of a secret
PEERS_UP_TO = 12  # megapixels; at 120 some would need over 10 GB


def make_covers(photo: Path, megapixels: float, folder: Path) -> None:
    import numpy as np
    from PIL import Image

    pixels = np.asarray(undertint.simulate(photo, "shrink=65000").convert("RGB"))
    scale = math.sqrt(megapixels * 1e6 / pixels[..., 0].size)
    height, width = (round(scale * length) for length in pixels.shape[:2])
    if scale < 1:
        image = Image.fromarray(pixels).resize((width, height), Image.Resampling.LANCZOS)
    else:
        padding = [(0, height - pixels.shape[0]), (0, width - pixels.shape[1]), (0, 0)]
        image = Image.fromarray(np.pad(pixels, padding, "symmetric"))
    image.save(folder / "cover.jpg", quality=92)
    image.save(folder / "cover.png", compress_level=1)


def apart(function, *arguments, **keywords):
    """In a process of its own, as the peak memory of this one would count towards every command's."""
    with ProcessPoolExecutor(1) as worker:
        return worker.submit(function, *arguments, **keywords).result()


def calls(folder: Path, secrets: list[str]) -> Iterator[tuple[str, str, Call]]:
    """Each call, after its setting's name and its own."""
    for name, (setting, suffix) in SETTINGS.items():
        cover, stego, secret = folder / f"cover{suffix}", folder / f"stego{suffix}", folder / "secret"
        yield name, "capacity", Call("capacity", cover, setting)
        for kind in secrets:
            length = TINY if kind == "tiny" else min(apart(undertint.capacity, cover, **setting), LARGEST)
            apart(write_random, secret, length)
            yield name, f"encode {length:,} B", Call("encode", cover, setting, secret, stego)
            yield name, f"decode {length:,} B", Call("decode", stego, secret=secret)
    for name, suffix in (("JPEG", ".jpg"), ("PNG", ".png")):
        yield name, "find nothing", Call("nothing", folder / f"cover{suffix}")
        yield name, "analyze", Call("analyze", folder / f"cover{suffix}")
    yield "JPEG", "fit", Call("fit", folder / "cover.jpg")


def write_random(path: Path, length: int) -> None:
    path.write_bytes(os.urandom(length))


def row(*cells: object) -> None:
    shown = ("{:.2f} s, {:.0f} MB".format(*cell) if isinstance(cell, tuple) else cell or "" for cell in cells)
    print(f"| {' | '.join(map(str, shown))} |", flush=True)


def head(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def paths(args: argparse.Namespace, folder: Path) -> None:
    head("MP", "Setting", "Operation", *args.interfaces)
    for megapixels in args.megapixels:
        with ExitStack() as stack:  # new processes, so that no size inherits the memory of another
            timers = [stack.enter_context(INTERFACES[name]()) for name in args.interfaces]
            apart(make_covers, args.photo, 0.07, folder)
            for _, _, call in calls(folder, ["tiny"]):
                for name, timer in zip(args.interfaces, timers, strict=True):
                    if name != "command" and call.operation in ("encode", "analyze"):
                        timer(call)  # loads the libraries and the model
            apart(make_covers, args.photo, megapixels, folder)
            for setting, operation, call in calls(folder, args.secrets):
                row(f"{megapixels:g}", setting, operation, *(timer(call) for timer in timers))


def first(args: argparse.Namespace, folder: Path) -> None:
    """An install holds no compiled loops, so the first run that needs one waits for numba."""
    head("Setting, at 1 MP", "Operation", "First run after an install", "Second run")
    apart(make_covers, args.photo, 1, folder)
    with command() as timer:
        for setting, operation, call in calls(folder, ["tiny"]):
            if call.operation in ("encode", "decode"):
                os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
                row(setting, operation, timer(call), timer(call))
    del os.environ["NUMBA_CACHE_DIR"]


def other(script: str, *arguments: object) -> None:
    print(flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(script), *map(str, arguments)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--megapixels", type=float, nargs="+", default=[0.07, 1, 12, 120])
    parser.add_argument("--interfaces", choices=INTERFACES, nargs="+", default=list(INTERFACES))
    parser.add_argument("--secrets", choices=("tiny", "full"), nargs="+", default=["tiny", "full"])
    parser.add_argument("--parts", choices=PARTS, nargs="+", default=PARTS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "paths" in args.parts:
            paths(args, folder)
        if "first" in args.parts:
            first(args, folder)
        if "peers" in args.parts:
            for megapixels in (size for size in args.megapixels if size <= PEERS_UP_TO):
                apart(make_covers, args.photo, megapixels, folder)
                print(f"\nAt {megapixels:g} MP:")
                other("peers.py", folder / "cover.jpg")
        if "batch" in args.parts:
            apart(make_covers, args.photo, 0.07, folder)
            other("batch.py", folder / "cover.jpg")
        if "augment" in args.parts:
            other("augment.py")


if __name__ == "__main__":
    main()
