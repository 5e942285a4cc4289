"""Runs one request's work in a thread, and streams its progress and outcome. Nothing outlives the request."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Generic, TypeVar

from fastapi import Depends
from pydantic import BaseModel, Field

from undertint.progress import Progress
from undertint.web.problems import Problem, explain

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")


class Update(BaseModel, Generic[Answer]):
    """One line of a reply. The last line has `result` or `problem`; those before it have `stage` and `done`."""

    stage: str | None = None
    done: float | None = Field(default=None, description="From 0 to 1.")
    result: Answer | None = None
    problem: Problem | None = None


class Job:
    def __init__(self) -> None:
        self._stopped = threading.Event()
        self._thread: asyncio.Future[None] | None = None

    async def run(self, task: Callable[[Asked, Progress], Answer], form: Asked) -> AsyncIterator[Update[Answer]]:
        loop = asyncio.get_running_loop()
        updates: asyncio.Queue[Update[Answer]] = asyncio.Queue()

        def progress(stage: str, done: float) -> bool:
            loop.call_soon_threadsafe(updates.put_nowait, Update(stage=stage, done=done))
            return not self._stopped.is_set()

        def work() -> None:
            try:
                outcome = Update(result=task(form, progress))
            except Exception as error:
                outcome = Update(problem=explain(error))
            loop.call_soon_threadsafe(updates.put_nowait, outcome)

        self._thread = loop.run_in_executor(None, work)
        while (update := await updates.get()).stage is not None:
            yield update
        yield update

    async def stop(self) -> None:
        """Cancels the work at its next report, and waits: its place in the queue is free only then."""
        self._stopped.set()
        if self._thread is not None:
            await self._thread


async def _job() -> AsyncIterator[Job]:
    job = Job()
    try:
        yield job
    finally:  # Reached when the reply ends, and when the client hangs up.
        await job.stop()


RequestJob = Annotated[Job, Depends(_job)]
