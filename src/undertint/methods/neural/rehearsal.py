"""Trying a setting on a small stand-in for the cover, through the real codecs, to learn how much would arrive."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from undertint.coding import ldpc
from undertint.envelope.keys import Key
from undertint.imaging import channels, writing
from undertint.imaging.formats import jpeg
from undertint.imaging.picture import Picture
from undertint.imaging.reading import load
from undertint.methods.neural.beacon import Beacon
from undertint.methods.neural.grid import Placement, add_residual, planes_of
from undertint.methods.neural.header import HEADER_BITS, Setting
from undertint.methods.neural.host import Grid, Host, Plan
from undertint.methods.neural.layout import CANVAS, Layout, header_code
from undertint.methods.neural.model import CELL
from undertint.methods.neural.survival import Hardship, shrunk_badly
from undertint.methods.neural.view import View

_KEY = Key(bytes(32))  # the outcome hardly depends on the key, and `capacity` must not depend on it at all
_TILE = 128  # pixels


class Outcome(NamedTuple):
    """What arrived, in the worst case."""

    body: float  # bits of information for each of the body's slots
    counted: float  # the same, less each hardship's headroom
    header: float  # bits of information
    beacon: float  # standard deviations


class Rehearsal:
    def __init__(self, host: Host, setting: Setting) -> None:
        """`setting` gives the level and the cells."""
        self._host, self._level, self._cells = host, host.promise, (setting.rows, setting.columns)
        self._beacon = Beacon(_KEY)
        self._pool = ThreadPoolExecutor(len(self._level.hardships))  # one for all runs at once, to bound their memory
        if setting.level == "file":
            self._stand_in = _mosaic(host.cover, *self._cells)
            self._placement = Placement.own_size(self._stand_in.size[::-1])
            self._cells = self._placement.cells_inside(self._stand_in.size[::-1])
            self._grid = Grid(host.model, self._stand_in, self._placement, *self._cells)
        else:
            self._stand_in = shrunk_badly(host.cover)
            self._placement = host.placement.resized(host.cover.size[::-1], self._stand_in.size[::-1])
            self._grid = host.grid(*self._cells)

    def run(self, plan: Plan) -> Outcome:
        setting = replace(plan.setting, rows=self._cells[0], columns=self._cells[1])
        model = self._host.model
        layout = Layout(_KEY, _KEY, setting, model.manifest.channels)
        header = _KEY.stream("header", HEADER_BITS // 8).tobytes()
        symbols = layout.symbols(header, _KEY.bits("body", layout.count))
        residual = self._grid.residual(layout, symbols, plan, self._beacon)
        stego = self._written(add_residual(self._stand_in.pixels, residual, self._placement))
        sent = channels.as_sent(stego, grey=True) if self._level.trials else None
        code = header_code(header)
        cells = np.arange(setting.rows * setting.columns).reshape(self._cells)
        slots = np.flatnonzero(layout.body)

        def through(hardship: Hardship) -> Outcome:
            planes = planes_of(stego, model) if sent is None else hardship.channel(sent)[None]
            view = View(model, planes, self._placement.resized(stego.size[::-1], planes.shape[1:]), *self._cells)
            logits = view.logits(symbols != 0, layout.dither, setting.step)
            lost = np.logaddexp(0, -logits.take(slots) * symbols.take(slots)) / np.float32(np.log(2))
            by_cell = np.bincount(slots % cells.size, 1 - lost, cells.size)
            body, heard = np.inf, np.inf
            for part in hardship.parts(cells):
                kept = np.zeros(cells.shape, bool)
                kept.flat[part] = True
                body = min(body, float(by_cell[part].sum()) / max(1, layout.count))
                heard = min(heard, ldpc.information(layout.control.header_evidence(logits, layout.taken & kept), code))
            clarity = self._beacon.clarity(view.sampled[0], hardship.parts) if plan.beacon else np.inf
            return Outcome(body, body / hardship.headroom, heard, clarity)

        return Outcome(*map(min, zip(*self._pool.map(through, self._level.hardships), strict=True)))

    def _written(self, pixels: np.ndarray) -> Picture:
        # A shrunk stand-in is left unwritten: the cover's own quantisation shrinks with it, to next to nothing.
        shrunk = self._level.trials and self._stand_in.size != self._host.cover.size
        if shrunk or self._host.format in writing.LOSSLESS:
            return self._stand_in.with_pixels(pixels, self._stand_in.alpha)
        return load(jpeg.write(pixels, self._host.original, None))


def _mosaic(cover: Picture, rows: int, columns: int) -> Picture:
    """Tiles from all over the cells in use, side by side, on the cover's own JPEG blocks."""
    kept = []
    for length, cells in zip(cover.size[::-1], (rows, columns), strict=True):
        first = max(0, length // 2 - CELL * cells // 2 - CELL // 2)
        span = min(length - first, CELL * (cells + 1))
        if cells <= CANVAS:
            kept.append(np.arange(first, first + span))
        else:
            starts = np.linspace(first, first + span - _TILE, CANVAS * CELL // _TILE).astype(int) // 16 * 16
            kept.append(np.add.outer(starts, np.arange(_TILE)).ravel())
    return cover.with_pixels(cover.pixels[np.ix_(*kept)], None)
