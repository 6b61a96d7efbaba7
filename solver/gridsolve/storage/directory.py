"""The data directory: where tables and proofs lie, who may write them, and scratch space."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from gridsolve.core.paths import PathLike as PathLike
from gridsolve.core.paths import expanded, users_folder
from gridsolve.core.text import command_line
from gridsolve.errors import BadInput, BadRecord, CannotAccess
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import (
    explaining_writes,
    require_local_and_writable,
    require_writable,
)
from gridsolve.storage.disk.locks import INSTANT, holding, is_held
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import FILE, Fields, Snapshot, Writer
from gridsolve.storage.lmdb.pages import PageTree
from gridsolve.storage.table import SEAL

_NO_HOME = Path(os.devnull) / "gridsolve"  # it holds nothing, and cannot be made
EXPORT_PENDING = "export-pending"
_STORE_FILES = FILE, f"{FILE}-lock", EXPORT_PENDING, SEAL
_KIND_IN_HEADER = b"\xa4kind\xafgridsolve table", b"\xa4kind\xb0gridsolve proofs"


def holds_store(folder: Path) -> bool:
    """Whether a folder has a table or proofs that gridsolve made, whole or damaged.

    Those of gridsolve 1.0 have no mark. They are known by the checksum of their seal, or by their header.
    """
    if not any(os.path.lexists(folder / name) for name in _STORE_FILES):
        return False
    if removal.is_marked(folder):
        return True
    with suppress(OSError, BadRecord):
        if (folder / SEAL).is_file():
            return bool(lmdb_file.unpack(0, SEAL.encode(), (folder / SEAL).read_bytes()))
    with suppress(OSError):
        if (folder / FILE).is_file():
            with (folder / FILE).open("rb") as file:
                # Damage may have cut the header off from the tree, and LMDB moves it anywhere in the file.
                for chunk in iter(partial(file.read, 1 << 20), b""):
                    if any(kind in chunk for kind in _KIND_IN_HEADER):
                        return True
    return False


class DataDirectory:
    def __init__(self, path: PathLike | None = None, store: str | None = None) -> None:
        self.store = store
        self._chosen = path is not None
        self.path = (
            (users_folder("GRIDSOLVE_DATA", "data") or _NO_HOME) if path is None else expanded(path)
        )
        self.tables, self.proofs = self.path / "tables", self.path / "proofs"

    @property
    def arguments(self) -> list[str]:
        """What a suggested command needs in order to find this directory."""
        return ["--data", str(self.path)] if self._chosen else []

    def stores(self, shelf: Path) -> list[Path]:
        """The folders in `tables` or `proofs`."""
        return sorted(path for path in shelf.glob("[!.]*") if holds_store(path))

    def require_local_and_writable(self) -> int:
        """Returns the free bytes."""
        if self.path == _NO_HOME:
            raise CannotAccess(
                "There is no home directory for data. Give --data a folder, or set GRIDSOLVE_DATA."
            )
        require_writable(self.path)
        return require_local_and_writable(
            self.tables if os.path.lexists(self.tables) else self.path
        )

    @contextmanager
    def or_temporary(self) -> Iterator["DataDirectory"]:
        """This directory, or a stand-in for as long as this lasts if it is read-only or on a network disk."""
        try:
            self.require_local_and_writable()
        except BadInput:
            with removal.workspace(Path(tempfile.gettempdir())) as folder:
                yield DataDirectory(folder)
        else:
            yield self

    def is_busy(self, folder: Path) -> bool:
        return is_held(self._lock_of(folder))

    @contextmanager
    def reading_unsealed(self, folder: Path) -> Iterator[Snapshot]:
        """A running writer has checked the pages itself, and they move as it writes."""
        try:
            if not self.is_busy(folder):
                PageTree(folder / FILE)
        except (FileNotFoundError, IsADirectoryError):
            raise BadRecord(f"{FILE} is missing") from None
        except BadRecord:
            if not self.is_busy(folder):
                raise
        with lmdb_file.reading(folder, being_written=True) as snapshot:
            yield snapshot

    @contextmanager
    def locked(self, folder: Path, patience: float = INSTANT) -> Iterator[None]:
        status = command_line("status", *self.arguments)
        busy = (
            f"{folder.name} is busy: another process is writing it. {status} shows how far it is."
        )
        with holding(self._lock_of(folder), busy, patience):
            yield

    @contextmanager
    def building(
        self, folder: Path, header: Fields, then: Callable[[Path], None] | None = None
    ) -> Iterator[Writer]:
        """Write a new store out of sight, and put it in the place of `folder`, whose lock the caller holds."""
        if not holds_store(folder):
            for path in (folder / name for name in _STORE_FILES if os.path.lexists(folder / name)):
                raise removal.foreign(path)
            if os.path.lexists(folder) and not folder.is_dir():
                raise removal.foreign(folder)
        same_disk = folder if folder.is_symlink() else folder.parent
        require_local_and_writable(same_disk)
        with explaining_writes(same_disk), removal.workspace(same_disk) as work:
            (draft := work / "new").mkdir()
            with lmdb_file.writing(draft, header) as writer:
                yield writer
            if then:
                then(draft)
            removal.install(draft, folder, _STORE_FILES)

    def delete(self, folder: Path, *inner: Path) -> None:
        """Delete a store, and any of ours in these folders inside it. Foreign files stay."""
        with self.locked(folder), explaining_writes(folder):
            if holds_store(folder):
                for one in inner:
                    removal.discard(one)
                removal.uninstall(folder, _STORE_FILES)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for as long as this lasts. Those of dead runs are cleared first."""
        for shelf in self.tables, self.proofs:
            removal.sweep(shelf)
        with ExitStack() as stack:
            with explaining_writes(self.path / "scratch"):
                folder = stack.enter_context(removal.workspace(self.path / "scratch"))
            yield folder

    def _lock_of(self, folder: Path) -> Path:
        return self.path / "locks" / f"{folder.parent.name}-{folder.name}"
