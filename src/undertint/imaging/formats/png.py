"""PNG. The chunks are handled here, since Pillow has no 16-bit colour and stops at a flaw in any chunk at all."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from isal import igzip_lib
from isal import isal_zlib as zlib
from PIL import Image

from undertint.imaging import colour
from undertint.imaging.formats import pillow
from undertint.imaging.orientation import orientation_of, turned_size, upright
from undertint.imaging.picture import Picture
from undertint.imaging.samples import Planes, as_array, bands, split_alpha

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_CHUNKS = {b"cICP": 4, b"mDCV": 24, b"cLLI": 8, b"sRGB": 1, b"gAMA": 4, b"cHRM": 32}  # with their lengths
_MAX_PROFILE_BYTES = 1 << 24

_GREY, _RGB, _PALETTE, _GREY_ALPHA, _RGBA = 0, 2, 3, 4, 6
_MODES = {_GREY: "L", _RGB: "RGB", _PALETTE: "P", _GREY_ALPHA: "LA", _RGBA: "RGBA"}
_FILTER_UP = 2
_OPENCV_LONGEST_SIDE = 1_000_000


@dataclass(frozen=True)
class _Stored:
    """A file's picture, still compressed."""

    size: tuple[int, int]
    depth: int
    kind: int
    interlaced: int
    pieces: list[memoryview]
    chunks: dict[bytes, bytes]
    orientation: int

    def unpack(self, mode: str, raw_mode: str) -> Image.Image:
        """Pillow's PNG codec inflates, undoes filters and interlacing, and picks the bytes that `raw_mode` names."""
        image = Image.frombytes(mode, self.size, b"".join(self.pieces), "zip", raw_mode, self.interlaced)
        return upright(image, self.orientation)


def read(name: str, data: bytes) -> Picture:
    pieces, chunks = [], {}
    for kind, body in _chunks(data):
        if kind == b"IDAT":
            pieces.append(body)
        elif kind not in chunks:
            chunks[kind] = bytes(body)
    if not pieces:
        raise EOFError
    if b"CgBI" in chunks or b"IHDR" not in chunks:
        raise ValueError("it has no standard PNG header")
    width, height, depth, colours, _, _, interlaced = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    if colours not in _MODES:
        raise ValueError(f"PNG has no colour type {colours}")
    metadata = Image.Image()
    metadata.info["exif"] = chunks.get(b"eXIf", b"")
    with pillow.tolerant():
        turn = orientation_of(metadata)
    profile = colour.usable_profile(_profile(chunks), grey=colours in (_GREY, _GREY_ALPHA))
    return Picture(
        name=name,
        size=turned_size((width, height), turn),
        decode=partial(_decode, _Stored((width, height), depth, colours, interlaced, pieces, chunks, turn), profile),
        format="png",
        data=data,
        orientation=turn,
        profile=profile,
        colour_chunks={
            kind: chunks[kind] for kind, size in COLOUR_CHUNKS.items() if len(chunks.get(kind, b"")) == size
        },
        notes=(pillow.FIRST_FRAME,) if int.from_bytes(chunks.get(b"acTL", b"")[:4]) > 1 else (),
    )


