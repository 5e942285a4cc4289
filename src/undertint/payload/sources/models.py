"""What a secret's file can turn out to be."""

import importlib
from dataclasses import dataclass, replace
from itertools import pairwise
from types import ModuleType

import numpy as np

from undertint.errors import InputError, MissingExtra
from undertint.imaging.picture import Picture
from undertint.payload.compact.sample_files import Layout


@dataclass(frozen=True)
class Photo:
    views: tuple[Picture, ...]  # one, or the left and the right of a stereo pair


@dataclass(frozen=True)
class Grid:
    """A volume, a depth map or an array."""

    values: np.ndarray  # with its axes as `layout` wants them
    layout: Layout
    zero_is_hole: bool = False

    def shrunk(self, shape: tuple[int, ...]) -> "Grid":
        """Fewer and larger samples over the same physical extent, in float64."""
        values = self.values
        for axis, (old, new) in enumerate(zip(values.shape, shape, strict=True)):
            if new < old:
                edges = np.rint(np.linspace(0, old, new + 1)).astype(int)
                values = np.moveaxis(values, axis, 0)
                if self.zero_is_hole:  # a mean across a hole would be a false depth
                    values = values[(edges[:-1] + edges[1:]) // 2]
                else:
                    values = np.stack([values[a:b].mean(axis=0, dtype=np.float64) for a, b in pairwise(edges)])
                values = np.moveaxis(values, 0, axis)
        factors = np.divide(self.values.shape, shape)
        geometry = np.array(self.layout.geometry, np.float64)
        if self.layout.form == "nii":
            affine, spatial = geometry[:12].reshape(3, 4), factors[:-4:-1]
            affine[:, 3] += affine[:, :3] @ ((spatial - 1) / 2)
            affine[:, :3] *= spatial
        elif self.layout.form == "tif":
            geometry[:3] *= factors[:3]
        kept = (*geometry[:-1].tolist(), *self.layout.geometry[-1:])  # the last is a code, not a length
        return replace(self, values=values.astype(np.float64), layout=replace(self.layout, geometry=kept))


@dataclass(frozen=True)
class Shape:
    """A mesh, or without triangles a point cloud."""

    positions: np.ndarray  # (vertices, 3) float64, finite
    triangles: np.ndarray  # (faces, 3) int64
    colours: np.ndarray | None = None  # (vertices, 3), 0 to 255
    stl: bool = False

    @property
    def extent(self) -> float:
        """The longest side of its bounding box."""
        return float(np.ptp(self.positions, axis=0).max())

    def welded(self, cells: np.ndarray) -> tuple["Shape", np.ndarray]:
        """Merge the vertices that share a row of `cells`, integers below 2**21. Also returns each vertex's cell."""
        _, first, merged = np.unique(cells @ np.array([1 << 42, 1 << 21, 1]), return_index=True, return_inverse=True)
        triangles = merged[self.triangles]
        triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
        used = np.arange(len(first))
        if len(self.triangles):
            turned = np.take_along_axis(triangles, (triangles.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
            turned = turned[np.lexsort(turned.T)]
            used, corners = np.unique(turned[np.diff(turned, axis=0, prepend=-1).any(axis=1)], return_inverse=True)
            triangles = corners.reshape(-1, 3)

        def mean(columns: np.ndarray) -> np.ndarray:
            return (np.stack([np.bincount(merged, column) for column in columns.T]) / np.bincount(merged)).T[used]

        colours = None if self.colours is None else mean(self.colours)
        return Shape(mean(self.positions), triangles, colours, self.stl), cells[first[used]]

    def clustered(self, side: int) -> "Shape":
        """With one vertex for each cell of a grid of `side` cells."""
        scaled = (self.positions - self.positions.min(axis=0)) * (side / self.extent)
        return self.welded(np.rint(scaled).astype(np.int64))[0]


Source = Photo | Grid | Shape


def check_elements(count: int, limit: int) -> None:
    if not 0 < count <= limit:
        raise InputError(f"it has {count:,} elements, and the limit is {limit:,}")


def extra(module: str) -> ModuleType:
    """A library of the `3d` extra."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(
            f'making 3D data smaller needs {module.split(".")[0]}, from the 3d extra: pip install ".[3d]" in a clone'
        ) from error
