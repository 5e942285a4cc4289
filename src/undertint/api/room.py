"""How much a cover holds, how much a secret needs, and what to do when it needs more."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from undertint.api.choices import LEVELS, METHODS, Choices, FilePath, load_method
from undertint.api.threads import one_blas_thread
from undertint.errors import DoesNotFit, InputError, UndertintError
from undertint.imaging import writing
from undertint.imaging.picture import Picture
from undertint.imaging.reading import PictureSource, load
from undertint.methods.contract import Options
from undertint.payload import container
from undertint.payload.limits import human_size
from undertint.payload.secrets import Secret, SecretData, gather
from undertint.progress import Progress, report

RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7, 1.0)  # offered when the adaptive method's own limit is too low
_SURVIVING = {"edit": " that survive an edit", "messenger": " that survive a messenger", "file": ""}


def capacity(
    cover_image: PictureSource,
    *,
    method: str = "neural",
    survive: str | None = None,
    format: str | None = None,
    max_rate: float | None = None,
    model: FilePath | None = None,
) -> int:
    """How many random bytes fit in the cover, as one secret with an ordinary name. What compresses may be longer."""
    return capacity_for(load(cover_image), Choices(method, survive, format, max_rate, model))


def size_of(secret_data: SecretData, encryption: bool = True) -> int:
    """The bytes that the secrets count against a `capacity`, after compression."""
    secrets = gather(secret_data)
    return counted_size(secrets, container.pack(secrets, checksum=not encryption))


def capacity_for(cover: Picture, choices: Choices) -> int:
    return usable(_longest_message(cover, choices))


def capacities(cover: Picture, asked: Choices, others: bool, progress: Progress | None) -> list[dict[str, Any]]:
    """The capacity with the asked setting, then with each other level and method that can write this cover."""
    makers: list[Callable[[], Choices]] = [lambda: asked]
    if others:
        makers += [partial(replace, asked, survive=level) for level in asked.levels()[1:]]
        makers += [partial(Choices, method, format=asked.format) for method in METHODS if method != asked.method]
    rows: list[dict[str, Any]] = []
    for done, make in enumerate(makers):
        report(progress, "measuring", done / len(makers))
        try:
            choices = make()
            options = choices.options(cover)
            holds = capacity_for(cover, choices)
        except InputError:
            if not rows:
                raise
            continue  # a combination that encode refuses
        rows.append(
            {"method": choices.method, "survives": options.survive, "format": options.format, "capacity": holds}
        )
    return rows


def usable(message_bytes: int) -> int:
    """A message's length, less the allowance for framing and a name that `capacity` keeps back."""
    return container.room(message_bytes)


def counted_size(secrets: Sequence[Secret], message: bytes) -> int:
    return max(usable(len(message)), min(len(message), sum(len(secret.data) for secret in secrets)))


def too_large(
    cover: Picture,
    secrets: Sequence[Secret],
    message: bytes,
    choices: Choices,
    holds: int,
    checksum: bool,
    why_unfit: str | None,
) -> DoesNotFit:
    """The refusal: both sizes, and only those ways out that hold the message.

    `holds` is the longest message, and `why_unfit` is what stopped `fit`, if that was tried.
    """
    from undertint.payload import fitting

    options = choices.options(cover)
    needed, available = counted_size(secrets, message), usable(holds)
    sizes = human_size(needed), human_size(available)
    if sizes[0] == sizes[1]:
        sizes = f"{needed:,} bytes", f"{available:,} bytes"
    subject = f"{secrets[0].label} needs" if len(secrets) == 1 else f"the {len(secrets)} secrets need"
    if holds > 0:
        held = f"holds {sizes[1]}{_SURVIVING[options.survive]}"
        if choices.method == "adaptive":
            held += " at this rate" if choices.max_rate else " at the default rate"
    else:
        flattened = options.survive != "file" and cover.transparent  # an app paints over what is hidden there
        lack = "too transparent" if flattened else "too plain"
        held = "({} x {}) is too small or {} to hold any secret this way".format(*cover.size, lack)
    ways = list(_roomier_settings(cover, len(message), choices, options))
    if why_unfit is None and fitting.can_fit(secrets, holds, checksum):
        ways.append("A reduced copy fits: add --fit")
    cause = f"{subject} {sizes[0]}, but {cover.name} {held}."
    if why_unfit is not None:
        cause += f" No reduced copy is small enough.\n{why_unfit}"
    lines = [cause, *(ways or ["Use a larger photo or a smaller secret." if holds > 0 else "Use another photo."])]
    return DoesNotFit("\n".join(lines), needed, available)


def _roomier_settings(cover: Picture, length: int, choices: Choices, options: Options) -> Iterator[str]:
    """The nearest setting of the same method that holds the message, or failing that, the lsb method."""
    lossless = options.format if options.format in writing.LOSSLESS else "png"
    rename = "" if lossless == options.format else " and name the output .png"
    candidates: list[tuple[Choices, str]] = []
    if choices.method == "adaptive":
        candidates += [
            (
                replace(choices, max_rate=rate),
                f"At a rate that is easier to detect it holds {{}}: add --max-rate {rate}",
            )
            for rate in RATES
            if rate > (choices.max_rate or 0)
        ]
    if choices.method == "neural":
        higher = LEVELS[LEVELS.index(options.survive) + 1 :]
        if "messenger" in higher:
            advice = "If nobody crops or edits the picture it holds {}: use --survive messenger"
            candidates.append((replace(choices, survive="messenger"), advice))
        if "file" in higher or rename:
            advice = f"Send the picture as a file and it holds {{}}: add --survive file{rename}"
            candidates.append((replace(choices, survive="file", format=lossless), advice))
    if choices.method != "lsb":
        advice = f"As a file that is easy to detect it holds {{}}: use --method lsb{rename}"
        candidates.append((Choices("lsb", format=lossless), advice))
    for candidate, advice in candidates:
        try:
            holds = _longest_message(cover, candidate)
        except UndertintError:  # a level that this model lacks, say
            continue
        if holds >= length:
            yield advice.format(human_size(usable(holds)))
            return


@one_blas_thread()
def _longest_message(cover: Picture, choices: Choices) -> int:
    return load_method(choices.method).capacity(cover, choices.options(cover))
