"""The interface of objects: byte strings that are kept under names.

A shared store keeps its tables as objects, and a catalog's files are read as objects. Neither needs
to know whether they lie in a folder, in a bucket or on a web server. A name is a path with slashes.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.table_store import Room

SUFFIX = ".gridsolve"
"""The name of every object of a store ends with this."""
MAGIC = b"gridsolve object"
"""Every object of a store begins with these bytes."""
CHUNK_BYTES = 1 << 20
"""A stream reads this much at a time."""


class Body(NamedTuple):
    """The bytes of one object, as they arrive."""

    start: int
    """The offset of the first chunk. It is 0 if a server ignored the offset that was asked for."""
    total: int | None
    """The length of the whole object, if it is known in advance."""
    chunks: Iterator[bytes]


class Missing(Exception):
    """No object of that name can be read."""


class Broken(Exception):
    """A transfer failed, and another attempt may succeed."""

    def __init__(self, reason: str, wait_seconds: float = 0) -> None:
        super().__init__(reason)
        self.wait_seconds = wait_seconds
        """How long the server asks to be left alone."""


class ReadableObjects(ABC):
    """A place from which objects can be read, if their names are known."""

    address: str
    """Where the objects are. It holds no secret, so it may be shown."""

    @abstractmethod
    def stream(self, name: str, offset: int) -> AbstractContextManager[Body]:
        """Open an object to read it from `offset` to its end.

        Raises Missing if there is no such object, and Broken if the caller should try again.
        """


class Objects(ReadableObjects):
    """A place where objects can also be written and listed. Each appears whole or not at all."""

    is_remote = False

    @abstractmethod
    def read(self, name: str, start: int = 0, length: int | None = None) -> bytes | None:
        """Return a part of an object, or None if there is no such object.

        The part is shorter than `length` only where the object ends.
        """

    @abstractmethod
    def write(self, name: str, parts: Sequence[Buffer], replace: bool = False) -> None:
        """Store the parts as one object. Without `replace`, an existing object stays as it is."""

    @abstractmethod
    def sizes(self, folder: str) -> dict[str, int]:
        """Return the size of each object directly in a folder, by the last part of its name."""

    @abstractmethod
    def folders(self, folder: str) -> list[str]:
        """Return the names of the folders directly in a folder."""

    @abstractmethod
    def make_folder(self, folder: str) -> None: ...

    @abstractmethod
    def delete(self, name: str) -> None: ...

    @abstractmethod
    def room(self) -> Room:
        """Return how much more can be stored here."""

    @abstractmethod
    def settle(self, folder: str) -> None:
        """Make a folder's list of objects outlive a power cut, and clear up after dead writers."""

    def has(self, name: str) -> bool:
        return self.read(name, 0, 1) is not None

    @contextmanager
    def stream(self, name: str, offset: int) -> Iterator[Body]:
        if not self.has(name):
            raise Missing
        yield Body(offset, None, self._chunks(name, offset))

    def _chunks(self, name: str, offset: int) -> Iterator[bytes]:
        while chunk := self.read(name, offset, CHUNK_BYTES):
            yield chunk
            offset += len(chunk)
        if chunk is None:
            raise Missing
