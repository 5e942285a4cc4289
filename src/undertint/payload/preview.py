"""An untrusted secret as inert data, so that a browser parses no foreign format."""

from dataclasses import dataclass

import numpy as np

from undertint.payload.secrets import Secret

MAX_SIDE = 1600  # of a picture, in pixels
MAX_TRIANGLES = 200_000
MAX_POINTS = 300_000
MAX_VOLUME_SIDE = 192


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
    return None
