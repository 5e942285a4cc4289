"""Where the jobs run: processes on this machine, or a Dask cluster. Only a few jobs are out at any time."""

import signal
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Protocol

import loky

from undertint.batch.jobs import Job
from undertint.batch.tasks import Line, Task, failure
from undertint.errors import InputError, MissingExtra

# Each core has a process, so each library gets one thread, and glibc one heap: several would each keep their peak.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "MALLOC_ARENA_MAX"), "1"
)
IDLE_SECONDS = 10  # after which a process ends, also when its parent was killed
CONNECT_SECONDS = 30


class Pool(Protocol):
    crash: type[Exception]  # what a job's future raises when its worker has died

    def slots(self) -> int:
        """How many jobs can run at once."""

    def submit(self, task: Task, job: Job) -> Future[Line]: ...

    def close(self) -> None: ...


def start(count: int | None, scheduler: str | None, jobs: int) -> Pool:
    if scheduler is not None:
        if count is not None:
            raise InputError("a Dask cluster brings its own workers.\nDrop --workers or --scheduler")
        return _Cluster(scheduler)
    if count is not None and count < 1:
        raise InputError(f"the number of workers must be 1 or more, not {count}")
    return _Processes(min(count or loky.cpu_count(), jobs))


def run_all(pool: Pool, task: Task, jobs: Sequence[Job]) -> Iterator[tuple[Job, Line]]:
    """Each job's line, as it finishes."""
    waiting = deque(jobs)
    running: dict[Future[Line], Job] = {}
    suspects: list[Job] = []
    while waiting or running:
        for _ in range(min(2 * pool.slots() - len(running), len(waiting))):
            job = waiting.popleft()
            running[pool.submit(task, job)] = job
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job = running.pop(future)
            if (line := _line(future, pool)) is None:
                suspects.append(job)
            else:
                yield job, line
    # A crash takes the jobs beside it along. Run alone, only its cause fails again.
    for job in suspects:
        line = _line(pool.submit(task, job), pool)
        yield job, line or failure(job, "the worker died on this picture, perhaps for lack of memory")


def _line(future: Future[Line], pool: Pool) -> Line | None:
    try:
        return future.result()
    except pool.crash:
        return None
    except Exception as error:  # a task raises nothing, so it is the cluster that failed
        raise InputError(f"the workers failed: {error!r}. Run the batch again to resume it") from None


class _Processes:
    """loky, unlike multiprocessing, needs no `__main__` guard in the caller and sets the workers' environment."""

    crash: type[Exception] = BrokenExecutor

    def __init__(self, count: int) -> None:
        self._count = count
        self._executor = self._new_executor()

    def _new_executor(self) -> loky.ProcessPoolExecutor:
        leave_ctrl_c_to_the_parent = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
        return loky.ProcessPoolExecutor(self._count, timeout=IDLE_SECONDS, env=ONE_THREAD, **leave_ctrl_c_to_the_parent)

    def slots(self) -> int:
        return self._count

    def submit(self, task: Task, job: Job) -> Future[Line]:
        with _ctrl_c_held_back():
            try:
                return self._executor.submit(task, job)
            except BrokenExecutor:
                self._executor = self._new_executor()
                return self._executor.submit(task, job)

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A process that starts now inherits the mask, so no Ctrl-C makes it print a traceback before its initializer."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it would lift the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Cluster:
    """The scheduler gives a dead worker's jobs to the others."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise MissingExtra('--scheduler needs Dask. In the project\'s folder, run: pip install ".[dask]"') from None
        self.crash: type[Exception] = KilledWorker
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            self.close()
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        self._executor = self._client.get_executor(pure=False)

    def slots(self) -> int:
        try:
            return max(1, sum(self._client.nthreads().values()))
        except OSError as error:
            raise InputError(f"the Dask scheduler is gone: {error}. Run the batch again to resume it") from None

    def submit(self, task: Task, job: Job) -> Future[Line]:
        return self._executor.submit(task, job)

    def close(self) -> None:
        self._client.close()
