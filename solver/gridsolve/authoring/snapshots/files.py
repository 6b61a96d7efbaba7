"""Gives a live class a file: its own if that still defines the same class, or else a snapshot."""

import inspect
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from gridsolve.authoring.addresses import FileAddress
from gridsolve.authoring.identity import LONGEST_SOURCE, UserFile, sha256_of_text
from gridsolve.authoring.loading import class_of
from gridsolve.authoring.rules import Rules
from gridsolve.authoring.snapshots.writer import CannotCopy, snapshot_of
from gridsolve.compiled.cache import cache_root, read_own_file
from gridsolve.errors import BadInput
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import explaining_writes


def address_of_class(kind: type) -> FileAddress:
    """Return the address of a file that defines just what this class is now."""
    if not issubclass(kind, Rules) or kind is Rules:
        raise BadInput(f"The class {kind.__name__} is not a subclass of gridsolve.Rules.")
    own = _own_file(kind)
    try:
        text, name = snapshot_of(kind)
    except CannotCopy as reason:
        if own:
            remedy = f"Give the game as {str(own)!r}, which runs that file afresh."
        else:
            remedy = f"Put it in a file, and give the game as 'FILE.py:{kind.__name__}'."
        raise BadInput(
            f"gridsolve cannot copy the class {kind.__name__} from memory: {reason}. {remedy}"
        ) from None
    if own:
        with suppress(BadInput, CannotCopy):
            as_written = class_of(kind.__name__, UserFile.read(own))
            if snapshot_of(as_written) == (text, name):
                return own
    return _saved(text, name)


def _own_file(kind: type) -> FileAddress | None:
    """Return the file of a class's module, if running that again does no harm.

    A script, or any module that is still running, might be what has just called gridsolve.
    """
    module = sys.modules.get(kind.__module__)
    file = getattr(module, "__file__", None) or ""
    if kind.__module__ == "__main__" or not file.endswith(".py"):
        return None
    if kind.__qualname__ != kind.__name__:  # It was defined inside a function or a class.
        return None
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_globals is vars(module):
            return None
    return FileAddress(Path(file).absolute(), kind.__name__)


def _saved(text: str, name: str) -> FileAddress:
    """Keep a snapshot in the cache. Its folder is named by its text, so it is never replaced."""
    content = text.encode()
    if len(content) > LONGEST_SOURCE:
        raise BadInput(
            f"The class {name} and the data that it uses take over 1 MiB, the limit for a game. "
            "Let its `__init__` compute that data, or read it from a file."
        )
    path = cache_root() / "classes" / sha256_of_text(text)[:16] / f"{name.lower()}.py"
    if read_own_file(path) != content:
        with explaining_writes(cache_root()):
            for folder in (path.parent.parent, path.parent):
                folder.mkdir(mode=0o700, exist_ok=True)
            with removal.replacing(path) as draft:
                draft.write_bytes(content)
    return FileAddress(path, name)
