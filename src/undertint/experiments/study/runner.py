"""Train whatever a study still lacks, on every device, and save each run as it ends."""

import math
import multiprocessing
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import torch

from undertint.errors import InputError
from undertint.experiments.study import cifar, pixel_maps, records, search, training
from undertint.experiments.study.plan import ARMS, PARTS, Run, Study
from undertint.experiments.study.records import Record

_data = lru_cache(maxsize=1)(cifar.load)


def find_devices(names: Sequence[str] = ()) -> list[torch.device]:
    """One entry for each run at a time. By default every GPU, or with none every core."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())] or ["mps"] * torch.mps.device_count()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    names = ["cuda:0" if name == "cuda" else name for name in names] or gpus or ["cpu"] * cores
    for name in names:
        if name not in ("cpu", *gpus):
            raise InputError(f"there is no device {name!r} here. Choose from: {', '.join(['cpu', *gpus])}")
    return [torch.device(name) for name in names]


def conduct(
    study: Study, data: Path, folder: Path, devices: list[torch.device], minutes: float = math.inf
) -> Iterator[Record]:
    """Yield each new run once it is saved. No run starts after `minutes`."""
    deadline = time.monotonic() + 60 * minutes
    _data.cache_clear()
    check(study)
    _check_fit(study, _data(data), folder)
    (folder / "runs").mkdir(parents=True, exist_ok=True)
    if not (records.load_all(folder) and (folder / pixel_maps.FILE).exists()):  # with no run yet, the data may change
        pixel_maps.save(folder, _data(data).train)

    def due(runs: list[Run]) -> Iterator[Run]:
        return (run for run in runs if not records.path_of(folder, run).exists() and time.monotonic() < deadline)

    with _workers(devices) as workers:
        for runs in stages(study, folder):
            if len(devices) == 1:
                yield from (_finish(run, data, folder, devices[0]) for run in due(runs))
            else:
                yield from _spread(due(runs), data, folder, workers)


def stages(study: Study, folder: Path) -> Iterator[list[Run]]:
    """The runs in order. A stage is worked out when it is asked for, from the runs saved by then."""
    for is_part, names in groupby(dict.fromkeys(study.parts), PARTS.__contains__):
        if not is_part:
            yield study.runs([ARMS[name] for name in names])
            continue
        for part in names:
            if part == "search":
                yield search.tuning_runs(study)
                yield study.runs(search.finalists(records.load_all(folder)))
            else:
                yield study.runs(PARTS[part])


def runs_left(study: Study, folder: Path) -> int:
    return len({run for runs in stages(study, folder) for run in runs if not records.path_of(folder, run).exists()})


def check(study: Study) -> None:
    for name in study.parts:
        if name not in PARTS and name not in ARMS:
            raise InputError(f"{name!r} is neither a part ({', '.join(PARTS)}) nor an arm ({', '.join(ARMS)})")
    if study.trials > search.MOST_TRIALS:
        raise InputError(f"--trials can be at most {search.MOST_TRIALS}: by then all of MixUp's settings are tried")


def _check_fit(study: Study, data: cifar.Cifar, folder: Path) -> None:
    if study.scale.images > len(data.train):
        raise InputError(f"--images can be at most {len(data.train):,}: the other training images are for validation")
    for saved in records.load_all(folder)[:1]:
        before, now = asdict(saved.run.scale) | {"data": saved.data_sha256}, asdict(study.scale) | {"data": data.sha256}
        if changes := [f"{name} {before[name]}, not {now[name]}" for name in now if before[name] != now[name]]:
            raise InputError(f"{folder} holds a study with {'; '.join(changes)}.\nResume it so, or choose another -o")


def _finish(run: Run, data: Path, folder: Path, device: torch.device) -> Record:
    """Train one run on one thread: separate runs use the cores better than threads within a run do."""
    torch.set_num_threads(1)
    checkpoint = records.checkpoint_of(folder, run, _data(data).sha256)
    try:
        record = training.train(run, _data(data), device, checkpoint)
    except torch.OutOfMemoryError as error:
        raise InputError(f"{device} ran out of memory. Name it fewer times in --devices, or lower --width") from error
    records.save(folder, record)
    checkpoint.unlink()
    return record


@contextmanager
def _workers(devices: list[torch.device]) -> Iterator[dict[ProcessPoolExecutor, torch.device]]:
    """A process for each device. It starts with its first run and serves all later ones."""
    spawn = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
    with ExitStack() as stack:
        try:
            yield {stack.enter_context(ProcessPoolExecutor(1, spawn)): device for device in devices}
        except BrokenProcessPool as error:
            raise InputError("a worker was killed, perhaps for lack of memory. Resume with fewer --devices") from error


def _spread(
    runs: Iterator[Run], data: Path, folder: Path, workers: dict[ProcessPoolExecutor, torch.device]
) -> Iterator[Record]:
    busy: dict[Future[Record], ProcessPoolExecutor] = {}
    while True:
        for worker in workers.keys() - busy.values():
            if run := next(runs, None):
                busy[worker.submit(_finish, run, data, folder, workers[worker])] = worker
        if not busy:
            return
        for finished in wait(busy, return_when=FIRST_COMPLETED).done:
            del busy[finished]
            yield finished.result()
