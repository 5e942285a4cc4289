"""A wet-paper code for a few bytes: they are the XOR of the labels of the odd samples in a pool.

Each bit is thus the parity of about half of the pool, and any sample may be the one that changes.
Fridrich, Goljan, Lisonek and Soukal, "Writing on wet paper", 2005.
"""

from itertools import combinations

import numpy as np

SPARES = 128  # samples beyond a basis whose pairs are tried, which saves a third of the changes


def read(samples: np.ndarray, labels: np.ndarray) -> bytes:
    """`samples` is (n,) of any integer type, `labels` (n, bytes) uint8."""
    return np.bitwise_xor.reduce(labels[samples & 1 == 1], axis=0).tobytes()


def flips(samples: np.ndarray, labels: np.ndarray, costs: np.ndarray, wanted: bytes) -> np.ndarray | None:
    """Indices of a few of the cheapest samples whose parities must flip for `read` to give `wanted`.

    Samples of infinite cost are never chosen. None if the others cannot do it.
    """
    cheapest = np.argsort(costs)[: min(8 * len(wanted) + SPARES, np.count_nonzero(np.isfinite(costs)))]
    basis: dict[int, tuple[int, int]] = {}  # leading bit -> a value, and the set of samples whose labels XOR to it

    def eliminate(value: int, members: int) -> tuple[int, int]:
        while (row := basis.get(value.bit_length())) is not None:
            value, members = value ^ row[0], members ^ row[1]
        return value, members

    neutral = [0, 0]  # sets of samples whose flips cancel out
    for rank, index in enumerate(cheapest):
        value, members = eliminate(int.from_bytes(labels[index].tobytes()), 1 << rank)
        if value:
            basis[value.bit_length()] = value, members
        else:
            neutral.append(members)
    missing, members = eliminate(int.from_bytes(wanted) ^ int.from_bytes(read(samples, labels)), 0)
    if missing:
        return None
    fewest = min((members ^ a ^ b for a, b in combinations(neutral, 2)), key=int.bit_count)
    return cheapest[[rank for rank in range(len(cheapest)) if fewest >> rank & 1]]
