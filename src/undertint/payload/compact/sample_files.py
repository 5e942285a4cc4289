"""The standard files that a grid of samples expands to. They hold the samples, their geometry and nothing else."""

import math
import struct
import zlib
from dataclasses import dataclass
from typing import Literal

import numpy as np

Form = Literal["npy", "nii", "tif", "png"]

FORMS: tuple[Form, ...] = ("npy", "nii", "tif", "png")
TYPES = ("|u1", "|i1", "<u2", "<i2", "<u4", "<i4", "<u8", "<i8", "<f4", "<f8", "<f2", "|b1")
TIFF_UNITS = ("", "nm", "um", "mm", "cm", "m", "inch")
GEOMETRY_LAYOUT = {"npy": "", "nii": "<15fB", "tif": "<3fB", "png": ""}

_NIFTI_TYPES = dict(zip(TYPES, (2, 256, 512, 4, 768, 8, 1280, 1024, 16, 64), strict=False))
_MAX_PAGES = 65535


@dataclass(frozen=True)
class Layout:
    """How samples lie in their file.

    `geometry` for "nii": the affine's first three rows, the time step, slope, intercept and `xyzt_units`.
    For "tif": the spacing of pages, rows and columns, and an index into TIFF_UNITS.
    """

    form: Form
    series: int | None = None  # the axis of time or colour; one of four axes must be named
    geometry: tuple[float, ...] = ()


def is_valid(layout: Layout, shape: tuple[int, ...], dtype: np.dtype) -> bool:
    axes, plain = len(shape), dtype.str in _NIFTI_TYPES
    if not (2 <= axes <= 4 and min(shape) > 0 and all(map(math.isfinite, layout.geometry))):
        return False
    if axes == 4 if layout.series is None else layout.series >= axes:
        return False
    if layout.form == "nii":
        return plain and axes >= 3 and max(shape) < 1 << 15 and all(abs(x) < 1e30 for x in layout.geometry)
    if layout.form == "tif":
        *spacing, unit = layout.geometry
        pages = axes >= 3 and shape[0] <= _MAX_PAGES and shape[3:] in ((), (3,))
        return plain and pages and unit < len(TIFF_UNITS) and all(1e-9 < side < 1e9 for side in spacing)
    return layout.form == "npy" or (axes == 2 and dtype.str == "<u2")


def write(layout: Layout, samples: np.ndarray) -> bytes:
    if layout.form == "nii":
        return _nifti(samples, layout.geometry)
    if layout.form == "tif":
        return _tiff(samples, layout.geometry)
    return _png(samples) if layout.form == "png" else _npy(samples)


def _npy(samples: np.ndarray) -> bytes:
    header = f"{{'descr': '{samples.dtype.str}', 'fortran_order': False, 'shape': {samples.shape}, }}"
    return b"\x93NUMPY\x01\x00\x76\x00" + header.ljust(117).encode() + b"\n" + samples.tobytes()


def _nifti(samples: np.ndarray, geometry: tuple[float, ...]) -> bytes:
    """`samples` is (time, z, y, x) or (z, y, x)."""
    *affine, time_step, slope, intercept, units = geometry
    spacing = [math.sqrt(x * x + y * y + z * z) for x, y, z in (affine[axis::4] for axis in range(3))]
    header = bytearray(352)
    struct.pack_into("<i", header, 0, 348)
    struct.pack_into("<8h", header, 40, samples.ndim, *samples.shape[::-1], *[1] * (7 - samples.ndim))
    struct.pack_into("<2h", header, 70, _NIFTI_TYPES[samples.dtype.str], 8 * samples.itemsize)
    struct.pack_into("<11f3xB", header, 76, 1, *spacing, time_step, 1, 1, 1, 352, slope, intercept, units)
    struct.pack_into("<h24x12f16x4s", header, 254, 1, *affine, b"n+1")
    return bytes(header) + samples.tobytes()


def _tiff(samples: np.ndarray, geometry: tuple[float, ...]) -> bytes:
    """`samples` is (pages, rows, columns) or (pages, rows, columns, 3). ImageJ's description gives the spacing."""
    pages, rows, columns = samples.shape[:3]
    channels = 3 if samples.ndim == 4 else 1
    depth, height, width, unit = geometry
    description = f"ImageJ=1.11a\nimages={pages}\nslices={pages}\nspacing={depth:.7g}\n"
    description += f"unit={TIFF_UNITS[int(unit)]}\n\0" if unit else "\0"
    shared = b"".join(_ratio(side) for side in (width, height))
    shared += struct.pack("<6H", *[8 * samples.itemsize] * 3, *["uif".index(samples.dtype.kind) + 1] * 3)
    shared += description.encode().ljust(92, b"\0")
    start, page_bytes = 8 + len(shared), samples[0].nbytes
    body = samples.tobytes() + bytes(samples.nbytes % 2)
    parts, position = [struct.pack("<2sHI", b"II", 42, start + len(body)), shared, body], start + len(body)
    for page in range(pages):
        bits, kind = struct.unpack_from("<H4xH", shared, 16) if channels == 1 else (24, 30)
        tags = [(256, 4, 1, columns), (257, 4, 1, rows), (258, 3, channels, bits), (259, 3, 1, 1)]
        tags += [(262, 3, 1, 1 + channels // 3), (270, 2, len(description), 36), (273, 4, 1, start + page * page_bytes)]
        tags += [(277, 3, 1, channels), (278, 4, 1, rows), (279, 4, 1, page_bytes), (282, 5, 1, 8), (283, 5, 1, 16)]
        tags += [(296, 3, 1, 1), (339, 3, channels, kind)]
        position += 6 + 12 * len(tags)
        parts += [struct.pack("<H", len(tags)), *(struct.pack("<HHII", *tag) for tag in tags)]
        parts.append(struct.pack("<I", position if page + 1 < pages else 0))
    return b"".join(parts)


def _ratio(spacing: float) -> bytes:
    """Pixels a unit, as a TIFF rational."""
    whole = 1 << 30
    return struct.pack("<II", *((whole, round(whole * spacing)) if spacing < 1 else (round(whole / spacing), whole)))


def _png(samples: np.ndarray) -> bytes:
    """16-bit grey in stored blocks: what a deflate library writes differs between versions."""
    rows = np.pad(np.ascontiguousarray(samples, ">u2").view(np.uint8), ((0, 0), (1, 0))).tobytes()
    blocks = [rows[start : start + 0xFFFF] for start in range(0, len(rows), 0xFFFF)]
    stream = b"".join(
        struct.pack("<BHH", number == len(blocks), len(block), len(block) ^ 0xFFFF) + block
        for number, block in enumerate(blocks, 1)
    )
    chunks = [
        b"IHDR" + struct.pack(">II5B", *samples.shape[::-1], 16, 0, 0, 0, 0),
        b"IDAT\x78\x01" + stream + struct.pack(">I", zlib.adler32(rows)),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
