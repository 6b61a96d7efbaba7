"""Reads a published catalog from its source, which is a folder, a bucket or a web address.

A transfer that breaks is tried again from where it stopped, and each file is checked against the
length and the SHA-256 that the manifest lists.
"""

import logging
import math
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import sleep
from urllib.parse import unquote

from gridsolve.answers.outcomes import Outcome
from gridsolve.core.paths import PathLike
from gridsolve.datasets import manifest
from gridsolve.datasets.manifest import File, Manifest, parse_manifest
from gridsolve.errors import Damaged, Unavailable
from gridsolve.storage.objects.address import S3, store_address
from gridsolve.storage.objects.base import Broken, Missing, ReadableObjects
from gridsolve.storage.objects.folder import FolderObjects
from gridsolve.storage.place import open_objects

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 600
"""This is twice a window of Hugging Face's rate limits."""
_ADVICE = "Nothing was loaded. Try again later, or another source."
_log = logging.getLogger(__name__)


def shipped_catalog() -> Path:
    """Return the folder of the results that come with gridsolve.

    It is inside the package when that is installed, and beside it in a checkout.
    """
    package = Path(__file__).parents[1]
    if (package / "published").is_dir():
        return package / "published"
    return package.parents[1] / "results"


def shipped_outcomes() -> list[Outcome]:
    """Return who wins each grid in the results that come with gridsolve."""
    entries = Source(shipped_catalog()).manifest().tables
    return [
        replace(entry.outcome, published=True)
        for entry in entries
        if entry.outcome and not entry.source
    ]


class Source:
    """A catalog to read from. The default is GRIDSOLVE_SOURCE, or else the shipped results."""

    def __init__(self, where: PathLike | None) -> None:
        where = where or os.environ.get("GRIDSOLVE_SOURCE") or shipped_catalog()
        self._objects = _objects_at(os.fspath(where).strip())
        self.where = self._objects.address

    def manifest(self) -> Manifest:
        text = bytearray()

        def attempt() -> None:
            text.clear()
            with self._objects.stream(manifest.NAME, 0) as body:
                for chunk in body.chunks:
                    text.extend(chunk)
                    if len(text) > manifest.MOST_BYTES:
                        return  # This is enough for `parse_manifest` to refuse it.

        self._retrying(manifest.NAME, attempt, lambda: 0)
        return parse_manifest(bytes(text), self.where)

    def fetch(self, file: File, path: Path, advance: Callable[[int], None]) -> None:
        """Complete `path`, which may hold the start of the file, and check it.

        `advance` is told of each change in the number of bytes that have arrived.
        """
        path.touch()
        resumed_bytes = path.stat().st_size
        advance(resumed_bytes)
        self._retrying(
            file.path, lambda: self._fetch_rest(file, path, advance), lambda: path.stat().st_size
        )
        if file.matches(path):
            return
        advance(-path.stat().st_size)
        path.write_bytes(b"")
        if not resumed_bytes:
            raise Damaged(
                f"{file.path} at {self.where} does not have the SHA-256 that its manifest lists. "
                f"{_ADVICE}"
            )
        # The fault may have been in the part that an earlier run left.
        self.fetch(file, path, advance)

    def _fetch_rest(self, file: File, path: Path, advance: Callable[[int], None]) -> None:
        """Make one attempt to append what `path` lacks. Raises Broken if it stops short."""

        def discard_as(how: str) -> Damaged:
            path.write_bytes(b"")
            return Damaged(
                f"{file.path} at {self.where} is {how} than the {file.bytes:,} bytes "
                f"that its manifest lists. {_ADVICE}"
            )

        arrived = path.stat().st_size
        if arrived >= file.bytes:
            return
        with self._objects.stream(file.path, arrived) as body, path.open("r+b") as output:
            if body.total is not None and body.total != file.bytes:
                raise discard_as("shorter" if body.total < file.bytes else "longer")
            output.seek(body.start)
            for chunk in body.chunks:
                if output.tell() + len(chunk) > file.bytes:
                    raise discard_as("longer")
                output.write(chunk)
                output.flush()  # Then a kill loses nothing.
                advance(max(0, output.tell() - arrived))
                arrived = max(arrived, output.tell())
        if arrived < file.bytes:
            raise Broken(f"it ended after {arrived:,} of {file.bytes:,} bytes")

    def _retrying(self, name: str, attempt: Callable[[], None], reached: Callable[[], int]) -> None:
        """Call `attempt` until it succeeds, or has failed ATTEMPTS times without getting further.

        `reached` returns how many bytes of the file `name` have arrived.
        """
        import tenacity

        failures = 0
        furthest = reached()
        asked_wait = 0.0

        def is_worth_another(error: BaseException) -> bool:
            nonlocal failures, furthest, asked_wait
            if not isinstance(error, Broken):
                return False
            if reached() > furthest:
                furthest = reached()
                failures = 0
            failures += 1
            asked_wait = error.wait_seconds
            return failures < ATTEMPTS and asked_wait <= LONGEST_WAIT_SECONDS

        def announce(_: object) -> None:
            if asked_wait:
                _log.warning(
                    "%s asks for a pause of %d s. Waiting.", self.where, math.ceil(asked_wait)
                )

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(is_worth_another),
            wait=lambda _: max(asked_wait, FIRST_PAUSE_SECONDS * 2 ** (failures - 1)),
            before_sleep=announce,
            sleep=sleep,
        )
        try:
            retrying(attempt)
        except Broken as error:
            wait = f", and asks for a pause of {math.ceil(asked_wait):,} s" if asked_wait else ""
            raise Unavailable(
                f"Cannot fetch {name} from {self.where}: {error}{wait}. "
                "What has arrived is kept, and the same command goes on from there."
            ) from None
        except Missing:
            if name == manifest.NAME:
                raise Unavailable(
                    f"There is no catalog at {self.where}: it has no readable {name}."
                ) from None
            raise Damaged(
                f"The catalog at {self.where} lists {name}, which is missing. {_ADVICE}"
            ) from None


def _objects_at(where: str) -> ReadableObjects:
    """Return the files of a catalog, given its address or that of its manifest."""
    if where.startswith("file://"):
        where = unquote(where.removeprefix("file://"))
    if Path(where).name == manifest.NAME:
        where = where.removesuffix(manifest.NAME)
    if "://" not in where:
        return FolderObjects(where or ".")
    if where.lower().startswith(S3):
        return open_objects(store_address(where, "--from"))

    from gridsolve.storage.objects.web import WebObjects  # It loads httpx, which is slow.

    return WebObjects(where)
