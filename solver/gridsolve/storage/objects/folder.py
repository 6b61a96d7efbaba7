"""Objects as files, on a local or a shared file system.

An object is written under a temporary name, as a draft, and gets its own name once it is whole.
Nothing here takes a lock or maps a file, since shared file systems do neither reliably.
"""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gridsolve.core.paths import expanded
from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import require_writable, sync
from gridsolve.storage.objects.base import CHUNK_BYTES, MAGIC, SUFFIX, Body, Missing, Objects
from gridsolve.storage.objects.retries import retried
from gridsolve.storage.table_store import Room

_DRAFT = f"{SUFFIX}-draft"
_NO_LINKS = (errno.EPERM, errno.EOPNOTSUPP, errno.ENOTSUP, errno.ENOSYS)
"""How a file system says that it has no hard links. On macOS the middle two differ."""


class FolderObjects(Objects):
    """The files under one folder."""

    def __init__(self, address: str, is_durable: bool = True) -> None:
        """Without `is_durable`, it is a job's scratch folder, which must exist.

        Writing is then quicker, but a power cut may spoil an object.
        """
        self.address = address
        self._is_durable = is_durable
        self._root = expanded(address)

    @contextmanager
    def stream(self, name: str, offset: int) -> Iterator[Body]:
        """Keep one file open throughout, so that it is read whole even if it is replaced."""
        path = self._root / name
        if not os.access(path, os.R_OK) or not path.is_file():
            raise Missing
        with path.open("rb") as file:
            file.seek(offset)
            total = os.fstat(file.fileno()).st_size
            yield Body(offset, total, iter(lambda: file.read(CHUNK_BYTES), b""))

    @retried
    def read(self, name: str, start: int = 0, length: int | None = None) -> bytes | None:
        path = self._root / name
        try:
            with path.open("rb") as file:
                file.seek(start)
                return file.read(length)
        except FileNotFoundError:
            # NFS remembers that a name is absent until its folder is opened again, and the
            # absent name may be that of any folder on the way.
            with suppress(OSError):
                for folder in reversed(Path(name).parents):
                    os.close(os.open(self._root / folder, os.O_RDONLY))
            return None

    @retried
    def write(self, name: str, parts: Sequence[Buffer], replace: bool = False) -> None:
        path = self._root / name
        draft = path.with_name(f".{secrets.token_hex(8)}{_DRAFT}")
        # A task may outlive its stopped job, and must not make the job's scratch folder again.
        path.parent.mkdir(parents=self._is_durable, exist_ok=True)
        try:
            with draft.open("xb") as file:
                file.writelines(parts)  # type: ignore[arg-type]
                file.flush()
                if self._is_durable:
                    os.fsync(file.fileno())
            if replace or not _try_to_link(draft, path):
                removal.move(draft, path)
        finally:
            removal.remove_file(draft, _is_draft)

    @retried
    def sizes(self, folder: str) -> dict[str, int]:
        sizes = {}
        for entry in self._entries(folder):
            with suppress(FileNotFoundError):
                if entry.name.endswith(SUFFIX) and entry.is_file():
                    sizes[entry.name] = entry.stat().st_size
        return sizes

    @retried
    def folders(self, folder: str) -> list[str]:
        return [entry.name for entry in self._entries(folder) if entry.is_dir()]

    @retried
    def make_folder(self, folder: str) -> None:
        (self._root / folder).mkdir(parents=True, exist_ok=True)

    @retried
    def delete(self, name: str) -> None:
        # Any file may go, since the caller has seen the mark of the table that it belongs to.
        removal.remove_file(self._root / name, lambda _: True)

    def room(self) -> Room:
        existing = require_writable(self._root, with_locks=False)
        return Room(shutil.disk_usage(existing).free, existing.stat().st_dev)

    @retried
    def settle(self, folder: str) -> None:
        # A writer that is still alive finds its draft gone, and tries again.
        for entry in self._entries(folder):
            if entry.name.endswith(_DRAFT):
                removal.remove_file(Path(entry.path), _is_draft)
        with suppress(FileNotFoundError):
            sync(self._root / folder)
        removal.remove_if_empty(self._root / folder)

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(self._root / folder))
        except FileNotFoundError:
            return []


def _try_to_link(draft: Path, path: Path) -> bool:
    """Give a draft its name by a hard link, and return whether `path` now exists.

    Unlike a rename, a link never takes the place of what another writer put there.
    """
    try:
        path.hardlink_to(draft)
    except FileExistsError:
        pass
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        return path.exists()
    return True


def _is_draft(path: Path) -> bool:
    """Return whether a file begins as an object does, as far as it was written."""
    with path.open("rb") as file:
        return MAGIC.startswith(file.read(len(MAGIC)))
