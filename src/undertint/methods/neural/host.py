"""A cover and its working grid, ready to take symbols."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from undertint.imaging import writing
from undertint.imaging.picture import Picture
from undertint.methods.contract import Options
from undertint.methods.neural.beacon import Beacon, visibility_mask
from undertint.methods.neural.grid import Placement, flattened, planes_of, sample
from undertint.methods.neural.header import FILLS, STEPS, Setting
from undertint.methods.neural.layout import Layout, body_slots
from undertint.methods.neural.model import CELL, Model, load_model
from undertint.methods.neural.survival import promise

_LEAST_OPACITY = np.float32(0.3)  # that the residual makes up for
_SMOOTH = 3.4  # grey levels of standard deviation


@dataclass(frozen=True)
class Plan:
    """A setting, and the choices that the reader need not know."""

    setting: Setting
    beacon: float = 0  # its amplitude, in grey levels
    spares_smooth: bool = False  # the code takes the untouched cells as lost

    def stronger(self, notches: int) -> "Plan":
        setting = replace(self.setting, strength=min(self.setting.strength + notches, len(STEPS) - 1))
        # A larger step can give the header more slots, which the body must get back.
        while body_slots(setting) < body_slots(self.setting) and setting.density < len(FILLS) - 1:
            setting = replace(setting, density=setting.density + 1)
        # Strength cannot make up for cells that carry nothing, so a second retry gives them back.
        return Plan(setting, self.beacon * (STEPS[notches] / STEPS[0]) ** 1.5, self.spares_smooth and notches <= 2)


class Grid:
    """A picture's cells, as the encoder sees them."""

    def __init__(
        self,
        model: Model,
        picture: Picture,
        placement: Placement,
        rows: int,
        columns: int,
        seen_flattened: bool = False,
    ) -> None:
        self._model = model
        self._boost: np.ndarray | float = 1
        if seen_flattened and picture.alpha is not None and picture.transparent:
            # An app will blend the picture with white. That is the cover to cancel, and it thins the residual.
            opacity = sample(picture.alpha[None], placement, rows, columns) / np.iinfo(picture.alpha.dtype).max
            self._boost, picture = 1 / np.maximum(opacity, _LEAST_OPACITY), flattened(picture)
        planes = planes_of(picture, model, 5 * model.manifest.grid // 2 if placement.matrix[0, 0] > 1 else None)
        self._picture = sample(planes, placement.resized(picture.size[::-1], planes.shape[1:]), rows, columns)

    def residual(self, layout: Layout, symbols: np.ndarray, plan: Plan, beacon: Beacon) -> np.ndarray:
        """The change to make on the grid."""
        waves: np.ndarray | float = 0
        if plan.beacon:
            # The beacon goes in first: the lattice cancels it like the rest of the cover.
            waves = np.float32(plan.beacon) * self._beacon_mask * beacon.pattern(self._picture.shape[1:])
        if plan.spares_smooth:
            symbols = symbols * ~self.smooth
        latent = self._model.analyse(self._picture + waves)
        return self._boost * (waves + self._model.embed(latent, symbols, layout.dither, plan.setting.step))

    @cached_property
    def smooth(self) -> np.ndarray:
        """The cells in which the eye would find grain."""
        import cv2

        plane = self._picture.mean(axis=0) - 128
        mean, square = (cv2.blur(values, (11, 11))[CELL::CELL, CELL::CELL] for values in (plane, plane * plane))
        return square - mean * mean < _SMOOTH**2

    @cached_property
    def _beacon_mask(self) -> np.ndarray:
        return visibility_mask(self._picture[0])


class Host:
    def __init__(self, original: Picture, options: Options) -> None:
        self.original, self.format, self.level = original, options.format, options.survive
        self.promise = promise(self.level, max(original.size))
        self.model = load_model(options.model, options.device)
        self.cover = original.with_pixels(writing.storable(original, options.format), original.alpha)
        shape, grid = original.size[::-1], self.model.manifest.grid
        own_size = self.level == "file" or max(shape) <= grid
        self.placement = Placement.own_size(shape) if own_size else Placement.spanning(shape, grid)
        self.cells = self.placement.cells_inside(shape)
        self._grids: dict[tuple[int, int], Grid] = {}

    def grid(self, rows: int, columns: int) -> Grid:
        if (rows, columns) not in self._grids:
            self._grids[rows, columns] = Grid(
                self.model, self.cover, self.placement, rows, columns, self.level != "file"
            )
        return self._grids[rows, columns]
