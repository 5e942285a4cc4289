"""The streams in which reduced copies travel. Each expands to a standard file, the same bytes on every machine.

That is why the codecs and file writers here are our own: they use integers and single IEEE operations only, so the
sender's SHA-256 is the receiver's. They also check every size before they allocate, and need no extra.
"""

import importlib

from undertint.payload.fields import Malformed, Reader

VERBATIM, AVIF, SHAPE, SAMPLES = range(4)
_MODULES = {AVIF: "avif", SHAPE: "shape", SAMPLES: "samples"}  # imported late: two of them load numba


def verbatim(file: bytes) -> bytes:
    return bytes([VERBATIM]) + file


def expand(stream: bytes) -> bytes:
    reader = Reader(stream)
    codec = reader.byte()
    if codec == VERBATIM:
        return reader.rest()
    if codec not in _MODULES:
        raise Malformed(f"it holds a reduced copy in an unknown form ({codec})")
    return importlib.import_module(f"{__name__}.{_MODULES[codec]}").expand(reader)
