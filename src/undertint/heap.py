"""Keeping glibc from holding on to freed arrays, in processes that are ours alone. Elsewhere this does nothing."""

import ctypes
import platform

_M_ARENA_MAX = -8  # from malloc.h
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share() -> None:
    """One heap for all threads, or each keeps what the others cannot reuse."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)


def trim() -> None:
    """Give the heap's holes back to the system. Over hundreds of pictures they add up."""
    if _glibc:
        _glibc.malloc_trim(0)
