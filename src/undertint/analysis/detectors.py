"""The classical detectors of LSB replacement.

Each takes unsigned samples shaped (..., rows, columns) and pools the leading axes: channels, strips or tiles.
A rate is the share of samples that carry a message bit, which is twice the share that changed. Rates are not
clipped, so on an untouched picture they scatter around 0.
"""

import math
from typing import NamedTuple

import numpy as np


class ChiSquare(NamedTuple):
    statistic: float
    p_value: float  # near 1 when nearly every sample carries a bit, near 0 otherwise


def chi_square(samples: np.ndarray) -> ChiSquare:
    """Test whether values 2k and 2k + 1 are equally frequent (Westfeld and Pfitzmann, 1999)."""
    counts = np.bincount(samples.ravel(), minlength=np.iinfo(samples.dtype).max + 1).astype(float)
    even, odd = counts.reshape(-1, 2)[counts[::2] + counts[1::2] > 8].T
    if not len(even):
        return ChiSquare(0.0, 0.0)
    statistic = float(np.sum((even - odd) ** 2 / (even + odd)))
    # Wilson and Hilferty: the cube root of a chi-square variable is nearly normal.
    variance = 2 / (9 * len(even))
    score = ((statistic / len(even)) ** (1 / 3) - 1 + variance) / math.sqrt(variance)
    return ChiSquare(statistic, math.erfc(score / math.sqrt(2)) / 2)


def sample_pairs(samples: np.ndarray) -> float:
    """Estimate the rate from horizontal neighbours (Dumitrescu, Wu and Memon, 2002)."""
    left, right = samples[..., :-1], samples[..., 1:]
    unequal = left != right
    x = int(np.count_nonzero(unequal & ((left > right) == (right & 1).astype(bool))))
    y = int(np.count_nonzero(unequal)) - x
    same_pair = np.count_nonzero((left ^ right) < 2)
    return _small_root(same_pair / 2, 2 * x - left.size, y - x)


def regular_singular(samples: np.ndarray) -> float:
    """Estimate the rate by RS analysis, on groups of four with the mask 0110 (Fridrich, Goljan and Du, 2001)."""
    width = samples.shape[-1] // 4 * 4
    signed = np.int16 if samples.dtype == np.uint8 else np.int32
    groups: list[np.ndarray] = [samples[..., start:width:4].astype(signed) for start in range(4)]
    d0, n0 = _regular_less_singular(*groups)
    d1, n1 = _regular_less_singular(*(column ^ 1 for column in groups))
    root = _small_root(2 * (d1 + d0), n0 - n1 - d1 - 3 * d0, d0 - n0)
    return root / (root - 0.5) if root < 0.5 else 1.0


def weighted_stego(samples: np.ndarray) -> float:
    """Estimate the rate against a prediction of the cover (Fridrich and Goljan, 2004; Ker and Böhme, 2008)."""
    evidence, weight = weighted_stego_terms(samples)
    return float(evidence.sum(dtype=float) / weight.sum(dtype=float))


def weighted_stego_terms(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evidence and weight of each inner sample, (..., rows - 2, columns - 2).

    Over any region, the sum of the evidence divided by the sum of the weights estimates that region's rate.
    """
    values: np.ndarray = samples.astype(np.float32 if samples.dtype == np.uint8 else np.float64)
    across = values[..., :-2] + values[..., 2:] - 2 * values[..., 1:-1]
    residual = (across[..., :-2, :] + across[..., 2:, :] - 2 * across[..., 1:-1, :]) / 4
    weight = 1 / (5 + _box(values * values) / 9 - (_box(values) / 9) ** 2)
    parity = (samples[..., 1:-1, 1:-1] & 1).astype(values.dtype)
    return (4 * parity - 2) * residual * weight, weight


def _box(values: np.ndarray) -> np.ndarray:
    across = values[..., :-2] + values[..., 1:-1] + values[..., 2:]
    return across[..., :-2, :] + across[..., 1:-1, :] + across[..., 2:, :]


def _regular_less_singular(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> tuple[int, int]:
    """How many more groups get rougher than smoother when the middle two flip: 2k with 2k + 1, then with 2k - 1."""

    def roughness(second: np.ndarray, third: np.ndarray) -> np.ndarray:
        return abs(a - second) + abs(second - third) + abs(third - d)

    before = roughness(b, c)
    flipped, shifted = roughness(b ^ 1, c ^ 1), roughness(((b + 1) ^ 1) - 1, ((c + 1) ^ 1) - 1)
    return int(np.sign(flipped - before).sum()), int(np.sign(shifted - before).sum())


def _small_root(a: float, b: float, c: float) -> float:
    """The root of a x² + b x + c nearest 0. Near a full rate noise makes the roots complex: then their real part."""
    roots = np.roots([a, b, c]).real
    return float(min(roots, key=abs, default=0.0))
