"""Checks whether a folder can be written, and says why when it cannot."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gridsolve.errors import CannotAccess, Unavailable

_NETWORK_FILE_SYSTEMS = (
    "nfs", "cifs", "smb", "afs", "afpfs", "ceph", "lustre", "gpfs", "beegfs", "glusterfs", "9p",
    "webdav", "davfs", "sshfs", "s3fs", "gcsfuse", "rclone", "juicefs",
)  # fmt: skip


@contextmanager
def explaining_writes(folder: Path) -> Iterator[None]:
    """Turn the ways in which a folder can refuse a write into errors that name it."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Unavailable(f"The disk is full in {folder}. All finished work is kept.") from None
        if error.errno in (errno.EMFILE, errno.ENFILE):
            raise Unavailable(
                "Too many files are open. Raise `ulimit -n`. All finished work is kept."
            ) from None
        if error.errno is None:
            raise
        raise CannotAccess(
            f"Cannot write in {folder}: {os.strerror(error.errno)}. Choose another folder."
        ) from None


@contextmanager
def explaining_locks(folder: Path) -> Iterator[None]:
    """Name a file system that has no `flock`, as Lustre and NFS may be mounted."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP):
            raise
        raise CannotAccess(
            f"Cannot write in {folder}: its file system has no file locks (flock). "
            "Choose a folder on another disk."
        ) from None


def require_writable(folder: Path, with_locks: bool = True) -> Path:
    """Refuse a folder that could not be made, written or locked, without making it.

    Returns its nearest existing part. Only a shared store does without locks.
    """
    with explaining_writes(folder):
        existing = next(
            path for path in (folder, *folder.absolute().parents) if os.path.lexists(path)
        )
        with tempfile.TemporaryFile(dir=existing) as probe, explaining_locks(folder):
            if with_locks:
                fcntl.flock(probe.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
    return existing


def require_local_and_writable(folder: Path, database: str = "LMDB") -> int:
    """Refuse a folder that cannot hold a database. Returns the free bytes of its disk."""
    import psutil

    existing = require_writable(folder, with_locks=False).resolve()
    mounts = [
        mount
        for mount in psutil.disk_partitions(all=True)
        if existing.is_relative_to(mount.mountpoint)
    ]
    # The mount with the longest path holds the folder, and of two equal ones the later.
    kind = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype if mounts else ""
    if kind.removeprefix("fuse.").startswith(_NETWORK_FILE_SYSTEMS):
        raise CannotAccess(
            f"{folder} is on a network file system ({kind}), where {database} is not safe. "
            "Give --data a folder on a local disk."
        )
    return shutil.disk_usage(require_writable(folder)).free


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
