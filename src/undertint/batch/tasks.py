"""What a worker does with one picture, here or on a cluster. Doing it twice does no harm."""

import os
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import undertint
from undertint import heap
from undertint.api.choices import Choices
from undertint.api.decode import decode_with, reveal
from undertint.api.encode import hide
from undertint.api.keys import keyring
from undertint.api.stego import check_output
from undertint.batch.jobs import Job
from undertint.envelope.keys import Keyring
from undertint.errors import InputError, UndertintError
from undertint.imaging import writing
from undertint.imaging.formats import SUFFIXES
from undertint.imaging.reading import load
from undertint.methods.contract import Options
from undertint.payload import fitting, saving
from undertint.payload.secrets import Secret, gather

Line = dict[str, Any]
_kept_keyring = lru_cache(2)(keyring)  # which spares the neural method its Argon2id


class Task:
    name: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]  # of a CSV report, after those that every line has

    def __call__(self, job: Job) -> Line:
        try:
            return {"picture": str(job.picture), "status": "done"} | self.perform(job)
        except UndertintError as error:
            return failure(job, str(error), error.status)
        except Exception as error:  # whatever one file does, the others go on
            return failure(job, f"{type(error).__name__}: {error}")

    def perform(self, job: Job) -> Line:
        raise NotImplementedError


def failure(job: Job, message: str, code: int = InputError.status) -> Line:
    return {"picture": str(job.picture), "status": "failed", "code": code, "error": message}


@dataclass(frozen=True)
class _Keyed(Task):
    passphrase: str | None = field(repr=False)
    choices: Choices
    force: bool

    @property
    def keys(self) -> Keyring:
        return _kept_keyring(self.passphrase, self.choices.method)


@dataclass(frozen=True)
class Encode(_Keyed):
    secrets: tuple[Secret, ...]
    fit: bool

    name = "encode"
    columns = ("output", "method", "survives", "used", "capacity", "psnr", "ssim", "secrets", "losses", "notes")

    def perform(self, job: Job) -> Line:
        output = Path(job.output or "")
        secrets, cover = gather([*self.secrets, *job.secrets]), load(job.picture)
        choices = replace(self.choices, format=writing.format_of(output)) if job.named else self.choices
        options = choices.options(cover)
        if not job.named:
            keeps_suffix = job.picture.suffix.lower() in SUFFIXES[options.format]
            output = output.with_name(
                output.name + (job.picture.suffix if keeps_suffix else writing.SUFFIX[options.format])
            )
        output.parent.mkdir(parents=True, exist_ok=True)
        check_output(output, True, [job.picture, *(path for path in job.secrets if isinstance(path, Path))])
        if self.force or not os.path.lexists(output):
            stego = hide(cover, secrets, self.keys, choices, fit=self.fit)
            heap.trim()
            if self.force or not os.path.lexists(output):  # a worker that was given up for dead may have finished
                return {"output": str(stego.save(output, self.force)), **stego.summary()}
        if not self._holds(output, secrets, options):
            raise InputError(
                f"{output} exists, and does not hold these secrets with this passphrase and setting.\n"
                "Choose another folder, or replace it with --force"
            )
        return {"status": "skipped", "output": str(output)}

    def _holds(self, output: Path, secrets: list[Secret], options: Options) -> bool:
        """An output counts as finished only if it is what this run would have written."""
        try:
            earlier = reveal(load(output), self.keys, options, only=self.choices.method, search=False)
        except InputError:
            return False
        if earlier is None or earlier.level != options.survive or len(earlier.secrets) != len(secrets):
            return False
        pairs = zip(earlier.secrets, secrets, strict=True)
        return all(old == new or (self.fit and fitting.may_be_copy(old, new)) for old, new in pairs)


@dataclass(frozen=True)
class Decode(_Keyed):
    name = "decode"
    columns = ("output", "method", "level", "margin", "found", "authenticated", "secrets")

    def perform(self, job: Job) -> Line:
        folder = Path(job.output or "")
        revealed = decode_with(self.keys, job.picture, self.choices.model, self.choices.device)
        if self.force or not any(folder.glob("[!.]*")):  # no secret is saved as a hidden file
            folder.parent.mkdir(parents=True, exist_ok=True)
            saving.save_all(revealed.secrets, folder, self.force)
            return {"output": str(folder), **revealed.summary()}
        if not self._holds(folder, revealed.secrets):
            raise InputError(
                f"{folder} exists, and does not hold this picture's secrets.\n"
                "Choose another folder, or write into it with --force"
            )
        return {"status": "skipped", "output": str(folder)}

    def _holds(self, folder: Path, secrets: list[Secret]) -> bool:
        pairs = zip((folder / name for name in saving.file_names(secrets)), secrets, strict=True)
        return all(path.is_file() and path.read_bytes() == secret.data for path, secret in pairs)


class Analyze(Task):
    name = "analyze"
    columns = ("flagged", "rate", "verdict", "format", "width", "height")

    def perform(self, job: Job) -> Line:
        return undertint.analyze(job.picture).as_dict()
