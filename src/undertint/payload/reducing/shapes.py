"""Searches for the number of faces and the grid at which a mesh or a point cloud is closest to the original."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from undertint.payload.compact import shape as codec
from undertint.payload.compact.arithmetic import MAX_STREAM_BYTES
from undertint.payload.compact.surface import GRID_BITS
from undertint.payload.reducing.search import Pulse, Reduction, change, largest_that_fits
from undertint.payload.sources.models import Shape, extra

_FINEST = 2**GRID_BITS - 2  # cells along the longest side
_SETTINGS_AN_OCTAVE = 64
_LIKELY_BITS = 8  # a face
_STEPS_AN_EDGE = (8, 16, 32)  # coarser grids than these make a smooth surface look crumpled
_SAMPLES = 3000


@dataclass(frozen=True)
class _Trial:
    shape: codec.GridShape
    stream: bytes

    def __len__(self) -> int:
        return len(self.stream)


def reduce(source: Shape, room: int, pulse: Pulse) -> Reduction | None:
    room = min(room, MAX_STREAM_BYTES)
    if len(source.triangles):
        return _reduce_mesh(source, room, pulse)
    trial = _finest_grid(source, room, pulse)
    if trial is None:
        return None
    distances = _tree(trial.shape.coordinates).query(source.positions[:: len(source.positions) // 100_000 + 1])[0]
    points = change((len(source.positions),), (len(trial.shape.positions),), "points")
    return Reduction(trial.stream, ".ply", f"a point cloud with {points}, {_error(distances, source)}")


def _reduce_mesh(source: Shape, room: int, pulse: Pulse) -> Reduction | None:
    whole = source.clustered(1 << 20)  # STL files and texture seams repeat their vertices
    if not len(whole.triangles):
        return None
    original = _Surface(whole.positions, whole.triangles)
    trials = []
    if len(whole.triangles) <= min(4 * room, codec.MAX_ELEMENTS):
        trials.append(_finest_grid(whole, room, pulse))
    # Each trial would otherwise start again from millions of faces.
    start = _simplified(whole, min(max(8 * room, 50_000), 2 * codec.MAX_ELEMENTS))
    for steps in _STEPS_AN_EDGE:
        if trials and trials[0] and original.edge / trials[0].shape.step > 2 * steps:
            continue  # every face fits, and on a finer grid
        trials.append(_most_faces(start, original.area, steps, room, pulse))
    if not any(trials):  # simplifying stalls on many small parts; a coarse grid merges them
        trials.append(_finest_grid(start, room, pulse))
    rated = [(original.distances(trial.shape), trial) for trial in trials if trial and len(trial.shape.triangles)]
    if not rated:
        return None
    distances, best = min(rated, key=lambda pair: float(np.square(pair[0]).mean()))
    faces = change((len(source.triangles),), (len(best.shape.triangles),), "faces")
    loss = f"a mesh with {faces}, {_error(distances, source)}"
    if not source.stl:
        loss += "; only its geometry is kept" if source.colours is None else "; colours are kept at its vertices only"
    return Reduction(best.stream, ".stl" if source.stl else ".ply", loss)


def _finest_grid(shape: Shape, room: int, pulse: Pulse) -> _Trial | None:
    def attempt(setting: int) -> _Trial:
        pulse()
        return _trial(shape, shape.extent / 2 ** (setting / _SETTINGS_AN_OCTAVE), room)

    settings = range(_SETTINGS_AN_OCTAVE, GRID_BITS * _SETTINGS_AN_OCTAVE)
    found = largest_that_fits(attempt, room, settings, 7 * _SETTINGS_AN_OCTAVE, growth=0.4 / _SETTINGS_AN_OCTAVE)
    return found.trial if found else None


def _most_faces(shape: Shape, area: float, steps: int, room: int, pulse: Pulse) -> _Trial | None:
    def attempt(setting: int) -> _Trial:
        pulse()
        faces = round(2 ** (setting / _SETTINGS_AN_OCTAVE))
        return _trial(_simplified(shape, faces), _edge(area, faces) / steps, room)

    most, likely = (
        math.ceil(_SETTINGS_AN_OCTAVE * math.log2(n)) for n in (len(shape.triangles), 8 * room / _LIKELY_BITS)
    )
    settings = range(min(3 * _SETTINGS_AN_OCTAVE, most), most + 1)
    found = largest_that_fits(attempt, room, settings, likely, growth=0.65 / _SETTINGS_AN_OCTAVE, slack=0.02)
    return found.trial if found else None


def _trial(shape: Shape, step: float, room: int) -> _Trial:
    # The origin is a whole number of steps, of at most 33 bits.
    step = float(np.float32(max(step, shape.extent / _FINEST, np.abs(shape.positions).max() / 2**33)))
    cells = np.rint(shape.positions / step).astype(np.int64)
    origin = cells.min(axis=0)
    welded, positions = shape.welded(cells - origin)
    colours = None if welded.colours is None else np.rint(welded.colours / codec.COLOUR_STEP).astype(np.int64)
    on_grid = codec.GridShape(step, tuple(origin.tolist()), positions, welded.triangles, colours)
    if max(len(positions), len(welded.triangles)) > codec.MAX_ELEMENTS:
        return _Trial(on_grid, bytes(2 * room))
    return _Trial(on_grid, codec.encode(on_grid, shape.stl, room) if len(positions) else b"")


def _simplified(shape: Shape, faces: int) -> Shape:
    """By quadric edge collapses."""
    if faces >= len(shape.triangles):
        return shape
    # The library's error thresholds are absolute, so the mesh is brought to one size.
    centre, scale = shape.positions.mean(axis=0), 10 / shape.extent
    simplify = extra("fast_simplification").simplify
    positions, triangles = simplify((shape.positions - centre) * scale, shape.triangles, target_count=faces, agg=5)
    positions = positions / scale + centre
    if not len(triangles) or not np.isfinite(positions).all():
        return shape
    colours = None if shape.colours is None else shape.colours[_tree(shape.positions).query(positions)[1]]
    return Shape(positions, triangles.astype(np.int64), colours, shape.stl)


class _Surface:
    """Measures distances to a mesh, by way of the triangles under the nearest of many points on it."""

    def __init__(self, positions: np.ndarray, triangles: np.ndarray) -> None:
        self._corners = positions[triangles]
        sides = self._corners[:, 1:] - self._corners[:, :1]
        areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1) / 2 + 1e-300
        self.area = float(areas.sum())
        self.edge = _edge(self.area, len(triangles))
        random = np.random.default_rng(0)
        self._under = random.choice(len(areas), 10 * _SAMPLES, p=areas / self.area)
        points = np.einsum("nc,ncx->nx", random.dirichlet((1, 1, 1), len(self._under)), self._corners[self._under])
        self._probes = points[:_SAMPLES]
        self._under = np.concatenate([self._under, np.arange(len(areas))])
        self._tree = _tree(np.vstack([points, self._corners.mean(axis=1)]))

    def distances(self, shape: codec.GridShape) -> np.ndarray:
        """From points on each of the two surfaces to the other surface."""
        other = _Surface(shape.coordinates, shape.triangles)
        return np.concatenate([self._distances_from(other._probes), other._distances_from(self._probes)])

    def _distances_from(self, points: np.ndarray) -> np.ndarray:
        near = self._under[self._tree.query(points, k=8)[1]]
        repeated = np.repeat(points, near.shape[1], axis=0)
        # Centred and scaled, because trimesh's tolerances are absolute.
        corners = (self._corners[near.ravel()] - repeated[:, None]) / self.edge
        with np.errstate(all="ignore"):  # a triangle without area gives NaN
            closest = extra("trimesh.triangles").closest_point(corners, np.zeros_like(repeated))
        lengths = np.fmin(np.linalg.norm(closest, axis=1), np.linalg.norm(corners[:, 0], axis=1))
        return lengths.reshape(near.shape).min(axis=1) * self.edge


def _edge(area: float, faces: int) -> float:
    """Of equilateral faces that cover the area."""
    return math.sqrt(area / faces * 4 / math.sqrt(3))


def _tree(points: np.ndarray) -> Any:
    return extra("scipy.spatial").KDTree(points)


def _error(distances: np.ndarray, source: Shape) -> str:
    rms = math.sqrt(float(np.square(distances).mean()))
    share = np.format_float_positional(100 * rms / source.extent, precision=2, fractional=False, trim="-")
    return f"RMS error {rms:.2g} ({share}% of its size)"
