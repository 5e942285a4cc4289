"""What the analysis of one picture found, and the verdict in plain words."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from undertint.analysis import views
from undertint.analysis.content import kind_of
from undertint.analysis.finding import Finding
from undertint.analysis.lowbits import Layout, LowBits
from undertint.analysis.survey import Survey
from undertint.errors import InputError
from undertint.imaging import metrics
from undertint.imaging.picture import Picture

# Untouched photos that were flagged, and how many were tried: the output of benchmarks/analyze_accuracy.py.
FALSE_ALARMS = (7, 1018)


@dataclass(frozen=True)
class Report:
    picture: Picture = field(repr=False)
    detectors: Survey | None  # None for a picture of under 16 pixels a side
    detectors_apply: bool  # False where low bits are not stored as such; the detectors then do not decide
    findings: tuple[Finding, ...]
    blind_spots: tuple[str, ...]  # what this analysis cannot see
    cover: Picture | None = field(default=None, repr=False)
    quality: metrics.Quality | None = None  # against the cover
    changed: float | None = None  # the share of samples that differ from the cover's

    @property
    def flagged(self) -> bool:
        """Whether there are signs of hidden data. False means "nothing found", never "clean"."""
        return bool(self._signs())

    @property
    def rate(self) -> float | None:
        """The estimated share of samples whose lowest bit was replaced."""
        return self.detectors.rate if self.detectors and self.detectors_apply else None

    @property
    def false_alarm_rate(self) -> float:
        return FALSE_ALARMS[0] / FALSE_ALARMS[1]

    @property
    def verdict(self) -> str:
        signs = self._signs()
        verdict = f"Signs of hidden data: {'; '.join(signs)}." if signs else "Nothing found."
        return f"{verdict} False alarms: {self.false_alarm_rate:.1%} of {FALSE_ALARMS[1]:,} untouched photos."

    def low_bits(self, layout: str = "b1,rgb,lsb,xy") -> Finding:
        """All of the low bits in one order of reading, whatever they hold."""
        data = LowBits(self.picture.pixels, self.picture.alpha).read(Layout.parse(layout))
        return Finding(layout, kind_of(data), data)

    def bit_plane(self, bit: int = 0) -> np.ndarray:
        """(height, width, 1 or 3) uint8, 0 or 255. Bit 0 is the lowest."""
        return views.bit_plane(self.picture.pixels, bit)

    def heat_map(self) -> np.ndarray:
        """(height, width, 3) uint8, 1024 pixels long at most: bright where low bits look replaced."""
        return views.heat_map(self.picture.pixels)

    def difference(self) -> np.ndarray:
        """The difference from the cover, amplified until it shows, as uint8."""
        if self.cover is None:
            raise InputError("a difference needs the original: give it as the cover")
        return metrics.amplified_difference(*comparable(self.cover, self.picture))

    def as_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON. The PSNR of identical pictures is None."""
        comparison = None
        if self.quality is not None:
            psnr = self.quality.psnr if math.isfinite(self.quality.psnr) else None
            comparison = {"psnr": psnr, "ssim": self.quality.ssim, "mse": self.quality.mse, "changed": self.changed}
        return {
            "name": self.picture.name,
            "format": self.picture.format,
            "width": self.picture.size[0],
            "height": self.picture.size[1],
            "flagged": self.flagged,
            "verdict": self.verdict,
            "rate": self.rate,
            "false_alarm_rate": self.false_alarm_rate,
            "detectors": asdict(self.detectors) if self.detectors else None,
            "detectors_apply": self.detectors_apply,
            "findings": [finding.as_dict() for finding in self.findings],
            "blind_spots": list(self.blind_spots),
            "comparison": comparison,
        }

    def _signs(self) -> list[str]:
        signs = [finding.description for finding in self.findings if not finding.ordinary]
        if self.detectors and self.detectors_apply and self.detectors.flagged:
            run = self.detectors.run
            where = f"the {run.edge} {run.share:.1%} of the rows" if run else f"about {self.rate:.0%} of the samples"
            signs.append(f"the lowest bit looks replaced in {where}")
        return signs


def comparable(cover: Picture, picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    """Both pictures' samples, with the same channels and depth."""
    if cover.size != picture.size:
        raise InputError(
            "{} is {} x {} pixels, but {} is {} x {}. Give the original at the same size.".format(
                picture.name, *picture.size, cover.name, *cover.size
            )
        )
    return metrics.comparable(cover.pixels, picture.pixels)
