"""NIfTI, DICOM, TIFF stacks and NumPy arrays. Only the samples and their geometry are taken."""

import gzip
import io
import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from undertint.errors import InputError
from undertint.payload.compact import sample_files
from undertint.payload.compact.sample_files import TIFF_UNITS, Layout
from undertint.payload.sources.models import Grid, check_elements, extra
from undertint.payload.values import array_from_file

GZIP = b"\x1f\x8b"

_NIFTI_UNITS = {"m": 1, "mm": 2, "um": 3}
_DEFLATED_DICOM = b"1.2.840.10008.1.2.1.99"
_UNIT_NAMES = {"micron": "um", "µm": "um", "\\u00B5m": "um"}


def npy(data: bytes, limit: int) -> Grid:
    values = array_from_file(data)
    check_elements(values.size, limit)
    # Neighbours in a table or a list of coordinates have nothing in common, so smoothing them would be vandalism.
    if sum(side >= 8 for side in values.shape) < 2:
        raise InputError("it is a list or a table, not a picture or a volume")
    shortest = int(np.argmin(values.shape))
    series = shortest if values.ndim == 4 or (values.ndim == 3 and values.shape[shortest] <= 4) else None
    return _grid(values, Layout("npy", series))


def nifti(data: bytes, limit: int) -> Grid:
    nibabel = extra("nibabel")
    file = gzip.GzipFile(fileobj=io.BytesIO(data)) if data.startswith(GZIP) else io.BytesIO(data)
    head = file.read(540)
    kind, length = (nibabel.Nifti2Header, 540) if head[4:7] == b"n+2" else (nibabel.Nifti1Header, 348)
    header = kind(head[:length], check=False)  # without the extensions, which hold free text of any length
    shape, dtype = header.get_data_shape(), header.get_data_dtype()
    check_elements(math.prod(shape), limit)
    check_elements(math.prod(shape) * dtype.itemsize + header.get_data_offset(), 4 * limit)
    file.seek(max(header.get_data_offset(), length + 4))
    values = np.frombuffer(file.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape[::-1])
    values = values.reshape(*[side for side in shape[:2:-1] if side > 1], *(*shape, 1, 1)[2::-1])
    slope, intercept = header.get_slope_inter()
    time_step = float(np.nan_to_num(header["pixdim"][4]))
    scaling = (time_step, slope or 1, intercept or 0, int(header["xyzt_units"]) & 0x3F)
    return _nifti_grid(values, header.get_best_affine(), scaling)


def dicom(data: bytes, limit: int) -> Grid:
    pydicom = extra("pydicom")
    if _DEFLATED_DICOM in data:  # pydicom would inflate it without a bound
        raise InputError("it is a deflated DICOM file")
    dataset = pydicom.dcmread(io.BytesIO(data))
    shape = (int(dataset.get("NumberOfFrames") or 1), dataset.Rows, dataset.Columns)
    check_elements(math.prod(shape) * dataset.SamplesPerPixel, limit)
    values = pydicom.pixels.pixel_array(dataset, allow_excess_frames=False)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        values = pydicom.pixels.apply_color_lut(values, dataset)
    found: dict[str, list[Any]] = {}
    for group in (dataset, *_functional_groups(dataset)):
        for element in group:
            if element.keyword and not element.is_empty:
                found.setdefault(element.keyword, []).append(element.value)

    def first(keyword: str, default: Any) -> np.ndarray:
        return np.array(found.get(keyword, [default])[0], np.float64)

    height, width = first("PixelSpacing", first("ImagerPixelSpacing", (1, 1)))
    depth = abs(float(first("SpacingBetweenSlices", 0))) or float(first("SliceThickness", 1)) or 1
    if values.size != math.prod(shape):
        return _grid(values.reshape(*shape, -1), Layout("tif", 3, (depth, height, width, TIFF_UNITS.index("mm"))))
    along, down = first("ImageOrientationPatient", (1, 0, 0, 0, 1, 0)).reshape(2, 3)
    corners = np.array(found.get("ImagePositionPatient", [(0, 0, 0)]), np.float64)
    through = (corners[-1] - corners[0]) / max(shape[0] - 1, 1)
    through = through if through.any() else np.cross(along, down) * depth
    # DICOM's axes point left and back, NIfTI's right and forward.
    affine = np.column_stack([along * width, down * height, through, corners[0]]) * [[-1], [-1], [1]]
    scaling = (1, float(first("RescaleSlope", 1)), float(first("RescaleIntercept", 0)), _NIFTI_UNITS["mm"])
    return _nifti_grid(values.reshape(shape), affine, scaling)


