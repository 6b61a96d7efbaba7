"""A cache of unpacked arrays with a limit in bytes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from numpy.typing import NDArray

Arrays = TypeVar("Arrays", bound=Sequence[NDArray[Any]])


class ArrayCache:
    """The least recently used go first. Threads may share it."""

    def __init__(self) -> None:
        self._arrays: OrderedDict[object, Any] = OrderedDict()
        self._bytes = 0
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
                self._bytes -= sum(array.nbytes for array in self._arrays.popitem(last=False)[1])
