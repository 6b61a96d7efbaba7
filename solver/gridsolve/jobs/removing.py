"""Deletes the tables and proofs of a grid."""

from collections.abc import Callable
from contextlib import suppress

from gridsolve.core.ids import NO_OPTIONS, WHOLE, Target
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.registry import game_name
from gridsolve.inventory.listing import Filter, stored_proofs, stored_tables
from gridsolve.inventory.selection import checked_scope, game_of
from gridsolve.inventory.status import Status, proof_status, table_status
from gridsolve.jobs.resuming import forget_steps
from gridsolve.storage.place import Place

Confirm = Callable[[list[Status]], bool]
"""Is shown what would be deleted, and says whether to go ahead."""


def remove_grid(
    place: Place, target: Target, proofs_only: bool, confirm: Confirm | None
) -> list[Status]:
    """Delete all of a grid, or the one table that the target's options and scope name."""
    names_one_table = target.options != NO_OPTIONS or target.scope != WHOLE
    if proofs_only and place.store is not None:
        raise BadInput(
            "A store holds no proofs. To delete those in the data directory, leave out --store."
        )
    if proofs_only and names_one_table:
        raise BadInput("--proofs does not go with the options that name a table.")

    grid = Filter(target.game, target.size)
    tables = [] if proofs_only else stored_tables(place, grid)
    proofs = [] if names_one_table or place.store is not None else stored_proofs(place, grid)
    if names_one_table:
        named = target.options, checked_scope(game_of(target), target.scope)
        tables = [table for table in tables if (table.id.options, table.id.scope) == named]
    found = [*map(table_status, tables), *map(proof_status, proofs)]
    if not found:
        where = place.data.path if place.store is None else f"the store {place.address}"
        raise NotSolved(
            f"There is nothing of {game_name(target.game)} {target.size} to remove in {where}."
        )
    if confirm and not confirm(found):
        return []

    for store in [table.store for table in tables] + [one.store for one in proofs]:
        store.delete()
    if not names_one_table and not proofs_only:
        with suppress(BadInput):  # A game whose file is gone has no step that could be resumed.
            forget_steps(place, grid)
    return found
