"""A cover and its working grid, ready to take symbols."""

from functools import cached_property

import numpy as np

from undertint.envelope.keys import Key
from undertint.imaging import writing
from undertint.imaging.picture import Picture
from undertint.methods.contract import Options
from undertint.methods.neural.beacon import Beacon, visibility_mask
from undertint.methods.neural.grid import Placement, planes_of, sample
from undertint.methods.neural.model import Model, load_model


class Grid:
    """A picture's cells, as the encoder sees them."""

    def __init__(self, model: Model, picture: Picture, placement: Placement, rows: int, columns: int) -> None:
        self._model = model
        planes = planes_of(picture, model, 4 * model.manifest.grid if placement.matrix[0, 0] > 1 else None)
        self._picture = sample(planes, placement.resized(picture.size[::-1], planes.shape[1:]), rows, columns)

    def residual(self, symbols: np.ndarray, dither: np.ndarray, step: float, master: Key, beacon: float) -> np.ndarray:
        """The change to make on the grid. `beacon` is its amplitude, in grey levels."""
        if not beacon:
            return self._model.embed(self._model.analyse(self._picture), symbols, dither, step)
        # The beacon goes in first: the lattice cancels it like the rest of the cover.
        waves = np.float32(beacon) * self._beacon_mask * Beacon(master).pattern(self._picture.shape[1:])
        return waves + self._model.embed(self._model.analyse(self._picture + waves), symbols, dither, step)

    @cached_property
    def _beacon_mask(self) -> np.ndarray:
        return visibility_mask(self._picture[0])


class Host:
    def __init__(self, original: Picture, options: Options) -> None:
        self.original, self.format, self.level = original, options.format, options.survive
        self.model = load_model(options.model, options.device)
        self.cover = original.with_pixels(writing.storable(original, options.format), original.alpha)
        shape, grid = original.size[::-1], self.model.manifest.grid
        own_size = self.level == "file" or max(shape) <= grid
        self.placement = Placement.own_size(shape) if own_size else Placement.spanning(shape, grid)
        self.cells = self.placement.cells_inside(shape)
        self._grids: dict[tuple[int, int], Grid] = {}

    def grid(self, rows: int, columns: int) -> Grid:
        if (rows, columns) not in self._grids:
            self._grids[rows, columns] = Grid(self.model, self.cover, self.placement, rows, columns)
        return self._grids[rows, columns]
