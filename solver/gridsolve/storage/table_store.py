"""Where one table's records live. `lmdb_store` and `shared.store` are the two kinds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import Table

NO_PROGRESS = {"phase": "discovering", "done": 0, "total": 0, "steps": 0, "seconds": 0.0}

Steps = Mapping[bytes, Sequence[bytes]]
"""The kinds of records that go with each kind of receipt, DISCOVERED and SOLVED."""


class Unfinished(NamedTuple):
    header: Fields
    settings: Fields
    progress: Fields


class Room(NamedTuple):
    free_bytes: float
    device: int | None
    """The file system, if it is one of this machine's."""


class WorkerAccess(Protocol):
    """What a task gets of a table. It travels with each task, so it is small and holds no secret."""

    @property
    def is_shared(self) -> bool:
        """Whether it works on other machines too."""

    @property
    def is_remote(self) -> bool:
        """Whether each read waits for a server."""

    def require_visible(self) -> None:
        """Raises Unavailable on a machine that does not see the table."""

    def read(self, key: bytes) -> Buffer: ...

    def receipt(self, key: bytes) -> Fields | None:
        """The receipt of a step that someone else has finished meanwhile."""

    def keep(self, key: bytes, receipt: Fields, records: Mapping[bytes, Buffer]) -> list[Buffer]:
        """Store a step's records, or else return them for the driver to commit."""


class TableWriter(Protocol):
    """The driver's side of a solve."""

    progress: Fields
    """As the last run left it."""

    def receipts(self, kind: bytes) -> dict[int, Fields]:
        """Of the shards that have finished a step."""

    def commit(self, records: Mapping[bytes, Buffer | Fields], progress: Fields) -> None:
        """Take receipts, the records that workers returned, and at last the summary. It may be given none."""


class TableStore(ABC):
    """Making one touches nothing. Its methods raise BadRecord for damage."""

    name: str
    """As `TableId.folder_name` gives it."""
    where: str
    arguments: Sequence[str] = ()
    """What a suggested command needs in order to find it, beside --data."""
    allows_two_writers: bool

    @property
    @abstractmethod
    def exists(self) -> bool: ...

    @property
    @abstractmethod
    def is_sealed(self) -> bool: ...

    @property
    @abstractmethod
    def is_busy(self) -> bool:
        """Whether a solve is running."""

    @property
    @abstractmethod
    def size(self) -> int:
        """In bytes."""

    @abstractmethod
    def open(self) -> Table:
        """The table, which is sealed."""

    @abstractmethod
    def unfinished(self) -> Unfinished: ...

    def described(self) -> tuple[Fields, Fields]:
        """The header and the settings, finished or not."""
        if self.is_sealed:
            table = self.open()
            return table.header, table.settings
        return self.unfinished()[:2]

    @abstractmethod
    def salvaged_header(self) -> Fields:
        """The header, read without relying on any other part of the table."""

    @abstractmethod
    def worker_access(self, header: Fields) -> WorkerAccess: ...

    # Writing

    @abstractmethod
    def room(self) -> Room:
        """Refuses a place that cannot be written, and changes nothing."""

    @abstractmethod
    def locked(self) -> AbstractContextManager[None]:
        """Whatever checks, writes, salvages or replaces the table is called inside this."""

    @abstractmethod
    def check_unfinished(self) -> None:
        """Look for damage that would make writing unsafe."""

    @abstractmethod
    def writing(self, header: Fields, settings: Fields) -> AbstractContextManager[TableWriter]:
        """Start the table or go on with it. Leaving without an error seals it."""

    @abstractmethod
    def salvage(self, header: Fields, settings: Fields, steps: Steps) -> bool:
        """Make it an unfinished table that has only those of these steps whose checksums hold.

        If none holds, it changes nothing and returns False: the records may be sound ones of
        another header.
        """

    @abstractmethod
    def replacement(self) -> "TableStore":
        """Where a repair solves the table afresh, out of sight of every other command."""

    @abstractmethod
    def take_replacement(self) -> None:
        """Become the replacement, which is sealed. A kill leaves a table that `--repair` finishes."""

    @abstractmethod
    def delete(self) -> None:
        """Delete the table, and any replacement that a stopped repair left."""

    # From just before a table is sealed until it is exported, the run's settings are kept beside it.

    @abstractmethod
    def pending_export(self) -> Fields | None:
        """Empty if the settings cannot be read."""

    @abstractmethod
    def set_pending_export(self, settings: Fields | None) -> None: ...
