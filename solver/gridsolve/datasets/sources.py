"""Reads a catalog from its host: resumes, waits, tries again, and checks each file."""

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
from gridsolve.datasets.hosts import Broken, Folder, Host, Missing, WebFolder
from gridsolve.datasets.manifest import File, Manifest, parse_manifest
from gridsolve.errors import Damaged, Unavailable

ATTEMPTS = 5
FIRST_PAUSE_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 600
"""Twice a window of Hugging Face's rate limits."""
_ASK = "Nothing was loaded. Try again later, or another source."
_log = logging.getLogger(__name__)


def shipped_catalog() -> Path:
    """The results that come with gridsolve: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return (
        package / "published"
        if (package / "published").is_dir()
        else package.parents[1] / "results"
    )


def shipped_outcomes() -> list[Outcome]:
    """Return who wins each grid in the results that come with gridsolve."""
    entries = Source(shipped_catalog()).manifest().tables
    return [
        replace(entry.outcome, published=True)
        for entry in entries
        if entry.outcome and not entry.source
    ]


class Source:
    def __init__(self, where: PathLike | None) -> None:
        where = os.fspath(where or os.environ.get("GRIDSOLVE_SOURCE") or shipped_catalog()).strip()
        where = unquote(where.removeprefix("file://")) if where.startswith("file://") else where
        where = (
            where.removesuffix(manifest.NAME) if Path(where).name == manifest.NAME else where
        ) or "."
        self._host: Host = WebFolder(where) if "://" in where else Folder(where)
        self.where = self._host.where

    def manifest(self) -> Manifest:
        text = bytearray()

        def attempt() -> None:
            text.clear()
            with self._host.open(manifest.NAME, 0) as body:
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
            path.write_bytes(b"")
            return Damaged(
                f"{file.path} at {self.where} is {how} than the {file.bytes:,} bytes that its manifest lists. {_ASK}"
            )

        def attempt() -> None:
            if (have := path.stat().st_size) >= file.bytes:
                return
            with self._host.open(file.path, have) as body, path.open("r+b") as output:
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
                raise Broken(f"it ended after {have:,} of {file.bytes:,} bytes")

        self._retrying(file.path, attempt, lambda: path.stat().st_size)
        if not file.matches(path):
            advance(-path.stat().st_size)
            path.write_bytes(b"")
            if not resumed:
                raise Damaged(
                    f"{file.path} at {self.where} does not have the SHA-256 that its manifest lists. {_ASK}"
                )
            self.fetch(
                file, path, advance
            )  # the fault may have been in the part that an earlier run left

    def _retrying(self, name: str, attempt: Callable[[], None], reached: Callable[[], int]) -> None:
        """Only attempts that get no further count."""
        import tenacity

        failures, furthest, asked_wait = 0, reached(), 0.0

        def is_worth_another(error: BaseException) -> bool:
            nonlocal failures, furthest, asked_wait
            if not isinstance(error, Broken):
                return False
            failures, furthest = (
                1 if reached() > furthest else failures + 1,
                max(furthest, reached()),
            )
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
            wait = f", and asks for a pause of {math.ceil(asked_wait):,} s" * bool(asked_wait)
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
                f"The catalog at {self.where} lists {name}, which is missing. {_ASK}"
            ) from None
