"""Where the proofs of one grid live: in the data directory, as here, or in a shared store.

Such a store is never sealed, since any later proof adds to it.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.ledger import RecordWriter
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import Fields, Snapshot
from gridsolve.storage.local_store import LocalStore
from gridsolve.storage.store import Store

if TYPE_CHECKING:
    from gridsolve.storage.objects.series import Series

SAVED_ENTRIES = "entries"
"""The folder inside a store that has the costly entries of an unfinished proof."""


class ProofStore(Store):
    @abstractmethod
    def reading(self) -> AbstractContextManager[Snapshot]:
        """Open the records, which must exist. This takes no lock, so a proof may be running."""

    def is_surely_busy(self) -> bool:
        """Say whether a run is writing it. This may wait, where `is_busy` would guess."""
        return self.is_busy

    @abstractmethod
    def require_writable(self) -> None:
        """Refuse a place that cannot be written. It changes nothing."""

    @abstractmethod
    def writing(
        self, header: Fields, begin: Callable[[RecordWriter], None]
    ) -> AbstractContextManager[RecordWriter]:
        """Open the records for writing. If there are none, `begin` writes the first.

        The caller holds the lock.
        """

    @abstractmethod
    def saved_entries(self) -> "Series":
        """Return the entries of transposition tables that are saved for a resumed run."""

    @property
    @abstractmethod
    def has_saved_entries(self) -> bool: ...


class LocalProofStore(LocalStore, ProofStore):
    def __init__(self, data: DataDirectory, name: str) -> None:
        super().__init__(data, data.proofs, name)

    @property
    def size(self) -> int:
        return super().size + (self.saved_entries().size if self.has_saved_entries else 0)

    def reading(self) -> AbstractContextManager[Snapshot]:
        return self.reading_unsealed()

    def require_writable(self) -> None:
        self.data.require_local_and_writable()

    @contextmanager
    def writing(
        self, header: Fields, begin: Callable[[RecordWriter], None]
    ) -> Iterator[RecordWriter]:
        if not self.exists:
            with self.building(header) as writer:
                begin(writer)
        with lmdb_file.writing(self.folder, header) as writer:
            yield writer

    def saved_entries(self) -> "Series":
        # Most proofs are too short to save any, and these modules are slow to load.
        from gridsolve.storage.objects.folder import FolderObjects
        from gridsolve.storage.objects.series import Series

        return Series(FolderObjects(str(self.folder)), SAVED_ENTRIES)

    @property
    def has_saved_entries(self) -> bool:
        return (self.folder / SAVED_ENTRIES).is_dir()

    def _discard_inner_folders(self) -> None:
        if self.has_saved_entries:
            self.saved_entries().clear()
