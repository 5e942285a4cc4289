"""Writing the salt, the header and the body into a carrier, each where it costs least."""

import os
from math import ceil, inf, log2

import numpy as np

from undertint.coding import parities
from undertint.envelope import sealing
from undertint.envelope.keys import Key
from undertint.errors import InputError
from undertint.methods import salt as salts
from undertint.methods.adaptive import layout, limits
from undertint.methods.adaptive.carriers import Carrier
from undertint.progress import Progress, report

CHOICE = 512  # usable samples for each bit, at least; more would take longer and hardly find cheaper ones
HEIGHTS = ((4096, 14), (16_384, 13), (32_768, 12), (65_536, 11), (inf, 10))  # by bytes: each step doubles the time


class Embedder:
    """`capacity` is in bytes of message; `ceiling` is the same with no limit on the rate."""

    def __init__(self, carrier: Carrier, max_rate: float | None) -> None:
        if max_rate is not None and not 0 < max_rate < inf:
            raise InputError(f"the rate must be a positive number, such as 0.1, not {max_rate}")
        self._carrier = carrier
        self.capacity = self.ceiling = 0
        if carrier.front_size < salts.FEWEST_SAMPLES:
            return
        self._pool = salts.Pool(carrier.front_size, carrier.front_share)
        if np.count_nonzero(np.isfinite(self._front(self._pool.places)[2])) < limits.SURE_POOL:
            return
        self._usable = np.count_nonzero(np.isfinite(carrier.costs))
        sure = limits.SURE_RATE * self._usable
        allowed = carrier.safe_bits if max_rate is None else max_rate * carrier.rate_units
        self.capacity, self.ceiling = (max(int(n) // 8 - sealing.TAG_BYTES, 0) for n in (min(allowed, sure), sure))

    def embed(self, message: bytes, master: Key, salt: bytes, progress: Progress | None) -> np.ndarray | None:
        """The changed samples, or None in the rare case that this salt's code cannot reach the message."""
        samples, costs = self._carrier.samples.copy(), self._carrier.costs
        length = len(message) + sealing.TAG_BYTES
        height = next(height for longest, height in HEIGHTS if length <= longest)
        spread = min(ceil(log2(CHOICE * len(samples) / self._usable)), layout.SPREADS[-1])
        header = layout.Header(sealing.FORMAT_VERSION, height, spread, length)

        masked = salts.masked(master, layout.NAME, bytes(header))
        pools = ((self._pool.places, self._pool.labels, salt), (*layout.header_pool(master, self._pool), masked))
        taken = []
        for pool, labels, wanted in pools:
            places, visible, prices = self._front(pool)
            flips = parities.flips(samples[places] * visible, labels, prices, wanted)
            if flips is None:
                return None
            _add(samples, places[flips], np.where(np.frombuffer(os.urandom(len(flips)), np.uint8) & 1, 1, -1))
            taken.append(places[visible])

        places, code = layout.body(master, salt, header, len(samples))
        bits = np.unpackbits(
            np.frombuffer(sealing.seal(master, layout.NAME, salts.nonce(salt), bytes(header), message), np.uint8)
        )
        prices = _without(costs, np.concatenate(taken), places)
        changes = code.changes(samples.take(places), prices, bits, lambda done: report(progress, "hiding", done))
        if changes is None:
            return None
        changed = np.flatnonzero(changes)
        _add(samples, places[changed], changes[changed])
        return samples

    def _front(self, pool: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        places, visible = self._carrier.front(pool)
        return places, visible, np.where(visible, self._carrier.costs[places], np.inf)


def _add(samples: np.ndarray, places: np.ndarray, changes: np.ndarray) -> None:
    samples[places] = samples[places].astype(np.int32) + changes


def _without(costs: np.ndarray, taken: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The costs at `places`, infinite at those that are taken, without a copy of them all."""
    saved = costs[taken]
    costs[taken] = np.inf
    chosen = costs.take(places)
    costs[taken] = saved
    return chosen
