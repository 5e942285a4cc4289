"""Makes secrets fit a room: what can stay exact does, and pictures and 3D data share the rest."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from undertint.errors import DoesNotFit, InputError, MissingExtra
from undertint.payload import compact, container, sources
from undertint.payload.fields import varint
from undertint.payload.limits import human_size
from undertint.payload.reducing import pictures
from undertint.payload.reducing.search import Pulse, Reduction
from undertint.payload.secrets import Secret
from undertint.payload.sources.models import Grid, Photo, Source
from undertint.progress import Progress, report

SMALLEST_COPY = 200  # bytes; less shows nothing
_MAX_ELEMENTS = 1 << 28
_STEM_BYTES = 900


@dataclass(frozen=True)
class Fitted:
    secrets: list[Secret]  # in the order given
    losses: list[str]  # a sentence for each reduced copy


def fit(secrets: Sequence[Secret], room: int, checksum: bool = False, progress: Progress | None = None) -> Fitted:
    """Secrets whose container has at most `room` bytes. Else DoesNotFit, whose second line says why."""
    plan = _Plan(secrets, room, checksum)
    while True:
        try:
            return _carry_out(plan, progress)
        except _Unalterable:
            continue


def can_fit(secrets: Sequence[Secret], room: int, checksum: bool = False) -> bool:
    """Whether `fit` has room for its smallest copies. It reads the secrets, but encodes nothing."""
    plan = _Plan(secrets, room, checksum)
    while True:
        try:
            for index in plan.divide()[0]:
                plan.load(index)
        except _Unalterable:
            continue
        except (DoesNotFit, MissingExtra) as error:
            return isinstance(error, MissingExtra)  # `fit` will name the extra
        return True


def may_be_copy(copy: Secret, source: Secret) -> bool:
    """Whether `fit` could have made `copy` of `source`. A copy keeps no hash of its source, so this goes by names."""
    if not copy.reduced or not sources.loader_for(source):
        return False
    if source.kind in ("image", "array"):
        return copy.kind == source.kind
    return copy.name.startswith(_stem(source) + ".")


class _Unalterable(Exception):
    """A secret that looked reducible is not. The plan has taken note, and the room must be divided again."""


class _Plan:
    """Which secrets stay exact."""

    def __init__(self, secrets: Sequence[Secret], room: int, checksum: bool) -> None:
        self.secrets, self.room, self.checksum = list(secrets), room, checksum
        self._whole = len(container.pack(secrets, checksum))
        reducible = [index for index, secret in enumerate(secrets) if self._whole > room and sources.loader_for(secret)]
        self._sizes = {index: self._cost([self.secrets[index]], False) for index in reducible}
        self._reasons: list[str] = []

    def divide(self) -> tuple[list[int], int]:
        """The secrets to reduce, smallest first, and the bytes that their streams may take together."""
        if self._whole <= self.room:
            return [], 0
        reduced = sorted(self._sizes, key=self._sizes.__getitem__)
        left = self._left(reduced)
        # A secret that is smaller than an equal share stays exact, and leaves the others more.
        while len(reduced) > 1:
            if self.exact_size(reduced[0]) > max(left / len(reduced), SMALLEST_COPY):
                break
            left -= self.exact_size(reduced.pop(0))
        left = self._left(reduced)
        if not reduced or left < SMALLEST_COPY * len(reduced):
            raise self._refusal(min(self.room - left + SMALLEST_COPY * len(reduced), self._whole))
        return reduced, left

    def exact_size(self, index: int) -> int:
        """What it takes of the streams' bytes if it stays exact."""
        return self._sizes[index] - self._overhead(index)

    def load(self, index: int) -> Source:
        try:
            return sources.load(self.secrets[index], _MAX_ELEMENTS)
        except InputError as error:
            raise self.give_up(index, str(error)) from error

    def give_up(self, index: int, reason: str) -> _Unalterable:
        del self._sizes[index]
        self._reasons.append(f"{self.secrets[index].label} cannot be made smaller: {reason.rstrip('.')}.")
        return _Unalterable()

    def _left(self, reduced: list[int]) -> int:
        exact = [secret for index, secret in enumerate(self.secrets) if index not in reduced]
        return self.room - self._cost(exact, self.checksum) - sum(map(self._overhead, reduced))

    def _cost(self, secrets: list[Secret], checksum: bool) -> int:
        """The most that these take among other entries."""
        if len(secrets) == len(self.secrets):
            return self._whole
        return container.size_among_others(secrets, checksum)

    def _overhead(self, index: int) -> int:
        empty = _copy(self.secrets[index], Reduction(compact.verbatim(b""), ".sbs.avif", ""))
        length = len(varint(max(self.room, 0))) if len(self.secrets) > 1 else 0
        return len(container.pack([empty], False)) - 1 + length

    def _refusal(self, needed: int) -> DoesNotFit:
        reasons = " ".join(self._reasons[:3]) or "Text and files of other kinds than pictures and 3D data stay exact."
        return DoesNotFit(
            f"even made as small as possible, the secrets need {human_size(needed)}, "
            f"and there is room for {human_size(max(self.room, 0))}.\n{reasons}",
            needed,
            self.room,
        )


