"""Keeping BLAS on one thread while we work.

Our matrix products are small and come from several threads at once. BLAS's own pool spins as it waits for each of them,
which on a busy machine makes an encode many times slower.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

import numpy as np  # noqa: F401 - its BLAS must be loaded to be limited
from threadpoolctl import threadpool_limits

_lock, _limit, _callers = Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first caller in sets it and the last one out lifts it."""
    global _callers
    with _lock:
        _callers += 1
        if _callers == 1:
            _limit.enter_context(threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if _callers == 0:
                _limit.close()
