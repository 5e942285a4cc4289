"""A decoder written from docs/format-neural.md alone, but for the codes and keys that other pages specify."""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from undertint.coding import concatenated, ldpc
from undertint.methods.neural.model import SHIPPED
from undertint.payload import container

SHARES = [share / 128 for share in (3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96, 128)]


def run(graph, **inputs):
    feeds = {name: np.array(value, np.float32, ndmin=4) for name, value in inputs.items()}
    return onnxruntime.InferenceSession(SHIPPED / f"{graph}.onnx").run(None, feeds)[0][0]


def decode_own_size(pixels, master):
    height, width, _ = pixels.shape
    rows, columns = (height + 1) // 16 * 2, (width + 1) // 16 * 2
    top, left = 1 + height // 2 - 4 * rows, 1 + width // 2 - 4 * columns
    luma = np.pad(pixels @ [0.299, 0.587, 0.114], 5, mode="edge")
    latent = run("analyse", picture=luma[top : top + 8 * rows + 8, left : left + 8 * columns + 8])

    key = master.derive("neural/control")
    window = np.s_[:, 48 - rows // 2 : 48 + rows // 2, 48 - columns // 2 : 48 + columns // 2]
    rank, control_dither, role = (
        key.fractions(label, 5 * 96 * 96).reshape(5, 96, 96)[window] for label in ("rank", "dither", "role")
    )
    code_bit = key.stream("bit", 5 * 96 * 96, "u4").reshape(5, 96, 96)[window] % 800

    def agreement(guess):
        step, share = guess
        pilots = (rank < share) & (role < 9 / 32)
        return np.cos(2 * np.pi * (latent[:5] / step - control_dither))[pilots].sum() / np.sqrt(pilots.sum())

    step, share = max(((2 * 2 ** (i / 12), share) for i in range(64) for share in SHARES), key=agreement)
    used, dither = np.zeros((2, 32, rows, columns))
    used[:5], dither[:5] = rank < share, control_dither
    carries = (rank < share) & (role >= 9 / 32)
    logits = run("read", latent=latent, used=used, dither=dither, step=step)[:5]
    header = np.packbits(ldpc.decode(np.bincount(code_bit[carries], logits[carries], 800), 160)).tobytes()

    nonce = header[:12]
    bits = f"{int.from_bytes(header[12:]) ^ int.from_bytes(master.derive('neural/header', nonce).secret[:8]):064b}"
    ends = np.cumsum([4, 2, 6, 7, 11, 11, 23])
    version, level, i, j, *halves, length = (int(bits[a:b], 2) for a, b in zip([0, *ends], ends, strict=False))
    assert (version, halves) == (1, [rows // 2, columns // 2])
    fill, cells = (17 + j % 16) * 2 ** (j // 16) / 128, rows * columns
    least = (600, 900, 2200)[level] * (5 if i >= (25, 52, 58)[level] else 1)
    control = rank < min(s for s in SHARES if 5 * s * cells >= least + fill * cells / 128)

    key = master.derive("neural/body/1", nonce)
    limits = np.array([min(1, fill / 5) if channel < 5 else fill - channel for channel in range(32)])
    body = key.fractions("rank", used.size).reshape(used.shape) < limits[:, None, None]
    body[:5] &= ~control
    used, dither = body.copy(), key.fractions("dither", used.size).reshape(used.shape)
    used[:5] |= control
    dither[:5][control] = control_dither[control]
    logits = run("read", latent=latent, used=used, dither=dither, step=2 * 2 ** (i / 12))
    code = np.empty(body.sum(), np.float32)
    code[np.argsort(key.stream("order", len(code), "u4"), kind="stable")] = logits[body]
    return AESGCM(key.derive("cipher").secret).decrypt(nonce, concatenated.decode(code, length), b"neural" + header)


def test_the_specification_is_enough(friend, photo):
    secret = np.random.default_rng(0).bytes(1500)
    stego = friend.hide(photo[:399, :589], secret)
    message = decode_own_size(np.asarray(stego.image), friend.keys.master(b"undertint/neural"))
    assert container.unpack(message)[0].data == secret


@pytest.mark.parametrize("graph", ["analyse.onnx", "read.onnx"])
def test_the_graphs_are_those_of_the_specification(graph):
    digest = hashlib.sha256((SHIPPED / graph).read_bytes()).hexdigest()
    assert f"| `{graph}` | `{digest}` |" in (Path(__file__).parents[3] / "docs/format-neural.md").read_text("utf-8")
