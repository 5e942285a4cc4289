"""Writing the salt, the header and the body into a carrier, each where it costs least."""

import os
from functools import partial
from math import ceil, inf, log2

import numpy as np

from undertint.coding import parities, trellis
from undertint.envelope import sealing
from undertint.envelope.keys import Key
from undertint.methods import salt as salts
from undertint.methods.adaptive import layout, limits
from undertint.methods.adaptive.carriers import Carrier, Written
from undertint.progress import Progress, report

CHOICE = 512  # usable samples for each bit, at least; more would take longer and hardly find cheaper ones
HEIGHTS = ((512, 14), (16_384, 13), (32_768, 12), (65_536, 11), (inf, 10))  # by bytes: each step doubles the time


class Embedder:
    def __init__(self, carrier: Carrier) -> None:
        self._carrier, usable = carrier, 0
        if carrier.front_size >= salts.FEWEST_SAMPLES:
            self._pool = salts.Pool(carrier.front_size, carrier.front_share)
            if np.count_nonzero(np.isfinite(self._front(self._pool.places)[2])) >= limits.SURE_POOL:
                usable = int(np.count_nonzero(np.isfinite(carrier.costs)))
        self.room = limits.Room(usable, carrier.safe_bits, carrier.rate_units)

    def embed(self, message: bytes, master: Key, salt: bytes, progress: Progress | None) -> Written | None:
        """The finished file, or None in the rare case that this salt's code cannot reach the message."""
        samples, length = self._carrier.samples.copy(), len(message) + sealing.TAG_BYTES
        header_places, header_labels = layout.header_pool(master, self._pool)
        taken, _ = self._carrier.front(np.concatenate([self._pool.places, header_places]))
        spread = min(ceil(log2(CHOICE * len(samples) / self.room.usable)), layout.SPREADS[-1])
        body = layout.Body(master, salt, length, spread, len(samples))
        plan = trellis.Plan(_without(self._carrier.costs, taken, body), 8 * length)
        header = layout.Header(sealing.FORMAT_VERSION, height_for(length), plan.split, spread, length)

        if not (
            self._spell(samples, self._pool.places, self._pool.labels, salt)
            and self._spell(samples, header_places, header_labels, salts.masked(master, layout.NAME, bytes(header)))
        ):
            return None
        sealed = sealing.seal(master, layout.NAME, salts.nonce(salt), bytes(header), message)
        bits = np.unpackbits(np.frombuffer(sealed, np.uint8))
        changes = body.code(header).changes(body.row(samples), plan, bits, partial(report, progress, "hiding"))
        if changes is None:
            return None
        changed = np.flatnonzero(changes)
        _add(samples, body.places(changed), changes[changed])
        return self._carrier.finish(samples)

    def _spell(self, samples: np.ndarray, pool: np.ndarray, labels: np.ndarray, wanted: bytes) -> bool:
        """Change samples, each in a random direction, until this pool of the front spells `wanted`."""
        places, visible, costs = self._front(pool)
        flips = parities.flips(samples[places] * visible, labels, costs, wanted)
        if flips is not None:
            _add(samples, places[flips], np.where(np.frombuffer(os.urandom(len(flips)), np.uint8) & 1, 1, -1))
        return flips is not None

    def _front(self, pool: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        places, visible = self._carrier.front(pool)
        return places, visible, np.where(visible, self._carrier.costs[places], np.inf)


def height_for(length: int) -> int:
    return next(height for longest, height in HEIGHTS if length <= longest)


def _add(samples: np.ndarray, places: np.ndarray, changes: np.ndarray) -> None:
    samples[places] = samples[places].astype(np.int32) + changes


def _without(costs: np.ndarray, taken: np.ndarray, body: layout.Body) -> np.ndarray:
    """The body's costs, infinite at the places that are taken, without a copy of them all."""
    saved = costs[taken]
    costs[taken] = np.inf
    chosen = body.row(costs)
    costs[taken] = saved
    return chosen