def tiff(data: bytes, limit: int) -> Grid:
    tifffile = extra("tifffile")
    # An OME, Micro-Manager or NDTiff series may name other files; read as plain pages, it opens none.
    with tifffile.TiffFile(io.BytesIO(data), is_ome=False, is_mmstack=False, is_ndtiff=False) as file:
        check_elements(len(file.pages), 65535)
        pages, page = list(file.pages), file.pages.first
        if any((other.shape, other.dtype) != (page.shape, page.dtype) for other in pages):
            raise InputError("its pages differ in size or type")
        if page.photometric not in (1, 2) and page.compression != 7:
            raise InputError("its pages are neither grey nor RGB")
        check_elements(sum(max(other.size, math.prod(other.chunks)) for other in pages), limit)
        if page.compression in (1, 8, 32946, 32773) and page.predictor != 3:
            values = np.stack([other.asarray(maxworkers=1) for other in pages])
            values = np.moveaxis(values, 1, -1) if page.axes == "SYX" else values
        else:
            values = _decoded_by_opencv(data)
        imagej = file.imagej_metadata or {}
        *spacing, unit = _tiff_spacing(page, imagej)
    layout = Layout("tif", None, (*spacing, TIFF_UNITS.index(unit) if unit in TIFF_UNITS else 0))
    if values.ndim == 4 and page.samplesperpixel > 1:
        return _grid(values, replace(layout, series=3))
    frames, slices, channels = (int(imagej.get(axis, 1)) for axis in ("frames", "slices", "channels"))
    if channels == 1 and 1 in (frames, slices):
        return _grid(values.reshape(-1, *values.shape[-2:]), layout)
    # A hyperstack has one axis more than a plain TIFF can tell.
    values = values.reshape(frames, slices, channels, *values.shape[-2:]).swapaxes(1, 2)
    scaling = (1, 1, 0, _NIFTI_UNITS.get(unit, 0))
    return _nifti_grid(values.reshape(-1, *values.shape[2:]), np.diag([*spacing[::-1], 1]), scaling)


def _tiff_spacing(page: Any, imagej: dict[str, Any]) -> tuple[float, float, float, str]:
    """Of pages, rows and columns, and its unit."""
    ome = dict(re.findall(r'PhysicalSize(\w{1,5})="([^"]{1,32})"', page.description))
    if "X" in ome:
        depth, height, width = (float(ome.get(axis, ome["X"])) for axis in "ZYX")
        unit = ome.get("XUnit", "um")
    else:
        width, height = (1 / (resolution or 1) for resolution in page.resolution)
        depth = abs(float(imagej.get("spacing", 0))) or width
        unit = imagej.get("unit") or {2: "inch", 3: "cm"}.get(page.resolutionunit, "")
    return depth, height, width, _UNIT_NAMES.get(unit, unit)


def _decoded_by_opencv(data: bytes) -> np.ndarray:
    """LZW and JPEG pages, for which tifffile needs a further package."""
    import cv2

    values = np.stack(cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)[1])
    return values[..., ::-1] if values.ndim == 4 else values


def _functional_groups(dataset: Any) -> list[Any]:
    """Where an enhanced multi-frame file keeps its geometry."""
    frames = [*dataset.get("SharedFunctionalGroupsSequence", []), *dataset.get("PerFrameFunctionalGroupsSequence", [])]
    return [group for frame in frames for element in frame if element.VR == "SQ" for group in element.value]


def _nifti_grid(values: np.ndarray, affine: np.ndarray, scaling: tuple[float, ...]) -> Grid:
    return _grid(values, Layout("nii", 0 if values.ndim == 4 else None, (*affine[:3].ravel().tolist(), *scaling)))


def _grid(values: np.ndarray, layout: Layout) -> Grid:
    if layout.form != "npy":
        values = values.astype(values.dtype.newbyteorder("<"), copy=False)
    known = values.dtype.newbyteorder("<").str in sample_files.TYPES
    if not (known and sample_files.is_valid(layout, values.shape, values.dtype)):
        raise InputError(f"{values.ndim} axes of {values.dtype.name}, in this form, cannot be made smaller")
    return Grid(values, layout)
