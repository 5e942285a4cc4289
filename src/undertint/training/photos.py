"""The photos to train or to evaluate on."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from undertint.errors import InputError
from undertint.imaging import channels, reading
from undertint.imaging.samples import as_image
from undertint.progress import Progress, report

LONG_SIDE = 1024
PAPER_SIDE = 256

Note = Callable[[str], object]


def find_photos(
    sources: Sequence[Path], note: Note | None = None, progress: Progress | None = None, outside: Path | None = None
) -> list[Path]:
    """The readable pictures among these files and folders, but for any in the folder `outside`.

    Each other file is named to `note` and skipped.
    """
    files = [path for source in sources for path in _files(source)]
    if outside is not None:
        files = [path for path in files if not path.resolve().is_relative_to(outside.resolve())]
    photos = []
    for done, path in enumerate(files):
        report(progress, "reading the photos", done / len(files))
        try:
            photo(path)
        except InputError as error:
            if note is not None:
                note(f"skipped: {error}")
        else:
            photos.append(path)
    if not photos:
        raise InputError(
            f"there is no readable picture in {', '.join(map(str, sources[:3]))}. Name photos, or folders of them"
        )
    return photos


@lru_cache(maxsize=2000)
def photo(path: Path) -> np.ndarray:
    """8-bit pixels, at most LONG_SIDE long."""
    return channels.shrink(channels.as_sent(reading.load(path)), LONG_SIDE, "lanczos")


@lru_cache(maxsize=2000)
def paper_cover(path: Path) -> np.ndarray:
    """The photo's central square, as the paper's 256 x 256 RGB cover."""
    image = as_image(photo(path)).convert("RGB")
    return np.asarray(ImageOps.fit(image, (PAPER_SIDE, PAPER_SIDE), Image.Resampling.LANCZOS))


def _files(source: Path) -> list[Path]:
    if not source.exists():
        raise InputError(f"there is no file or folder {source}")
    return sorted(path for path in source.rglob("*") if path.is_file()) if source.is_dir() else [source]
