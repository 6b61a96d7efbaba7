"""Tunes glibc's allocator for large arrays. With another C library, these do nothing."""

import ctypes
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def reuse_freed_arrays() -> None:
    """Mapping each afresh costs a tenth of a solve in page faults."""
    _call("mallopt", _M_MMAP_THRESHOLD, 32 << 20)
    _call("mallopt", _M_TRIM_THRESHOLD, 64 << 20)


def release_gaps() -> None:
    """Give back the free pages that lie between arrays still in use."""
    _call("malloc_trim", 0)


def _call(function: str, *arguments: int) -> None:
    with suppress(AttributeError, OSError):
        getattr(ctypes.CDLL(None), function)(*arguments)
