"""Codes a triangle mesh on an integer grid by growing it, triangle by triangle, across its open edges.

Any list of triangles is accepted: holes, separate parts and edges shared by three faces only cost more bits.
The angles of the open border predict the next triangle, as in Kaelberer et al., "FreeLence" (2005).
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from undertint.compiled import compiled
from undertint.payload.compact.arithmetic import (
    NUMBER_CONTEXTS,
    bit_length,
    code_bit,
    code_number,
    code_signed,
    is_writing,
)

GRID_BITS = 16

# Where each group of contexts starts.
_SHARPER, _NEW, _BLUNTER, _BORDER, _LATER, _KNOWN = 0, 128, 192, 256, 258, 259
_INDEX = 260
_JUMP = _INDEX + NUMBER_CONTEXTS
_ACROSS = _JUMP + NUMBER_CONTEXTS
_HEIGHT = _ACROSS + 32 * NUMBER_CONTEXTS
CONTEXTS = _HEIGHT + 16 * NUMBER_CONTEXTS

_NONE, _FRESH, _POSTPONED = -1, -2, -3  # what lies across an edge, when it is no vertex that has a number


class Surface(NamedTuple):
    """In coding order."""

    positions: np.ndarray  # (vertices, 3)
    triangles: np.ndarray  # (faces, 3)
    parents: np.ndarray  # for each vertex, an earlier neighbour
    origins: np.ndarray  # for each vertex, its index in what was written


def write(coder: np.ndarray, positions: np.ndarray, triangles: np.ndarray) -> Surface:
    """Every vertex must be in a triangle, and every triangle must have three different vertices."""
    positions, triangles = np.ascontiguousarray(positions, np.int64), np.ascontiguousarray(triangles, np.int64)
    edges = (triangles * len(positions) + np.roll(triangles, -1, axis=1)).ravel()
    order = np.argsort(edges, kind="stable")
    return Surface(*_grow(coder, len(positions), len(triangles), positions, triangles, edges[order], order))


def read(coder: np.ndarray, vertices: int, faces: int) -> Surface:
    """Raises ValueError on a stream that describes no such mesh."""
    table, column = np.zeros((0, 3), np.int64), np.zeros(0, np.int64)
    return Surface(*_grow(coder, vertices, faces, table, table, column, column))


@compiled
def _grow(
    coder: np.ndarray,
    vertices: int,
    faces: int,
    source_positions: np.ndarray,
    source_triangles: np.ndarray,
    source_edges: np.ndarray,
    source_corners: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    writing = is_writing(coder)
    positions, triangles = np.zeros((vertices, 3), np.int64), np.zeros((faces, 3), np.int64)
    parents, origins = np.zeros(vertices, np.int64), np.zeros(vertices, np.int64)
    before, after = np.zeros(vertices, np.int64), np.zeros(vertices, np.int64)  # neighbours along the open border
    is_open = {-1: False}  # by edge; numba's sets can hang after many removals
    queue = np.zeros(6 * faces, np.int64)  # twice a corner's index, plus 1 if its edge was postponed
    numbers, done = np.full(vertices, _FRESH), np.zeros(faces, np.bool_)  # of the source's vertices and triangles
    head = tail = count = face = seed = 0

    while face < faces:
        if head == tail:
            while done[seed] and writing:
                seed += 1
            done[seed] = True
            for corner in range(3):
                origin = source_triangles[seed, corner] if writing else 0
                if code_bit(coder, _KNOWN, numbers[origin] >= 0):
                    triangles[face, corner] = _code_index(coder, count, numbers[origin])
                    continue
                _check(count < vertices)
                parents[count], origins[count], numbers[origin] = max(count - 1, 0), origin, count
                for axis in range(3):
                    guess = positions[parents[count], axis]
                    wanted = source_positions[origin, axis] if writing else 0
                    positions[count, axis] = _code_coordinate(coder, _JUMP, guess, wanted)
                triangles[face, corner] = count
                count += 1
        else:
            entry = queue[head]
            head += 1
            owner, corner = entry // 6, entry // 2 % 3
            a, b, c = triangles[owner, corner], triangles[owner, (corner + 1) % 3], triangles[owner, (corner + 2) % 3]
            if not is_open[a * vertices + b]:
                continue
            beyond, origin, apex = 0, 0, _NONE
            if writing:
                found = _unused(source_edges, source_corners, done, origins[b] * vertices + origins[a])
                if found >= 0:
                    beyond, origin = found // 3, source_triangles[found // 3, (found + 2) % 3]
                    apex = numbers[origin]
            apex = _code_apex(coder, positions, a, b, c, before[a], after[b], entry % 2, count, apex)
            if apex == _POSTPONED:
                queue[tail] = entry + 1
                tail += 1
            if apex in (_POSTPONED, _NONE):
                continue
            if apex == _FRESH:
                _check(count < vertices)
                apex, parents[count], origins[count], numbers[origin] = count, a, origin, count
                wanted_position = source_positions[origin] if writing else positions[count]
                _code_position(coder, positions, a, b, c, count, wanted_position)
                count += 1
            triangles[face, 0], triangles[face, 1], triangles[face, 2] = b, a, apex
            done[beyond] = True

        for corner in range(3):
            start, end = triangles[face, corner], triangles[face, (corner + 1) % 3]
            if is_open.get(end * vertices + start, False):
                is_open[end * vertices + start] = False
            else:
                is_open[start * vertices + end] = True
                after[start], before[end] = end, start
                queue[tail] = 2 * (3 * face + corner)
                tail += 1
        face += 1
    _check(count == vertices)
    return positions, triangles, parents, origins


@register_jitable
def _code_apex(
    coder: np.ndarray,
    positions: np.ndarray,
    a: int,
    b: int,
    c: int,
    left: int,
    right: int,
    postponed: int,
    count: int,
    apex: int,
) -> int:
    """What completes the triangle across the edge from `a` to `b`. The border runs left, a, b, right."""
    normal = _cross(_from(positions, a, b), _from(positions, a, c))
    at_a = _angle(_from(positions, a, left), _from(positions, a, b), normal)
    at_b = _angle(_from(positions, b, a), _from(positions, b, right), normal)
    sharper, blunter = (left, right) if at_a <= at_b else (right, left)
    angles = 8 * min(at_a, at_b) + max(at_a, at_b)
    if code_bit(coder, _SHARPER + 64 * (left == right) + angles, apex == sharper):
        return sharper
    if not postponed and code_bit(coder, _NEW + angles, apex == _FRESH):
        return _FRESH
    if left != right and code_bit(coder, _BLUNTER + angles, apex == blunter):
        return blunter
    if code_bit(coder, _BORDER + postponed, apex == _NONE):
        return _NONE
    # A far vertex is dear to name, and other triangles usually close the gap first.
    if not postponed:
        return _POSTPONED
    return _FRESH if code_bit(coder, _LATER, apex == _FRESH) else _code_index(coder, count, apex)


@register_jitable
def _code_position(
    coder: np.ndarray, positions: np.ndarray, a: int, b: int, c: int, new: int, wanted: np.ndarray
) -> None:
    """Two coordinates against the triangle a, b, c mirrored over its edge; the third against that triangle's plane."""
    edge, side = _from(positions, a, b), _from(positions, a, c)
    normal = _cross(edge, side)
    up = _largest(normal)
    length = _dot(edge, edge)
    lift = 0
    for axis in ((up + 1) % 3, (up + 2) % 3):
        foot = edge[axis] * _dot(edge, side) // max(length, 1)
        guess = positions[a, axis] + (2 * edge[axis] + 3 * (foot - side[axis]) + 3) // 4
        context = _ACROSS + min(bit_length(length), 31) * NUMBER_CONTEXTS
        positions[new, axis] = _code_coordinate(coder, context, guess, wanted[axis])
        lift -= normal[axis] * (positions[new, axis] - positions[a, axis])
    guess = positions[a, up] + ((2 * lift + normal[up]) // (2 * normal[up]) if normal[up] else 0)
    context = _HEIGHT + min(bit_length(length) // 2, 15) * NUMBER_CONTEXTS
    positions[new, up] = _code_coordinate(coder, context, guess, wanted[up])


@register_jitable
def _check(condition: bool) -> None:
    if not condition:
        raise ValueError("the stream describes no mesh")


@register_jitable
def _code_coordinate(coder: np.ndarray, context: int, guess: int, wanted: int) -> int:
    coordinate = guess + code_signed(coder, context, wanted - guess)
    _check(0 <= coordinate < 1 << GRID_BITS)
    return coordinate


@register_jitable
def _code_index(coder: np.ndarray, count: int, vertex: int) -> int:
    vertex = count - 1 - code_number(coder, _INDEX, count - 1 - vertex)
    _check(vertex >= 0)
    return vertex


@register_jitable
def _unused(edges: np.ndarray, corners: np.ndarray, done: np.ndarray, edge: int) -> int:
    """The corner at which `edge` starts in a source triangle that is still to be coded, or -1."""
    index = np.searchsorted(edges, edge)
    while index < len(edges) and edges[index] == edge:
        if not done[corners[index] // 3]:
            return corners[index]
        index += 1
    return -1


Vector = tuple[int, int, int]


@register_jitable
def _angle(first: Vector, second: Vector, normal: Vector) -> int:
    """0 for a narrow gap up to 6 for a nearly flat one, and 7 for a reflex angle."""
    cross = _cross(first, second)
    up = _largest(normal)
    if cross[up] * np.sign(normal[up]) < 0:
        return 7
    sine = (5 * abs(cross[_largest(cross)]) + 3 * (abs(cross[0]) + abs(cross[1]) + abs(cross[2]))) // 8
    cosine = _dot(first, second)
    passed = 0
    for cotangent in (6, 3, 1, -1, -3, -8):  # in quarters
        passed += 4 * cosine < cotangent * sine
    return passed


@register_jitable
def _from(positions: np.ndarray, start: int, end: int) -> Vector:
    return (
        positions[end, 0] - positions[start, 0],
        positions[end, 1] - positions[start, 1],
        positions[end, 2] - positions[start, 2],
    )


@register_jitable
def _cross(u: Vector, v: Vector) -> Vector:
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]


@register_jitable
def _dot(u: Vector, v: Vector) -> int:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@register_jitable
def _largest(u: Vector) -> int:
    axis = int(abs(u[1]) > abs(u[0]))
    return 2 if abs(u[2]) > abs(u[axis]) else axis
