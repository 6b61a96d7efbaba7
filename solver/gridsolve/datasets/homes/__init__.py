"""A catalog's *home* is where its files lie: a folder, or a prefix in a bucket.

base.py says what a catalog needs of its home, and folder.py and bucket.py give that. None of them
loads Arrow.
"""

from gridsolve.core.paths import PathLike
from gridsolve.datasets.homes.base import Home
from gridsolve.datasets.homes.folder import FolderHome
from gridsolve.storage.lmdb.lmdb_file import Fields, seed_of
from gridsolve.storage.objects.address import S3, store_address


def catalog_address(given: PathLike) -> str:
    """Return what was given as `--out` in a form that means the same from any folder."""
    return store_address(given, "--out")


def home_at(given: PathLike) -> Home:
    address = catalog_address(given)
    if not address.startswith(S3):
        return FolderHome(address)
    from gridsolve.datasets.homes.bucket import BucketHome  # It loads botocore, which is slow.

    return BucketHome(address)


def staging_folder_of(header: Fields) -> str:
    """Return the name of the folder in which the files of a table with this header wait."""
    return f".exporting-{seed_of(header):016x}"
