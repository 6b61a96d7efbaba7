"""Lists and removes what a data directory holds."""

from gridsolve.api import inventory
from gridsolve.api.inventory import Status
from gridsolve.errors import NotSolved
from gridsolve.games.registry import GameName, game_name
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.storage.stores import table_store


def status(
    game: GameName | None = None,
    size: str | int | None = None,
    *,
    data: PathLike | None = None,
    store: str | None = None,
) -> list[Status]:
    """The tables and proofs in the data directory: all, or those of a game or a grid."""
    return inventory.statuses(DataDirectory(data, store), game, size)


def remove(
    game: GameName,
    size: str | int,
    *,
    proofs_only: bool = False,
    data: PathLike | None = None,
    store: str | None = None,
) -> list[Status]:
    """Delete a grid's tables, runs and proofs, and return what they were. Exports stay."""
    directory = DataDirectory(data, store)
    found = [one for one in inventory.statuses(directory, game, size) if one.kind == "proof" or not proofs_only]
    if not found:
        place = f"{directory.path} or the store" if store else directory.path
        raise NotSolved(f"There is nothing of {game_name(game)} {size} in {place}.")
    for stored in [] if proofs_only else inventory.stored_in(directory, directory.tables, game, size):
        table_store(directory, stored.folder.name).delete()
    for stored in inventory.stored_in(directory, directory.proofs, game, size):
        directory.delete(stored.folder)
    return found
