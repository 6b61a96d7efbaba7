"""Where compiled code is kept."""

import atexit
import functools
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from gridsolve.core.paths import users_folder
from gridsolve.errors import CannotAccess, Unavailable


@functools.cache
def cache_root() -> Path:
    """A folder that can be written: the user's cache, or else one of their own among the temporary files."""
    usual = None
    with suppress(OSError, CannotAccess):
        if usual := users_folder("GRIDSOLVE_CACHE", "cache"):
            return _writable(usual)
    try:
        spare = Path(tempfile.gettempdir()) / f"gridsolve-cache-{os.geteuid()}"
        with suppress(FileExistsError):
            spare.mkdir(mode=0o700)
        if not _is_private(spare):
            temporary = tempfile.TemporaryDirectory(prefix="gridsolve-cache-")
            atexit.register(temporary.cleanup)
            spare = Path(temporary.name)
        return _writable(spare)
    except OSError as error:
        raise Unavailable(
            f"There is nowhere to keep compiled code: {usual or 'the home directory'} and the folder for temporary "
            f"files cannot be written ({error.strerror}). Set GRIDSOLVE_CACHE to a folder with room."
        ) from None


def _writable(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
        probe.write(b"a full disk may still make an empty file")
    return folder


def _is_private(folder: Path) -> bool:
    """What is in the cache gets run, so nobody else may have put it there."""
    status = folder.lstat()
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not status.st_mode & 0o022
