"""Reduced copies of secrets, for a given room."""

from numbers import Integral

from undertint.api.room import size_of
from undertint.errors import InputError
from undertint.payload import fitting
from undertint.payload.secrets import SecretData, gather
from undertint.progress import Progress


def fit(
    secret_data: SecretData, room: int, *, encryption: bool = True, progress: Progress | None = None
) -> fitting.Fitted:
    """The best lossy copies of pictures and 3D data that fit in `room` bytes. Text and other files stay exact."""
    if not isinstance(room, Integral):
        raise InputError(f"the room must be a whole number of bytes, not {room!r}")
    secrets = gather(secret_data)
    if size_of(secrets, encryption) <= room:
        return fitting.Fitted(secrets, [])
    return fitting.fit(secrets, room, checksum=not encryption, progress=progress)
