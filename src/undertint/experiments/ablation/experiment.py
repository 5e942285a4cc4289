"""Train the variants, set them and the untrained lattice against the reference model, and try to detect each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from undertint.errors import InputError
from undertint.experiments.ablation.contest import Contestant, Limits, Outcome
from undertint.experiments.ablation.untrained import UntrainedLattice
from undertint.experiments.detection import Accuracy, detect
from undertint.experiments.detection.accuracy import FEWEST_PHOTOS
from undertint.experiments.tables import Row, Table
from undertint.imaging import channels, edits, metrics, reading
from undertint.methods.neural.model import Model, load_model
from undertint.progress import Progress, report
from undertint.training.config import Config
from undertint.training.folder import RunFolder
from undertint.training.run import train

VARIANTS: dict[str, dict[str, object]] = {
    "full": {},
    "without the discriminator": {"adversarial": 0},
    "without the mask": {"mask": False},
    "without the lattice": {"lattice": False},
}
PSNRS = (43.2, 49)
LONG_SIDE = 1080  # the least that messengers keep, so a larger cover would only cost time
TILE, TILES = 128, 12  # what the detector gets of each photo

_COLUMNS = {
    "name": ("Model", ""),
    "limit": ("Limit, dB", "g"),
    "bytes": ("Bytes", ",.0f"),
    "ratio": ("Times the last", ".2f"),
    "least": ("Worst photo", ",.0f"),
    "psnr": ("PSNR", ".1f"),
    "smooth": ("Smooth change", ".2f"),
    "fill": ("Fill", "g"),
    "step": ("Step", ".1f"),
    "detected": ("Detected", ""),
}
_NOTES = [
    "Figures are medians. Bytes are the information in the decoder's output, of which a code keeps less.",
    "No row is under the limit's PSNR on any photo, or changes its smooth areas more than the first row does.",
    f"A fresh detector is trained for each row at the highest limit, given {FEWEST_PHOTOS} photos. 50% is a coin.",
]


def train_variants(photos: Sequence[Path], config: Config, folder: Path, progress: Progress | None) -> dict[str, Path]:
    """Each variant's model, all from one seed and schedule. Runs that are in `folder` already are resumed."""
    models = {}
    for name, changes in VARIANTS.items():
        run = RunFolder(folder / name.replace(" ", "-"))
        train(photos, config.changed(changes), run.path, resume=True, progress=partial(_labelled, progress, name))
        models[name] = run.model
    return models


class Ablation:
    """At each PSNR, no row may change a photo's smooth areas more than the reference model does on that photo."""

    def __init__(self, photos: Sequence[Path], model: Path | None = None, channel: str = "messenger") -> None:
        """Refuses bad input now, before any variant is trained."""
        self._reference, self._name, self._channel = load_model(model, "cpu"), str(model or "shipped"), channel
        if not self._reference.manifest.lattice:
            raise InputError(f"the ablation compares models of the default recipe, and {model} has no lattice")
        self._covers = [channels.shrink(channels.as_sent(reading.load(path)), LONG_SIDE) for path in photos]
        for path, cover in zip(photos, self._covers, strict=True):
            if min(cover.shape[:2]) < TILE:
                raise InputError(f"{path} is too small or too narrow for the ablation, which needs {TILE} px a side")
        edits.apply(self._covers[0], channel)

    def table(self, variants: Mapping[str, Path], psnrs: Sequence[float], progress: Progress | None = None) -> Table:
        models: dict[str, Sequence[Model]] = {
            self._name: [self._reference],
            **{name: [load_model(folder, "cpu")] for name, folder in variants.items()},
            "untrained, no mask": [UntrainedLattice(self._reference.manifest, None)],
            "untrained, best mask": [UntrainedLattice(self._reference.manifest, mask) for mask in ("moves", "step")],
        }
        rows: list[Row] = []
        for psnr in psnrs:
            limits, group = [Limits(psnr)] * len(self._covers), list[Row]()
            for name, forms in models.items():
                results = self._results(forms, limits, partial(_labelled, progress, name))
                if not group:
                    limits = [Limits(psnr, figures["smooth"]) for figures in results.figures]
                detected = results.detected() if psnr == max(psnrs) else None
                group.append({"name": name, "limit": psnr, **results.medians(), "detected": detected})
            untrained = group[-1]["bytes"]
            rows += [row | {"ratio": row["bytes"] / untrained if untrained else None} for row in group]
        return Table(f"Ablation: bytes through {self._channel} ({len(self._covers)} photos)", _COLUMNS, rows, _NOTES)

    def _results(self, forms: Sequence[Model], limits: Sequence[Limits], progress: Progress) -> "_Results":
        """On each photo, the best that any form of the model reaches."""
        contestants, results = [Contestant(form, self._channel) for form in forms], _Results()
        for number, (cover, limit) in enumerate(zip(self._covers, limits, strict=True)):
            progress(f"{limit.psnr:g} dB", number / len(limits))
            outcomes = [contestant.best(cover, limit, number) for contestant in contestants]
            results.add(cover, max(outcomes, key=lambda outcome: outcome.information))
        return results


@dataclass
class _Results:
    figures: list[dict[str, float]] = field(default_factory=list)
    tiles: list[tuple[np.ndarray, np.ndarray, int]] = field(default_factory=list)  # cover, stego, number of the photo

    def add(self, cover: np.ndarray, outcome: Outcome) -> None:
        number, (height, width) = len(self.figures), cover.shape[:2]
        quality = {"psnr": cv2.PSNR(cover, outcome.stego), "smooth": metrics.smooth_change(cover, outcome.stego)}
        self.figures.append({"bytes": outcome.information, "fill": outcome.fill, "step": outcome.step, **quality})
        corners = TILE * np.argwhere(np.ones((height // TILE, width // TILE)))
        for top, left in np.random.default_rng(number).permutation(corners)[:TILES]:
            before, after = (
                channels.grey_of(side[top : top + TILE, left : left + TILE]) for side in (cover, outcome.stego)
            )
            self.tiles.append((before, after, number))

    def medians(self) -> Row:
        known = {key: [row[key] for row in self.figures if not np.isnan(row[key])] for key in self.figures[0]}
        return {key: float(np.median(values)) for key, values in known.items() if values} | {
            "least": min(known["bytes"])
        }

    def detected(self) -> Accuracy | None:
        covers, stegos, photos = zip(*self.tiles, strict=True)
        return detect(covers, stegos, photos) if len(self.figures) >= FEWEST_PHOTOS else None


def _labelled(progress: Progress | None, name: str, stage: str, done: float) -> None:
    report(progress, f"{name}: {stage}", done)
