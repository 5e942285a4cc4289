"""A model: three ONNX graphs and a manifest, run by ONNX Runtime."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from undertint.errors import InputError
from undertint.methods.neural.header import LEVELS
from undertint.methods.neural.layout import CONTROL_CHANNELS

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
_GPU_BATCH = 16  # tiles
# TF32 keeps too few bits of a pixel for the lattice, so a picture made with it might not open on a CPU.
_PROVIDERS = {"cpu": ("CPUExecutionProvider", {}), "cuda": ("CUDAExecutionProvider", {"use_tf32": "0"})}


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
        whole = whole and self.channels >= CONTROL_CHANNELS
        if not (whole and self.planes in (1, 3) and self.levels and set(self.levels) <= set(LEVELS)):
            raise ValueError(f"no model can have {self}")


class Model:
    """Arrays have no batch axis. A picture is (planes, 8 rows + 8, 8 columns + 8); the rest is (any, rows, columns)."""

    def __init__(self, folder: Path, device: str) -> None:
        self._folder, self._device = folder, device
        self.batch = 1 if device == "cpu" else _GPU_BATCH
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            self.manifest = Manifest(**fields | {"levels": tuple(fields["levels"])})
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise InputError(f"{folder} is not a model: `undertint train` writes a folder with a {MANIFEST}") from error

    def analyse(self, picture: np.ndarray) -> np.ndarray:
        return _run(self._analyse, picture=[picture])[0]

    def embed(self, latent: np.ndarray, symbols: np.ndarray, dither: np.ndarray, step: float) -> np.ndarray:
        """The residual, in grey levels, that spells the symbols: +1 for a one, -1 for a zero, 0 for none."""
        rows, columns = latent.shape[1:]
        residual = np.empty((self.manifest.planes, CELL * (rows + 1), CELL * (columns + 1)), np.float32)
        return self._tiled(self._embed, residual, CELL, step, latent=latent, symbols=symbols, dither=dither)

    def read(self, latent: np.ndarray, used: np.ndarray, dither: np.ndarray, step: float) -> np.ndarray:
        """Each slot's log-likelihood ratio, positive for a one."""
        return self._tiled(
            self._read, np.empty(used.shape, np.float32), 1, step, latent=latent, used=used, dither=dither
        )

    def _tiled(self, session: Any, out: np.ndarray, scale: int, step: float, **cells: np.ndarray) -> np.ndarray:
        """Fill `out`, which has `scale` values for each cell's side. Tiles of one shape run together."""
        by_shape = defaultdict(list)
        for y, x in product(*(_spans(length, self.manifest.reach, scale) for length in cells["latent"].shape[1:])):
            by_shape[cells["latent"][0, y.seen, x.seen].shape].append((y, x))
        for tiles in by_shape.values():
            for first in range(0, len(tiles), self.batch):
                batch = tiles[first : first + self.batch]
                inputs = {name: [array[:, y.seen, x.seen] for y, x in batch] for name, array in cells.items()}
                results = _run(session, **inputs, step=[np.full((1, 1, 1), step)] * len(batch))
                for (y, x), result in zip(batch, results, strict=True):
                    out[:, y.filled, x.filled] = result[:, y.kept, x.kept]
        return out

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

        provider, settings = _PROVIDERS.get(self._device, (None, None))
        if provider not in onnxruntime.get_available_providers():
            raise InputError(f"device {self._device!r} is not available: use cpu, or cuda with onnxruntime-gpu")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers run their own threads, and a pool would spin beside them
        options.enable_cpu_mem_arena = False  # it would keep its peak for ever
        options.log_severity_level = 4
        path = self._folder / f"{graph}.onnx"
        try:
            # From bytes, so that a graph cannot name other files to be read as its weights.
            return onnxruntime.InferenceSession(path.read_bytes(), options, providers=[(provider, settings)])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{path} is missing or is not an ONNX graph; export the model again") from error


def load_model(folder: Path | None, device: str) -> Model:
    """Loaded once, and again after an export has replaced its files."""
    folder = Path(folder or SHIPPED).absolute()
    return _loaded(
        folder, device, frozenset(graph.stat().st_mtime_ns for graph in folder.glob("*.onnx") if graph.exists())
    )


@lru_cache(maxsize=4)
def _loaded(folder: Path, device: str, _written: frozenset[int]) -> Model:
    return Model(folder, device)


def levels(folder: Path | None = None) -> tuple[str, ...]:
    return load_model(folder, "cpu").manifest.levels


class _Span(NamedTuple):
    """A tile along one axis: the cells that it sees, the part of its result that is kept, and where that goes."""

    seen: slice
    kept: slice
    filled: slice


def _spans(cells: int, reach: int, scale: int) -> Iterator[_Span]:
    for start in range(0, cells, _TILE):
        before, length = min(start, reach), scale * (_TILE + (start + _TILE >= cells))  # the last one keeps the rim
        kept, filled = (slice(scale * first, scale * first + length) for first in (before, start))
        yield _Span(slice(start - before, start + _TILE + reach), kept, filled)


def _run(session: Any, **batches: list[np.ndarray]) -> np.ndarray:
    # The exporter drops an input that a graph does not use.
    feeds = {entry.name: _stacked(batches[entry.name]) for entry in session.get_inputs()}
    if any(feeds[entry.name].shape[1] != entry.shape[1] for entry in session.get_inputs()):
        raise InputError(f"this model's graphs and its {MANIFEST} do not belong together; export the model again")
    return session.run(None, feeds)[0]


def _stacked(arrays: list[np.ndarray]) -> np.ndarray:
    return np.asarray(arrays[0][None] if len(arrays) == 1 else arrays, np.float32)  # one alone needs no copy
