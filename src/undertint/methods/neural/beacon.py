"""A faint sum of keyed waves that shows where the grid lies after a crop, a turn or a screenshot.

Scaling and turning a picture only slide its log-polar spectrum, and cropping leaves it in place, so one transform
tests every scale and angle; the waves' phases then give the centre. Each wave is about as strong as the picture is
at that frequency, so only the key tells where to add them up.
"""

from collections.abc import Iterator

import numpy as np

from undertint.envelope.keys import Key
from undertint.methods.neural.grid import Placement
from undertint.methods.neural.header import METHOD

WAVES = 128
BAND = (0.08, 0.22)  # cycles a pixel of the grid
SPACINGS = (0.7, 1.62)  # pixels of the searched picture for each pixel of the grid
_BIN = np.pi / 1200  # of the log-polar spectrum, in radians and in log frequency
_CANDIDATES = 3
_FOUND = 7  # standard deviations; chance reaches about 5


class Beacon:
    def __init__(self, master: Key) -> None:
        radius, angle, phase = master.derive(f"{METHOD}/beacon").fractions("waves", 3 * WAVES).reshape(3, -1)
        # Horizons, walls and a codec's blocks crowd the axes, so the waves keep off them.
        angle = np.pi / 2 * (np.arange(WAVES) % 2 + 0.1 + 0.8 * angle.astype(float))
        self.frequencies = (BAND[0] + (BAND[1] - BAND[0]) * radius.astype(float)) * np.exp(1j * angle)  # x + iy
        self.phases = np.exp(2j * np.pi * phase).astype(np.complex64)

    def pattern(self, shape: tuple[int, ...]) -> np.ndarray:
        """The waves over a (height, width) grid, with unit variance."""
        y, x = (np.arange(length) + (1 - length) / 2 for length in shape)
        return _synthesise(self.phases * (2 / WAVES) ** 0.5, self.frequencies, y, x)

    def clarity(self, plane: np.ndarray, windows: list[tuple[slice, slice]]) -> float:
        """By how many standard deviations the waves stand out, in the worst of these parts of a grid."""
        evidence = _evidence(plane)
        match, power = evidence * self.pattern(plane.shape), np.square(evidence)
        # How much stronger the evidence is in the waves' band than it would be if it were white.
        colour = (
            np.median(np.abs(_transform(evidence, self.frequencies * 1.02)) ** 2) / np.log(2) / (power.sum() + 1e-9)
        )
        return min(float(match[part].sum() / np.sqrt(colour * power[part].sum() + 1e-9)) for part in windows)

    def locate(self, plane: np.ndarray) -> Iterator[Placement]:
        """Where the grid may lie in this luma, the likeliest first."""
        evidence = _evidence(plane)
        spectrum = _log_polar_power(evidence)
        scores = np.stack([_slide(spectrum, waves) for waves in (self.frequencies, self.frequencies.conj())])
        for _ in range(_CANDIDATES):
            mirrored, row, column = (int(index) for index in np.unravel_index(scores.argmax(), scores.shape))
            near = scores[mirrored].take(range(row - 1, row + 2), 0, mode="clip")
            near = near.take(range(column - 1, column + 2), 1, mode="wrap")
            spacing = SPACINGS[1] * np.exp(-_BIN * (row + _vertex(near[:, 1])))
            angle = _BIN * (column + _vertex(near[1]))
            if placement := self._centre(evidence, spacing, angle, bool(mirrored)):
                yield placement
            scores[mirrored, max(0, row - 3) : row + 4, np.arange(column - 3, column + 4) % scores.shape[2]] = 0

    def _centre(self, evidence: np.ndarray, spacing: float, angle: float, mirrored: bool) -> Placement | None:
        """The spectrum's power cannot tell a half turn, so both are tried."""
        frequencies = (self.frequencies.conj() if mirrored else self.frequencies) * np.exp(1j * angle) / spacing
        heard = _transform(evidence, frequencies)
        heard /= np.sqrt(np.square(np.abs(heard)).sum() / 2) + 1e-9
        y, x = (np.arange(length) + 0.5 for length in evidence.shape)
        for sign, values in ((1, heard), (-1, heard.conj())):
            match = _synthesise(values * self.phases.conj(), sign * frequencies, y, x)
            row, column = np.unravel_index(match[1:-1, 1:-1].argmax(), np.subtract(match.shape, 2))
            near = match[row : row + 3, column : column + 3]
            if near[1, 1] > _FOUND:
                centre = np.array([row + _vertex(near[:, 1]), column + _vertex(near[1])]) + 1.5
                cos, sin = sign * spacing * np.cos(angle), sign * spacing * np.sin(angle)
                return Placement(centre, np.array([[cos, sin], [-sin, cos]]) * [-1 if mirrored else 1, 1])
        return None


