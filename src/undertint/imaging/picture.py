"""A picture as a viewer shows it."""

import numpy as np


class Picture:
    """Upright pixels, and the little else that must survive into the output.

    Pixels are decoded on first use, so a caller that needs only the size or the file's bytes pays for no more.
    """

    name: str  # for messages: the file's name, or "the picture"
    format: str | None  # by content: "jpeg", "png", "webp", "tiff", "bmp", "gif", "heic", "avif"; None for an array
    data: bytes | None  # the file, byte for byte
    size: tuple[int, int]  # upright width and height
    lossy: bool  # whether a lossy codec stored it
    profile: bytes | None  # ICC
    notes: tuple[str, ...]  # what the user should know, such as "only the first frame is used"

    @property
    def pixels(self) -> np.ndarray:
        """Read-only (height, width, 1 or 3) colour samples, uint8 or uint16."""
        raise NotImplementedError

    @property
    def alpha(self) -> np.ndarray | None:
        """Read-only (height, width), of the same type as `pixels`."""
        raise NotImplementedError

    def luma(self, long_side: int | None = None) -> np.ndarray:
        """(height, width) BT.601 luma on the 0 to 255 scale, uint8 or float32, by the cheapest exact route.

        With `long_side`, it may be shrunk by a whole factor, as long as that many pixels remain along the long
        side and the result spans exactly the whole picture.
        """
        raise NotImplementedError
