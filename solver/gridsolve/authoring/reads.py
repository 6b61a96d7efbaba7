"""Notes the files that a game's code opens, through Python's audit events."""

import functools
import importlib.util
import os
import site
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gridsolve.authoring.identity import Part, sha256_of_file
from gridsolve.compiled.cache import cache_root
from gridsolve.core.text import quoted
from gridsolve.errors import BadInput

_TRAVELLING_BYTES = 1 << 20
_INSTALLED = ("site-packages", "dist-packages", ".dist-info", ".egg-info")
_FOR_TRACEBACKS = ("linecache", "tokenize")


class _Watching(threading.local):
    reads: "Reads | None" = None


watching = _Watching()
"""Whose code this thread is running."""


class Reads:
    """The data files of one game. Once it is closed, a new or changed file is an error."""

    def __init__(self, game: str, folder: Path) -> None:
        self._game, self._folder = game, folder
        self._stamps: dict[Path, tuple[int, ...]] = {}
        self._room = _TRAVELLING_BYTES
        self.parts: list[Part] = []
        self.closed = False
        self.breach: BadInput | None = None
        _listen()

    def note(self, path: Path) -> None:
        """Make a file part of the game's identity, or refuse it if that is already fixed."""
        if is_library(path) or not path.is_file():
            return
        status = path.stat()
        stamp = status.st_ino, status.st_size, status.st_mtime_ns
        if self._stamps.get(path) == stamp:
            return
        sha256 = sha256_of_file(path)
        known = next((part for part in self.parts if part.path == path), None)
        if sha256 is None or (known and known.sha256 == sha256):
            return
        if known or self.closed:
            self.refuse(path, changed=known is not None)
            return
        inside = path.is_relative_to(self._folder)
        name = (
            path.relative_to(self._folder).as_posix()
            if inside
            else f"/{len(self.parts)}/{path.name}"
        )
        content = path.read_bytes() if inside and status.st_size <= self._room else None
        self._room -= len(content or b"")
        self._stamps[path] = stamp
        self.parts.append(Part(name, sha256, path, content))

    def refuse(self, path: Path, changed: bool = False) -> None:
        """Note an error, to be raised once the game's code has returned and cannot catch it."""
        if changed:
            self.breach = BadInput(
                f"{path}, which {self._game} reads, changed while the game was running. "
                "Run it again."
            )
        else:
            self.breach = BadInput(
                f"{self._game} first reads {path} in the middle of play, so its tables could not "
                "tell when that changes. Read it in `__init__`, or list it in `data_files`."
            )

    def refuse_variable(self, name: str) -> None:
        self.breach = BadInput(
            f"{self._game} first reads the environment variable {quoted(name)} in the middle of "
            "play, so its "
            "tables could not tell when that changes. Read it in `__init__`."
        )


@contextmanager
def unwatched() -> Iterator[None]:
    reads, watching.reads = watching.reads, None
    try:
        yield
    finally:
        watching.reads = reads


def is_library(path: Path) -> bool:
    """Say whether a file is Python's, a package's, gridsolve's or the system's."""
    return any(part.endswith(_INSTALLED) for part in path.parts) or any(
        map(path.is_relative_to, _library_folders())
    )


@functools.cache
def _library_folders() -> list[Path]:
    named = [sysconfig.get_path("stdlib"), site.getusersitepackages(), "/proc", "/sys", "/dev"]
    folders = [*map(Path, named), Path(__file__).parents[1], cache_root()]
    return [*folders, *(folder.resolve() for folder in folders)]


@functools.cache
def _listen() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Note a file that the running game opens for reading."""
    if (event != "open" and event != "sqlite3.connect") or not (reads := watching.reads):
        return
    if (
        isinstance(arguments[0], int)
        or sys._getframe(1).f_globals.get("__name__") in _FOR_TRACEBACKS
    ):
        return
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        return
    with unwatched(), suppress(OSError, ValueError):
        name = os.fsdecode(arguments[0])
        if event != "open" and name.startswith("file:"):
            name = name.removeprefix("file:").partition("?")[0]
        if "__pycache__" in name:
            name = importlib.util.source_from_cache(name)
        reads.note(Path(os.path.normpath(Path(name).absolute())))
