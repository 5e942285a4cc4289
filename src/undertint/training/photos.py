"""The photos to train on."""

import logging
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np

from undertint.errors import InputError
from undertint.imaging import channels, reading

LONG_SIDE = 1024

log = logging.getLogger(__name__)


def find_photos(sources: Iterable[Path]) -> list[Path]:
    """The readable pictures among these files and folders. Each other file is named and skipped."""
    photos = []
    for source in sources:
        for path in sorted(file for file in source.rglob("*") if file.is_file()) if source.is_dir() else [source]:
            try:
                photo(path)
            except InputError as error:
                log.warning("skipped: %s", error)
            else:
                photos.append(path)
    if not photos:
        raise InputError("none of these is a readable picture; name photos, or folders that hold some")
    return photos


@lru_cache(maxsize=2000)
def photo(path: Path) -> np.ndarray:
    """8-bit pixels, at most LONG_SIDE long."""
    return channels.shrink(channels.as_sent(reading.load(path)), LONG_SIDE, "lanczos")