def write(planes: Planes, cover: Picture, inconspicuous: bool) -> bytes:
    height, width, channels = planes.pixels.shape
    kind = (_RGB if channels == 3 else _GREY) | (0 if planes.alpha is None else _GREY_ALPHA)
    chunks = [(b"IHDR", struct.pack(">IIBB3x", width, height, 8 * planes.pixels.itemsize, kind))]
    chunks += [chunk for chunk in cover.colour_chunks.items() if not (cover.profile and chunk[0] == b"sRGB")]
    if cover.profile:
        chunks.append((b"iCCP", b"ICC Profile\0\0" + zlib.compress(cover.profile)))
    opencv_can = kind != _GREY_ALPHA and max(width, height) <= _OPENCV_LONGEST_SIDE
    pieces = _compressed_by_opencv(planes) if inconspicuous and opencv_can else _compressed(planes)
    parts = [SIGNATURE]
    for name, body in [*chunks, *((b"IDAT", piece) for piece in pieces), (b"IEND", b"")]:
        parts += [len(body).to_bytes(4), name, body, zlib.crc32(body, zlib.crc32(name)).to_bytes(4)]
    return b"".join(parts)


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each sound chunk. As in a browser, only a flaw in one that holds the picture is an error."""
    view, at = memoryview(data), len(SIGNATURE)
    while at + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        end = at + 8 + length
        if kind == b"IEND" or not kind.isalpha():
            return
        if end + 4 <= len(data) and zlib.crc32(view[at + 4 : end]) == int.from_bytes(view[end : end + 4]):
            yield kind, view[at + 8 : end]
        elif kind in (b"IHDR", b"PLTE", b"IDAT"):
            if end + 4 > len(data):
                raise EOFError
            raise ValueError(f"wrong checksum in {kind.decode()}")
        at = end + 4


def _profile(chunks: dict[bytes, bytes]) -> bytes | None:
    inflater = zlib.decompressobj()
    try:
        profile = inflater.decompress(chunks.get(b"iCCP", b"").partition(b"\0")[2][1:], _MAX_PROFILE_BYTES)
    except zlib.error:  # type: ignore[misc]  # isal's stubs declare an instance, not a class
        return None
    return profile if inflater.eof else None


def _decode(stored: _Stored, profile: bytes | None) -> Planes:
    mode, transparency = _MODES[stored.kind], stored.chunks.get(b"tRNS")
    raw_mode = mode if stored.depth == 8 else f"{mode};{stored.depth}"
    if stored.kind == _PALETTE:
        image = stored.unpack(mode, raw_mode)
        image.putpalette(stored.chunks[b"PLTE"])
        image.info["icc_profile"] = profile
        if transparency:
            image.info["transparency"] = transparency[:256]
        return pillow.planes_of(image)
    samples = _up_filtered_samples(stored)
    if samples is None and stored.depth == 16:
        samples = _deep_samples(stored)
    elif samples is None:
        samples = as_array(stored.unpack("1", "1").convert("L") if raw_mode == "L;1" else stored.unpack(mode, raw_mode))
    if stored.kind in (_GREY, _RGB) and transparency and len(transparency) == 2 * len(mode):
        stretch = np.iinfo(samples.dtype).max // (2**stored.depth - 1)
        return Planes(samples, pillow.keyed_alpha(samples, np.frombuffer(transparency, ">u2").astype(int) * stretch))
    return split_alpha(samples)


def _up_filtered_samples(stored: _Stored) -> np.ndarray | None:
    """Read a file filtered as `write` filters it, in half of Pillow's time and memory. None for any other."""
    (width, height), channels = stored.size, len(_MODES[stored.kind])
    if stored.depth not in (8, 16) or stored.interlaced or stored.orientation != 1 or width < 64:  # a call for each row
        return None
    rows = np.empty((height, width * channels * stored.depth // 8), np.uint8)
    above = np.zeros_like(rows[0])
    inflater, compressed = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB), b"".join(stored.pieces)
    for band in bands(height, width):
        length = (band.stop - band.start) * (1 + len(above))
        inflated, compressed = inflater.decompress(compressed, length), b""
        if len(inflated) < length:
            raise EOFError
        filtered = np.frombuffer(inflated, np.uint8).reshape(-1, 1 + len(above))
        if (filtered[:, 0] != _FILTER_UP).any():
            return None
        for change, row in zip(filtered[:, 1:], rows[band], strict=True):
            above = np.add(above, change, out=row)
    samples = rows.view(">u2").astype(np.uint16) if stored.depth == 16 else rows
    return samples.reshape(height, width, channels)


def _deep_samples(stored: _Stored) -> np.ndarray:
    mode = _MODES[stored.kind]
    if stored.kind in (_GREY, _GREY_ALPHA):
        pairs = "LA" if stored.kind == _GREY else "RGBA"  # as many bytes a pixel
        return as_array(stored.unpack(pairs, pairs)).view(">u2").astype(np.uint16)
    # Pillow keeps one byte of each colour sample. Told the wrong byte order, it keeps the other.
    samples = as_array(stored.unpack(mode, f"{mode};16B")).astype(np.uint16)
    samples <<= 8
    samples |= as_array(stored.unpack(mode, f"{mode};16L"))
    return samples


def _filtered(planes: Planes, band: slice) -> np.ndarray:
    """A band's rows as PNG compresses them: a filter's number, then each byte less the one above it."""
    wanted = slice(max(band.start - 1, 0), band.stop)
    samples = planes.interleaved(wanted)
    rows = np.ascontiguousarray(samples, samples.dtype.newbyteorder(">")).reshape(len(samples), -1).view(np.uint8)
    if band.start == 0:
        rows = np.vstack([np.zeros_like(rows[0]), rows])
    filtered = np.full((len(rows) - 1, 1 + rows.shape[1]), _FILTER_UP, np.uint8)
    np.subtract(rows[1:], rows[:-1], out=filtered[:, 1:])
    return filtered


def _compressed(planes: Planes) -> Iterator[bytes]:
    deflater = zlib.compressobj(1)
    for band in bands(*planes.pixels.shape[:2]):
        if piece := deflater.compress(_filtered(planes, band).data):
            yield piece
    yield deflater.flush()


def _compressed_by_opencv(planes: Planes) -> Iterator[bytes]:
    import cv2

    samples = planes.interleaved()
    if samples.shape[2] > 1:
        samples = cv2.cvtColor(samples, cv2.COLOR_RGB2BGR if planes.alpha is None else cv2.COLOR_RGBA2BGRA)
    _, file = cv2.imencode(".png", samples)
    return (bytes(body) for kind, body in _chunks(file.tobytes()) if kind == b"IDAT")
