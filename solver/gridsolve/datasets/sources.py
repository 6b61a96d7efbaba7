"""Where catalogs come from: a folder, or any static HTTP(S) host."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gridsolve.datasets import manifest
from gridsolve.datasets.manifest import File, Manifest, parse_manifest
from gridsolve.errors import BadInput, Damaged, Unavailable
from gridsolve.tables.directory import PathLike

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.25
_TIMEOUT_SECONDS = 20
_CHUNK = 1 << 20

Body = tuple[int, Iterator[bytes]]
"""The offset that the bytes start at, which is 0 if the server ignores Range."""


class _Broken(Exception):
    """The transfer failed in a way that another attempt may not."""


def shipped_catalog() -> Path:
    """The results that come with gridsolve: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "published" if (package / "published").is_dir() else package.parents[1] / "results"


class Source:
    def __init__(self, where: PathLike | None) -> None:
        self.where = os.fspath(where or os.environ.get("GRIDSOLVE_SOURCE") or shipped_catalog())
        self.where = self.where.removesuffix(manifest.NAME).removeprefix("file://") or "."
        self._remote = self.where.lower().startswith(("http://", "https://"))
        if "://" in self.where and not self._remote:
            raise BadInput(f"A source is a folder or an http(s) address, not {self.where[:80]!r}.")

    def manifest(self) -> Manifest:
        text = bytearray()

        def attempt() -> None:
            text.clear()
            with self._open(manifest.NAME, 0) as (_, chunks):
                for chunk in chunks:
                    text.extend(chunk)
                    if len(text) > manifest.MOST_BYTES:
                        return

        self._retrying(manifest.NAME, attempt, lambda: 0)
        return parse_manifest(bytes(text), self.where)

    def fetch(self, file: File, path: Path, advance: Callable[[int], None]) -> None:
        """Complete `path`, which may hold the start of the file, and check it."""
        path.touch()
        resumed = path.stat().st_size
        advance(resumed)

        def attempt() -> None:
            if (have := path.stat().st_size) >= file.bytes:
                return
            with self._open(file.path, have) as (start, chunks), path.open("r+b") as output:
                output.seek(start)
                for chunk in chunks:
                    if output.tell() + len(chunk) > file.bytes:
                        path.unlink()
                        raise Damaged(
                            f"{file.path} at {self.where} is longer than the {file.bytes:,} bytes listed for it."
                        )
                    output.write(chunk)
                    advance(max(0, output.tell() - have))
                    have = max(have, output.tell())
            if have < file.bytes:
                raise _Broken(f"it ended after {have:,} of {file.bytes:,} bytes")

        self._retrying(file.path, attempt, lambda: path.stat().st_size)
        if not file.matches(path):
            advance(-path.stat().st_size)
            path.unlink()
            if not resumed:
                raise Damaged(f"{file.path} at {self.where} does not have the SHA-256 that its manifest lists.")
            self.fetch(file, path, advance)  # the fault may have been in the part that an earlier run left

    def _retrying(self, name: str, attempt: Callable[[], None], reached: Callable[[], int]) -> None:
        """Only attempts that get no further count."""
        failures, furthest = 0, reached()
        while True:
            try:
                return attempt()
            except _Broken as error:
                failures, furthest = 1 if reached() > furthest else failures + 1, max(furthest, reached())
                if not self._remote:
                    raise Damaged(f"{name} in {self.where} is cut short: {error}.") from None
                if failures == ATTEMPTS:
                    raise Unavailable(
                        f"Cannot fetch {name} from {self.where}: {error}. What has arrived is kept."
                    ) from None
                time.sleep(FIRST_PAUSE_SECONDS * 2 ** (failures - 1))

    @contextmanager
    def _open(self, name: str, offset: int) -> Iterator[Body]:
        with self._request(name, offset) if self._remote else self._read(name, offset) as body:
            yield body

    @contextmanager
    def _read(self, name: str, offset: int) -> Iterator[Body]:
        path = Path(self.where).expanduser() / name
        if not path.is_file() or not os.access(path, os.R_OK):
            raise self._missing(name)
        with path.open("rb") as file:
            file.seek(offset)
            yield offset, iter(lambda: file.read(_CHUNK), b"")

    @contextmanager
    def _request(self, name: str, offset: int) -> Iterator[Body]:
        import httpx

        # Offsets and limits count the file's own bytes, so nothing may be compressed on the way.
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
        address = f"{self.where.rstrip('/')}/{name}"
        try:
            with httpx.stream(
                "GET", address, headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS
            ) as reply:
                if reply.status_code in (404, 410):
                    raise self._missing(name)
                if reply.status_code >= 500 or reply.status_code in (408, 416, 429):
                    raise _Broken(f"the server answered {reply.status_code}")
                if reply.status_code not in (200, 206):
                    raise Unavailable(f"{self.where} refused {name} with status {reply.status_code}.")
                if reply.status_code == 206 and not reply.headers.get("Content-Range", "").startswith(
                    f"bytes {offset}-"
                ):
                    raise _Broken("the server sent another range than was asked for")
                yield offset if reply.status_code == 206 else 0, reply.iter_raw()
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise BadInput(f"{self.where[:80]!r} is not a usable address: {error}") from None
        except httpx.HTTPError as error:
            raise _Broken(str(error) or type(error).__name__) from None

    def _missing(self, name: str) -> Exception:
        if name == manifest.NAME:
            return Unavailable(f"There is no catalog at {self.where}: it has no readable {name}.")
        return Damaged(f"The catalog at {self.where} lists {name}, which is missing.")
