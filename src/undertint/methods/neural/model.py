"""A model: three ONNX graphs and a manifest, run by ONNX Runtime."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from undertint.errors import InputError
from undertint.methods.neural.header import LEVELS

SHIPPED = Path(__file__).with_name("weights")
MANIFEST = "manifest.json"
GRAPHS = {
    "analyse": ("picture",),
    "embed": ("latent", "symbols", "dither", "step"),
    "read": ("latent", "used", "dither", "step"),
}
CELL = 8  # pixels
RIM = 4  # pixels around the cells that the filters also touch
_TILE = 128  # cells; larger grids run in tiles, so that the networks' memory is bounded


@dataclass(frozen=True)
class Manifest:
    recipe: str
    levels: tuple[str, ...]  # the default first
    grid: int  # long side of the working grid, in pixels; the level "file" works at the picture's own size
    planes: int  # 1 for luma, 3 for RGB
    channels: int  # symbols a cell
    reach: int  # how many cells away a value can still matter
    lattice: bool  # whether the first latent channels lie on the keyed lattice, at a step of the encoder's choice

    def __post_init__(self) -> None:
        whole = all(type(number) is int and number > 0 for number in (self.grid, self.channels, self.reach))
        if not (whole and self.planes in (1, 3) and self.levels and set(self.levels) <= set(LEVELS)):
            raise ValueError(f"no model can have {self}")


class Model:
    """Arrays have no batch axis. A picture is (planes, 8 rows + 8, 8 columns + 8); the rest is (any, rows, columns)."""

    def __init__(self, folder: Path, device: str) -> None:
        self._folder, self._device = folder, device
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            self.manifest = Manifest(**fields | {"levels": tuple(fields["levels"])})
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise InputError(f"{folder} is not a model: `undertint train` writes a folder with a {MANIFEST}") from error

    def analyse(self, picture: np.ndarray) -> np.ndarray:
        return _run(self._analyse, picture=picture)

    def embed(self, latent: np.ndarray, symbols: np.ndarray, dither: np.ndarray, step: float) -> np.ndarray:
        """The residual, in grey levels, that spells the symbols: +1 for a one, -1 for a zero, 0 for none."""
        rows, columns = latent.shape[1:]
        residual = np.empty((self.manifest.planes, CELL * (rows + 1), CELL * (columns + 1)), np.float32)
        for wide, kept in self._tiles(rows, columns):
            tile = _run(self._embed, latent=latent[wide], symbols=symbols[wide], dither=dither[wide], step=step)
            # Tiles come in reading order, and each overwrites the last pixels of the ones before it.
            top, left = (CELL * (inner.start - outer.start) for inner, outer in zip(kept[1:], wide[1:], strict=True))
            part = tile[:, top:, left:]
            y, x = CELL * kept[1].start, CELL * kept[2].start
            residual[:, y : y + part.shape[1], x : x + part.shape[2]] = part
        return residual

    def read(self, latent: np.ndarray, used: np.ndarray, dither: np.ndarray, step: float) -> np.ndarray:
        """Each slot's log-likelihood ratio, positive for a one."""
        logits = np.empty(used.shape, np.float32)
        for wide, kept in self._tiles(*latent.shape[1:]):
            tile = _run(self._read, latent=latent[wide], used=used[wide], dither=dither[wide], step=step)
            top, left = (inner.start - outer.start for inner, outer in zip(kept[1:], wide[1:], strict=True))
            logits[kept] = tile[:, top : top + _TILE, left : left + _TILE]
        return logits

    def _tiles(self, rows: int, columns: int) -> Iterator[tuple[tuple[slice, ...], tuple[slice, ...]]]:
        """Each tile with its overlap, and without."""
        reach = self.manifest.reach
        for top in range(0, rows, _TILE):
            for left in range(0, columns, _TILE):
                wide = (slice(max(0, start - reach), start + _TILE + reach) for start in (top, left))
                yield (slice(None), *wide), np.s_[:, top : top + _TILE, left : left + _TILE]

    @cached_property
    def _analyse(self) -> Any:
        return self._session("analyse")

    @cached_property
    def _embed(self) -> Any:
        return self._session("embed")

    @cached_property
    def _read(self) -> Any:
        return self._session("read")

    def _session(self, graph: str) -> Any:
        import onnxruntime

        provider = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}.get(self._device)
        if provider not in onnxruntime.get_available_providers():
            raise InputError(f"device {self._device!r} is not available: use cpu, or cuda with onnxruntime-gpu")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers run their own threads, and a pool would spin beside them
        options.enable_cpu_mem_arena = False  # it would keep its peak for ever
        options.log_severity_level = 4
        path = self._folder / f"{graph}.onnx"
        try:
            # From bytes, so that a graph cannot name other files to be read as its weights.
            return onnxruntime.InferenceSession(path.read_bytes(), options, providers=[provider])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{path} is missing or is not an ONNX graph; export the model again") from error


@lru_cache(maxsize=4)
def load_model(folder: Path | None, device: str) -> Model:
    return Model(Path(folder or SHIPPED), device)


def levels(folder: Path | None = None) -> tuple[str, ...]:
    return load_model(folder, "cpu").manifest.levels


def _run(session: Any, **arrays: np.ndarray | float) -> np.ndarray:
    # The exporter drops an input that a graph does not use.
    feeds = {entry.name: np.array(arrays[entry.name], np.float32, copy=None, ndmin=4) for entry in session.get_inputs()}
    if any(feeds[entry.name].shape[1] != entry.shape[1] for entry in session.get_inputs()):
        raise InputError(f"this model's graphs and its {MANIFEST} do not belong together; export the model again")
    return session.run(None, feeds)[0][0]
