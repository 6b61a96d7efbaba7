"""Tunes glibc's allocator for large arrays. With another C library, these do nothing."""

import ctypes
from contextlib import suppress

# These are the numbers of two options of `mallopt`, from malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def reuse_freed_arrays() -> None:
    """Keep freed memory for the next array. Mapping each afresh costs a tenth of a solve."""
    _call("mallopt", _M_MMAP_THRESHOLD, 32 << 20)
    _call("mallopt", _M_TRIM_THRESHOLD, 64 << 20)


def release_gaps() -> None:
    """Give back the free pages that lie between arrays still in use."""
    _call("malloc_trim", 0)


def _call(function: str, *arguments: int) -> None:
    """Call a function of the C library, if it has one of that name."""
    with suppress(AttributeError, OSError):
        getattr(ctypes.CDLL(None), function)(*arguments)
