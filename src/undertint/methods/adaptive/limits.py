"""How much `adaptive` agrees to hide.

Detection stays equally hard only if the payload grows with the square root of the cover: Ker, Pevný, Kodovský and
Fridrich, "The square root law of steganographic capacity", 2008. None of this is part of the format.
"""

SAFE_PIXEL_BITS = 4.0  # times the square root of the usable samples
SAFE_JPEG_BITS = 4.0  # times the square root of the non-zero AC coefficients in usable blocks
SURE_RATE = 0.45  # bits for each usable sample, up to which the trellis all but always finds a path
SURE_POOL = 160  # usable samples in the salt's pool, from which any salt can be written
