"""Finds tables: in the shared store if one is named, and otherwise in the data directory."""

from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_store import LmdbStore
from gridsolve.storage.shared.address import S3, store_address
from gridsolve.storage.shared.folder import FolderObjects
from gridsolve.storage.shared.objects import Objects
from gridsolve.storage.shared.store import SharedStore, shared_stores
from gridsolve.storage.table_store import TableStore


def table_store(data: DataDirectory, name: str) -> TableStore:
    return LmdbStore(data, name) if data.store is None else SharedStore(open_objects(data.store), name)


def table_stores(data: DataDirectory) -> list[TableStore]:
    if data.store is None:
        return [LmdbStore(data, folder.name) for folder in data.stores(data.tables)]
    return [*shared_stores(open_objects(data.store))]


def open_objects(store: str) -> Objects:
    if not (address := store_address(store)).startswith(S3):
        return FolderObjects(address)
    from gridsolve.storage.shared.s3 import BucketObjects  # loads botocore

    return BucketObjects(address)
