"""Keeps parcels, the arrays that one task sends to another, while they are on their way.

All that one task sends is one object, and each receiver reads only its own part of it. Parcels can
be made again from the table, so none needs to outlive its run. Only those of checkpoints do, in a
depot of their own.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xxhash

from gridsolve.core.kernel import Parcel
from gridsolve.errors import Unavailable
from gridsolve.storage.objects.base import MAGIC, SUFFIX, Objects

_ALIGNMENT = 8


class LostParcel(Unavailable):
    """A parcel is missing from its depot, or fails its checksum."""


class Deposit(NamedTuple):
    """Where a parcel lies in a depot."""

    name: str
    start: int
    length: int
    checksum: int
    arrays: list[tuple[str, tuple[int, ...]]]
    """The type and the shape of each of its arrays."""


@dataclass(frozen=True)
class Depot:
    objects: Objects
    folder: str

    def put(self, name: str, parcels: Mapping[int, Parcel]) -> dict[int, Deposit]:
        """Store some parcels as one object."""
        parts: list[bytes | memoryview] = [MAGIC]
        deposits, end = {}, len(MAGIC)
        for receiver, parcel in parcels.items():
            start, checksum = end, xxhash.xxh3_64()
            for array in parcel:
                data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
                for part in (data, bytes(-len(data) % _ALIGNMENT)):
                    parts.append(part)
                    checksum.update(part)
                    end += len(part)
            arrays = [(array.dtype.str, array.shape) for array in parcel]
            deposits[receiver] = Deposit(name, start, end - start, checksum.intdigest(), arrays)
        self.objects.write(self._object(name), parts)
        return deposits

    def get(self, deposit: Deposit) -> Parcel:
        name = self._object(deposit.name)
        data = self.objects.read(name, deposit.start, deposit.length)
        if data is None or xxhash.xxh3_64_intdigest(data) != deposit.checksum:
            raise LostParcel(
                f"{self.objects.address}/{name}, which a worker has just written, is missing or "
                "damaged. All committed work is kept: run the command again."
            )
        arrays, start, writable = [], 0, bytearray(data)  # Numba compiles anew for read-only ones.
        for kind, shape in deposit.arrays:
            array = np.frombuffer(writable, kind, math.prod(shape), start)
            arrays.append(array.reshape(shape))
            start += array.nbytes + -array.nbytes % _ALIGNMENT
        return arrays

    def put_note(self, name: str, record: bytes) -> None:
        """Store a record about other objects, once those are sure to outlive a power cut."""
        self.objects.settle(self.folder)
        self.objects.write(self._object(name), [MAGIC, record])

    def note(self, name: str) -> bytes:
        """Return such a record, which is empty if it is gone."""
        return (self.objects.read(self._object(name)) or b"").removeprefix(MAGIC)

    def delete(self, name: str) -> None:
        self.objects.delete(self._object(name))

    def names(self) -> list[str]:
        return [name.removesuffix(SUFFIX) for name in self.objects.sizes(self.folder)]

    def clear(self, prefix: str = "") -> None:
        """Delete all the objects whose names begin so."""
        self.delete_all(name for name in self.names() if name.startswith(prefix))

    def delete_all(self, names: Iterable[str]) -> None:
        """Delete some objects, and the folder if that empties it."""
        for name in names:
            self.delete(name)
        self.objects.settle(self.folder)

    def _object(self, name: str) -> str:
        return f"{self.folder}/{name}{SUFFIX}"
