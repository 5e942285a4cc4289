"""An untrusted secret as inert data, so that a browser parses no foreign format."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from undertint.errors import UndertintError
from undertint.payload import sources
from undertint.payload.compact.sample_files import Layout
from undertint.payload.secrets import Secret
from undertint.payload.sources.models import Grid, Photo, Shape
from undertint.payload.sources.pictures import SIDE_BY_SIDE, as_image
from undertint.payload.values import refusing

MAX_SIDE = 1600  # of a picture, in pixels
MAX_TRIANGLES = 200_000
MAX_POINTS = 300_000
MAX_VOLUME_SIDE = 192
_MAX_ELEMENTS = 1 << 26  # pixels or samples that are worth decoding for a look


@dataclass(frozen=True)
class PicturePreview:
    png: bytes


@dataclass(frozen=True)
class StereoPreview:
    left: bytes  # PNG
    right: bytes  # PNG of the same size


@dataclass(frozen=True)
class ShapePreview:
    positions: np.ndarray  # (vertices, 3) float32, finite
    triangles: np.ndarray | None  # (faces, 3) uint32, all in range; None for a point cloud
    colours: np.ndarray | None  # (vertices, 3) uint8


@dataclass(frozen=True)
class VolumePreview:
    voxels: np.ndarray  # (slices, rows, columns) uint8, C order, stretched to the full range
    spacing: tuple[float, float, float]  # along those axes; positive, and only their ratios mean anything


Preview = PicturePreview | StereoPreview | ShapePreview | VolumePreview


def preview(secret: Secret) -> Preview | None:
    """None for text, for an unknown format, for anything broken or too large, and for 3D files without the extra."""
    try:
        with refusing("it cannot be shown"):
            source = sources.load(secret, _MAX_ELEMENTS)
            if isinstance(source, Photo):
                return _photo(source, len(source.views) == 2 or secret.name.endswith(SIDE_BY_SIDE))
            return _grid(source) if isinstance(source, Grid) else _shape(source)
    except UndertintError:
        return None


def _photo(photo: Photo, stereo: bool) -> PicturePreview | StereoPreview:
    image = as_image(photo)
    if not stereo:
        return PicturePreview(_png(image))
    half = image.width // 2
    return StereoPreview(*(_png(image.crop((left, 0, left + half, image.height))) for left in (0, half)))


def _grid(grid: Grid) -> PicturePreview | VolumePreview:
    values, series, geometry = grid.values, grid.layout.series, grid.layout.geometry
    if series is not None:
        channels = np.moveaxis(values, series, -1)
        if channels.shape[-1] in (3, 4) and channels[..., 0].squeeze().ndim == 2 and grid.layout.form != "nii":
            colours = channels.squeeze()[..., :3]
            return PicturePreview(_png(Image.fromarray(colours if colours.dtype == np.uint8 else _stretched(colours))))
        values = channels[..., 0]
    if values.squeeze().ndim <= 2:
        return PicturePreview(_png(Image.fromarray(_stretched(values.squeeze()))))
    if grid.layout.form == "nii":
        spacing = np.linalg.norm(np.reshape(geometry[:12], (3, 4))[:, 2::-1], axis=0)
    else:
        spacing = np.array(geometry[:3] or (1, 1, 1))
    small = Grid(values, Layout("npy")).shrunk(tuple(min(side, MAX_VOLUME_SIDE) for side in values.shape)).values
    depth, height, width = (np.where(spacing > 0, spacing, 1) * values.shape / small.shape).tolist()
    return VolumePreview(_stretched(small), (depth, height, width))


def _shape(shape: Shape) -> ShapePreview:
    side = 512
    while len(shape.triangles) > MAX_TRIANGLES or len(shape.positions) > MAX_POINTS:
        shape, side = shape.clustered(side), side * 2 // 3
    positions = shape.positions
    if np.abs(positions).max() > 100 * shape.extent:  # survey coordinates, which float32 would round
        positions = positions - positions.mean(axis=0)
    return ShapePreview(
        np.ascontiguousarray(positions, np.float32),
        np.ascontiguousarray(shape.triangles, np.uint32) if len(shape.triangles) else None,
        None if shape.colours is None else np.ascontiguousarray(shape.colours, np.uint8),
    )


def _stretched(values: np.ndarray) -> np.ndarray:
    """To uint8. The brightest thousandth is clipped, since one hot voxel would darken all the rest."""
    values = values.astype(np.float32)
    finite = values[np.isfinite(values)]
    low, high = finite.min(), np.quantile(finite[:: finite.size // 1_000_000 + 1], 0.999)
    span = high - low or finite.max() - low or 1
    return np.ascontiguousarray(np.nan_to_num((values - low) / span).clip(0, 1) * 255 + 0.5, np.uint8)


def _png(image: Image.Image) -> bytes:
    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.LANCZOS)
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()
