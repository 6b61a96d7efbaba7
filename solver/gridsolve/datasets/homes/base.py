"""What a catalog needs of the place where its files lie. A file's name is its path from there."""

import hashlib
import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import BinaryIO, cast

from gridsolve.storage.codecs.blocks import Buffer

STAGED = ".staged"
PART = ".part"
"""A staging folder holds only files with these endings: whole ones, and those being written."""
PATIENCE_SECONDS = 3600
"""How long to wait for another process that is writing the same catalog."""


class Home(ABC):
    """It can be pickled, so that workers can write there too."""

    address: str

    def __str__(self) -> str:
        return self.address

    # Reading

    @abstractmethod
    def has(self, name: str) -> bool:
        """Say whether a name is taken, by a file or by anything else."""

    @abstractmethod
    def size(self, name: str) -> int | None:
        """Return the length of a file, or None if there is no such file that can be read."""

    @abstractmethod
    def open(self, name: str) -> BinaryIO: ...

    @abstractmethod
    def find(self, pattern: str) -> list[str]:
        """Return the names of the files that match a glob pattern, in order."""

    def read(self, name: str, most_bytes: int) -> bytes | None:
        """Return the start of a file, or None if it cannot be read."""
        if self.size(name) is None:
            return None
        with self.open(name) as file:
            return file.read(most_bytes)

    def sha256(self, name: str) -> str:
        with self.open(name) as file:
            return hashlib.file_digest(cast(io.BufferedIOBase, file), "sha256").hexdigest()

    def holds(self, name: str, length: int, sha256: str) -> bool:
        """Say whether a file has exactly these contents."""
        return self.size(name) == length and self.sha256(name) == sha256

    # Writing

    @abstractmethod
    def require_writable(self) -> int | None:
        """Refuse a place that cannot be written. Returns its device, if it is of this machine."""

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Keep all other writers of the catalog out, after waiting for the one that is at work."""

    @abstractmethod
    def write(self, name: str, content: Buffer) -> None:
        """Put a file in place in one step. The caller knows that any file there is ours."""

    @abstractmethod
    def move(self, sources: Mapping[str, str]) -> None:
        """Give files new names. Each key is a new name, and its value is the old one.

        A file may keep its old name too, so the caller then discards or replaces that.
        """

    @abstractmethod
    def remove(self, name: str, is_ours: Callable[[str], bool]) -> None:
        """Remove a file if it passes the test, and any folders of datasets that this empties."""

    # Staging folders

    @abstractmethod
    def claim(self, folder: str) -> str:
        """Make a staging folder if need be, and return its name, which may differ from this."""

    @abstractmethod
    def stage(self, name: str, content: Buffer) -> None:
        """Write a file in a staging folder. It appears whole or not at all."""

    @abstractmethod
    def discard(self, folder: str) -> None:
        """Remove a staging folder with all that we put in it."""

    @abstractmethod
    def is_reachable(self, folder: str, token: str) -> bool:
        """Say whether this machine sees the staging folder in which the driver has put a file."""
