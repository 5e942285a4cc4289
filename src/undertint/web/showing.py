"""The library's pictures and secrets, in forms that a browser shows without parsing anything foreign."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from undertint.analysis.report import comparable
from undertint.analysis.views import bit_plane
from undertint.imaging import channels, metrics
from undertint.imaging.formats.pillow import saved
from undertint.imaging.picture import Picture
from undertint.imaging.samples import as_image
from undertint.payload import preview, saving
from undertint.payload.secrets import Secret
from undertint.progress import Progress, report
from undertint.web import replies

SCREEN_SIDE = 1400
PLANE_SIDE = 1000


def previewed(picture: Picture) -> replies.Previewed:
    width, height = picture.size
    jpeg = _encoded(_on_screen(picture), "JPEG", quality=90, subsampling=0)
    return replies.Previewed(width=width, height=height, notes=list(picture.notes), jpeg=jpeg)


def compared(cover: Picture, stego: Picture) -> replies.Compared:
    before, after = png(_on_screen(cover)), png(_on_screen(stego))
    return replies.Compared(before=before, after=after, difference=difference(cover, stego))


def difference(cover: Picture, stego: Picture) -> bytes:
    before, after = (_sampled(pixels, SCREEN_SIDE) for pixels in comparable(cover, stego))
    return png(metrics.amplified_difference(before, after))


def planes(picture: Picture) -> list[bytes]:
    pixels = _sampled(picture.pixels, PLANE_SIDE)
    return [png(bit_plane(pixels, bit)) for bit in range(8 * pixels.itemsize)]


def shown(secrets: Sequence[Secret], progress: Progress) -> list[replies.ShownSecret]:
    results = []
    for index, (secret, name) in enumerate(zip(secrets, saving.file_names(secrets), strict=True)):
        report(progress, "preparing the view", index / len(secrets))
        results.append(
            replies.ShownSecret(
                name=name, data=secret.data, sha256=secret.sha256, reduced=secret.reduced, view=_view(secret)
            )
        )
    return results


def png(pixels: np.ndarray) -> bytes:
    return _encoded(pixels, "PNG", compress_level=1)


def _view(secret: Secret) -> replies.View | None:
    if secret.kind == "text":
        return replies.TextView()
    match preview.preview(secret):
        case preview.PicturePreview(picture):
            return replies.PictureView(png=picture)
        case preview.StereoPreview(left, right):
            return replies.StereoView(left=left, right=right)
        case preview.ShapePreview(positions, triangles, colours):
            return replies.ShapeView(
                positions=positions.astype("<f4").tobytes(),
                triangles=None if triangles is None else triangles.astype("<u4").tobytes(),
                colours=None if colours is None else colours.tobytes(),
            )
        case preview.VolumePreview(voxels, spacing):
            return replies.VolumeView(shape=voxels.shape, spacing=spacing, voxels=voxels.tobytes())
    return None


def _on_screen(picture: Picture) -> np.ndarray:
    return channels.shrink(channels.as_sent(picture), SCREEN_SIDE, kernel="area")


def _sampled(pixels: np.ndarray, long_side: int) -> np.ndarray:
    """Every nth pixel: averaging neighbours would wipe out the single bits that these views are for."""
    step = -(-max(pixels.shape[:2]) // long_side)
    return np.ascontiguousarray(pixels[::step, ::step])


def _encoded(pixels: np.ndarray, format: str, **settings: Any) -> bytes:
    return saved(as_image(pixels), format, **settings)
