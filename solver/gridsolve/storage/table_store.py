"""Where one table's records live. `lmdb_store` and `shared.store` are the two kinds."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.store import Store
from gridsolve.storage.table import Table

if TYPE_CHECKING:
    from gridsolve.storage.depot import Depot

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
    """How a task reaches a table. It travels with each task, so it is small and has no secret."""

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
        """Return the receipt of a step, if another run has finished that step meanwhile."""

    def keep(self, key: bytes, receipt: Fields, records: Mapping[bytes, Buffer]) -> list[Buffer]:
        """Store a step's records, or else return them for the driver to commit."""


class TableWriter(Protocol):
    """The driver's side of a solve."""

    progress: Fields
    """The progress as the last run left it."""

    def receipts(self, kind: bytes) -> dict[int, Fields]:
        """Return the receipt of each shard that has finished this kind of step."""

    def commit(self, records: Mapping[bytes, Buffer | Fields], progress: Fields) -> None:
        """Store receipts, records that workers returned, or the summary. There may be none."""


class TableStore(Store):
    """The store of a table. It is sealed when the table is whole, and never written again."""

    allows_two_writers: bool
    """Whether two drivers may solve it at once without harm."""

    @property
    @abstractmethod
    def is_sealed(self) -> bool: ...

    def open(self) -> Table:
        """Open the table, which must be sealed."""
        return self.opener()()

    @abstractmethod
    def opener(self) -> Callable[[], Table]:
        """Return a function that opens the table, and that can be sent to a worker."""

    @abstractmethod
    def unfinished(self) -> Unfinished:
        """Read what describes a table that is not sealed."""

    def described(self) -> tuple[Fields, Fields]:
        """Return the header and the settings, whether or not the table is finished."""
        if self.is_sealed:
            table = self.open()
            return table.header, table.settings
        header, settings, _ = self.unfinished()
        return header, settings

    @abstractmethod
    def worker_access(self, header: Fields) -> WorkerAccess: ...

    def depot(self) -> "Depot | None":
        """Return where workers on any machine can leave parcels, if the store has such a place."""
        return None

    @abstractmethod
    def checkpoints(self) -> "Depot":
        """Return where an unfinished table keeps the checkpoints inside a layer that has cycles."""

    # Writing

    @abstractmethod
    def room(self) -> Room:
        """Return the free space, or refuse a place that cannot be written. It changes nothing."""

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
        """Return where a repair solves the table afresh, out of sight of every other command."""

    @abstractmethod
    def take_replacement(self) -> None:
        """Become the sealed replacement. A kill leaves a table that `--repair` finishes."""

    # The run's settings are kept beside a table from just before it is sealed until it is exported.

    @abstractmethod
    def pending_export(self) -> Fields | None:
        """Return the settings of an unfinished export, which are empty if they cannot be read."""

    @abstractmethod
    def set_pending_export(self, settings: Fields | None) -> None: ...
