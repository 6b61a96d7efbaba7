"""Lists and removes what a data directory holds."""

from gridsolve.api import inventory
from gridsolve.api.inventory import Status
from gridsolve.errors import NotSolved
from gridsolve.games.registry import GameName, game_name
from gridsolve.storage.directory import DataDirectory, PathLike


def status(
    game: GameName | None = None,
    size: str | int | None = None,
    *,
    data: PathLike | None = None,
    store: str | None = None,
) -> list[Status]:
    """The tables and proofs in the data directory: all, or those of a game or a grid."""
    return inventory.statuses(DataDirectory(data, store), game, size)


def remove(game: GameName, size: str | int, *, proofs_only: bool = False, data: PathLike | None = None) -> list[Status]:
    """Delete a grid's tables, runs and proofs, and return what they were. Exports stay."""
    directory = DataDirectory(data)
    found = [one for one in inventory.statuses(directory, game, size) if one.kind == "proof" or not proofs_only]
    if not found:
        raise NotSolved(f"There is nothing of {game_name(game)} {size} in {directory.path}.")
    for parent in (directory.proofs,) if proofs_only else (directory.tables, directory.proofs):
        for stored in inventory.stored_in(directory, parent, game, size):
            directory.delete(stored.folder)
    return found
