"""A catalog under a prefix of a bucket.

A bucket cannot rename, so a move is a copy on its server. The staged file stays until the export
is finished, so a kill loses none. A bucket has no locks either, so writers take turns by a lease.
"""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import BinaryIO

from gridsolve.datasets.homes.base import PART, PATIENCE_SECONDS, STAGED, Home
from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.objects.s3 import BucketObjects
from gridsolve.storage.shared.lease import Lease, leased

_REQUESTS_AT_ONCE = 16
_LARGEST_READ_BACK = 1 << 20


class BucketHome(Home):
    def __init__(self, address: str) -> None:
        self.address = address
        self._objects = BucketObjects(address)
        self._lease: Lease | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_lease": None}

    def has(self, name: str) -> bool:
        return self._objects.has(name)

    def size(self, name: str) -> int | None:
        return self._objects.sizes_from(name).get(name)

    def open(self, name: str) -> BinaryIO:
        if (content := self._objects.read(name)) is None:
            raise FileNotFoundError(f"{self}/{name}")
        return io.BytesIO(content)

    def find(self, pattern: str) -> list[str]:
        depth = len(PurePosixPath(pattern).parts)
        listed = map(PurePosixPath, self._objects.sizes_from(pattern.partition("*")[0]))
        return sorted(str(one) for one in listed if len(one.parts) == depth and one.match(pattern))

    def holds(self, name: str, length: int, sha256: str) -> bool:
        """Take a large file on trust if it has the length that its name was given with.

        To read a whole table back would cost as much as to export it. Each download checks it.
        """
        if length > _LARGEST_READ_BACK:
            return self.size(name) == length
        return super().holds(name, length, sha256)

    def require_writable(self) -> None:
        probe = f".probe{PART}"
        self._objects.write(probe, [b""])
        self._objects.delete(probe)

    @contextmanager
    def locked(self) -> Iterator[None]:
        busy = f"Another process is writing the catalog {self}."
        with leased(self._objects, ".lease", busy, PATIENCE_SECONDS) as self._lease:
            yield

    def write(self, name: str, content: Buffer) -> None:
        self._require_lease()
        self._objects.write(name, [content], replace=True)

    def move(self, sources: Mapping[str, str]) -> None:
        self._require_lease()
        _at_once(lambda name: self._objects.copy(sources[name], name), sources)

    def remove(self, name: str, is_ours: Callable[[str], bool]) -> None:
        if is_ours(name):
            self._require_lease()
            self._objects.delete(name)

    def claim(self, folder: str) -> str:
        return folder

    def stage(self, name: str, content: Buffer) -> None:
        self._objects.write(name, [content], replace=True)

    def discard(self, folder: str) -> None:
        _at_once(self._objects.delete, self.find(f"{folder}/*{STAGED}"))

    def is_reachable(self, folder: str, token: str) -> bool:
        return True

    def _require_lease(self) -> None:
        assert self._lease
        self._lease.require_held()


def _at_once(request: Callable[[str], None], names: Iterable[str]) -> None:
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        list(pool.map(request, names))
