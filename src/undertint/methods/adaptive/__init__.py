"""Hide where a detector looks in vain: trellis codes over HILL costs in pixels, or J-UNIWARD costs in a JPEG.

Nothing heavy is imported until it is needed, since every failed decode passes through `read`.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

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
from undertint.methods.adaptive.limits import Room
from undertint.methods.contract import Attempt, Options, Reading
from undertint.progress import Progress, report

if TYPE_CHECKING:
    from undertint.methods.adaptive.embedding import Embedder

SALTS_TRIED = 4

# A refusal asks for the capacity at many rates, and the costs take a while.
_rooms: WeakKeyDictionary[Picture, dict[str, Room]] = WeakKeyDictionary()


def capacity(cover: Picture, options: Options) -> int:
    room = _rooms.get(cover, {}).get(options.format) or _embedder(cover, options.format).room
    return room.capacity(options.max_rate)


def attempts(
    cover: Picture, message: bytes, keys: Keyring, options: Options, progress: Progress | None
) -> Iterator[Attempt]:
    salt = salts.fresh(keys)
    report(progress, "looking for texture", 0)
    embedder = _embedder(cover, options.format)
    holds = embedder.room.capacity(options.max_rate)
    if not embedder.room.usable:
        why = f"{cover.name} is too small, flat or saturated for adaptive. Use a photo with more texture"
        raise DoesNotFit(why, len(message), 0)
    if len(message) > holds or not holds:
        why = f"the message needs {len(message):,} bytes, but {cover.name} holds {holds:,} with adaptive at this rate"
        raise DoesNotFit(f"{why}. Use a larger photo, or a higher --max-rate", len(message), holds)
    tried = (salts.fresh(keys) if turn else salt for turn in range(SALTS_TRIED))
    files = (embedder.embed(message, keys.master(each), each, progress) for each in tried)
    return (Attempt(data, holds, pixels=pixels) for data, pixels in filter(None, files))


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
    body = layout.Body(master, found.salt, header.length, header.spread, len(samples))
    sealed = np.packbits(body.code(header).read(body.row(samples), 8 * header.length)).tobytes()
    message = sealing.unseal(master, layout.NAME, salts.nonce(found.salt), fields, sealed)
    return None if message is None else Reading(message, layout.NAME)


def _embedder(cover: Picture, format: str) -> "Embedder":
    from undertint.methods.adaptive.carriers import carrier_of
    from undertint.methods.adaptive.embedding import Embedder

    embedder = Embedder(carrier_of(cover, format))
    _rooms.setdefault(cover, {})[format] = embedder.room
    return embedder


def _coefficients(front: Glimpse) -> np.ndarray:
    from undertint.imaging.coefficients.codec import Coefficients

    return Coefficients(front.jpeg).first.astype(np.uint8).reshape(-1)  # the code reads two low bits
