"""Where catalogs come from: a folder, or any static HTTP(S) host."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

from gridsolve.datasets import manifest
from gridsolve.datasets.manifest import File, Manifest, parse_manifest
from gridsolve.errors import BadInput, Damaged, Unavailable
from gridsolve.storage.directory import PathLike

if TYPE_CHECKING:
    import httpx

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.25
_TIMEOUT_SECONDS = 20
_MOST_REDIRECTS = 10
_CHUNK = 1 << 20
_ASK = "Nothing was loaded. Try again later, or another source."


class _Body(NamedTuple):
    start: int
    """The offset of the first chunk, which is 0 if the server ignores Range."""
    total: int | None
    """The length of the whole file, if the source tells it."""
    chunks: Iterator[bytes]


class _Broken(Exception):
    """The transfer failed in a way that another attempt may not."""


def shipped_catalog() -> Path:
    """The results that come with gridsolve: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "published" if (package / "published").is_dir() else package.parents[1] / "results"


class Source:
    def __init__(self, where: PathLike | None) -> None:
        where = os.fspath(where or os.environ.get("GRIDSOLVE_SOURCE") or shipped_catalog()).strip()
        where = unquote(where.removeprefix("file://")) if where.startswith("file://") else where
        self.where = (where.removesuffix(manifest.NAME) if Path(where).name == manifest.NAME else where) or "."
        self._remote = "://" in self.where
        if self._remote and not _is_web_folder(self.where):
            raise BadInput(f"A source is a folder, or a folder's http(s) address with no ? or #, not {where[:80]!r}.")

    def manifest(self) -> Manifest:
        text = bytearray()

        def attempt() -> None:
            text.clear()
            with self._open(manifest.NAME, 0) as body:
                for chunk in body.chunks:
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

        def wrong_length(how: str) -> Damaged:
            path.unlink()
            return Damaged(
                f"{file.path} at {self.where} is {how} than the {file.bytes:,} bytes that its manifest lists. {_ASK}"
            )

        def attempt() -> None:
            if (have := path.stat().st_size) >= file.bytes:
                return
            with self._open(file.path, have) as body, path.open("r+b") as output:
                if body.total is not None and body.total != file.bytes:
                    raise wrong_length("shorter" if body.total < file.bytes else "longer")
                output.seek(body.start)
                for chunk in body.chunks:
                    if output.tell() + len(chunk) > file.bytes:
                        raise wrong_length("longer")
                    output.write(chunk)
                    output.flush()  # so that a kill loses nothing
                    advance(max(0, output.tell() - have))
                    have = max(have, output.tell())
            if have < file.bytes:
                raise _Broken(f"it ended after {have:,} of {file.bytes:,} bytes")

        self._retrying(file.path, attempt, lambda: path.stat().st_size)
        if not file.matches(path):
            advance(-path.stat().st_size)
            path.unlink()
            if not resumed:
                raise Damaged(f"{file.path} at {self.where} does not have the SHA-256 that its manifest lists. {_ASK}")
            self.fetch(file, path, advance)  # the fault may have been in the part that an earlier run left

    def _retrying(self, name: str, attempt: Callable[[], None], reached: Callable[[], int]) -> None:
        """Only attempts that get no further count."""
        failures, furthest = 0, reached()
        while True:
            try:
                return attempt()
            except _Broken as error:
                failures, furthest = 1 if reached() > furthest else failures + 1, max(furthest, reached())
                if failures == ATTEMPTS:
                    raise Unavailable(
                        f"Cannot fetch {name} from {self.where}: {error}. "
                        "What has arrived is kept, and the same command goes on from there."
                    ) from None
                time.sleep(FIRST_PAUSE_SECONDS * 2 ** (failures - 1))

    @contextmanager
    def _open(self, name: str, offset: int) -> Iterator[_Body]:
        with self._request(name, offset) if self._remote else self._read(name, offset) as body:
            yield body

    @contextmanager
    def _read(self, name: str, offset: int) -> Iterator[_Body]:
        path = Path(self.where).expanduser() / name
        if not os.access(path, os.R_OK) or not path.is_file():
            raise self._missing(name)
        with path.open("rb") as file:
            file.seek(offset)
            yield _Body(offset, os.fstat(file.fileno()).st_size, iter(lambda: file.read(_CHUNK), b""))

    @contextmanager
    def _request(self, name: str, offset: int) -> Iterator[_Body]:
        import httpx

        # Offsets count the file's own bytes, so ask that nothing be compressed on the way.
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={offset}-"} if offset else {})
        try:
            with httpx.Client(timeout=_TIMEOUT_SECONDS) as client:
                request = client.build_request("GET", f"{self.where.rstrip('/')}/{name}", headers=headers)
                # Followed here, since httpx would read each redirect's body, however long, into memory.
                for _ in range(_MOST_REDIRECTS + 1):
                    with closing(client.send(request, stream=True)) as reply:
                        if reply.next_request is None:
                            yield self._body_of(reply, name, offset)
                            return
                        request = reply.next_request
            raise Unavailable(f"{self.where} redirects {name} more than {_MOST_REDIRECTS} times.")
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
            raise Unavailable(f"{self.where} leads to an address that cannot be used: {error}") from None
        except httpx.HTTPError as error:
            raise _Broken(str(error).rstrip(".") or type(error).__name__) from None

    def _body_of(self, reply: "httpx.Response", name: str, offset: int) -> _Body:
        status, encoding = reply.status_code, reply.headers.get("Content-Encoding", "identity").lower()
        if status in (404, 410):
            raise self._missing(name)
        if status >= 500 or status in (408, 429):
            raise _Broken(f"the server answered {status}")
        if status == 416 and offset:
            return _Body(offset, offset, iter(()))  # the file ends at or before the offset
        if status not in (200, 206):
            raise Unavailable(f"{self.where} refused {name} with status {status}.")
        if status == 200 and encoding == "gzip":  # some hosts store files so, and send them whatever is asked
            return _Body(0, None, reply.iter_bytes())
        if encoding != "identity":
            raise Unavailable(f"{self.where} sends {name} in the encoding {encoding[:40]!r}, which is not supported.")
        if status == 200:
            length = reply.headers.get("Content-Length")
            return _Body(0, int(length) if length else None, reply.iter_raw())
        sent = re.fullmatch(r"bytes (\d{1,18})-\d+/(?:(\d{1,18})|\*)", reply.headers.get("Content-Range", ""))
        if not sent or int(sent[1]) > offset:
            raise _Broken("the server sent another range than was asked for")
        return _Body(int(sent[1]), int(sent[2]) if sent[2] else None, reply.iter_raw())

    def _missing(self, name: str) -> Exception:
        if name == manifest.NAME:
            return Unavailable(f"There is no catalog at {self.where}: it has no readable {name}.")
        return Damaged(f"The catalog at {self.where} lists {name}, which is missing. {_ASK}")


def _is_web_folder(address: str) -> bool:
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return usable and address.isprintable() and not re.search("[?#]", address)
