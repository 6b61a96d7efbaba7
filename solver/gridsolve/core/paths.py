"""Paths as users give them, on machines where they may have no home."""

import os
from pathlib import Path

import platformdirs

from gridsolve.errors import CannotAccess

PathLike = str | os.PathLike[str]


def expanded(path: PathLike) -> Path:
    """Return a path with a leading `~` spelt out."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise CannotAccess(
            f"There is no home directory for the ~ in {path}. Give the whole path."
        ) from None


def users_folder(variable: str, kind: str) -> Path | None:
    """Return the folder that an environment variable names, or else the user's usual one.

    `kind` is `data` or `cache`. A user who has no home has no usual folder.
    """
    if chosen := os.environ.get(variable):
        return expanded(chosen)
    usual_for = platformdirs.user_data_path if kind == "data" else platformdirs.user_cache_path
    try:
        usual = usual_for("gridsolve")
    except RuntimeError:
        return None
    return usual if usual.is_absolute() else None
