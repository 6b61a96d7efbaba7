"""Every removal and replacement of a file.

gridsolve deletes only what it made, and a name is never proof of that. A folder of ours holds a
mark, which lists the names in it that are ours. Anything else there is left, and no link in it is
followed. The mark also names its folder, so a user's copy under another name is not ours.
"""

import json
import operator
import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from gridsolve.errors import CannotAccess
from gridsolve.storage.disk.access import sync
from gridsolve.storage.disk.locks import FOLDER_LOCK, holding, is_held

MARK = ".gridsolve-made"
_WORKSPACE = ".gridsolve-"


class _Mark(NamedTuple):
    folder: str
    """The name that the folder had when it was marked."""
    ours: list[str]
    contents: Mapping[str, Any]


def mark(
    folder: Path,
    ours: Sequence[str],
    name: str | None = None,
    contents: Mapping[str, Any] | None = None,
) -> None:
    """Mark a folder that was just made.

    `ours` are glob patterns, and `name` is the name that the folder will be given.
    `contents` says what it is for, and is given back by `marked_contents`.
    """
    fields = {"made by": "gridsolve", "folder": name or folder.name, "ours": list(ours)}
    with (folder / MARK).open("x") as file:
        json.dump({**fields, "contents": contents or {}}, file, default=operator.index)


def is_marked(folder: Path) -> bool:
    return _marked_names(folder) is not None


def marked_contents(folder: Path) -> Mapping[str, Any]:
    """Return what the folder's mark says that it is for. It is empty if there is no such note."""
    found = _read_mark(folder)
    return found.contents if found else {}


@contextmanager
def workspace(parent: Path) -> Iterator[Path]:
    """Give a new hidden folder in `parent`, and remove it afterwards with all that is in it.

    If this process is killed, the next workspace in `parent` removes it.
    """
    parent.mkdir(parents=True, exist_ok=True)
    sweep(parent)
    folder = parent / f"{_WORKSPACE}{secrets.token_hex(4)}"
    folder.mkdir()
    try:
        with holding(folder, f"{folder} is busy."):
            # It is marked only once it is locked, or another process would take it for dead.
            mark(folder, ["*"])
            yield folder
    finally:
        with suppress(OSError):
            _clear(folder, ["*"])


def sweep(parent: Path) -> None:
    """Remove this user's workspaces whose processes died."""
    with suppress(OSError):
        for folder in list(parent.glob(_WORKSPACE + "[0-9a-f]" * 8)):
            with suppress(OSError):
                if (
                    folder.lstat().st_uid == os.geteuid()
                    and is_marked(folder)
                    and not is_held(folder)
                ):
                    discard(folder)


def claim(wanted: Path, ours: Sequence[str]) -> Path:
    """Return a marked folder that outlasts a kill, for work that can be resumed.

    It is `wanted`, or the like with a number if something foreign has that name.
    `ours` are glob patterns. The caller holds a lock that covers the folder.
    """
    folder = next(
        path for path in _alternatives(wanted) if _is_own_folder(path) or not os.path.lexists(path)
    )
    if not folder.exists():
        with workspace(folder.parent) as work:
            (draft := work / "new").mkdir()
            mark(draft, ours, folder.name)
            draft.rename(folder)
    return folder


def discard(folder: Path) -> None:
    """Remove what is ours in a marked folder, and the folder if that empties it."""
    if not folder.is_symlink() and (ours := _marked_names(folder)) is not None:
        sweep(folder)
        _clear(folder, ours)


def remove_file(path: Path, is_ours: Callable[[Path], bool] | None = None) -> bool:
    """Remove a file that its folder's mark lists or that `is_ours` knows, and say if it did."""
    try:
        if path.is_symlink() or not path.is_file():
            return False
        if not (
            _matches(path.name, _marked_names(path.parent) or ()) or (is_ours and is_ours(path))
        ):
            return False
        path.unlink()
    except FileNotFoundError:
        return False
    return True


