"""From folders, pictures and manifests to one job a picture, each with an output of its own."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from undertint.batch import manifest
from undertint.errors import InputError
from undertint.imaging.formats import FORMAT_OF_SUFFIX
from undertint.payload import saving

MANIFESTS = {".csv", ".tsv", ".txt"}


@dataclass(frozen=True, slots=True)
class Job:
    picture: Path
    output: Path | None = None  # as a manifest names it; else with no suffix, which `encode` adds for the format
    named: bool = False  # whether a manifest named the output
    secrets: tuple[str | Path, ...] = field(default=(), repr=False)


def plan(sources: Sequence[Path], folder: Path | None, needs_output: bool) -> list[Job]:
    """The jobs, in an order and with outputs that a second run on the same sources repeats. All paths are absolute."""
    found: list[tuple[Job, Path]] = []  # each with its place under the output folder
    if folder is not None and folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder.\nName another place with -o")
    for source in sources:
        if source.is_dir():
            if folder is not None and source.resolve() == folder.resolve():
                raise InputError(f"{folder} holds the pictures, so it cannot take the results too")
            base = source if len(sources) == 1 else source.parent
            found += [(Job(path), path.relative_to(base)) for path in _pictures(source, skip=folder)]
        elif source.suffix.lower() in MANIFESTS:
            for row in manifest.read(source):
                output = (folder or source.parent) / row.output if row.output and needs_output else None
                found.append((Job(row.picture, output, output is not None, row.secrets), Path(row.picture.name)))
        elif source.exists():
            found.append((Job(source), Path(source.name)))
        else:
            raise InputError(f"there is no folder, manifest or picture at {source}")
    if not found:
        raise InputError(f"there are no pictures in {', '.join(map(str, sources))}")
    return list(_with_outputs(found, folder)) if needs_output else [job for job, _ in found]


def _pictures(folder: Path, skip: Path | None) -> Iterator[Path]:
    """All pictures below `folder`, but for hidden ones (macOS leaves `._name.jpg` beside each) and earlier results."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot list {error.filename}: {error.strerror}")

    results = skip and skip.resolve()
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name).resolve() != results)
        for name in sorted(names):
            if name[0] != "." and Path(name).suffix.lower() in FORMAT_OF_SUFFIX:
                yield Path(parent, name)


def _with_outputs(found: list[tuple[Job, Path]], folder: Path | None) -> Iterator[Job]:
    """a.jpg gives a; beside a.png they give a-jpg and a-png; the same picture again gives a-2."""
    named = Counter(_folded(job.output) for job, _ in found if job.output)
    if twice := next((job.output for job, _ in found if job.output and named[_folded(job.output)] > 1), None):
        raise InputError(f"two rows have the same output, {twice}")
    taken = Counter(_folded(job.output.parent / job.output.stem) for job, _ in found if job.output) + named
    stems = Counter(_folded(place.parent / place.stem) for place in {place for _, place in found})
    for job, place in found:
        if job.named:
            yield job
            continue
        if folder is None:
            raise InputError("the results have no place to go.\nName a folder with -o")
        shared = stems[_folded(place.parent / place.stem)] > 1
        output = wanted = folder / place.parent / (f"{place.stem}-{place.suffix[1:]}" if shared else place.stem)
        while taken[_folded(output)]:
            taken[_folded(wanted)] += 1
            output = wanted.with_name(f"{wanted.name}-{taken[_folded(wanted)]}")
        taken[_folded(output)] += 1
        yield replace(job, output=output)


def _folded(path: Path) -> str:
    return saving.folded(os.path.normpath(path))
