"""A store as a folder with one LMDB file, in the data directory. Tables and proofs both use it."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path

from gridsolve.core.ids import SolutionId
from gridsolve.errors import BadInput, BadRecord
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import explaining_writes, require_local_and_writable
from gridsolve.storage.disk.locks import INSTANT
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import FILE, HEADER, Fields, Snapshot, Writer
from gridsolve.storage.lmdb.pages import PageTree
from gridsolve.storage.store import Store
from gridsolve.storage.table import SEAL

EXPORT_PENDING = "export-pending"

_FILES = FILE, f"{FILE}-lock", EXPORT_PENDING, SEAL
"""All that a store's folder may hold. Each depends on those before it."""
_KIND_IN_HEADER = b"\xa4kind\xafgridsolve table", b"\xa4kind\xb0gridsolve proofs"
"""The bytes that msgpack makes of a header's `kind`."""


class LocalStore(Store):
    def __init__(self, data: DataDirectory, shelf: Path, name: str) -> None:
        """`shelf` is the directory's folder of tables, or its folder of proofs."""
        self.data = data
        self.name = name
        self.folder = shelf / name
        self.where = str(self.folder)

    @property
    def exists(self) -> bool:
        """Whether the folder has a store that gridsolve made, whole or damaged."""
        if not any(os.path.lexists(self.folder / name) for name in _FILES):
            return False
        # The folders of gridsolve 1.0 have no mark.
        return removal.is_marked(self.folder) or self._has_our_seal() or self._has_our_header()

    @property
    def is_busy(self) -> bool:
        return self.data.is_busy(self.folder)

    @property
    def size(self) -> int:
        try:
            return sum(path.stat().st_size for path in self.folder.iterdir())
        except OSError:
            return 0

    def salvaged_header(self) -> Fields:
        try:
            pages = PageTree(self.folder / FILE, salvage=True, prefix=HEADER)
            offset, length = pages.records[HEADER]
            with (self.folder / FILE).open("rb") as file:
                file.seek(offset)
                return lmdb_file.unpack(0, HEADER, file.read(length))
        except (KeyError, OSError):
            raise BadRecord("its header cannot be read") from None

    def identify(self) -> SolutionId | None:
        """Ask the folder's mark too, which is quick and outlasts any damage to the file."""
        noted = None
        with suppress(LookupError, TypeError, BadInput):  # Marks before version 1.2 have no note.
            noted = SolutionId.from_header(removal.marked_contents(self.folder))
        if noted and noted.folder_name == self.name:
            return noted
        # A note that names another folder came with a copy. The header counts for more, since a
        # repair may have replaced the file. If that is unreadable, the note still shows a copy.
        return super().identify() or noted

    def locked(self, patience: float = INSTANT) -> AbstractContextManager[None]:
        return self.data.locked(self.folder, patience)

    @contextmanager
    def reading_unsealed(self) -> Iterator[Snapshot]:
        """Read a file that has no seal. Its pages are checked first, since LMDB trusts them."""
        # A running writer has checked the pages itself, and they move as it writes.
        try:
            if not self.is_busy:
                PageTree(self.folder / FILE)
        except (FileNotFoundError, IsADirectoryError):
            raise BadRecord(f"{FILE} is missing") from None
        except BadRecord:
            if not self.is_busy:
                raise
        with lmdb_file.reading(self.folder, being_written=True) as snapshot:
            yield snapshot

    @contextmanager
    def building(
        self, header: Fields, before_installing: Callable[[Path], None] | None = None
    ) -> Iterator[Writer]:
        """Write a new file out of sight, and then put it in the place of whatever is here.

        The caller holds the lock. `before_installing` is given the folder of the finished draft.
        """
        if not self.exists:
            self._refuse_foreign_files()
        same_disk = self.folder if self.folder.is_symlink() else self.folder.parent
        require_local_and_writable(same_disk)
        with explaining_writes(same_disk), removal.workspace(same_disk) as work:
            draft = work / "new"
            draft.mkdir()
            with lmdb_file.writing(draft, header) as writer:
                yield writer
            if before_installing:
                before_installing(draft)
            contents = SolutionId.from_header(header).header()
            removal.install(draft, self.folder, _FILES, contents)

    def delete(self) -> None:
        with self.locked(), explaining_writes(self.folder):
            if self.exists:
                self._discard_inner_folders()
                removal.uninstall(self.folder, _FILES)

    def _discard_inner_folders(self) -> None:
        """Remove the folders that a kind of store keeps inside its own."""

    def _refuse_foreign_files(self) -> None:
        for name in _FILES:
            if os.path.lexists(self.folder / name):
                raise removal.foreign(self.folder / name)
        if os.path.lexists(self.folder) and not self.folder.is_dir():
            raise removal.foreign(self.folder)

    def _has_our_seal(self) -> bool:
        path = self.folder / SEAL
        with suppress(OSError, BadRecord):
            return path.is_file() and bool(lmdb_file.unpack(0, SEAL.encode(), path.read_bytes()))
        return False

    def _has_our_header(self) -> bool:
        """Search the whole file, since damage may have cut the header off from LMDB's tree."""
        path = self.folder / FILE
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    chunks = iter(partial(file.read, 1 << 20), b"")
                    return any(kind in chunk for chunk in chunks for kind in _KIND_IN_HEADER)
        return False