@contextmanager
def holding_folder(folder: Path, busy: str, patience: float) -> Iterator[None]:
    """Lock a folder that users pass on, and leave no lock file in it."""
    with holding(folder, busy, patience):
        try:
            yield
        finally:
            remove_file(folder / FOLDER_LOCK, lambda file: not file.stat().st_size)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def replacing(path: Path, is_ours: Callable[[Path], bool] | None = None) -> Iterator[Path]:
    """Give a file to write, which is moved to `path` only once it is whole and on disk."""
    _require_replaceable(path, is_ours)
    path.parent.stat()  # a mistyped folder is an error, and is not made
    with workspace(path.parent) as work:
        draft = work / "draft"
        yield draft
        sync(draft)
        move(draft, path, is_ours)


def move(file: Path, path: Path, is_ours: Callable[[Path], bool] | None = None) -> None:
    """Put a file of ours at `path`, in one step.

    A file that is there and fails `is_ours` is refused.

    Leave out `is_ours` only for a path that the user named, or in a folder that is ours.
    """
    _require_replaceable(path, is_ours)
    file.replace(path)
    sync(path.parent)


def move_all(paths: Mapping[Path, Path]) -> None:
    """Move each file of ours to its new path, in a folder that is ours. Each folder syncs once."""
    for file, path in paths.items():
        file.replace(path)
    for folder in {path.parent for path in paths.values()}:
        sync(folder)


def install(draft: Path, folder: Path, files: Sequence[str], contents: Mapping[str, Any]) -> None:
    """Move the files of `draft` to `folder`, in place of those that have these names.

    The caller knows that those are ours. Each of `files` depends on those before it.
    A folder that exists stays, with all else in it, because it may be a link.
    """
    mark(draft, files, folder.name, contents)
    sync(draft / MARK)
    if not os.path.lexists(folder):
        sync(draft)
        draft.rename(folder)
        sync(folder.parent)
        return
    if _marked_names(folder) is None and not os.path.lexists(folder / MARK):
        move(draft / MARK, folder / MARK)
    for name in reversed(files[1:]):
        (folder / name).unlink(missing_ok=True)
    for name in files:
        if (draft / name).exists():
            move(draft / name, folder / name)


def uninstall(folder: Path, files: Sequence[str]) -> None:
    """Remove the files of these names, and the folder if that empties it.

    The caller knows that they are ours. The largest should come first, in case the disk is full.
    A linked folder is emptied likewise, and the link stays.
    """
    sweep(folder)
    for name in files:
        (folder / name).unlink(missing_ok=True)
    if _read_mark(folder):
        (folder / MARK).unlink()
    remove_if_empty(folder)


def foreign(path: Path) -> CannotAccess:
    return CannotAccess(
        f"{path} is in the way, and gridsolve did not make it. Move it, or choose another folder."
    )


def _require_replaceable(path: Path, is_ours: Callable[[Path], bool] | None) -> None:
    if is_ours and os.path.lexists(path) and not (path.is_file() and is_ours(path)):
        raise foreign(path)


def _read_mark(folder: Path) -> _Mark | None:
    with suppress(OSError, ValueError, TypeError, KeyError):
        if (folder / MARK).is_file():
            fields = json.loads((folder / MARK).read_bytes())
            if fields["made by"] == "gridsolve":
                return _Mark(fields["folder"], fields["ours"], fields.get("contents", {}))
    return None


def _marked_names(folder: Path) -> list[str] | None:
    """Return the patterns of what is ours in a folder, or None if it is not marked as ours."""
    found = _read_mark(folder)
    return found.ours if found and found.folder == folder.name else None


def _is_own_folder(path: Path) -> bool:
    return not path.is_symlink() and is_marked(path)


def _alternatives(wanted: Path) -> Iterator[Path]:
    yield wanted
    yield from (wanted.with_name(f"{wanted.name}.{number}") for number in count(2))


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _clear(folder: Path, ours: Sequence[str]) -> None:
    """Remove what is ours. The mark goes last, so that what a kill leaves is still known."""
    for path in list(folder.iterdir()):
        if path.name != MARK and _matches(path.name, ours):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
    if all(path.name == MARK for path in folder.iterdir()):
        (folder / MARK).unlink(missing_ok=True)
        remove_if_empty(folder)
