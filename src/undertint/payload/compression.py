"""Brotli: as strong as the size allows when packing, and bounded when unpacking."""

import brotli

from undertint.payload.fields import Malformed

_SAMPLES, _SAMPLE_BYTES = 16, 1 << 14
_STEP = 1 << 20


def compress(data: bytes) -> bytes | None:
    """The Brotli stream, or None when it would be no shorter."""
    if len(data) > _SAMPLE_BYTES and _looks_incompressible(data):
        return None
    # Quality 11 takes about two seconds a megabyte, and quality 5 a hundredth of that.
    quality = 11 if len(data) <= 1 << 18 else 9 if len(data) <= 1 << 21 else 5 if len(data) <= 1 << 25 else 2
    stream = brotli.compress(data, quality=quality, lgwin=16 if len(data) < 65_000 else 24)
    return stream if len(stream) < len(data) else None


def decompress(stream: bytes, limit: int) -> bytes:
    decompressor = brotli.Decompressor()
    parts, size = [], 0
    try:
        while part := decompressor.process(stream, output_buffer_limit=_STEP):
            parts.append(part)
            size += len(part)
            if size > limit:
                raise Malformed("it expands past the size limit")
            if decompressor.is_finished():
                break
            stream = b""
    except brotli.error:
        raise Malformed("its compressed data is damaged") from None
    if not decompressor.is_finished():
        raise Malformed("its compressed data ends too early")
    return b"".join(parts)


def _looks_incompressible(data: bytes) -> bool:
    stride = max(_SAMPLE_BYTES, len(data) // _SAMPLES)
    sample = b"".join(data[start : start + _SAMPLE_BYTES] for start in range(0, len(data), stride))
    return len(brotli.compress(sample, quality=2)) >= len(sample)
