"""The message inside the envelope: a list of secrets. docs/format-container.md is its specification."""

import hashlib
from collections.abc import Sequence

from undertint.errors import InputError
from undertint.payload import compact, limits
from undertint.payload.compression import compress, decompress
from undertint.payload.fields import Malformed, Reader, counted
from undertint.payload.secrets import Kind, Secret

# The tag byte that starts each entry.
_KINDS: tuple[Kind, ...] = ("text", "file", "bytes", "image", "array")
_BUNDLE = 0x07  # in the first byte only: all entries follow in one Brotli stream
_REDUCED = 0x08
_COMPRESSED = 0x10
_MORE = 0x20
_CHECKSUM = 0x80  # in the first byte only

_CHECKSUM_BYTES = 32
ORDINARY_NAME_BYTES = 62  # a checksum takes its bytes out of these


def room(capacity: int) -> int:
    """How many random bytes surely fit a message of `capacity` bytes, as one secret with an ordinary name."""
    return min(max(capacity - 2 - ORDINARY_NAME_BYTES, 0), limits.MAX_BYTES)


def pack(secrets: Sequence[Secret], checksum: bool) -> bytes:
    limits.check_count(len(secrets))
    limits.check_total(sum(len(secret.data) for secret in secrets))
    message = _entries(secrets, compressed=True)
    # One stream also finds what the secrets and their names have in common.
    bundle = compress(_entries(secrets, compressed=False)) if len(secrets) > 1 else None
    if bundle is not None and 1 + len(bundle) < len(message):
        message = bytes([_BUNDLE]) + bundle
    if checksum:
        message = bytes([message[0] | _CHECKSUM]) + message[1:]
        message += hashlib.sha256(message).digest()
    return message


def size_among_others(secrets: Sequence[Secret], checksum: bool) -> int:
    """The most that these secrets, and the checksum, add to a message that holds others too."""
    return sum(len(_entry(secret, more=True, compressed=True)) for secret in secrets) + checksum * _CHECKSUM_BYTES


def unpack(message: bytes) -> list[Secret]:
    """Raises InputError, and nothing else, on bytes that are no container."""
    first = Reader(message).byte()
    if first & _CHECKSUM:
        message, digest = message[:-_CHECKSUM_BYTES], message[-_CHECKSUM_BYTES:]
        if hashlib.sha256(message).digest() != digest:
            raise Malformed("its checksum does not match")
        message = bytes([first ^ _CHECKSUM]) + message[1:]
    if message[0] == _BUNDLE:
        headers = limits.MAX_SECRETS * (limits.MAX_NAME_BYTES + 16)
        message = decompress(message[1:], limits.MAX_BYTES + headers)

    reader, left = Reader(message), limits.MAX_BYTES
    secrets = []
    for _ in range(limits.MAX_SECRETS):
        tag = reader.byte()
        secrets.append(_read_entry(tag, reader, left))
        left -= len(secrets[-1].data)
        if not tag & _MORE:
            return secrets
    raise Malformed(f"it lists more than {limits.MAX_SECRETS} secrets")


def _entries(secrets: Sequence[Secret], compressed: bool) -> bytes:
    return b"".join(_entry(secret, index < len(secrets) - 1, compressed) for index, secret in enumerate(secrets))


def _entry(secret: Secret, more: bool, compressed: bool) -> bytes:
    tag = _KINDS.index(secret.kind) | secret.reduced * _REDUCED | more * _MORE
    name = secret.name.encode(errors="replace")
    if len(name) > limits.MAX_NAME_BYTES:
        raise InputError(f"a secret's name has {len(name)} bytes; the limit is {limits.MAX_NAME_BYTES}. Rename it")
    body = (secret.compact or compact.verbatim(secret.data)) if secret.reduced else secret.data
    if compressed and (stream := compress(body)) is not None:
        tag, body = tag | _COMPRESSED, stream
    return bytes([tag]) + (counted(name) if secret.kind == "file" else b"") + (counted(body) if more else body)


def _read_entry(tag: int, reader: Reader, limit: int) -> Secret:
    code = tag & ~(_REDUCED | _COMPRESSED | _MORE)
    if code >= len(_KINDS):
        raise Malformed(f"it holds an unknown kind of secret ({code})")
    kind = _KINDS[code]
    name = reader.counted() if kind == "file" else b""
    if len(name) > limits.MAX_NAME_BYTES:
        raise Malformed("a name is too long")
    body = reader.counted() if tag & _MORE else reader.rest()
    if tag & _COMPRESSED:
        body = decompress(body, limit + 1)
    reduced = bool(tag & _REDUCED)
    data = compact.expand(body) if reduced else body
    if len(data) > limit:
        raise Malformed("it expands past the size limit")
    try:
        if kind == "text":
            data.decode()
        return Secret(kind, name.decode(), data, reduced, body if reduced else None)
    except UnicodeDecodeError:
        raise Malformed("a text or a name is not UTF-8") from None
