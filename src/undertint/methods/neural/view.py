"""A received picture on the working grid, and the fit that undoes what resizing and editing did to it.

The lattice forgives noise but not gain: at five steps from zero, 5% more contrast flips a bit. Since the analysis is
linear, a shift, a tone curve and a blur are all a few numbers, which Gauss-Newton finds from the lattice itself.
"""

import numpy as np

from undertint.imaging.resample import derivative
from undertint.methods.neural.grid import Placement, cell_positions, sample
from undertint.methods.neural.model import Model

TAU = np.float32(2 * np.pi)
# How far off each parameter may be at first: gain, two bends of the tone curve, two blurs;
_FILTER_SPREAD = np.array([0.04, 0.05, 0.04, 0.12, 0.12])
# then, in pixels, the shift at the centre and at the edges, for y and for x.
_SHIFT_SPREAD = np.array([0.15, 0.25, 0.25] * 2)
_AS_IS = np.zeros(len(_FILTER_SPREAD))
_EDGE = 384
_MOST_SLOTS = 24_000


class View:
    def __init__(
        self,
        model: Model,
        planes: np.ndarray,
        placement: Placement,
        rows: int,
        columns: int,
        weights: np.ndarray = _AS_IS,
    ) -> None:
        """`planes` is the received picture, (planes, height, width). `weights` says how much of each filter to add."""
        self.model, self.planes, self.placement, self.rows, self.columns = model, planes, placement, rows, columns
        self.visible = placement.visible(planes.shape[1:], rows, columns)
        self.sampled = self._corrected = sample(planes, placement, rows, columns)
        self._weights = weights
        if weights.any():
            self._corrected = self.sampled + np.tensordot(weights.astype(np.float32), _filtered(self.sampled), 1)
        self.latent = model.analyse(self._corrected)

    def logits(self, used: np.ndarray, dither: np.ndarray, step: float) -> np.ndarray:
        """Zero in the cells that the picture has lost."""
        return self.model.read(self.latent, used & self.visible, dither, step) * self.visible

    def on_cells(self, rows: int, columns: int) -> "View":
        if (rows, columns) == (self.rows, self.columns):
            return self
        return View(self.model, self.planes, self.placement, rows, columns, self._weights)

    def of(self, planes: np.ndarray) -> "View":
        """The same place in another picture of this size."""
        return View(self.model, planes, self.placement, self.rows, self.columns, self._weights)

    def scaled(self, gain: float) -> "View":
        weights = self._weights * gain
        weights[0] += gain - 1
        return View(self.model, self.planes, self.placement, self.rows, self.columns, weights)

    def fitted(self, used: np.ndarray, known: np.ndarray, dither: np.ndarray, step: float) -> "View":
        """The view whose `used` slots lie nearest the lattice. `known` holds the symbols that are known, else 0."""
        # Values near zero tell nothing of these parameters, and many were never moved to the lattice.
        telling = used & self.visible & (np.abs(self.latent[: len(used)]) > 0.4 * step)
        order = np.flatnonzero(telling)
        slots = np.unravel_index(order[:: 1 + len(order) // _MOST_SLOTS], used.shape)

        y, x = (
            positions.ravel()[index] / _EDGE
            for positions, index in zip(cell_positions(self.rows, self.columns), slots[1:], strict=True)
        )
        columns = [self.model.analyse(picture)[slots] for picture in _filtered(self.sampled)]
        for axis in (1, 2):
            slope = self.model.analyse(derivative(self._corrected, axis))[slots]
            columns += [slope, slope * y, slope * x]
        spread = np.concatenate([_FILTER_SPREAD, _SHIFT_SPREAD])
        jacobian = (np.stack(columns, axis=1) * (spread / step)).astype(np.float32)
        phase = self.latent[slots] / step - dither[slots]
        weights, shifts = np.split(spread * _gauss_newton(phase, known[slots], jacobian), [len(_FILTER_SPREAD)])

        moved = self.placement.matrix @ shifts.reshape(2, 3)
        placement = Placement(self.placement.centre + moved[:, 0], self.placement.matrix + moved[:, 1:] / _EDGE)
        return View(self.model, self.planes, placement, self.rows, self.columns, self._weights + weights)


def _filtered(picture: np.ndarray) -> np.ndarray:
    """The pictures of which a correction is a weighted sum."""
    import cv2

    (plane,) = picture
    tone = plane / 128 - 1
    fine, coarse = (cv2.GaussianBlur(plane, (0, 0), sigma) for sigma in (0.7, 1.5))
    bends = 64 * tone * tone, 64 * tone * (tone * tone - 1)
    return np.stack([plane - 128, *bends, plane - fine, fine - coarse])[:, None]


def _gauss_newton(phase: np.ndarray, known: np.ndarray, jacobian: np.ndarray) -> np.ndarray:
    """Parameters, in units of their spread, that bring `phase + jacobian @ parameters` to the lattice.

    A slot that a likely error would carry past half a step misleads. So the slots that the parameters move least
    speak first, and the others join as the error shrinks.
    """
    parameters = np.zeros(jacobian.shape[1], np.float32)
    leverage = np.square(jacobian).sum(axis=1)
    # An unknown symbol leaves a lattice twice as fine, and noise blurs that one far more.
    frequency, depth = np.where(known == 0, 2 * TAU, TAU), np.where(known == 0, np.float32(0.25), np.float32(0.65))
    sign = np.where(known == 0, 1, known)
    for doubt in np.geomspace(1, 0.06, 12, dtype=np.float32):
        weight = depth * np.exp(-0.5 * np.square(frequency * doubt) * leverage)
        error = frequency * (phase + jacobian @ parameters)
        gradient = jacobian.T @ (2 * weight * frequency * sign * np.sin(error)) + parameters
        curvature = (jacobian.T * (2 * weight * depth * np.square(frequency))) @ jacobian + np.eye(len(parameters))
        parameters -= np.linalg.solve(curvature, gradient)
    return parameters
