"""Where tables and proofs are kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gridsolve.core.paths import PathLike
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_store import LmdbStore
from gridsolve.storage.objects.address import S3, store_address
from gridsolve.storage.proof_store import LocalProofStore, ProofStore
from gridsolve.storage.table_store import TableStore

if TYPE_CHECKING:
    from gridsolve.storage.objects.base import Objects


@dataclass(frozen=True)
class Place:
    """A data directory, and perhaps a shared store that takes its place for tables and proofs.

    The modules of a shared store load only when one is named, since they take longer to import than
    a query takes.
    """

    data: DataDirectory
    store: str | None = None
    """The shared store as the user wrote it: a folder, or s3://BUCKET/PREFIX."""

    @classmethod
    def of(cls, data: PathLike | None = None, store: str | None = None) -> "Place":
        """Make it from the `--data` and `--store` of a command."""
        return cls(DataDirectory(data), store)

    @property
    def address(self) -> str | None:
        """The shared store's address, in a form that means the same from any folder."""
        return None if self.store is None else store_address(self.store)

    @property
    def arguments(self) -> list[str]:
        """The arguments that a suggested command needs in order to find this place."""
        return [*(["--store", self.address] if self.address else []), *self.data.arguments]

    @property
    def without_store(self) -> "Place":
        return Place(self.data)

    @property
    def with_proofs(self) -> list["Place"]:
        """The places whose proofs give answers. Those of the data directory always do."""
        return [self] if self.store is None else [self, self.without_store]

    def table(self, name: str) -> TableStore:
        """Return the store of the table with this folder name, which need not exist."""
        if self.store is None:
            return LmdbStore(self.data, name)
        from gridsolve.storage.shared.store import SharedStore

        return SharedStore(open_objects(self.store), name)

    def tables(self, prefix: str = "") -> list[TableStore]:
        """Return the tables that exist and whose folder names begin so, in order of name."""
        stores: list[TableStore]
        if self.store is None:
            stores = [LmdbStore(self.data, name) for name in _names_in(self.data.tables, prefix)]
        else:
            from gridsolve.storage.shared.store import shared_stores

            stores = [*shared_stores(open_objects(self.store), prefix)]
        return [store for store in stores if store.exists]

    def proofs_of(self, name: str) -> ProofStore:
        """Return the store of the proofs with this folder name, which need not exist."""
        if self.store is None:
            return LocalProofStore(self.data, name)
        from gridsolve.storage.shared.proofs import SharedProofStore

        return SharedProofStore(open_objects(self.store), name)

    def proofs(self, prefix: str = "") -> list[ProofStore]:
        """Return the proofs that exist and whose folder names begin so, in order of name."""
        stores: list[ProofStore]
        if self.store is None:
            stores = [self.proofs_of(name) for name in _names_in(self.data.proofs, prefix)]
        else:
            from gridsolve.storage.shared.proofs import shared_proof_stores

            stores = [*shared_proof_stores(open_objects(self.store), prefix)]
        return [store for store in stores if store.exists]


def open_objects(store: str) -> "Objects":
    """Return the objects of a shared store, in a folder or in a bucket."""
    address = store_address(store)
    if address.startswith(S3):
        from gridsolve.storage.objects.s3 import BucketObjects

        return BucketObjects(address)
    from gridsolve.storage.objects.folder import FolderObjects

    return FolderObjects(address)


def _names_in(shelf: Path, prefix: str) -> list[str]:
    return sorted(path.name for path in shelf.glob("[!.]*") if path.name.startswith(prefix))
