"""Deletes the tables and proofs of a grid."""

from collections.abc import Callable
from contextlib import suppress

from gridsolve.core.ids import WHOLE, Target
from gridsolve.datasets.homes import staging_folder_of
from gridsolve.datasets.homes.folder import FolderHome
from gridsolve.errors import BadInput, BadRecord, Damaged, GridsolveError, NotSolved
from gridsolve.games.registry import game_name, params_of
from gridsolve.inventory.listing import Filter, StoredTable, stored_proofs, stored_tables
from gridsolve.inventory.selection import checked_scope, game_of
from gridsolve.inventory.status import Status, proof_status, table_status
from gridsolve.jobs.resuming import forget_steps
from gridsolve.jobs.settings import ExportSettings, Settings
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.place import Place
from gridsolve.tables.location import TableLocation

Confirm = Callable[[list[Status]], bool]
"""Is shown what would be deleted, and says whether to go ahead."""


def remove_grid(
    place: Place, target: Target, proofs_only: bool, confirm: Confirm | None
) -> list[Status]:
    """Delete all of a grid, or the one table that the target's options and scope name.

    Other parameters make another game, of which nothing is deleted.
    """
    names_one_table = bool(target.options.names) or target.scope != WHOLE
    if proofs_only and (target.options.grundy or target.scope != WHOLE):
        raise BadInput("--proofs does not go with the options that name a table, except --misere.")

    grid = Filter(target.game, target.size, params_of(target.game, target.options.params))
    tables = [] if proofs_only else stored_tables(place, grid)
    proofs = stored_proofs(place, grid)
    if names_one_table and proofs_only:
        proofs = [one for one in proofs if one.id.options.misere]
    elif names_one_table:
        proofs = []
        tables = _named_tables(place, target, tables)
    found = [*map(table_status, tables), *map(proof_status, proofs)]
    if not found:
        where = place.data.path if place.store is None else f"the store {place.address}"
        raise NotSolved(
            f"There is nothing of {game_name(target.game)} {target.size} to remove in {where}."
        )
    if confirm and not confirm(found):
        return []

    for table in tables:
        _discard_unfinished_export(place, table)
    for store in [table.store for table in tables] + [one.store for one in proofs]:
        store.delete()
    if not names_one_table and not proofs_only:
        # A game whose file is gone has no step that could be resumed, nor has a damaged agenda.
        with suppress(BadInput, Damaged):
            forget_steps(place, grid)
    return found


def _discard_unfinished_export(place: Place, table: StoredTable) -> None:
    """Remove the files that were written for a table's export, and that no catalog lists yet."""
    with suppress(GridsolveError, BadRecord, OSError):
        header, saved = table.store.described()
        folder = staging_folder_of(header)
        runs: list[Fields] = [table.store.pending_export() or {}, saved, {}]
        outs = {Settings.from_fields(run).export.out for run in runs}
        for home in (ExportSettings(out=out).catalog(place.data) for out in outs):
            # A bucket is asked only if an export to it is known to be unfinished.
            is_owed = not table.store.is_sealed or table.store.pending_export() is not None
            if not (is_owed or isinstance(home, FolderHome)) or table.store.is_busy:
                continue
            if home.find(f"{folder}/*"):
                with home.locked():
                    home.discard(folder)


def _named_tables(place: Place, target: Target, tables: list[StoredTable]) -> list[StoredTable]:
    """Choose the tables with the target's options and scope. A user's game may have several."""
    game = game_of(target)
    scope = checked_scope(game, target.scope)
    named = [one for one in tables if (one.id.options, one.id.scope) == (game.id.options, scope)]
    if named:
        return named
    # One that is too damaged to say what it holds is not listed, but it lies where it belongs.
    location = TableLocation(place, game, scope)
    return [StoredTable(location.store, location.possible_ids[0])] if location.store.exists else []
