"""Meshes and point clouds. A file's references to materials, textures and buffers are never followed."""

import io
import json
import re
import struct
from itertools import takewhile
from typing import Any

import numpy as np
from PIL import Image

from undertint.errors import InputError
from undertint.payload.sources.models import Shape, check_elements, extra

_COST = 16  # a vertex or a face takes about as much memory as this many pixels
_NO_TRIANGLES = np.zeros((0, 3), np.int64)
_MAX_NODES = 10_000
_HEADING_LINES = 100
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|-?nan|-?inf", re.IGNORECASE)


def ply(data: bytes, limit: int) -> Shape:
    return _load(data, "ply", limit)


def stl(data: bytes, limit: int) -> Shape:
    return _load(data, "stl", limit)


def obj(data: bytes, limit: int) -> Shape:
    return _load(data, "obj", limit)


def glb(data: bytes, limit: int) -> Shape:
    """A small file can claim huge arrays or textures, so its table of contents is checked first."""
    (length,) = struct.unpack_from("<I", data, 12)
    contents = json.loads(data[20 : 20 + length])
    if any(re.search("draco|meshopt", name) for name in contents.get("extensionsUsed", [])):
        raise InputError("its geometry is compressed already")
    counts = [abs(accessor["count"]) for accessor in contents["accessors"]]
    views = contents.get("bufferViews", [])
    primitives = [primitive for mesh in contents["meshes"] for primitive in mesh["primitives"]]
    used = [
        index for primitive in primitives for index in (*primitive["attributes"].values(), primitive.get("indices"))
    ]
    check_elements(sum(counts) + sum(counts[index] for index in used if index is not None), limit // 2)
    check_elements(sum(abs(view["byteLength"]) for view in views), 2 * len(data))
    nodes = contents.get("nodes", [])
    children = [child for node in nodes for child in node.get("children", [])]
    if len(children) != len(set(children)):
        raise InputError("its nodes form no tree")
    placed = sum(len(contents["meshes"][node["mesh"]]["primitives"]) for node in nodes if "mesh" in node)
    check_elements(max(len(nodes), len(primitives), placed), _MAX_NODES)
    textures = [views[image["bufferView"]] if "bufferView" in image else None for image in contents.get("images", [])]
    return _load(data, "glb", limit, materials=_are_plain(textures, data[28 + length :], limit))


def xyz(data: bytes, limit: int) -> Shape:
    """Rows of x, y, z and perhaps red, green and blue, under any heading."""
    check_elements(len(data), limit)
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors="replace")
    lines = [line.replace('"', "").strip(" \t;,\0\x1a") for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith(("#", "//"))]
    # Where another sign parts the columns, a comma is a decimal comma.
    sample = "\n".join(lines[-20:])
    decimal_commas = ";" in sample or ("." not in sample and re.search(r"\d[ \t]+[-+\d]", sample))
    lines = [line.replace(",", "." if decimal_commas else " ").replace(";", " ") for line in lines]
    start = next((n for n, line in enumerate(lines[:_HEADING_LINES]) if _leading_numbers(line) >= 3), None)
    heading = lines[start - 1].lower().split() if start else []
    if start is None or (len(heading) <= len(lines[start].split()) + 1 and sum(map(_leading_numbers, heading)) >= 2):
        raise InputError("its rows do not all start with three numbers")
    table = np.loadtxt(lines[start:], ndmin=2)
    if sorted(heading[:3]) == ["x", "y", "z"]:
        table[:, :3] = table[:, np.argsort(heading[:3])]
    for columns in (table[:, 3:6], table[:, 4:7]):  # the second follows an intensity
        if columns.shape[1] == 3 and columns.max() > 1 and np.array_equal(columns, columns.round().clip(0, 255)):
            return _checked(table[:, :3], _NO_TRIANGLES, columns)
    return _checked(table[:, :3], _NO_TRIANGLES, None)


def _leading_numbers(line: str) -> int:
    return len(list(takewhile(_NUMBER.fullmatch, line.split())))


