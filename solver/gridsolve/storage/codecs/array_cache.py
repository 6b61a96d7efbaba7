"""A cache of unpacked arrays with a limit in bytes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from numpy.typing import NDArray

from gridsolve.core.amounts import MB
from gridsolve.storage.codecs import heap

Arrays = TypeVar("Arrays", bound=Sequence[NDArray[Any]])

# Evicted arrays leave gaps in the heap, which would grow to over a third of the cache and break the memory budget.
# They are given back each time that this much has been evicted.
_GAPS_SHARE, _LEAST_GAPS_BYTES = 0.1, 32 * MB


class ArrayCache:
    """The least recently used go first. Threads may share it."""

    def __init__(self) -> None:
        self._arrays: OrderedDict[object, Any] = OrderedDict()
        self._bytes = self._evicted_bytes = 0
        self._lock = threading.Lock()

    def get(self, key: object, make: Callable[[], Arrays], most_bytes: int) -> Arrays:
        with self._lock:
            if key in self._arrays:
                self._arrays.move_to_end(key)
                known: Arrays = self._arrays[key]
                return known
        arrays = make()
        with self._lock:
            if self._arrays.setdefault(key, arrays) is arrays:
                self._bytes += sum(array.nbytes for array in arrays)
        self.shrink(most_bytes)
        return arrays

    def shrink(self, most_bytes: int) -> None:
        with self._lock:
            while self._arrays and self._bytes >= most_bytes:
                evicted = sum(array.nbytes for array in self._arrays.popitem(last=False)[1])
                self._bytes -= evicted
                self._evicted_bytes += evicted
            if self._evicted_bytes < max(_LEAST_GAPS_BYTES, _GAPS_SHARE * most_bytes):
                return
            self._evicted_bytes = 0
        heap.release_gaps()
