"""A faint sum of keyed waves that shows where the grid lies after a crop, a turn or a screenshot.

Scaling and turning a picture only slide its log-polar spectrum, and cropping leaves it in place, so one transform
tests every scale and angle; the waves' phases then give the centre. Each wave is about as strong as the picture is
at that frequency, so only the key tells where to add them up.
"""

from collections.abc import Callable, Iterator

import numpy as np

from undertint.envelope.keys import Key
from undertint.methods.neural.grid import Placement
from undertint.methods.neural.header import METHOD

WAVES = 128
BAND = (0.08, 0.22)  # cycles a pixel of the grid
SPACINGS = (0.7, 1.62)  # pixels of the searched picture for each pixel of the grid
_BIN = np.pi / 1200  # of the log-polar spectrum, in radians and in log frequency
_CANDIDATES = 3
_WORTH_A_LOOK = 5.3  # standard deviations of the summed power
_FOUND = 7  # standard deviations; chance reaches about 5
_FOUND_IN_THE_MIDDLE = 4  # among far fewer places; the pilots turn down the odd false one


class Beacon:
    def __init__(self, master: Key) -> None:
        radius, angle, phase = master.derive(f"{METHOD}/beacon").fractions("waves", 3 * WAVES).reshape(3, -1)
        # Horizons, walls and a codec's blocks crowd the axes, so the waves keep off them.
        angle = np.pi / 2 * (np.arange(WAVES) % 2 + 0.1 + 0.8 * angle.astype(float))
        self.frequencies = (BAND[0] + (BAND[1] - BAND[0]) * radius.astype(float)) * np.exp(1j * angle)  # x + iy
        self.phases = np.exp(2j * np.pi * phase).astype(np.complex64)
        self._patterns: dict[tuple[int, ...], np.ndarray] = {}

    def pattern(self, shape: tuple[int, ...]) -> np.ndarray:
        """The waves over a (height, width) grid, with unit variance."""
        if shape not in self._patterns:
            y, x = (np.arange(length) + (1 - length) / 2 for length in shape)
            self._patterns[shape] = _synthesise(self.phases * (2 / WAVES) ** 0.5, self.frequencies, y, x)
        return self._patterns[shape]

    def clarity(self, plane: np.ndarray, parts: Callable[[np.ndarray], list[np.ndarray]]) -> float:
        """By how many standard deviations the waves stand out, in the worst of these parts of a grid."""
        evidence = _evidence(plane)
        match, power = evidence * self.pattern(plane.shape), np.square(evidence)
        # How much stronger the evidence is in the waves' band than it would be if it were white.
        colour = (
            np.median(np.abs(_transform(evidence, self.frequencies * 1.02)) ** 2) / np.log(2) / (power.sum() + 1e-9)
        )
        pairs = zip(parts(match), parts(power), strict=True)
        return min(float(signal.sum() / np.sqrt(colour * noise.sum() + 1e-9)) for signal, noise in pairs)

    def locate(self, plane: np.ndarray) -> Iterator[Placement]:
        """Where the grid may lie in this luma, the likeliest first."""
        evidence = _evidence(plane)
        spectrum = _spectrum(evidence)
        yield from self._about_the_middle(spectrum, plane.shape)
        yield from self._anywhere(evidence, _log_polar_power(spectrum))

    def _about_the_middle(self, spectrum: np.ndarray, shape: tuple[int, ...]) -> Iterator[Placement]:
        """Trims, even borders, quarter turns and mirrors. Knowing the centre, a beacon half as strong is enough."""
        spacings = np.exp(np.arange(np.log(SPACINGS[0]), np.log(SPACINGS[1]), _BIN / 2))
        poses = [(quarter * np.pi / 2, mirrored) for quarter in range(4) for mirrored in (False, True)]
        frequencies = np.concatenate([np.outer(1 / spacings, self._turned(*pose)) for pose in poses[:4]])
        heard = _interpolate(spectrum, frequencies, shape)
        # The other poses are half turns of these, which only conjugate the spectrum.
        scores = (np.stack([heard @ self.phases.conj(), heard @ self.phases]).real / _noise(heard)).ravel()
        best = int(scores[1:-1].argmax()) + 1
        if scores[best] > _FOUND_IN_THE_MIDDLE:
            pose, row = divmod(best, len(spacings))
            spacing = spacings[row] * np.exp(_BIN / 2 * _vertex(scores[best - 1 : best + 2]))
            yield _placement(np.array(shape) / 2, spacing, *poses[pose])

    def _turned(self, angle: float, mirrored: bool) -> np.ndarray:
        return (self.frequencies.conj() if mirrored else self.frequencies) * np.exp(1j * angle)

    def _anywhere(self, evidence: np.ndarray, spectrum: np.ndarray) -> Iterator[Placement]:
        scores = np.stack([_slide(spectrum, waves) for waves in (self.frequencies, self.frequencies.conj())])
        chance = scores[:, ::4, ::4].mean() + _WORTH_A_LOOK * scores[:, ::4, ::4].std()
        for _ in range(_CANDIDATES):
            if scores.max() <= chance:
                return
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
        frequencies = self._turned(angle, mirrored) / spacing
        heard = _transform(evidence, frequencies)
        heard /= _noise(heard)
        y, x = (np.arange(length) + 0.5 for length in evidence.shape)
        for sign, values in ((1, heard), (-1, heard.conj())):
            match = _synthesise(values * self.phases.conj(), sign * frequencies, y, x)
            row, column = np.unravel_index(match[1:-1, 1:-1].argmax(), np.subtract(match.shape, 2))
            near = match[row : row + 3, column : column + 3]
            if near[1, 1] > _FOUND:
                centre = np.array([row + _vertex(near[:, 1]), column + _vertex(near[1])]) + 1.5
                return _placement(centre, sign * spacing, angle, mirrored)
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


