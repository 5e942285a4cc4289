"""The scores and tables of "Hidden in Plain Sight: The Science of Steganography", with its figures beside ours."""

import bisect
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

from undertint.api import room
from undertint.api.choices import Choices, reading_options
from undertint.api.decode import reveal
from undertint.api.encode import hide
from undertint.api.fit import fit
from undertint.api.keys import keyring
from undertint.envelope.passphrase import generate_passphrase, words
from undertint.errors import DoesNotFit
from undertint.experiments.raw_bits import Canvas, psnr_load, strongest
from undertint.experiments.tables import Row, Table
from undertint.imaging import metrics
from undertint.imaging.reading import load
from undertint.methods.neural.grid import Placement
from undertint.methods.neural.model import CELL, load_model
from undertint.payload.secrets import Secret, SecretData, gather
from undertint.progress import Progress, report
from undertint.training.photos import PAPER_SIDE, paper_cover

BITS = 128 * 128
PAYLOAD = BITS // 8

# As the paper prints them. Its MSE does not match its PSNR: 43.12 dB is an MSE of 0.000049.
PUBLISHED = {
    name: dict(zip(("paper_psnr", "paper_ssim", "paper_mse"), figures, strict=True))
    for name, figures in {
        "text": (43.12, 0.984, 0.0011),
        "2D": (41.78, 0.978, 0.0019),
        "3D": (40.95, 0.973, 0.0024),
        "lsb": (36.45, 0.942, 0.0048),
        "neural": (42.95, 0.981, 0.0015),
    }.items()
}

_PAPER_PSNR = PUBLISHED["neural"]["paper_psnr"]

_BYTES = {"bytes": ("Bytes", ",")}
_OURS = {"psnr": ("PSNR", ".2f"), "ssim": ("SSIM", ".4f"), "mse": ("MSE", ".7f"), "exact": ("Exact", ".0%")}
_THEIRS = {"paper_psnr": ("Paper: PSNR", ".2f"), "paper_ssim": ("SSIM", ".3f"), "paper_mse": ("MSE", ".4f")}


