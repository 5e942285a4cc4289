"""Hiding: pack the secrets, take a method's attempts in turn, and keep the first that reads back."""

import io
import os
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event

from undertint.api import room
from undertint.api.choices import Choices, FilePath, load_method
from undertint.api.decode import reveal
from undertint.api.keys import keyring
from undertint.api.stego import Stego
from undertint.api.threads import one_blas_thread
from undertint.api.verify import Verdict, verify
from undertint.envelope.keys import Keyring
from undertint.envelope.passphrase import generate_passphrase
from undertint.errors import DoesNotFit, InputError
from undertint.imaging.picture import Picture
from undertint.imaging.reading import PictureSource, load
from undertint.methods.contract import Attempt
from undertint.payload import container
from undertint.payload.secrets import Secret, SecretData, gather
from undertint.progress import Progress, report

VISIBLE_PSNR = 40  # dB; a rule of thumb, under which the user is told to look


def encode(
    cover_image: PictureSource,
    secret_data: SecretData,
    *,
    passphrase: str | None = None,
    encryption: bool = True,
    method: str = "neural",
    survive: str | None = None,
    format: str | None = None,
    max_rate: float | None = None,
    fit: bool = False,
    model: FilePath | None = None,
    device: str = "cpu",
    progress: Progress | None = None,
) -> Stego:
    """Hide secrets in a picture, and read them back from the finished file and through what it should survive.

    A str is text and a Path is a file; bytes, Pillow images, arrays and lists of these work too. With no passphrase,
    one is generated: see `Stego.passphrase`. Raises DoesNotFit when the secrets are too large, unless `fit` allows
    reduced copies of pictures and 3D data.
    """
    choices = Choices(method, survive, format, max_rate, model, device)
    if not encryption and passphrase is not None:
        raise InputError("a passphrase protects nothing without encryption: drop one of the two")
    generated = encryption and passphrase is None
    if generated:
        passphrase = generate_passphrase()
    keys = keyring(passphrase, method)
    secrets = gather(secret_data)
    stego = hide(load(cover_image), secrets, keys, choices, fit=fit, new_keys=generated, progress=progress)
    sources = [cover_image, *(secret_data if isinstance(secret_data, list | tuple) else [secret_data])]
    sources[0] = Path(cover_image) if isinstance(cover_image, str) else cover_image
    return replace(stego, passphrase=passphrase, _inputs=tuple(filter(None, map(_file_behind, sources))))


@one_blas_thread()
def hide(
    cover: Picture,
    secrets: list[Secret],
    keys: Keyring,
    choices: Choices,
    *,
    fit: bool = False,
    new_keys: bool = False,
    progress: Progress | None = None,
) -> Stego:
    """`encode`, for callers that keep their keys. No cover can open with `new_keys`, which saves looking."""
    report(progress, "preparing", 0)
    options, method = choices.options(cover), load_method(choices.method)
    message, hidden, losses = container.pack(secrets, checksum=keys.published), secrets, list[str]()
    pool, ended, older = ThreadPoolExecutor(2), Event(), None
    try:
        try:
            if fit and len(message) > (holds := method.capacity(cover, options)):
                from undertint.payload import fitting

                fitted = fitting.fit(secrets, holds, checksum=keys.published, progress=progress)
                hidden, losses = fitted.secrets, fitted.losses
                message = container.pack(hidden, checksum=keys.published)
            attempts = method.attempts(cover, message, keys, options, progress)
            if not new_keys:
                older = pool.submit(reveal, cover, keys, options, lambda *_: not ended.is_set())
            pool.submit(lambda: cover.pixels)  # for the verdict, while a core is idle
            verdict = _first_that_reads_back(attempts, cover, hidden, message, keys, choices, pool, progress)
        except DoesNotFit as error:
            holds = method.capacity(cover, options)
            if len(message) <= holds:
                _refuse_used_cover(cover, older, keys)  # its message may be what came back
                raise error
            why_unfit = str(error).partition("\n")[2] if fit else None
            raise room.too_large(cover, secrets, message, choices, holds, keys.published, why_unfit) from None
        _refuse_used_cover(cover, older, keys)
    finally:
        ended.set()  # stops the search of the cover
        pool.shutdown(wait=False, cancel_futures=True)
    report(progress, "done", 1)
    used = room.counted_size(hidden, message)
    return Stego(
        data=verdict.attempt.data,
        format=options.format,
        method=choices.method,
        survives=options.survive,
        passphrase=None,
        secrets=list(hidden),
        used=used,
        capacity=max(used, room.usable(verdict.attempt.capacity)),
        psnr=verdict.quality.psnr,
        ssim=verdict.quality.ssim,
        mse=verdict.quality.mse,
        trials=tuple(verdict.attempt.trials),
        losses=losses,
        notes=_notes(cover, verdict.quality.psnr, keys),
        _inputs=(),
        _in_format=partial(_hide_again, cover, list(hidden), keys, choices),
    )


def _file_behind(source: object) -> Path | None:
    """The path of a path, of an open file, or of the file that Pillow opened."""
    name = source if isinstance(source, os.PathLike) else getattr(source, "filename", None)
    if isinstance(source, io.IOBase):
        name = getattr(source, "name", None)
    return Path(name).absolute() if name and isinstance(name, str | os.PathLike) else None


def _first_that_reads_back(
    attempts: Iterator[Attempt],
    cover: Picture,
    secrets: list[Secret],
    message: bytes,
    keys: Keyring,
    choices: Choices,
    pool: Executor,
    progress: Progress | None,
) -> Verdict:
    failed, holds, options = "being saved", 0, choices.options(cover)
    for attempt in attempts:
        outcome = verify(attempt, cover, secrets, keys, choices.method, options, pool, progress)
        if isinstance(outcome, Verdict):
            return outcome
        failed, holds = outcome, attempt.capacity
    raise DoesNotFit(
        f"the secret did not come back from {cover.name} in a trial ({failed}), so nothing was written. "
        "Use a smaller secret or another photo.",
        room.counted_size(secrets, message),
        room.usable(holds),
    )


def _notes(cover: Picture, psnr: float, keys: Keyring) -> list[str]:
    notes = list(cover.notes)
    if psnr < VISIBLE_PSNR:
        notes.append("the change may be visible: look at the picture, or use a larger photo or a smaller secret")
    if keys.published:
        notes.append("not encrypted: anyone can read this secret, or replace it")
    return notes


def _refuse_used_cover(cover: Picture, older: Future | None, keys: Keyring) -> None:
    if older is not None and older.result() is not None:
        key = "without a passphrase" if keys.published else "with this passphrase"
        raise InputError(
            f"{cover.name} already holds a message that opens {key}, and it could come back in place of the new one. "
            "Use the original photo, or another passphrase"
        )


def _hide_again(cover: Picture, secrets: list[Secret], keys: Keyring, choices: Choices, format: str) -> Stego:
    return hide(cover, secrets, keys, replace(choices, format=format), new_keys=True)
