"""A few exact coefficients of every block, from libjpeg alone.

Reading all coefficients takes numba, and loading that costs more than a whole failed decode should. But a decoder
is linear: given a quantiser that is zero except for three coefficients, it paints just those, large enough to
survive rounding, and a transform of its pixels gives them back. That is exact unless the pixels clip.
"""

import io

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from undertint.imaging.coefficients.structure import APP0, DQT, Segment, Structure, Unsupported, join
from undertint.imaging.formats.pillow import tolerant

ZIGZAG = np.array(sorted(range(64), key=lambda i: (i // 8 + i % 8, i // 8 if (i // 8 + i % 8) % 2 else i % 8)))
"""For each place in zigzag order, 8 * row + column."""

COSINES = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8) / np.sqrt([[8]] + [[4]] * 7)
"""The orthonormal DCT, (frequency, position)."""

MODES = range(3, 6)  # in zigzag order
TAME = 63  # a block whose modes' magnitudes sum to no more than this cannot clip
_STEP = 8  # rounding 64 pixels moves a coefficient by less than half of this
_JFIF = Segment(APP0, b"JFIF\0\1\1\0\0\1\0\1\0\0")  # makes libjpeg take the first of three components for luma


class Glimpse:
    """The MODES of the first component's whole blocks, row by row, as a flat sequence. Untame blocks read as 0."""

    def __init__(self, jpeg: Structure) -> None:
        self.jpeg, self.blocks = jpeg, (jpeg.height // 8) * (jpeg.width // 8)
        steps = bytes(_STEP * (place in MODES) for place in range(64))
        self._pixels = first_plane(jpeg, Segment(DQT, b"".join(bytes([name]) + steps for name in range(4))))

    def __len__(self) -> int:
        return self.blocks * len(MODES)

    def __getitem__(self, places: np.ndarray) -> np.ndarray:
        blocks, modes = np.divmod(places, len(MODES))
        rows, columns = np.divmod(blocks, self._pixels.shape[1] // 8)
        pixels = self._pixels.reshape(len(self._pixels) // 8, 8, -1, 8)[rows, :, columns].reshape(-1, 64)
        basis = np.kron(COSINES, COSINES)[ZIGZAG[MODES]].astype(np.float32)
        values = np.rint(pixels @ basis.T / _STEP).astype(np.int16)
        values[clipped(pixels).any(axis=1) | (np.abs(values).sum(axis=1) > TAME)] = 0
        return values[np.arange(len(places)), modes]


def clipped(pixels: np.ndarray) -> np.ndarray:
    return (pixels == 0) | (pixels == 255)


def first_plane(jpeg: Structure, quantisers: Segment | None = None) -> np.ndarray:
    """The uint8 pixels of the first component's whole blocks, as stored, optionally under other quantisers."""
    kept = [s for s in jpeg.segments if not s.is_metadata and not (quantisers and s.marker == DQT)]
    try:
        with tolerant():
            image = JpegImageFile(io.BytesIO(join([_JFIF, *([quantisers] if quantisers else []), *kept])))
        image.draft("L", None)
        pixels = np.asarray(image)
    except (OSError, SyntaxError) as error:
        raise Unsupported("it is damaged") from error
    if image.mode == "CMYK":
        pixels = ~pixels[..., 0]  # Pillow inverts inks
    return pixels[: jpeg.height // 8 * 8, : jpeg.width // 8 * 8]
