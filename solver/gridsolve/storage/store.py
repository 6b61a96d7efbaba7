"""The life cycle that tables and proofs share, wherever they are kept.

A store is made with a header that says what it holds. It is then written under its lock, may be
stopped and taken up again, is listed by `status`, and is at last deleted.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress

from gridsolve.core.ids import SolutionId
from gridsolve.errors import BadRecord
from gridsolve.storage.lmdb.lmdb_file import Fields

_OF_THE_MACHINES = "workers", "memory", "address", "ray"


def portable(settings: Fields) -> Fields:
    """Return the settings that a shared store keeps. A run may go on with other machines."""
    return {name: value for name, value in settings.items() if name not in _OF_THE_MACHINES}


class Store(ABC):
    """The records of one table, or of the proofs of one grid.

    Making this object touches nothing. Its methods raise BadRecord for damage.
    """

    name: str
    """The `folder_name` of what it should hold."""
    where: str
    """Its path or address, for messages."""
    arguments: Sequence[str] = ()
    """The arguments beside --data that a suggested command needs in order to find it."""

    @property
    @abstractmethod
    def exists(self) -> bool: ...

    @property
    @abstractmethod
    def is_busy(self) -> bool:
        """Whether a run is writing it now."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The bytes that it takes."""

    @abstractmethod
    def salvaged_header(self) -> Fields:
        """Read the header without relying on any other record."""

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Keep other writers out. Whatever checks, writes or replaces the store runs in this."""

    @abstractmethod
    def delete(self) -> None:
        """Delete all that gridsolve made here, and nothing else."""

    def identify(self) -> SolutionId | None:
        """Return the id of what this store was made for, or None if damage hides that.

        A user's copy gives the id of its original, whose `folder_name` is not the copy's name.
        """
        with suppress(BadRecord, OSError, KeyError):
            return SolutionId.from_header(self.salvaged_header())
        return None
