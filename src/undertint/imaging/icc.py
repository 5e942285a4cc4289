"""Build an ICC version 2 profile from primaries and a tone curve. Pillow can build only sRGB."""

import struct
from collections.abc import Sequence

import numpy as np

SRGB_PRIMARIES = (0.3127, 0.3290, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)  # x and y of white, red, green and blue
_D50 = np.array([0.9642, 1.0, 0.8249])
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def build(primaries: Sequence[float], curve: float | np.ndarray, grey: bool = False) -> bytes:
    """`curve` maps signal to light: a gamma, or evenly spaced values from 0 to 1."""
    points = np.round(curve * 65535 if isinstance(curve, np.ndarray) else [curve * 256]).astype(">u2")
    tone = b"curv" + struct.pack(">II", 0, len(points)) + points.tobytes()
    label = b"Grey\0" if grey else b"RGB\0"
    tags = {
        b"desc": b"desc" + struct.pack(">II", 0, len(label)) + label + bytes(78),
        b"cprt": b"text" + bytes(4) + b"CC0\0",
        b"wtpt": b"XYZ " + bytes(4) + _fixed(_D50),
    }
    if grey:
        tags[b"kTRC"] = tone
    else:
        for letter, colorant in zip((b"r", b"g", b"b"), _colorants(primaries), strict=True):
            tags |= {letter + b"XYZ": b"XYZ " + bytes(4) + _fixed(colorant), letter + b"TRC": tone}

    start, table, body = 132 + 12 * len(tags), b"", b""
    for signature, content in tags.items():
        table += signature + struct.pack(">II", start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = struct.pack(
        ">I4xI4s4s4s6H4s28x12s48xI",
        *(start + len(body), 0x02100000, b"mntr", b"GRAY" if grey else b"RGB ", b"XYZ "),
        *(2000, 1, 1, 0, 0, 0, b"acsp", _fixed(_D50), len(tags)),
    )
    return header + table + body


def is_gamut(primaries: np.ndarray) -> bool:
    """Whether these are chromaticities of three distinct colours with a plausible white."""
    white, *colours = _xyz(primaries)
    return bool(primaries.max() <= 1 and white.min() > 0.1 and abs(np.linalg.det(colours)) > 0.01)


def _xyz(primaries: Sequence[float] | np.ndarray) -> np.ndarray:
    xy = np.reshape(primaries, (4, 2))
    return np.column_stack([xy, 1 - xy.sum(axis=1)])


def _colorants(primaries: Sequence[float]) -> np.ndarray:
    """Rows of XYZ for full red, green and blue, adapted to the D50 white that profiles connect through."""
    xyz = _xyz(primaries)
    white, colours = xyz[0] / xyz[0, 1], xyz[1:].T
    adaptation = np.linalg.solve(_BRADFORD, np.diag(_BRADFORD @ _D50 / (_BRADFORD @ white)) @ _BRADFORD)
    return (adaptation @ (colours * np.linalg.solve(colours, white))).T


def _fixed(values: np.ndarray) -> bytes:
    return np.round(values * 65536).astype(">i4").tobytes()
