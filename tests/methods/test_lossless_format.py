"""Format 1 is for ever: stored pictures must open, with the product and with a decoder written from the manual alone.

The pictures are cut from "Chelsea" by Stefan van der Walt (CC0), which scikit-image ships.
"""

import struct
from functools import reduce
from math import isqrt
from operator import xor
from pathlib import Path

import jpeglib
import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from PIL import Image

from undertint.envelope.keys import Keyring
from undertint.imaging.reading import load
from undertint.methods import adaptive, lsb
from undertint.methods.contract import Options

STORED = Path(__file__).parent / "stored"
PASSPHRASE = b"stored for ever"
PUBLISHED = b"undertint: published, not secret"
each_picture = pytest.mark.parametrize(
    ("name", "message"),
    [("lsb.png", bytes(range(256)) * 4), ("adaptive.png", b"meet at noon"), ("adaptive.jpg", b"meet at noon")],
    ids=lambda value: value if isinstance(value, str) else "",
)


@each_picture
def test_the_product_opens_it(name, message):
    method = lsb if name.startswith("lsb") else adaptive
    assert method.read(load(STORED / name), Keyring(PASSPHRASE), Options()).message == message


@each_picture
def test_the_manual_opens_it(name, message):
    assert decode(STORED / name, Path(name).stem) == message


def derive(key, label, context=b""):
    return HKDF(SHA256(), 32, None, b"undertint/" + label.encode() + b"\0" + context).derive(key)


def stream(key, label, count, size=1, order="little"):
    data = Cipher(algorithms.AES(derive(key, label)), modes.CTR(bytes(16))).encryptor().update(bytes(count * size))
    return [int.from_bytes(data[at : at + size], order) for at in range(0, len(data), size)]


def shuffle(key, label, n):
    columns = isqrt(n)
    rows = n // columns
    tables, entries = [stream(key, f"{label}/{turn}", rows, 8) for turn in range(4)], []
    for i in range(rows * columns):
        r, c = divmod(i, columns)
        for first, second in (tables[:2], tables[2:]):
            r = (r + first[c]) % rows
            c = (c + second[r]) % columns
        entries.append(r * columns + c)
    return entries


def spell(values, key, label, size):
    labels = stream(key, label, len(values), size, "big")
    return reduce(xor, (piece for piece, value in zip(labels, values, strict=True) if value & 1), 0).to_bytes(size)


def syndrome(bits, draws, h, m):
    layer, blocks = [0] * m, m + h - 1
    for j in range(blocks):
        for i in range(j * len(bits) // blocks, (j + 1) * len(bits) // blocks):
            column = draws[i % 65536] | 1 | 1 << h - 1
            for t in range(h):
                if 0 <= j + t - (h - 1) < m:
                    layer[j + t - (h - 1)] ^= bits[i] & column >> t
    return layer


def samples_front_and_share(path):
    if path.suffix == ".png":
        samples = np.asarray(Image.open(path)).ravel().tolist()
        return samples, samples, 16
    jpeg = jpeglib.read_dct(str(path))
    zigzag = sorted(np.ndindex(8, 8), key=lambda place: (sum(place), place[1 - sum(place) % 2]))
    whole = jpeg.Y[: jpeg.height // 8, : jpeg.width // 8].reshape(-1, 8, 8)
    blocks = [[int(block[place]) for place in zigzag] for block in whole]
    front = [value * (sum(map(abs, block[3:6])) <= 63) for block in blocks for value in block[3:6]]
    return [value for block in blocks for value in block[1:]], front, 4


def decode(path, method):
    samples, front, share = samples_front_and_share(path)
    size = min(max(len(front) // share, 192), 32768)
    cell = len(front) // size
    pool = [j * cell + offset % cell for j, offset in enumerate(stream(PUBLISHED, "salt/offsets", size, 4))]
    others = [front[place] for place in sorted(set(range(len(front))) - set(pool))]
    salt = spell([front[place] for place in pool], PUBLISHED, "salt/labels", 16)
    master = Argon2id(salt=salt, length=32, iterations=3, lanes=4, memory_cost=65536).derive(PASSPHRASE)
    body, mask = derive(master, f"{method}/body/1", salt[:12]), stream(master, f"{method}/header/mask", 8)

    if method == "lsb":
        values = [others[entry] for entry in shuffle(master, "lsb/order", len(others))]
        header = bytes(map(xor, np.packbits([value & 1 for value in values[:64]]), mask))
        version, length = struct.unpack(">II", header)
        depth = next(k for k in range(1, 8) if k * (len(values) - 64) >= 8 * length)
        bits = [value >> plane & 1 for value in values[64:] for plane in reversed(range(depth))][: 8 * length]
    else:
        values = [others[entry] for entry in shuffle(master, "adaptive/header/order", len(others))[:size]]
        header = bytes(map(xor, spell(values, master, "adaptive/header/labels", 8), mask))
        version, h, split, spread, length = struct.unpack(">BBBBI", header)
        runs = shuffle(body, "order", len(samples) // 16)[: 8 * length * 2**spread // 16]
        row = [samples[16 * run + w] for w in range(16) for run in runs]
        draws, upper = stream(body, "columns", 2 * 65536, 2), 8 * length * split // 256
        bits = syndrome([x >> 1 & 1 for x in row], draws, h, upper)
        bits += syndrome([x & 1 for x in row], draws[65536:], h, 8 * length - upper)

    assert version == 1
    return AESGCM(derive(body, "cipher")).decrypt(salt[:12], np.packbits(bits).tobytes(), method.encode() + header)
