"""A volume, a depth map or another grid of numbers, as wavelet coefficients. It keeps its shape and its type."""

import math
import struct

import numpy as np

from undertint.payload import compact
from undertint.payload.compact import arithmetic, sample_files, subbands, wavelet
from undertint.payload.compact.sample_files import Layout
from undertint.payload.fields import Malformed, Reader, varint

MAX_SAMPLES = 1 << 24
MAX_MAGNITUDE = 2.0**52

_BIG_ENDIAN = 0x80
_NO_SERIES = 7
_UNIT = 256  # one quantisation step, in the fixed point of the inverse transform
_RANGE = 1 << 24  # the samples' range, in the fixed point of the forward transform
_MAX_COARSENESS = 8


class Encoder:
    """Transforms once, and then codes at any step."""

    def __init__(self, layout: Layout, dtype: np.dtype, values: np.ndarray, holes: np.ndarray | None) -> None:
        """`values` are finite floats, smooth across the `holes`, which will read NaN, or 0 in an integer type."""
        self._low, self._high = float(values.min()), float(values.max())
        self._scale = _RANGE / (self._high - self._low or 1)
        transformed = np.rint((_four_axes(values, layout.series) - self._low) * self._scale).astype(np.int64, order="C")
        self._plan = wavelet.forward(transformed)
        self._coefficients = transformed.astype(np.float32)
        self._holes = None if holes is None else _four_axes(holes, layout.series)
        self._coarseness = 0
        peak = float(np.abs(self._coefficients).max()) + 1
        self.steps = (max(peak / (1 << 23), 16) / self._scale, max(2 * peak, 32) / self._scale)  # the useful range

        kind = sample_files.TYPES.index(dtype.newbyteorder("<").str) | (dtype.str[0] == ">") * _BIG_ENDIAN
        series = _NO_SERIES if layout.series is None else layout.series
        form = sample_files.FORMS.index(layout.form) | values.ndim << 2 | series << 5
        self._head = bytes([compact.SAMPLES, form, kind]) + b"".join(map(varint, values.shape))
        self._head += struct.pack(sample_files.GEOMETRY_LAYOUT[layout.form], *layout.geometry)
        self._head += struct.pack("<dd", self._low, self._high)

    def limit_holes(self, room: int) -> int:
        """Coarsen the mask until it takes at most `room` bytes. Returns the side of its blocks."""
        for coarseness in range(1, _MAX_COARSENESS + 1) if self._holes is not None else ():
            self._coarseness = coarseness
            if len(arithmetic.written(self._writer(0))) <= room:
                break
        return 1 << max(self._coarseness - 1, 0)

    def encode(self, step: float, room: int) -> bytes:
        """A stream longer than `room` is good only for its length."""
        step = float(np.float32(step))
        coder = self._writer(room)
        _code_plan(coder, self._coefficients.shape[1:], self._plan)
        subbands.code(coder, self._coefficients.shape, self._plan, self._coefficients, step * self._scale)
        return self._head + struct.pack("<fB", step, self._coarseness) + arithmetic.written(coder)

    def _writer(self, room: int) -> np.ndarray:
        coder = arithmetic.writer(room)
        if self._holes is not None and self._coarseness:
            side = 1 << self._coarseness - 1
            rows, columns = (np.minimum(np.arange(0, n, side) + side // 2, n - 1) for n in self._holes.shape[2:])
            subbands.code_holes(coder, self._holes[:, :, rows][..., columns].astype(np.int32, order="C"))
        return coder


def expand(reader: Reader) -> bytes:
    return sample_files.write(*decode(reader))


def decode(reader: Reader) -> tuple[Layout, np.ndarray]:
    layout, dtype, shape = _read_head(reader)
    low, high, step, coarseness = reader.unpack("<ddfB")
    if not (-MAX_MAGNITUDE <= low <= high <= MAX_MAGNITUDE and 0 <= step < math.inf and coarseness <= _MAX_COARSENESS):
        raise Malformed("a volume has an impossible range")
    samples = np.empty(shape, dtype)
    target = _four_axes(samples, layout.series)
    coder = arithmetic.reader(reader.rest())
    side = 1 << max(coarseness - 1, 0)
    if coarseness:
        holes = np.zeros((*target.shape[:2], *(-(-n // side) for n in target.shape[2:])), np.int32)
        subbands.code_holes(coder, holes)
    plan = _code_plan(coder, target.shape[1:], None)
    fixed = np.multiply(subbands.code(coder, target.shape, plan, None), _UNIT, dtype=np.int64)
    wavelet.inverse(fixed, plan)
    values = fixed * (step / _UNIT)
    values += low
    values.clip(low, high, out=values).clip(*_bounds(dtype), out=values)
    values += 0.0  # `clip` leaves the sign of a zero open
    target[...] = values if dtype.kind == "f" else np.rint(values, out=values)
    if coarseness:
        rows, columns = (np.arange(n) // side for n in target.shape[2:])
        target[(holes > 0)[:, :, rows][..., columns]] = np.nan if dtype.kind == "f" else 0
    return layout, samples


def _read_head(reader: Reader) -> tuple[Layout, np.dtype, tuple[int, ...]]:
    packed, kind = reader.unpack("BB")
    form, axes, series = sample_files.FORMS[packed & 3], packed >> 2 & 7, packed >> 5
    shape = tuple(reader.varint() for _ in range(axes))
    layout = Layout(form, None if series == _NO_SERIES else series, reader.unpack(sample_files.GEOMETRY_LAYOUT[form]))
    if kind & ~_BIG_ENDIAN < len(sample_files.TYPES) and math.prod(shape) <= MAX_SAMPLES:
        dtype = np.dtype(sample_files.TYPES[kind & ~_BIG_ENDIAN]).newbyteorder(">" if kind & _BIG_ENDIAN else "<")
        if sample_files.is_valid(layout, shape, dtype):
            return layout, dtype, shape
    raise Malformed("a volume has an impossible header")


def _code_plan(coder: np.ndarray, shape: tuple[int, ...], wanted: list[int] | None) -> list[int]:
    plan: list[int] = []
    while possible := wavelet.halvable(wavelet.low_shape(shape, plan)):
        waiting = arithmetic.code_number(coder, subbands.CONTEXTS, possible ^ wanted[len(plan)] if wanted else 0)
        if waiting & ~possible or waiting == possible:
            raise Malformed("a volume is damaged")
        plan.append(possible ^ int(waiting))
    return plan


def _four_axes(values: np.ndarray, series: int | None) -> np.ndarray:
    """A view as (series, slices, rows, columns)."""
    values = values[None] if series is None else np.moveaxis(values, series, 0)
    return values[(slice(None), *[None] * (4 - values.ndim))]


def _bounds(dtype: np.dtype) -> tuple[float, float]:
    if dtype.kind == "b":
        return 0, 1
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return float(limits.min), float(limits.max)
