"""Where to look for the grid: first where the encoder put it, then wherever the beacon shows it."""

from collections.abc import Iterator

import numpy as np

from undertint.envelope.keys import Key, Keyring
from undertint.imaging.picture import Picture
from undertint.imaging.resample import resize
from undertint.methods.contract import Options, Reading
from undertint.methods.neural.beacon import Beacon
from undertint.methods.neural.grid import Placement, flattened, planes_of
from undertint.methods.neural.header import METHOD, SALT
from undertint.methods.neural.layout import CANVAS, LEAST_CELLS
from undertint.methods.neural.model import CELL, Model, load_model
from undertint.methods.neural.reader import Opened, open_message
from undertint.methods.neural.view import View
from undertint.progress import Progress, report

_SMALLEST = LEAST_CELLS * CELL - 1  # a cell may overhang by a pixel
# The search shrinks the picture to these multiples of the grid. The first finds crops, turns and borders;
# the others find a photo that fills less and less of a screenshot.
_ZOOMS = (0.88, 1.9, 3.2)
_SCREEN = 1.55  # only on a screen at least this long for its width is a photo small enough for the last zoom


def read(picture: Picture, keys: Keyring, options: Options) -> Reading | None:
    if min(picture.size) < _SMALLEST:
        return None
    model = load_model(options.model, options.device)
    looks = (flattened(picture), picture) if picture.transparent else (picture,)  # the level "file" ignores alpha
    for view in (view for look in looks for view in _unedited_views(look, model)):
        if opened := open_message(view, keys.master(SALT)):
            return Reading(opened.message, METHOD, opened.header.setting.level, opened.margin)
    return None


def search(picture: Picture, keys: Keyring, options: Options, progress: Progress | None) -> Reading | None:
    """Find a photo that was cropped, turned, mirrored or put inside another picture."""
    model = load_model(options.model, options.device)
    if model.manifest.levels == ("file",) or min(picture.size) < _SMALLEST:
        return None
    master = keys.master(SALT)
    for view in _located_views(flattened(picture), model, master, progress):
        if opened := open_message(view, master):
            return Reading(opened.message, METHOD, opened.header.setting.level, opened.margin, _describe(opened))
    return None


def _unedited_views(picture: Picture, model: Model) -> Iterator[View]:
    grid, small = model.manifest.grid, max(picture.size) <= model.manifest.grid

    def view(planes: np.ndarray, placement: Placement) -> View:
        rows, columns = placement.cells_inside(planes.shape[1:])
        return View(model, planes, placement, min(max(rows, 2), CANVAS), min(max(columns, 2), CANVAS))

    for own_size in (small, not small):
        if own_size:
            planes = planes_of(picture, model)
            yield view(planes, Placement.own_size(planes.shape[1:]))
        elif model.manifest.levels != ("file",) and 2 * max(picture.size) > grid != max(picture.size):
            planes = planes_of(picture, model, 2 * grid)
            yield view(planes, Placement.spanning(planes.shape[1:], grid))


def _located_views(picture: Picture, model: Model, master: Key, progress: Progress | None) -> Iterator[View]:
    beacon, grid = Beacon(master), model.manifest.grid
    zooms = _ZOOMS if max(picture.size) >= _SCREEN * min(picture.size) else _ZOOMS[:-1]
    for done, zoom in enumerate(zooms):
        report(progress, "searching", done / len(zooms))
        planes = planes_of(picture, model, round(max(2, zoom) * grid))
        shape = planes.shape[1:]
        scale = min(1, zoom * grid / max(shape))
        height, width = (max(_SMALLEST, round(length * scale)) for length in shape)
        for found in beacon.locate(resize(planes[0], height, width)):
            report(progress, "searching", (done + 0.5) / len(zooms))
            yield View(model, planes, found.resized((height, width), shape), CANVAS, CANVAS)
        if scale == 1:
            return


def _describe(opened: Opened) -> str | None:
    view, findings = opened.view, []
    matrix, kept = view.placement.matrix, float(view.visible.mean())
    if kept < 0.96:
        findings.append(f"cropped to about {round(kept * 20) * 5}%")
    area = np.linalg.det(matrix)
    if kept * view.visible.size * CELL**2 * abs(area) < 0.9 * view.planes[0].size:
        findings.append("inside a screenshot or a border")
    if area < 0:
        findings.append("mirrored")
    degrees = round(float(np.degrees(np.arctan2(matrix[1, 0], matrix[0, 0]))) * 2) / 2
    if degrees:
        findings.append(f"turned {abs(degrees):g}°")
    return ", ".join(findings) or None
