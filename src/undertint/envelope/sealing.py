"""AES-256-GCM around a message, bound to its header and method."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from undertint.envelope.keys import Key

FORMAT_VERSION = 1
NONCE_BYTES = 12
TAG_BYTES = 16


def fresh_nonce() -> bytes:
    return os.urandom(NONCE_BYTES)


def body_key(master: Key, method: str, nonce: bytes) -> Key:
    """The key of one message: its cipher key, dither, whitening and placement all come from this."""
    return master.derive(f"{method}/body/{FORMAT_VERSION}", nonce)


def seal(master: Key, method: str, nonce: bytes, header: bytes, message: bytes) -> bytes:
    return _cipher(master, method, nonce).encrypt(nonce, message, method.encode() + header)


def unseal(master: Key, method: str, nonce: bytes, header: bytes, sealed: bytes) -> bytes | None:
    """The message, or None unless every bit of it and of its header is as it was sealed."""
    try:
        return _cipher(master, method, nonce).decrypt(nonce, sealed, method.encode() + header)
    except InvalidTag:
        return None


def _cipher(master: Key, method: str, nonce: bytes) -> AESGCM:
    return AESGCM(body_key(master, method, nonce).derive("cipher").secret)
