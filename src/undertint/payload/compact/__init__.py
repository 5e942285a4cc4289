"""The streams in which reduced copies travel. Each expands to a standard file, the same bytes on every machine."""

from undertint.payload.fields import Malformed, Reader

VERBATIM = 0


def verbatim(file: bytes) -> bytes:
    return bytes([VERBATIM]) + file


def expand(stream: bytes, limit: int) -> bytes:
    reader = Reader(stream)
    codec = reader.byte()
    if codec == VERBATIM:
        return reader.rest()
    raise Malformed(f"it holds a reduced copy in an unknown form ({codec})")
