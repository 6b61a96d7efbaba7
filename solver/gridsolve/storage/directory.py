"""The data directory: where tables and proofs lie, who may write them, and scratch space.

Locks are `flock`s, which end with their process, so none is ever stale.
"""

import errno
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from gridsolve.errors import BadInput, BadRecord, CannotAccess, Unavailable
from gridsolve.storage import lmdb_file
from gridsolve.storage.lmdb_file import FILE, Fields, Snapshot, Writer
from gridsolve.storage.pages import PageTree

PathLike = str | os.PathLike[str]

_INSTANT = 0.5  # seconds; longer than `status` takes a lock to test it
_NETWORK_FILE_SYSTEMS = (
    "nfs", "cifs", "smb", "afs", "afpfs", "ceph", "lustre", "gpfs", "beegfs", "glusterfs", "9p", "webdav", "davfs",
    "sshfs", "s3fs", "gcsfuse", "rclone", "juicefs",
)  # fmt: skip


@contextmanager
def explaining_writes(folder: Path) -> Iterator[None]:
    """Turn the ways in which a folder can refuse a write into errors that name it."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Unavailable(f"The disk is full in {folder}. All finished work is kept.") from None
        if error.errno is None:
            raise
        raise CannotAccess(f"Cannot write in {folder}: {os.strerror(error.errno)}. Choose another folder.") from None


def require_writable(folder: Path) -> Path:
    """Refuse a folder that could not be made or written, without making it. Returns its nearest existing part."""
    with explaining_writes(folder):
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=existing).close()
    return existing


@contextmanager
def holding(lock: Path, busy: str, patience: float = _INSTANT) -> Iterator[None]:
    """Lock a folder, or a file, which is made if need be."""
    with explaining_writes(lock.parent):
        lock.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(lock, os.O_RDONLY if lock.is_dir() else os.O_RDONLY | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + patience
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise Unavailable(busy) from None
                time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def is_held(lock: Path) -> bool:
    """Whether a live process has locked a file or a folder."""
    try:
        descriptor = os.open(lock, os.O_RDONLY)
    except OSError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


class DataDirectory:
    def __init__(self, path: PathLike | None = None, store: str | None = None) -> None:
        self.store = store
        self._chosen = path is not None
        default = os.environ.get("GRIDSOLVE_DATA") or platformdirs.user_data_path("gridsolve")
        self.path = Path(default if path is None else path).expanduser()
        self.tables, self.proofs = self.path / "tables", self.path / "proofs"

    @property
    def arguments(self) -> list[str]:
        """What a suggested command needs in order to find this directory."""
        return ["--data", str(self.path)] if self._chosen else []

    def stores(self, shelf: Path) -> list[Path]:
        """The folders in `tables` or `proofs`."""
        return sorted(path for path in shelf.glob("[!.]*") if path.is_dir())

    def require_local_and_writable(self) -> int:
        """Returns the free bytes."""
        import psutil

        existing = require_writable(self.path).resolve()
        mounts = [mount for mount in psutil.disk_partitions(all=True) if existing.is_relative_to(mount.mountpoint)]
        kind = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype if mounts else ""
        if kind.removeprefix("fuse.").startswith(_NETWORK_FILE_SYSTEMS):
            raise CannotAccess(
                f"{self.path} is on a network file system ({kind}), where LMDB is not safe. "
                "Give --data a folder on a local disk."
            )
        return shutil.disk_usage(existing).free

    @contextmanager
    def or_temporary(self) -> Iterator["DataDirectory"]:
        """This directory, or a stand-in for as long as this lasts if it is read-only."""
        try:
            require_writable(self.path)
        except BadInput:
            with tempfile.TemporaryDirectory(prefix="gridsolve-", ignore_cleanup_errors=True) as folder:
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
    def locked(self, folder: Path, patience: float = _INSTANT) -> Iterator[None]:
        busy = f"{folder.name} is busy: another process is writing it. `gridsolve status` shows how far it is."
        with holding(self._lock_of(folder), busy, patience):
            yield

    @contextmanager
    def building(self, folder: Path, header: Fields, then: Callable[[Path], None] | None = None) -> Iterator[Writer]:
        """Write a new store out of sight, and put it in the place of `folder`, whose lock the caller holds."""
        with self.scratch() as scratch, explaining_writes(self.path):
            draft = scratch / "new"
            draft.mkdir()
            with lmdb_file.writing(draft, header) as writer:
                yield writer
            if then:
                then(draft)
            lmdb_file.sync_folder(draft)
            folder.parent.mkdir(exist_ok=True)
            if folder.exists():
                folder.rename(scratch / "old")
            draft.rename(folder)
            lmdb_file.sync_folder(folder.parent)

    def delete(self, folder: Path) -> None:
        with self.locked(folder), explaining_writes(self.path):
            # Renamed first, so that a kill leaves no half of a store. This needs no room on a full disk.
            doomed = folder.with_name(f".{folder.name}.removed")
            shutil.rmtree(doomed, ignore_errors=True)
            folder.rename(doomed)
            shutil.rmtree(doomed)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for as long as this lasts. Those of dead runs are cleared first."""
        root = self.path / "scratch"
        with holding(self.path / "locks" / "scratch", "The scratch folder is busy.", 600), explaining_writes(root):
            root.mkdir(exist_ok=True)
            for dead in root.iterdir():
                if not is_held(dead):
                    _clear(dead)
            for doomed in self.path.glob("*/.*.removed"):
                shutil.rmtree(doomed, ignore_errors=True)
            folder = Path(tempfile.mkdtemp(dir=root))
            descriptor = os.open(folder, os.O_RDONLY)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        try:
            yield folder
        finally:
            _clear(folder)
            os.close(descriptor)

    def _lock_of(self, folder: Path) -> Path:
        return self.path / "locks" / f"{folder.parent.name}-{folder.name}"


def _clear(scratch: Path) -> None:
    """Ray's sockets need a short path, so a run's `temp` is a link to a folder of its own elsewhere."""
    with suppress(OSError):
        temporary = (scratch / "temp").readlink()
        if temporary.name.startswith("gridsolve-") and temporary.is_dir():
            shutil.rmtree(temporary, ignore_errors=True)
    shutil.rmtree(scratch, ignore_errors=True)
