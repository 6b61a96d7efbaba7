"""Lists and removes what a data directory holds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from gridsolve.api.resuming import forget_steps
from gridsolve.core.ids import Scope, options_of
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.registry import GameName, game_name, open_game
from gridsolve.inventory import listing as inventory
from gridsolve.inventory.listing import Status, Stored
from gridsolve.inventory.selection import scope_of
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.storage.objects.address import store_address
from gridsolve.storage.stores import table_store


def status(
    game: GameName | None = None,
    size: str | int | None = None,
    *,
    data: PathLike | None = None,
    store: str | None = None,
) -> list[Status]:
    """The tables and proofs in the data directory: all, or those of a game or a grid.

    With `store`, it lists the tables in that store instead. A store holds no proofs.
    """
    directory = DataDirectory(data, store)
    if store is None:
        return inventory.statuses(directory, game, size)
    tables = inventory.stored_in(directory, directory.tables, game, size)
    return [inventory.table_status(directory, one) for one in tables]


def remove(
    game: GameName,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    start: str | None = None,
    depth: int | None = None,
    proofs_only: bool = False,
    confirm: Callable[[list[Status]], bool] | None = None,
    data: PathLike | None = None,
    store: str | None = None,
) -> list[Status]:
    """Delete a grid's tables, runs and proofs, and return what they were. Exports stay.

    With `grundy`, `misere`, `start` or `depth`, only the table that they name goes. `confirm` is shown the list first.
    With `store`, only tables in that store go, and nothing in the data directory.
    """
    if proofs_only and store is not None:
        raise BadInput(
            "A store holds no proofs. To delete those in the data directory, leave out --store."
        )
    directory, options = DataDirectory(data, store), options_of(grundy, misere)
    tables = [] if proofs_only else inventory.stored_in(directory, directory.tables, game, size)
    proofs = inventory.stored_in(directory, directory.proofs, game, size) if store is None else []
    if options or start is not None or depth is not None:
        if proofs_only:
            raise BadInput("--proofs does not go with the options that name a table.")
        scope = scope_of(open_game(game, size, options), start, depth)
        tables, proofs = [one for one in tables if _has(one, options, scope)], []
    found = [inventory.table_status(directory, one) for one in tables]
    found += [inventory.proof_status(directory, one) for one in proofs]
    if not found:
        place = directory.path if store is None else f"the store {store_address(store)}"
        raise NotSolved(f"There is nothing of {game_name(game)} {size} to remove in {place}.")
    if confirm and not confirm(found):
        return []
    for stored in tables:
        table_store(directory, stored.folder.name).delete()
    for stored in proofs:
        directory.delete(stored.folder)
    if not (options or start is not None or depth is not None or proofs_only):
        with suppress(BadInput):  # A game whose file is gone has no step that could be resumed.
            forget_steps(game, size, data, store)
    return found


def _has(stored: Stored, options: tuple[str, ...], scope: Scope) -> bool:
    return replace(stored.id, options=options, scope=scope).folder_name == stored.folder.name
