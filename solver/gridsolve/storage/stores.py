"""Finds tables: in the shared store if one is named, and otherwise in the data directory."""

from typing import TYPE_CHECKING

from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_store import LmdbStore
from gridsolve.storage.table_store import TableStore

if TYPE_CHECKING:
    from gridsolve.storage.objects.base import Objects

# The shared store and its libraries load only when one is named.


def table_store(data: DataDirectory, name: str) -> TableStore:
    if data.store is None:
        return LmdbStore(data, name)
    from gridsolve.storage.shared.store import SharedStore

    return SharedStore(open_objects(data.store), name)


def table_stores(data: DataDirectory) -> list[TableStore]:
    if data.store is None:
        return [LmdbStore(data, folder.name) for folder in data.stores(data.tables)]
    from gridsolve.storage.shared.store import shared_stores

    return [*shared_stores(open_objects(data.store))]


def open_objects(store: str) -> "Objects":
    from gridsolve.storage.objects.address import S3, store_address
    from gridsolve.storage.objects.folder import FolderObjects

    if not (address := store_address(store)).startswith(S3):
        return FolderObjects(address)
    from gridsolve.storage.objects.s3 import BucketObjects

    return BucketObjects(address)
