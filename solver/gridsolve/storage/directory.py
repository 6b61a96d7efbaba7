"""The data directory: its folders, its locks, and scratch space."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gridsolve.core.paths import PathLike, expanded, users_folder
from gridsolve.core.text import command_line
from gridsolve.errors import BadInput, CannotAccess
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import (
    explaining_writes,
    require_local_and_writable,
    require_writable,
)
from gridsolve.storage.disk.locks import INSTANT, holding, is_held

_NO_HOME = Path(os.devnull) / "gridsolve"
"""Stands for the directory of a user who has no home. It holds nothing, and cannot be made."""


class DataDirectory:
    """Where tables and proofs lie on this machine. Making this object touches no file."""

    def __init__(self, path: PathLike | None = None) -> None:
        self._was_chosen = path is not None
        if path is None:
            self.path = users_folder("GRIDSOLVE_DATA", "data") or _NO_HOME
        else:
            self.path = expanded(path)
        self.tables = self.path / "tables"
        self.proofs = self.path / "proofs"

    @property
    def arguments(self) -> list[str]:
        """The arguments that a suggested command needs in order to find this directory."""
        return ["--data", str(self.path)] if self._was_chosen else []

    def require_local_and_writable(self) -> int:
        """Raise CannotAccess unless LMDB can write here, and return the free bytes."""
        if self.path == _NO_HOME:
            raise CannotAccess(
                "There is no home directory for data. Give --data a folder, or set GRIDSOLVE_DATA."
            )
        require_writable(self.path)
        # `tables` may be a link to another disk.
        return require_local_and_writable(
            self.tables if os.path.lexists(self.tables) else self.path
        )

    @contextmanager
    def or_temporary(self) -> Iterator["DataDirectory"]:
        """Give this directory, or a temporary one if this is read-only or on a network disk."""
        try:
            self.require_local_and_writable()
        except BadInput:
            with removal.workspace(Path(tempfile.gettempdir())) as folder:
                yield DataDirectory(folder)
        else:
            yield self

    def is_busy(self, path: Path) -> bool:
        """Say whether some process holds the lock of a folder or a file in this directory."""
        return is_held(self._lock_of(path))

    @contextmanager
    def locked(self, path: Path, patience: float = INSTANT) -> Iterator[None]:
        """Hold the lock of a folder or a file, or raise Unavailable after `patience` seconds."""
        status = command_line("status", *self.arguments)
        busy = f"{path.name} is busy: another process is writing it. {status} shows how far it is."
        with holding(self._lock_of(path), busy, patience):
            yield

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Give a folder that is removed afterwards. What killed runs left is cleared first."""
        for shelf in self.tables, self.proofs:
            removal.sweep(shelf)
        with ExitStack() as stack:
            with explaining_writes(self.path / "scratch"):
                folder = stack.enter_context(removal.workspace(self.path / "scratch"))
            yield folder

    def _lock_of(self, path: Path) -> Path:
        return self.path / "locks" / f"{path.parent.name}-{path.name}"