def _noise(heard: np.ndarray) -> np.ndarray:
    """The standard deviation of a sum over the waves, were their phases random."""
    return np.sqrt(np.square(np.abs(heard)).sum(axis=-1) / 2) + 1e-9


def _placement(centre: np.ndarray, spacing: float, angle: float, mirrored: bool) -> Placement:
    cos, sin = spacing * np.cos(angle), spacing * np.sin(angle)
    return Placement(centre, np.array([[cos, sin], [-sin, cos]]) * [-1 if mirrored else 1, 1])


def _spectrum(plane: np.ndarray) -> np.ndarray:
    """(height, width, 2): the transform about the middle pixel, sampled finely enough to interpolate."""
    import cv2

    # A peak is as narrow as the photo is large, and in a large plane the photo is only a part.
    finer = 1.7 if max(plane.shape) < 1000 else 1.25
    padding = [(0, cv2.getOptimalDFTSize(int(finer * length)) - length) for length in plane.shape]
    about_middle = np.roll(np.pad(plane, padding), [-(length // 2) for length in plane.shape], axis=(0, 1))
    return cv2.dft(about_middle, flags=cv2.DFT_COMPLEX_OUTPUT)


def _interpolate(spectrum: np.ndarray, frequencies: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The transform at these frequencies, about the exact middle of a plane of this shape."""
    import cv2

    y, x = frequencies.imag.astype(np.float32), frequencies.real.astype(np.float32)
    values = cv2.remap(spectrum, x * spectrum.shape[1], y * len(spectrum), cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
    angles = np.float32(np.pi) * (y * (1 - shape[0] % 2) + x * (1 - shape[1] % 2))  # half a pixel, on an even side
    return values.view(np.complex64)[..., 0] * (np.cos(angles) - 1j * np.sin(angles))


def _log_polar_power(spectrum: np.ndarray) -> np.ndarray:
    """(log frequency, angle over half a turn): each frequency's power over that of its neighbours."""
    import cv2

    height, width, _ = spectrum.shape
    power = np.square(spectrum[: height // 2, :, 0]) + np.square(spectrum[: height // 2, :, 1])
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
