"""numba for a short-lived process. Importing this loads numba."""

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class _Cache(FunctionCache):
    """numba sets up its whole compiler before it looks in the cache. Compiled loops need only its runtime."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        ready = copy.copy(context)
        ready.refresh = lambda: None
        return super().load_overload(signature, ready)


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Like `njit(cache=True, nogil=True)`, but half a second sooner. For loops over arrays, called from Python."""
    dispatcher: Any = njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        dispatcher._cache = _Cache(function)
    return dispatcher