def _carry_out(plan: _Plan, progress: Progress | None) -> Fitted:
    reduced, left = plan.divide()
    secrets, losses = list(plan.secrets), {}
    resolutions: dict[pictures.Size, int] = {}
    for done, index in enumerate(reduced):
        secret = secrets[index]
        pulse = _pulse(progress, f"fitting {secret.label}", done, len(reduced))
        pulse()
        share = left // (len(reduced) - done)
        if plan.exact_size(index) <= share:  # the earlier ones left enough
            left -= plan.exact_size(index)
            continue
        source = plan.load(index)
        try:
            reduction = _reduce(source, share, pulse, resolutions)
        except InputError as error:
            raise plan.give_up(index, str(error)) from error
        if reduction is None:
            raise plan.give_up(index, "no copy of it is small enough")
        left -= len(reduction.stream)
        secrets[index] = _copy(secret, reduction)
        sizes = f"from {human_size(len(secret.data))} to {human_size(len(reduction.stream))}"
        arrives = f" and arrives as {secrets[index].name}" if secrets[index].name else ""
        losses[index] = f"{secret.label} was reduced {sizes}{arrives}: {reduction.loss}."
    return Fitted(secrets, [losses[index] for index in sorted(losses)])


def _reduce(source: Source, room: int, pulse: Pulse, resolutions: dict[pictures.Size, int]) -> Reduction | None:
    if isinstance(source, Photo):
        return pictures.reduce(source, room, pulse, resolutions)
    from undertint.payload.reducing import grids, shapes  # they load numba

    return grids.reduce(source, room, pulse) if isinstance(source, Grid) else shapes.reduce(source, room, pulse)


def _copy(secret: Secret, reduction: Reduction) -> Secret:
    data = compact.expand(reduction.stream)
    if secret.kind in ("image", "array"):
        return Secret(secret.kind, "", data, True, reduction.stream)
    return Secret("file", _stem(secret) + reduction.suffix, data, True, reduction.stream)


def _stem(secret: Secret) -> str:
    stem = re.sub(r"(?<=.)\.(nii\.gz|[a-z][a-z0-9]{1,4})$", "", secret.name, flags=re.IGNORECASE) or "secret"
    return stem.encode()[:_STEM_BYTES].decode(errors="ignore")


def _pulse(progress: Progress | None, stage: str, done: int, total: int) -> Pulse:
    trials = itertools.count()
    # Nobody knows how many trials a search takes, so the bar only closes in on the end of this secret's part.
    return lambda: report(progress, stage, (done + 1 - 0.85 ** next(trials)) / total)
