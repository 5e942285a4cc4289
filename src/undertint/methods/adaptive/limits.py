"""How much `adaptive` agrees to hide.

Detection stays equally hard only if the payload grows with the square root of the cover: Ker, Pevný, Kodovský and
Fridrich, "The square root law of steganographic capacity", 2008. None of this is part of the format.
docs/detection.md has the measurements behind the two safe limits.
"""

from dataclasses import dataclass

from undertint.envelope.sealing import TAG_BYTES

SAFE_PIXEL_BITS = 2.0  # times the square root of the usable samples
SAFE_JPEG_BITS = 4.0  # times the square root of the non-zero AC coefficients in usable blocks
SURE_RATE = 0.45  # bits for each usable sample, up to which the trellis all but always finds a path
SURE_POOL = 160  # usable samples in the salt's pool, from which any salt can be written


@dataclass(frozen=True)
class Room:
    """What a cover offers."""

    usable: int  # samples; 0 if there are too few for the salt
    safe_bits: float
    rate_units: int  # pixels, or non-zero AC coefficients

    def capacity(self, max_rate: float | None) -> int:
        """The longest message in bytes."""
        allowed = self.safe_bits if max_rate is None else max_rate * self.rate_units
        return max(int(min(allowed, SURE_RATE * self.usable)) // 8 - TAG_BYTES, 0)
