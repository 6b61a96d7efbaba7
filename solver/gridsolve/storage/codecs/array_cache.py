"""A cache with a limit in bytes, so that what is read often is unpacked only once."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from numpy.typing import NDArray

from gridsolve.storage.codecs import heap

Arrays = TypeVar("Arrays", bound=Sequence[NDArray[Any]])

_GAPS_SHARE = 0.1
"""The gaps that evicted arrays leave may take this share of the cache's size."""


class ArrayCache:
    """Holds lists of arrays, and evicts the least recently used. Threads may share it."""

    def __init__(self) -> None:
        self._arrays: OrderedDict[object, Any] = OrderedDict()
        self._bytes = 0
        self._gaps = heap.Gaps()
        self._lock = threading.Lock()

    def get(self, key: object, make: Callable[[], Arrays], most_bytes: int) -> Arrays:
        """Return the arrays of `key`, calling `make` if they are not in the cache."""
        with self._lock:
            if key in self._arrays:
                self._arrays.move_to_end(key)
                known: Arrays = self._arrays[key]
                return known
        # The lock is not held meanwhile, so another thread may make and store the same arrays.
        arrays = make()
        with self._lock:
            if self._arrays.setdefault(key, arrays) is arrays:
                self._bytes += sum(array.nbytes for array in arrays)
        self.shrink(most_bytes)
        return arrays

    def shrink(self, most_bytes: int) -> None:
        """Evict arrays until those that are left take less than `most_bytes`."""
        evicted = 0
        with self._lock:
            while self._arrays and self._bytes >= most_bytes:
                size = sum(array.nbytes for array in self._arrays.popitem(last=False)[1])
                self._bytes -= size
                evicted += size
        self._gaps.add(evicted, _GAPS_SHARE * most_bytes)