def visibility_mask(plane: np.ndarray) -> np.ndarray:
    """How much of the beacon each pixel can take: least where the picture is smooth."""
    import cv2

    quietest = cv2.erode(_detail(plane)[1], np.ones((7, 7), np.uint8))
    return np.sqrt(np.sqrt(quietest / 25)).clip(0.4, 1.3)


def _detail(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The waves' band of a picture, and its local variance."""
    import cv2

    band = cv2.GaussianBlur(plane, (3, 3), 0.55) - cv2.GaussianBlur(plane, (7, 7), 1.4)
    return band, np.maximum(cv2.blur(np.square(band), (7, 7)), 0)


def _evidence(plane: np.ndarray) -> np.ndarray:
    """Each pixel weighed by how quiet its surroundings are."""
    band, variance = _detail(plane)
    return band / (variance + 0.6)


def _waves(frequencies: np.ndarray, positions: np.ndarray) -> np.ndarray:
    angles = (2 * np.pi * np.outer(frequencies, positions)).astype(np.float32)
    return np.cos(angles) + 1j * np.sin(angles)


def _synthesise(amplitudes: np.ndarray, frequencies: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    down, across = _waves(frequencies.imag, y).T * amplitudes.astype(np.complex64), _waves(frequencies.real, x)
    return np.hstack([down.real, -down.imag]) @ np.vstack([across.real, across.imag])


def _transform(plane: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """The Fourier transform at exactly these frequencies."""
    y, x = (np.arange(length) + 0.5 for length in plane.shape)
    down = _waves(-frequencies.imag, y)
    real, imaginary = np.split(np.vstack([down.real, down.imag]) @ plane, 2)
    return ((real + 1j * imaginary) * _waves(-frequencies.real, x)).sum(axis=1)


def _log_polar_power(plane: np.ndarray) -> np.ndarray:
    """(log frequency, angle over half a turn): each frequency's power over that of its neighbours."""
    import cv2

    height, width = (cv2.getOptimalDFTSize(int(1.7 * length)) for length in plane.shape)
    padded = np.pad(plane, ((0, height - len(plane)), (0, width - plane.shape[1])))
    half = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT, nonzeroRows=len(plane))[: height // 2]
    power = np.square(half[..., 0]) + np.square(half[..., 1])
    radii = np.exp(np.arange(np.log(BAND[0] / SPACINGS[1]), np.log(BAND[1] / SPACINGS[0]) + 2 * _BIN, _BIN))
    angles = np.arange(round(np.pi / _BIN)) * _BIN
    x, y = (np.outer(np.float32(radii), np.float32(part)) for part in (width * np.cos(angles), height * np.sin(angles)))
    polar = cv2.remap(power, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return np.minimum(polar / (cv2.blur(polar, (61, 61)) + 1e-9), 7)  # a fence or a fabric makes peaks of its own


def _slide(spectrum: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """The waves' summed power at each (spacing, angle)."""
    count, turn = round(np.log(SPACINGS[1] / SPACINGS[0]) / _BIN), spectrum.shape[1]
    twice = np.tile((spectrum * 32).astype(np.uint16), 2)  # integers add twice as fast, and 128 of these fit
    rows = np.rint(np.log(np.abs(frequencies) / BAND[0]) / _BIN).astype(int)
    columns = np.rint(np.angle(frequencies) / _BIN).astype(int) % turn
    scores = np.zeros((count, turn), np.uint16)
    for row, column in zip(rows, columns, strict=True):
        scores += twice[row : row + count, column : column + turn]
    return scores


def _vertex(values: np.ndarray) -> float:
    """Where the parabola through three samples peaks, from the middle one."""
    before, middle, after = values.astype(float)
    return float(np.clip((after - before) / max(2 * (2 * middle - before - after), 1e-9), -1, 1))
