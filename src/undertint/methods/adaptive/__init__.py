"""Hide where a detector looks in vain: trellis codes over HILL costs in pixels, or J-UNIWARD costs in a JPEG.

Nothing heavy is imported until it is needed, since every failed decode passes through `read`.
"""

from collections.abc import Iterator

import numpy as np

from undertint.coding import parities
from undertint.envelope import sealing
from undertint.envelope.keys import Keyring
from undertint.errors import DoesNotFit
from undertint.imaging.coefficients.glimpse import Glimpse
from undertint.imaging.coefficients.structure import Unsupported
from undertint.imaging.picture import Picture
from undertint.methods import salt as salts
from undertint.methods.adaptive import layout
from undertint.methods.contract import Attempt, Options, Reading
from undertint.progress import Progress, report

SALTS_TRIED = 4


def capacity(cover: Picture, options: Options) -> int:
    from undertint.methods.adaptive.carriers import carrier_of
    from undertint.methods.adaptive.embedding import Embedder

    return Embedder(carrier_of(cover, options.format), options.max_rate).capacity


def attempts(
    cover: Picture, message: bytes, keys: Keyring, options: Options, progress: Progress | None
) -> Iterator[Attempt]:
    salt = salts.fresh(keys)
    from undertint.methods.adaptive.carriers import carrier_of
    from undertint.methods.adaptive.embedding import Embedder

    report(progress, "looking for texture", 0)
    carrier = carrier_of(cover, options.format)
    embedder = Embedder(carrier, options.max_rate)
    if len(message) > embedder.capacity or not embedder.capacity:
        needs = f"the message needs {len(message):,} bytes, but {cover.name}"
        if not embedder.ceiling:
            why = f"{cover.name} is too small, flat or saturated for adaptive. Use a photo with more texture"
        elif len(message) > embedder.ceiling:
            why = f"{needs} holds {embedder.ceiling:,} at any rate with adaptive. Use a larger cover"
        else:
            rate = 8 * (len(message) + sealing.TAG_BYTES) / carrier.rate_units
            why = f"{needs} holds {embedder.capacity:,}. Use a larger cover, or accept more risk of detection with "
            why += f"--max-rate {1.06 * rate:.2g}"  # two digits round by 5% at most
        raise DoesNotFit(why, len(message), embedder.capacity)
    for turn in range(SALTS_TRIED):
        salt = salts.fresh(keys) if turn else salt
        if (samples := embedder.embed(message, keys.master(salt), salt, progress)) is not None:
            data, pixels = carrier.finish(samples)
            yield Attempt(data, embedder.capacity, pixels=pixels)


def read(picture: Picture, keys: Keyring, options: Options) -> Reading | None:
    if (found := salts.find(picture)) is None:
        return None
    master, front = keys.master(found.salt), found.samples
    places, labels = layout.header_pool(master, found.pool)
    fields = salts.masked(master, layout.NAME, parities.read(front[places], labels))
    header = layout.Header.parse(fields, 63 * front.blocks if isinstance(front, Glimpse) else len(front))
    if header is None:
        return None
    try:
        samples = _coefficients(front) if isinstance(front, Glimpse) else front
    except Unsupported:
        return None
    places, code = layout.body(master, found.salt, header, len(samples))
    sealed = np.packbits(code.read(samples[places], 8 * header.length)).tobytes()
    message = sealing.unseal(master, layout.NAME, salts.nonce(found.salt), fields, sealed)
    return None if message is None else Reading(message, layout.NAME)


def _coefficients(front: Glimpse) -> np.ndarray:
    from undertint.imaging.coefficients.codec import Coefficients

    return Coefficients(front.jpeg).first.astype(np.uint8).reshape(-1)  # the code reads two low bits
