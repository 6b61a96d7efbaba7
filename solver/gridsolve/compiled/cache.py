"""The folder where compiled code is kept between runs.

That code gets run, so no other user may be able to put anything there.
"""

import atexit
import functools
import hashlib
import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gridsolve.core.paths import users_folder
from gridsolve.errors import CannotAccess, Unavailable

_CHECKSUM_BYTES = 32


@functools.cache
def cache_root() -> Path:
    """Return a folder that only this user can write: in their cache, or else a temporary one."""
    usual = None
    with suppress(OSError, CannotAccess):
        if usual := users_folder("GRIDSOLVE_CACHE", "cache"):
            usual.mkdir(parents=True, exist_ok=True)
            own = usual if _is_private(usual.resolve()) else _own_folder_in(usual)
            if own:
                return _writable(own)
    try:
        spare = _own_folder_in(Path(tempfile.gettempdir()))
        if spare is None:
            temporary = tempfile.TemporaryDirectory(prefix="gridsolve-cache-")
            atexit.register(temporary.cleanup)
            spare = Path(temporary.name)
        return _writable(spare)
    except OSError as error:
        raise Unavailable(
            f"There is nowhere to keep compiled code: {usual or 'the home directory'} "
            f"and the folder for temporary files cannot be written ({error.strerror}). "
            "Set GRIDSOLVE_CACHE to a folder with room."
        ) from None


def kept_bytes(made_from: str, make: Callable[[], bytes]) -> bytes:
    """Return what `make` gives, from the cache if it is there.

    `made_from` is all that the result depends on. A file that is cut or altered counts as absent,
    so two processes may write it at once.
    """
    name = hashlib.sha256(made_from.encode()).hexdigest()[:32]
    path = cache_root() / "games" / name
    stored = read_own_file(path)
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if checksum == hashlib.sha256(name.encode() + content).digest():
        return content
    content = make()
    with suppress(OSError):  # A cache that cannot be written only costs time.
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.write_bytes(hashlib.sha256(name.encode() + content).digest() + content)
    return content


def read_own_file(path: Path) -> bytes:
    """Return the contents of a file, or nothing if it cannot be read or belongs to another user.

    Whoever can write to a shared folder can swap what is in it at any moment, so the owner is that
    of the open file.
    """
    with suppress(OSError), path.open("rb") as file:
        if os.fstat(file.fileno()).st_uid == os.geteuid():
            return file.read()
    return b""


def _own_folder_in(shared: Path) -> Path | None:
    """Return this user's folder inside a shared one, or None if someone else has its name."""
    folder = shared / f"gridsolve-cache-{os.geteuid()}"
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    return folder if _is_private(folder) else None


def _writable(folder: Path) -> Path:
    """Return the folder once a trial write has worked there. Otherwise raise OSError."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
        probe.write(b"a full disk may still make an empty file")
    return folder


def _is_private(folder: Path) -> bool:
    """Return whether this is a real folder of this user's, to which nobody else may write."""
    status = folder.lstat()
    others_may_write = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not others_may_write