class Bench:
    """A model and the paper's 256 x 256 covers. Every figure is a mean over the covers."""

    def __init__(self, photos: Sequence[Path], model: Path | None = None, progress: Progress | None = None) -> None:
        self._covers, self._model, self._progress = [paper_cover(path) for path in photos], model, progress
        self._keys = keyring(generate_passphrase())
        self._random_rows: dict[tuple[str, int], Row] = {}

    def scores(self) -> Table:
        rows = [
            {"name": "raw bits", **self._raw_bits(), **PUBLISHED["neural"]},
            {"name": "encrypted and coded", **self._random("neural", self.payload), **PUBLISHED["neural"]},
        ]
        columns = {"name": ("Secret", ""), **_BYTES, **_OURS, "bit_accuracy": ("Bit accuracy", ".3%"), **_THEIRS}
        notes = ["The paper gives no bit accuracy and no share of exact recoveries."]
        if load_model(self._model, "cpu").manifest.lattice:
            notes.append("The raw bits go in at the strength that gives the paper's PSNR.")
        return self._table("The paper's scores", columns, rows, notes)

    def kinds(self, solid: Path | None = None) -> Table:
        """Table 1. The picture to hide is the last cover, and the 3D secret is `solid` or else a generated volume."""
        sources: dict[str, SecretData] = {
            "text": _text(self.payload),
            "2D": Image.fromarray(self._covers[-1]),
            "3D": solid or _volume(),
        }
        rows, notes = [], []
        for name, source in sources.items():
            try:
                fitted = fit(source, self.payload, progress=self._progress)
            except DoesNotFit as error:
                figures, losses = {"exact": 0.0}, [str(error)]
            else:
                figures, losses = self._hidden("neural", fitted.secrets), fitted.losses
            rows.append({"name": name, **figures, **PUBLISHED[name]})
            notes += [f"{name}: {loss}" for loss in losses]
        return self._table("Table 1: kinds of secret", {"name": ("Secret", "")} | _BYTES | _OURS | _THEIRS, rows, notes)

    def methods(self) -> Table:
        """Table 2, at the paper's payload and at two smaller ones."""
        rows = [
            {"name": method, **self._random(method, size), **(PUBLISHED[method] if size == self.payload else {})}
            for size in (self.payload // 8, self.payload // 2, self.payload)
            for method in ("lsb", "neural")
        ]
        columns = {"name": ("Method", "")} | _BYTES | _OURS | _THEIRS
        return self._table("Table 2: lsb and neural at equal payloads", columns, rows, [])

    @cached_property
    def payload(self) -> int:
        """The paper's, or as much as all covers hold that hold anything."""
        holds = (room.capacity_for(load(cover), self._choices("neural")) for cover in self._each_cover("capacity"))
        return min([PAYLOAD, *filter(None, holds)])

    def _table(self, title: str, columns: dict[str, tuple[str, str]], rows: list[Row], notes: list[str]) -> Table:
        if self.payload < PAYLOAD:
            notes.append(f"With this model some cover holds only {self.payload:,} of the paper's {PAYLOAD:,} bytes.")
        return Table(f"{title} ({len(self._covers)} covers of {PAPER_SIDE} x {PAPER_SIDE})", columns, rows, notes)

    def _raw_bits(self) -> Row:
        model, rows = load_model(self._model, "cpu"), []
        fill = min(BITS // (PAPER_SIDE // CELL) ** 2, model.manifest.channels)
        for seed, cover in enumerate(self._each_cover("raw bits")):
            canvas = Canvas(model, cover, Placement.own_size(cover.shape), seed)
            symbols = canvas.symbols(fill)
            stego_at, load_of = partial(canvas.stego, symbols), partial(psnr_load, cover, psnr=_PAPER_PSNR)
            # A model without a lattice has only the strength that it learned.
            step, stego = (model.manifest.lattice and strongest(stego_at, load_of, 12)) or (12, stego_at(12))
            right = (canvas.logits(canvas.latent(stego), symbols, step) * symbols)[symbols != 0] > 0
            rows.append(asdict(metrics.compare(cover, stego)) | {"bit_accuracy": right.mean(), "exact": right.all()})
        return {"bytes": PAYLOAD * fill // 16, **_means(rows)}

    def _random(self, method: str, size: int) -> Row:
        if (method, size) not in self._random_rows:
            self._random_rows[method, size] = self._hidden(method, gather(random.Random(size).randbytes(size)))
        return self._random_rows[method, size] | {"bytes": size}

    def _hidden(self, method: str, secrets: list[Secret]) -> Row:
        """Hide and reveal as a user does. A cover that is refused counts as a failed recovery."""
        rows: list[Row] = []
        for cover in self._each_cover(method):
            try:
                stego = hide(load(cover), secrets, self._keys, self._choices(method), new_keys=True)
            except DoesNotFit:
                rows.append({"exact": False})
                continue
            revealed = reveal(load(stego.data), self._keys, reading_options(self._model, "cpu"), only=method)
            exact = revealed is not None and revealed.secrets == secrets
            rows.append({"psnr": stego.psnr, "ssim": stego.ssim, "mse": stego.mse, "exact": exact})
        return {"bytes": room.size_of(list(secrets)), **_means(rows)}

    def _choices(self, method: str) -> Choices:
        return Choices(method, "file", "png", model=self._model if method == "neural" else None)

    def _each_cover(self, stage: str) -> Iterator[np.ndarray]:
        for done, cover in enumerate(self._covers):
            report(self._progress, f"measuring {stage}", done / len(self._covers))
            yield cover


def detection(photos: Sequence[Path], model: Path | None, progress: Progress | None, **scale: Any) -> Table:
    """Table 3. `scale` holds any further keywords of `experiments.detection.table`."""
    from undertint.experiments.detection import table

    published = {"lsb": 0.78, "neural": 0.92}
    rows = [
        vars(row) | {"paper": published.get(row.name.partition(",")[0])}
        for row in table(photos, model=model, progress=progress, **scale)
    ]
    columns = {
        "name": ("Method", ""),
        "pairs": ("Pairs", ","),
        "payload": ("Bytes", ","),
        "ensemble": ("Rich model", ""),
        "cnn": ("CNN", ""),
        "paper": ("Paper", ".0%"),
    }
    notes = ["50% is a coin, so lower is better for whoever hides. The paper counts its higher figure as the better."]
    notes += [f"{row['name']}: {row['note']}" for row in rows if row["note"]]
    return Table("Table 3: accuracy of trained detectors, with 95% intervals", columns, rows, notes)


def _means(rows: list[Row]) -> Row:
    keys = {key for row in rows for key in row}
    return {key: fmean(float(row[key]) for row in rows if key in row) for key in keys}


def _text(size: int) -> str:
    """As many random words as fit in `size` bytes once they are compressed."""
    chosen = random.Random(0).choices(words(), k=max(size, 2))
    count = bisect.bisect(range(2, size), size, key=lambda count: room.size_of(" ".join(chosen[:count])))
    return " ".join(chosen[: count + 1])


def _volume() -> np.ndarray:
    """Overlapping soft balls of different densities, as 48 x 48 x 48 voxels."""
    rng, voxels = np.random.default_rng(0), np.moveaxis(np.indices((48, 48, 48)), 0, -1)
    density = np.zeros(voxels.shape[:3])
    for centre, radius in zip(rng.uniform(14, 34, (12, 3)), rng.uniform(4, 13, 12), strict=True):
        density += rng.uniform(0.3, 1) * (radius - np.linalg.norm(voxels - centre, axis=-1)).clip(0, 1)
    return (255 * density / density.max()).astype(np.uint8)