def _load(data: bytes, form: str, limit: int, materials: bool = False) -> Shape:
    trimesh = extra("trimesh")
    check_elements(len(data), limit)
    if form == "obj" or (
        form == "stl" and data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"solid") and b"\0" not in data
    ):
        data = data.decode("utf-8-sig", errors="replace").encode()  # names and comments come in any encoding
    # An empty resolver holds nothing, so every reference in the file stays unresolved.
    scene = trimesh.load_scene(io.BytesIO(data), form, resolver={}, process=False, skip_materials=not materials)
    placed = [
        (matrix, scene.geometry[name]) for matrix, name in (scene.graph[node] for node in scene.graph.nodes_geometry)
    ]
    meshes = [(matrix, part) for matrix, part in placed if len(getattr(part, "faces", ()))]
    parts = meshes or [(matrix, part) for matrix, part in placed if isinstance(part, trimesh.PointCloud)]
    check_elements(sum(len(part.vertices) + len(getattr(part, "faces", ())) for _, part in parts), limit // _COST)

    positions, triangles, colours, count = [], [_NO_TRIANGLES], [], 0
    for matrix, part in parts:
        positions.append(trimesh.transform_points(part.vertices, matrix))
        colours.append(_colours(part))
        if meshes:
            mirrored = np.linalg.det(matrix[:3, :3]) < 0
            triangles.append(count + np.asarray(part.faces)[:, :: -1 if mirrored else 1])
        count += len(part.vertices)
    return _checked(np.vstack(positions), np.vstack(triangles), np.vstack(colours), stl=form == "stl")


def _colours(part: Any) -> np.ndarray:
    """For each vertex, from the texture if there is one."""
    visual, grey = part.visual, (200, 200, 200)
    if visual.kind == "texture":
        material = visual.material
        texture, factor = getattr(material, "baseColorTexture", None), getattr(material, "baseColorFactor", None)
        if texture is not None and visual.uv is not None:
            place = (visual.uv * (1, -1) % 1 * texture.size).astype(int).clip(0, np.subtract(texture.size, 1))
            return np.asarray(texture.convert("RGB"))[place[:, 1], place[:, 0]]
        colours = grey if factor is None else 255 * (np.asarray(factor[:3]) / 255) ** (1 / 2.2)
    else:
        found = np.asarray(visual.vertex_colors) if visual.kind else np.zeros(0)
        colours = found[:, :3] if found.ndim == 2 and len(found) == len(part.vertices) else grey
    return np.broadcast_to(colours, part.vertices.shape)


def _are_plain(textures: list[dict[str, int] | None], buffer: bytes, limit: int) -> bool:
    pixels = 0
    for view in textures:
        if view is None or view.get("buffer", 0) != 0:
            return False
        file = io.BytesIO(buffer[view.get("byteOffset", 0) :][: view["byteLength"]])
        try:
            with Image.open(file, formats=("PNG", "JPEG")) as image:
                pixels += image.width * image.height
        except (OSError, Image.DecompressionBombError):
            return False
    return pixels <= limit


def _checked(positions: np.ndarray, triangles: np.ndarray, colours: np.ndarray | None, stl: bool = False) -> Shape:
    if len(triangles) and not 0 <= triangles.min() <= triangles.max() < len(positions):
        raise InputError("its faces name vertices that it lacks")
    kept = (np.abs(positions) < 1e24).all(axis=1)  # scanners write NaN where they saw nothing
    if len(triangles):
        triangles = triangles[kept[triangles].all(axis=1)]
        kept = np.bincount(triangles.ravel(), minlength=len(positions)) > 0
        triangles = (np.cumsum(kept) - 1)[triangles]
    if colours is not None:
        colours = colours[kept] if np.ptp(colours, axis=0).any() and not stl else None
    shape = Shape(positions[kept].astype(np.float64), triangles, colours, stl)
    if not kept.any() or shape.extent < 1e-24:
        raise InputError("it has no extent")
    return shape
