"""Revealing: the order in which the methods are read."""

from undertint.api.choices import FilePath, load_method, reading_options
from undertint.api.keys import keyring
from undertint.api.revealed import Revealed
from undertint.api.threads import one_blas_thread
from undertint.envelope.keys import Keyring
from undertint.errors import NothingFound
from undertint.imaging.picture import Picture
from undertint.imaging.reading import PictureSource, load
from undertint.methods import neural
from undertint.methods.contract import Options, Reading
from undertint.payload import container
from undertint.progress import Progress, report


def decode(
    stego_image: PictureSource,
    passphrase: str | None = None,
    *,
    model: FilePath | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Revealed:
    """The exact secrets in a picture, whichever method hid them. Raises NothingFound otherwise.

    With no passphrase it opens only pictures made with `encryption=False`, which anyone could have written.
    Given one, it never opens those.
    """
    return decode_with(keyring(passphrase), stego_image, model, device, progress)


def decode_with(
    keys: Keyring, stego_image: PictureSource, model: FilePath | None, device: str, progress: Progress | None = None
) -> Revealed:
    """`decode`, for callers that start their keys early or keep them."""
    options, picture = reading_options(model, device), load(stego_image)
    if revealed := reveal(picture, keys, options, progress):
        return revealed
    cause = "It may need a passphrase" if keys.published else "The passphrase may be wrong"
    raise NothingFound(
        f"nothing found in {picture.name}. {cause}, or the picture holds no message, is too damaged, "
        "or was made by a newer undertint"
    )


@one_blas_thread()
def reveal(
    picture: Picture,
    keys: Keyring,
    options: Options,
    progress: Progress | None = None,
    *,
    only: str | None = None,
    search: bool = True,
) -> Revealed | None:
    """All of `decode` but the error. Verification names its method as `only`, to spare the others' key stretching."""
    reading = _read(picture, keys, options, progress, only, search)
    if reading is None:
        return None
    secrets = container.unpack(reading.message)
    return Revealed(secrets, reading.method, reading.level, reading.margin, reading.found, not keys.published)


def _read(
    picture: Picture, keys: Keyring, options: Options, progress: Progress | None, only: str | None, search: bool
) -> Reading | None:
    methods = [name for name in _reading_order(picture) if only in (None, name)]
    for done, name in enumerate(methods):
        report(progress, "reading", done / len(methods))
        if reading := load_method(name).read(picture, keys, options):
            return reading
    return neural.search(picture, keys, options, progress) if search and "neural" in methods else None


def _reading_order(picture: Picture) -> tuple[str, ...]:
    """The methods that this kind of file can hold, the quickest way to an answer first."""
    if picture.format == "jpeg":
        return "neural", "adaptive"  # luma costs far less than every coefficient
    if picture.lossy:
        return ("neural",)
    return "lsb", "adaptive", "neural"  # the first two share a salt, and need no network
