"""Tunes how memory is freed: by Python's collector, and by glibc's allocator for large arrays.

With another C library, the functions for the allocator do nothing.
"""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# These are the numbers of two options of `mallopt`, from malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_LEAST_GAPS_BYTES = 32_000_000
_YOUNG_COLLECTIONS_PER_FULL = 1000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Make full collections rare. Each walks through all that a driver knows of every shard."""
    thresholds = gc.get_threshold()
    gc.set_threshold(*thresholds[:2], _YOUNG_COLLECTIONS_PER_FULL)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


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
