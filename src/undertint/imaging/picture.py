"""A picture as a viewer shows it."""

import math
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from undertint.errors import InputError, UndertintError
from undertint.imaging.samples import Planes, bands, luma_weights

MAX_PIXELS = 250_000_000


@dataclass(eq=False, kw_only=True)
class Picture:
    """Upright pixels, and the little else that must survive into the output. `reading.load` makes one.

    Pixels are decoded on first use, so a caller that needs only the size or the file's bytes pays for no more.
    Threads may share a picture.
    """

    name: str  # for messages: the file's name, or "the picture"
    size: tuple[int, int]  # upright width and height
    decode: Callable[[], Planes] = field(repr=False)
    format: str | None = None  # by content: "jpeg", "png", "webp", "tiff", "bmp", "gif", "heic", "avif"
    data: bytes | None = field(default=None, repr=False)  # the file, byte for byte; None for pixels in memory
    lossy: bool = False  # whether a lossy codec stored it
    maybe_lossy: bool = False  # a WebP that Pillow has loaded no longer tells
    orientation: int = 1  # the EXIF orientation that was undone
    profile: bytes | None = field(default=None, repr=False)  # ICC
    colour_chunks: Mapping[bytes, bytes] = field(default_factory=dict)  # PNG's cICP, sRGB, gAMA, cHRM and the like
    notes: tuple[str, ...] = ()  # what the user should know, such as "only the first frame is used"
    decode_luma: Callable[[int], np.ndarray] | None = field(default=None, repr=False)  # shrunk by 1, 2, 4 or 8

    def __post_init__(self) -> None:
        check_size(self.name, self.size)
        self._planes: Planes | None = None
        self._lumas: dict[int, np.ndarray] = {}
        self._planes_lock = threading.Lock()
        self._luma_lock = threading.Lock()

    @property
    def pixels(self) -> np.ndarray:
        """Read-only (height, width, 1 or 3) colour samples, uint8 or uint16."""
        return self._decoded().pixels

    @property
    def alpha(self) -> np.ndarray | None:
        """Read-only (height, width), of the same type as `pixels`."""
        return self._decoded().alpha

    @property
    def transparent(self) -> bool:
        """Whether any pixel is less than opaque. A JPEG answers without being decoded."""
        if self.format == "jpeg" or self.alpha is None:
            return False
        return bool(self.alpha.min() < np.iinfo(self.alpha.dtype).max)

    def luma(self, long_side: int | None = None) -> np.ndarray:
        """Read-only (height, width) BT.601 luma on the 0 to 255 scale, uint8 or float32, by the cheapest exact route.

        With `long_side`, it may be shrunk by a whole factor, as long as that many pixels remain along the long
        side and the result spans exactly the whole picture.
        """
        factor = whole_factor(self.size, long_side, among=8 if self.decode_luma else 0)
        with self._luma_lock:
            if factor not in self._lumas:
                with decoding(self.name):
                    luma = self.decode_luma(factor) if self.decode_luma else _mean_luma(self.pixels, factor)
                self._lumas[factor] = _read_only(luma)
            return self._lumas[factor]

    def with_pixels(self, pixels: np.ndarray, alpha: np.ndarray | None) -> "Picture":
        """Other pixels in the same colour space, with no file behind them."""
        planes, size = Planes(pixels, alpha), (pixels.shape[1], pixels.shape[0])
        return replace(self, size=size, decode=lambda: planes, decode_luma=None, data=None, format=None)

    def _decoded(self) -> Planes:
        with self._planes_lock:
            if self._planes is None:
                with decoding(self.name):
                    pixels, alpha = self.decode()
                    if pixels.shape[1::-1] != self.size:
                        raise ValueError("its pixels do not have the size that its header gives")
                self._planes = Planes(_read_only(pixels), None if alpha is None else _read_only(alpha))
            return self._planes


def whole_factor(size: tuple[int, int], long_side: int | None, among: int = 0) -> int:
    """The largest number that divides both sides, and `among`, and leaves `long_side` pixels along the long side."""
    most = max(size) // long_side if long_side else 1
    common = math.gcd(*size, among)
    return next((factor for factor in range(min(most, common), 1, -1) if common % factor == 0), 1)


def check_size(name: str, size: tuple[int, int]) -> None:
    width, height = size
    if width < 1 or height < 1:
        raise InputError(f"{name} has no pixels: it is {width} x {height}.")
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{name} is {width} x {height}, or {math.ceil(width * height / 1e6)} megapixels, "
            f"and the limit is {MAX_PIXELS // 10**6}. Use a smaller copy."
        )


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Turn whatever a codec raises on a bad file into an InputError. EOFError means that the file ends early."""
    try:
        yield
    except (UndertintError, ImportError):
        raise
    except MemoryError as error:
        raise InputError(f"There is not enough memory to read {name}. Use a smaller copy.") from error
    except Exception as error:  # the codecs document no list, and raise a dozen kinds
        if isinstance(error, EOFError) or re.search("truncated|not enough image data", str(error), re.IGNORECASE):
            raise InputError(f"{name} is cut off: the file ends before the picture does. Copy it again.") from error
        cause = ascii(" ".join(str(error).split())[:100])[1:-1]  # it can quote the file
        raise InputError(
            f"{name} is damaged, cut off or of an unsupported kind ({cause}). Copy it again, or export it as a PNG."
        ) from error


def _mean_luma(pixels: np.ndarray, factor: int) -> np.ndarray:
    """Luma, averaged over squares of `factor` pixels a side."""
    if factor == 1 and pixels.shape[2] == 1 and pixels.dtype == np.uint8:
        return pixels[..., 0]
    weights = np.tile(luma_weights(pixels), factor) / factor**2
    luma = np.empty((pixels.shape[0] // factor, pixels.shape[1] // factor), np.float32)
    for band in bands(len(luma), pixels.shape[1] * factor):
        rows = pixels[band.start * factor : band.stop * factor]
        sums = rows.reshape(-1, factor, rows[0].size).sum(axis=1, dtype=np.float32)
        luma[band] = (sums.reshape(-1, len(weights)) @ weights).reshape(len(sums), -1)
    return luma


def _read_only(samples: np.ndarray) -> np.ndarray:
    view = np.ascontiguousarray(samples).view()
    view.flags.writeable = False
    return view
