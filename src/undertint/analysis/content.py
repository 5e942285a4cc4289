"""Tells what a run of bytes is: a kind of file, or text."""

import re
from typing import NamedTuple


class Kind(NamedTuple):
    description: str
    suffix: str


TEXT = Kind("text", ".txt")
UNKNOWN = Kind("data of no known kind", ".bin")

# Only signatures of four bytes or more: hundreds of places are tried in a picture, and shorter ones match by chance.
_SIGNATURES = {
    rb"\x89PNG\r\n": Kind("a PNG picture", ".png"),
    rb"\xff\xd8\xff[\xdb\xe0\xe1\xe2\xee\xfe]": Kind("a JPEG picture", ".jpg"),
    rb"GIF8[79]a": Kind("a GIF picture", ".gif"),
    rb"RIFF....WEBP": Kind("a WebP picture", ".webp"),
    rb"RIFF....WAVE": Kind("WAV sound", ".wav"),
    rb"ID3[\x02-\x04]\x00": Kind("MP3 sound", ".mp3"),
    rb"OggS\x00": Kind("an Ogg stream", ".ogg"),
    rb"fLaC[\x00\x80]": Kind("FLAC sound", ".flac"),
    rb"\x00\x00\x00.ftyp": Kind("an MP4 or HEIF file", ".mp4"),
    rb"%PDF-": Kind("a PDF document", ".pdf"),
    rb"PK\x03\x04": Kind("a ZIP archive", ".zip"),
    rb"7z\xbc\xaf\x27\x1c": Kind("a 7z archive", ".7z"),
    rb"Rar!\x1a\x07": Kind("a RAR archive", ".rar"),
    rb"\x1f\x8b\x08[\x00\x08]....[\x00\x02\x04]": Kind("gzip data", ".gz"),
    rb"BZh[1-9]1AY&SY": Kind("bzip2 data", ".bz2"),
    rb"\xfd7zXZ\x00": Kind("xz data", ".xz"),
    rb"\x28\xb5\x2f\xfd": Kind("Zstandard data", ".zst"),
    rb"\x7fELF[\x01\x02]": Kind("an ELF program", ".bin"),
    rb"MZ\x90\x00\x03": Kind("a Windows program", ".bin"),
    rb"SQLite format 3": Kind("an SQLite database", ".sqlite"),
    rb"Salted__": Kind("data encrypted with OpenSSL", ".enc"),
    rb"age-encryption\.org/": Kind("data encrypted with age", ".age"),
    rb"OPENSTEGO": Kind("OpenStego's header", ".bin"),
}
_ANY_SIGNATURE = re.compile(b"|".join(b"(%s)" % signature for signature in _SIGNATURES), re.DOTALL)
# Control characters, and what undecodable bytes become.
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\udc80-\udcff]")


def file_kind(data: bytes) -> Kind | None:
    """The kind of file whose signature `data` starts with."""
    match = _ANY_SIGNATURE.match(data)
    return list(_SIGNATURES.values())[match.lastindex - 1] if match and match.lastindex else None


def first_foreign_file(data: bytes, start: int) -> int:
    """Where the first file from `start` on begins that no camera would append, or else the length of `data`."""
    for match in _ANY_SIGNATURE.finditer(data, start):
        if (kind := file_kind(match[0])) and kind.suffix not in (".jpg", ".mp4", ".wav"):
            return match.start()
    return len(data)


def leading_text(data: bytes) -> bytes:
    """The longest start of `data` that is UTF-8 text."""
    return _NOT_TEXT.split(data.decode(errors="surrogateescape"), maxsplit=1)[0].encode()


def kind_of(data: bytes) -> Kind:
    return file_kind(data) or (TEXT if leading_text(data) == data else UNKNOWN)
