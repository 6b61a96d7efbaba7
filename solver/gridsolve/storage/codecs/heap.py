"""Tunes glibc's allocator for large arrays. With another C library, these do nothing."""

import ctypes
from contextlib import suppress

# These are the numbers of two options of `mallopt`, from malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_LEAST_GAPS_BYTES = 32_000_000


def reuse_freed_arrays() -> None:
    """Keep freed memory for the next array. Mapping each afresh costs a tenth of a solve."""
    _call("mallopt", _M_MMAP_THRESHOLD, 32 << 20)
    _call("mallopt", _M_TRIM_THRESHOLD, 64 << 20)


def release_gaps() -> None:
    """Give back the free pages that lie between arrays still in use."""
    _call("malloc_trim", 0)


class Gaps:
    """Counts the arrays that their holder frees, and gives their memory back from time to time.

    Otherwise they leave gaps in the heap, which would grow to over a third of what is held and
    break the memory budget.
    """

    def __init__(self) -> None:
        self._bytes = 0

    def add(self, freed_bytes: int, tolerated_bytes: float) -> None:
        self._bytes += freed_bytes
        if self._bytes >= max(_LEAST_GAPS_BYTES, tolerated_bytes):
            self._bytes = 0
            release_gaps()


def _call(function: str, *arguments: int) -> None:
    """Call a function of the C library, if it has one of that name."""
    with suppress(AttributeError, OSError):
        getattr(ctypes.CDLL(None), function)(*arguments)
