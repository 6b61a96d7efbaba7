"""Paths as users give them, on machines where they may have no home."""

import os
from pathlib import Path

import platformdirs

from gridsolve.errors import CannotAccess

PathLike = str | os.PathLike[str]


def expanded(path: PathLike) -> Path:
    """With a leading `~` spelt out."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise CannotAccess(
            f"There is no home directory for the ~ in {path}. Give the whole path."
        ) from None


def users_folder(variable: str, kind: str) -> Path | None:
    """The folder that an environment variable names, or else the usual one for `data` or `cache`, if there is one."""
    if chosen := os.environ.get(variable):
        return expanded(chosen)
    try:
        usual = {"data": platformdirs.user_data_path, "cache": platformdirs.user_cache_path}[kind](
            "gridsolve"
        )
    except RuntimeError:
        return None
    return usual if usual.is_absolute() else None
