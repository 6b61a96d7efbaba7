"""A folder of objects that are added one after another, and never changed.

An object's name is its place in the series and a random number, so that two writers never choose
the same. Its content is MAGIC, and then a record whose checksum is seeded with that name.
"""

import re
import secrets
from collections.abc import Iterable

from gridsolve.errors import BadRecord
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.objects.base import MAGIC, SUFFIX, Objects

_NAME = re.compile(rf"[0-9a-f]{{12}}-[0-9a-f]{{16}}{re.escape(SUFFIX)}")


class Series:
    def __init__(self, objects: Objects, folder: str) -> None:
        self._objects = objects
        self._folder = folder
        self._next_place: int | None = None

    @property
    def size(self) -> int:
        return sum(self._objects.sizes(self._folder).values())

    def names(self) -> list[str]:
        """Return the names of the objects, the oldest first."""
        return sorted(filter(_NAME.fullmatch, self._objects.sizes(self._folder)))

    def read(self, name: str) -> Fields:
        """Raises BadRecord if the object is damaged, or has just been deleted."""
        where = f"{self._objects.address}/{self._folder}/{name}"
        if (data := self._objects.read(f"{self._folder}/{name}")) is None:
            raise BadRecord(f"{where} is missing")
        try:
            return lmdb_file.unpack(0, name.encode(), data.removeprefix(MAGIC))
        except BadRecord:
            raise BadRecord(f"{where} fails its checksum") from None

    def add(self, fields: Fields) -> str:
        """Store an object after all the others, and return its name."""
        if self._next_place is None:
            places = (int(name.partition("-")[0], 16) for name in self.names())
            self._next_place = max(places, default=0) + 1
        name = f"{self._next_place:012x}-{secrets.token_hex(8)}{SUFFIX}"
        self._next_place += 1
        record = lmdb_file.pack(0, name.encode(), fields)
        self._objects.write(f"{self._folder}/{name}", [MAGIC, record])
        return name

    def delete(self, names: Iterable[str]) -> None:
        """Delete some objects, but only once those that are added would outlive a power cut."""
        self._objects.settle(self._folder)
        for name in names:
            self._objects.delete(f"{self._folder}/{name}")

    def clear(self) -> None:
        """Delete all the objects, and the folder if that empties it."""
        self.delete(self.names())
        self._objects.settle(self._folder)
