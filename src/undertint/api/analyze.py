"""Looks for signs of hidden data in a picture."""

import numpy as np

from undertint.analysis.lowbits import LowBits
from undertint.analysis.report import Report, comparable
from undertint.analysis.survey import Survey, survey
from undertint.analysis.trailer import trailers
from undertint.imaging.picture import Picture
from undertint.imaging.reading import PictureSource, load


def analyze(image: PictureSource, cover: PictureSource | None = None) -> Report:
    """Run the classical detectors, read the low bits and look past the file's end.

    With `cover`, the original picture, the report also measures the difference from it.
    """
    picture = load(image)
    original = quality = changed = None
    if cover is not None:
        from undertint.imaging.metrics import compare

        original = load(cover)
        before, after = comparable(original, picture)
        quality, changed = compare(before, after), int(np.count_nonzero(before != after)) / before.size

    detectors = survey(picture.pixels)
    obstacle = _obstacle(picture, detectors)
    findings = trailers(picture.data, picture.format) if picture.data and picture.format else []
    if not picture.lossy:
        low_bits = LowBits(picture.pixels, picture.alpha)
        in_low_bits = low_bits.search()
        if not in_low_bits and detectors and detectors.run and (counted := low_bits.counted(detectors.run.share)):
            in_low_bits = [counted]
        findings += in_low_bits

    blind_spots = (
        obstacle or f"low bits replaced in under about {detectors.threshold if detectors else 1:.0%} of the samples",
        "changes of +1 or -1, adaptive and neural methods, which need a detector trained on the same camera or source",
        "anything kept in metadata or in later frames",
    )
    return Report(picture, detectors, obstacle is None, tuple(findings), blind_spots, original, quality, changed)


def _obstacle(picture: Picture, detectors: Survey | None) -> str | None:
    """What goes unseen when the detectors do not apply to this picture, and why."""
    if picture.lossy:
        return "data in a lossy file's coefficients (steghide, outguess, F5): it stores no low bits of pixels to test"
    if _has_palette(picture):
        return "data in a palette's indices or order: the file stores no low bits of colours to test"
    if detectors is None or detectors.threshold > 1:
        return "encrypted data in the low bits: the picture is too small or too noisy for statistics"
    return None


def _has_palette(picture: Picture) -> bool:
    if picture.data is None or picture.pixels.shape[2] == 1:
        return False
    return (
        picture.format == "gif"
        or (picture.format == "png" and picture.data[25] == 3)  # the header's colour type
        or (picture.format == "bmp" and picture.data[24 if picture.data[14] == 12 else 28] <= 8)  # bits a pixel
    )
