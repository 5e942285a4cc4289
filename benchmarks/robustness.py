"""The share of exact recoveries for each level, as one kind of damage grows until nothing comes back.

    python benchmarks/robustness.py PHOTO... -o docs/images/robustness.png [--bytes 1024]

Photos are shrunk to 2000 px first. Once a photo is lost at two amounts running, the larger ones count as lost too.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from undertint.api.choices import Choices
from undertint.api.decode import keyring, reveal
from undertint.api.encode import hide
from undertint.errors import DoesNotFit
from undertint.imaging import channels, edits
from undertint.imaging.reading import load
from undertint.methods.contract import Options
from undertint.payload.secrets import gather

LEVELS = ("edit", "messenger", "file")
KEYS = keyring("for the benchmarks only")


def sent(pixels: np.ndarray) -> np.ndarray:
    return channels.messenger(pixels, 1280, 75)


DAMAGE: dict[str, tuple[tuple[float, ...], Callable[[np.ndarray, float], np.ndarray]]] = {
    "JPEG quality, at 1280 px": ((90, 70, 55, 45, 35, 25, 15, 8), lambda p, q: channels.messenger(p, 1280, int(q))),
    "long side in px, at JPEG 70": (
        (1280, 1024, 800, 680, 560, 460, 380, 300),
        lambda p, side: channels.messenger(p, int(side)),
    ),
    "area kept in %, from a corner": (
        (100, 90, 75, 60, 50, 40, 30, 20),
        lambda p, area: sent(edits.crop(p, area / 100, 0, 1)),
    ),
    "degrees turned, corners cropped": ((0, 1, 3, 6, 10, 15, 25, 40), lambda p, turn: sent(edits.straighten(p, turn))),
    "noise in grey levels, at 1280 px": (
        (0, 2, 4, 6, 8, 11, 15, 20),
        lambda p, sigma: sent(edits.noise(channels.shrink(p, 1280), sigma)),
    ),
}


def recoveries(photo: Path, level: str, size: int) -> np.ndarray:
    """(kind of damage, amount): whether the secret came back. A refusal counts as lost."""
    secret, found = os.urandom(size), np.zeros((len(DAMAGE), 8), bool)
    cover = load(channels.shrink(channels.as_sent(load(photo)), 2000))
    try:
        luma = channels.grey_of(load(hide(cover, gather(secret), KEYS, Choices(survive=level)).data).pixels)
    except DoesNotFit:
        return found
    for row, (amounts, damage) in zip(found, DAMAGE.values(), strict=True):
        for index, amount in enumerate(amounts):
            if index >= 2 and not row[index - 2 : index].any():
                break
            revealed = reveal(load(damage(luma, amount)), KEYS, Options(), only="neural")
            row[index] = revealed is not None and revealed.data == secret
    return found


def plot(shares: dict[str, np.ndarray], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 5.6), layout="constrained")
    *panels, spare = figure.subplots(2, 3, sharey=True).flat
    for row, (panel, (name, (amounts, _))) in enumerate(zip(panels, DAMAGE.items(), strict=True)):
        for (level, share), marker in zip(shares.items(), "os^", strict=True):
            panel.plot(amounts, 100 * share[row], marker=marker, markersize=4, label=f"--survive {level}")
        panel.set(xlabel=name, xlim=(amounts[0], amounts[-1]), ylim=(-4, 104))
        panel.grid(alpha=0.3)
    figure.supylabel("exact recoveries, %")
    spare.axis("off")
    spare.legend(*panels[0].get_legend_handles_labels(), loc="center", frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--bytes", type=int, default=1024)
    args = parser.parse_args()
    shares = {level: np.mean([recoveries(photo, level, args.bytes) for photo in args.photos], 0) for level in LEVELS}
    for level, share in shares.items():
        for (name, (amounts, _)), row in zip(DAMAGE.items(), share, strict=True):
            print(f"{level}, {name}:", ", ".join(f"{a}: {s:.0%}" for a, s in zip(amounts, row, strict=True)))
    plot(shares, args.output)


if __name__ == "__main__":
    main()
