"""A mesh or a point cloud on an integer grid, which expands to a binary PLY or STL file."""

import struct
from dataclasses import dataclass

import numpy as np

from undertint.compiled import compiled
from undertint.payload import compact
from undertint.payload.compact import arithmetic, cloud, surface
from undertint.payload.compact.arithmetic import NUMBER_CONTEXTS, code_signed
from undertint.payload.fields import Malformed, Reader, signed, varint

MAX_ELEMENTS = 1_000_000  # vertices, and faces
COLOUR_STEP = 15  # 18 levels, black and white among them

_STL, _COLOURED = 1, 2
_COLOUR_CONTEXTS = surface.CONTEXTS


@dataclass(frozen=True)
class GridShape:
    """A vertex lies at `(origin + position) * step`."""

    step: float  # a float32 value
    origin: tuple[int, ...]
    positions: np.ndarray  # (vertices, 3) int64 from 0 to 2**16 - 1; for points, all different
    triangles: np.ndarray  # (faces, 3) int64; no rows for a point cloud
    colours: np.ndarray | None  # (vertices, 3) int64, in units of COLOUR_STEP

    @property
    def coordinates(self) -> np.ndarray:
        return (self.positions + np.array(self.origin, np.int64)) * self.step


def encode(shape: GridShape, stl: bool, room: int) -> bytes:
    """A stream longer than `room` is good only for its length."""
    vertices, faces = len(shape.positions), len(shape.triangles)
    head = bytes([compact.SHAPE, stl * _STL | (shape.colours is not None) * _COLOURED])
    head += struct.pack("<f", shape.step) + b"".join(map(signed, shape.origin)) + varint(vertices) + varint(faces)
    coder = arithmetic.writer(room)
    if faces:
        _, _, parents, order = surface.write(coder, shape.positions, shape.triangles)
    else:
        depth = int(shape.positions.max()).bit_length()
        head += bytes([depth])
        cloud.code(coder, depth, vertices, shape.positions)
        parents, order = _each_after_the_last(vertices), cloud.z_order(shape.positions)
    if shape.colours is not None:
        _code_colours(coder, np.ascontiguousarray(shape.colours[order]), parents)
    return head + arithmetic.written(coder)


def expand(reader: Reader) -> bytes:
    flags, step = reader.unpack("<Bf")
    origin = tuple(reader.signed() for _ in range(3))
    vertices, faces = reader.varint(), reader.varint()
    depth = 0 if faces else reader.byte()
    known = flags in (0, _COLOURED) or (flags == _STL and faces > 0)
    counted = 0 < vertices <= (min(3 * faces, MAX_ELEMENTS) or MAX_ELEMENTS) and faces <= MAX_ELEMENTS
    if not (known and counted and depth <= surface.GRID_BITS and 0 < step < 2.0**90):
        raise Malformed("a 3D shape has an impossible header")
    coder = arithmetic.reader(reader.rest())
    try:
        if faces:
            positions, triangles, parents, _ = surface.read(coder, vertices, faces)
        else:
            positions, triangles = cloud.code(coder, depth, vertices), np.zeros((0, 3), np.int64)
            parents = _each_after_the_last(vertices)
    except ValueError:
        raise Malformed("a 3D shape is damaged") from None
    colours = _code_colours(coder, np.zeros_like(positions), parents) if flags == _COLOURED else None
    shape = GridShape(step, origin, positions, triangles, colours)
    return _stl(shape) if flags == _STL else _ply(shape)


def _each_after_the_last(count: int) -> np.ndarray:
    return np.arange(-1, count - 1).clip(min=0)


@compiled
def _code_colours(coder: np.ndarray, colours: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Each channel against the parent's, moved as the channel before it moved."""
    for vertex in range(len(colours)):
        moved = 0
        for channel in range(3):
            base = colours[parents[vertex], channel] if vertex else 0
            context = _COLOUR_CONTEXTS + (2 * channel + (moved != 0)) * NUMBER_CONTEXTS
            level = base + moved + code_signed(coder, context, colours[vertex, channel] - base - moved)
            colours[vertex, channel] = min(max(level, 0), 255 // COLOUR_STEP)
            moved = colours[vertex, channel] - base
    return colours


def _ply(shape: GridShape) -> bytes:
    # Survey coordinates lie so far from zero that 32 bits would round them.
    name, dtype = ("double", "<f8") if max(map(abs, shape.origin)) >= 1 << 20 else ("float", "<f4")
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(shape.positions)}"]
    lines += [f"property {name} {axis}" for axis in "xyz"]
    columns = [shape.coordinates.astype(dtype)]
    if shape.colours is not None:
        lines += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
        columns.append((shape.colours * COLOUR_STEP).astype(np.uint8))
    body = _records(*columns)
    if len(shape.triangles):
        lines += [f"element face {len(shape.triangles)}", "property list uchar int vertex_indices"]
        body += _records(np.full((len(shape.triangles), 1), 3, np.uint8), shape.triangles.astype("<i4"))
    return "\n".join([*lines, "end_header\n"]).encode() + body


def _stl(shape: GridShape) -> bytes:
    a, b, c = shape.positions[shape.triangles.T]
    x, y, z = normals = np.cross(b - a, c - a).T.astype(np.float64)
    normals = normals / np.maximum(np.sqrt(x * x + y * y + z * z), 1)
    corners = shape.coordinates.astype("<f4")[shape.triangles].reshape(-1, 9)
    body = _records(normals.T.astype("<f4"), corners, np.zeros((len(corners), 2), np.uint8))
    return bytes(80) + struct.pack("<I", len(corners)) + body


def _records(*columns: np.ndarray) -> bytes:
    return np.hstack([np.ascontiguousarray(column).view(np.uint8) for column in columns]).tobytes()
