"""Locks between processes. They end with their process, so none is ever stale."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gridsolve.errors import Unavailable
from gridsolve.storage.disk.access import explaining_locks, explaining_writes

FOLDER_LOCK = ".gridsolve-lock"
INSTANT = 0.5
"""Seconds of patience that outlast a test by `is_held`."""


@contextmanager
def holding(lock: Path, busy: str, patience: float = INSTANT) -> Iterator[None]:
    """Lock a folder or a file, or raise Unavailable with the message `busy`.

    A file is made if need be, and is never written.
    """
    import filelock  # it loads asyncio, which a reader need not wait for

    file = _file_of(lock)
    # To preserve the file is also to refuse a soft lock, which would outlive a killed process.
    held = filelock.FileLock(
        file, patience, thread_local=False, poll_interval=0.02, preserve_lock_file=True
    )
    with explaining_writes(file), explaining_locks(file.parent):
        try:
            held.acquire()
        except filelock.Timeout:
            raise Unavailable(busy) from None
    try:
        yield
    finally:
        held.release()


def is_held(lock: Path) -> bool:
    """Say whether a live process holds a lock.

    The test takes a shared lock, so it needs no right to write, and two tests do not fool each
    other.
    """
    try:
        descriptor = os.open(_file_of(lock), os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False


def _file_of(lock: Path) -> Path:
    """Return the file to lock. NFS locks only what is open for writing, so never a folder."""
    return (lock / FOLDER_LOCK if lock.is_dir() else lock).resolve()
