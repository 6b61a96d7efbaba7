"""Gathers all that can answer for a grid: stored tables, tiny ones, formulas, proofs and search."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from gridsolve.answers.answerer import Answerer
from gridsolve.answers.on_demand import OnDemandSource, is_due
from gridsolve.answers.tables import SpareTableSource, TableSource
from gridsolve.core.amounts import MB, Memory, parse_bytes
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import WHOLE, Scope, Target
from gridsolve.core.kinds import WinLoss
from gridsolve.core.source import Source
from gridsolve.core.text import command_line
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.inventory.listing import Filter, location_of, stored_tables
from gridsolve.inventory.selection import (
    checked_scope,
    game_of,
    table_to_read,
    warn_of_unused_table,
)
from gridsolve.runtime.progress import Report
from gridsolve.search.proving import Provable
from gridsolve.storage.place import Place
from gridsolve.tables.location import TableLocation

_DEFAULT_MEMORY = 512 * MB


def answerer_for(
    place: Place,
    target: Target,
    memory: Memory = None,
    solve_tiny: bool = True,
    report: Report | None = None,
) -> Answerer:
    """Return an answerer that asks the cheapest source first.

    `memory` is what its searches may keep. With `solve_tiny`, a tiny table that is missing is
    solved when it is first needed, and `report` follows that.
    """
    game = game_of(target)
    memory_bytes = _DEFAULT_MEMORY if memory is None else parse_bytes(memory)
    if not game.has_tables:
        sources = _sources_without_tables(place, game, memory_bytes)
        return Answerer(game, sources, lambda _: _advice_without_tables(place, game))
    whole = table_to_read(place, target)
    sources = [
        *_whole_table(whole, solve_tiny, report),
        *map(SpareTableSource, _partial_tables(whole, target)),
        *_sources_without_tables(place, whole.game, memory_bytes),
    ]
    return Answerer(whole.game, sources, partial(_advice, whole))


def _whole_table(
    whole: TableLocation, solve_tiny: bool, report: Report | None
) -> list[Source[Any]]:
    if whole.has_other_moves:
        # Opening it as a spare gives the warning that says why it is not used.
        return [SpareTableSource(whole)] if whole.is_sealed else []
    if whole.is_sealed:
        return [TableSource(whole)]
    if solve_tiny and is_due(whole):
        return [OnDemandSource(whole, report)]
    return []


def _partial_tables(whole: TableLocation, target: Target) -> Iterator[TableLocation]:
    """Yield the finished tables of the same game that go from a start, or to a depth."""
    for stored in stored_tables(
        whole.place, Filter(target.game, target.size, whole.game.id.options.params)
    ):
        if stored.id.scope == WHOLE or stored.id.options != whole.game.id.options:
            continue
        try:
            part = location_of(whole.place, stored, target.game)
        except (NotSolved, BadInput):
            continue
        except Damaged as error:
            warn_of_unused_table(error)
            continue
        if part.is_sealed and part.game.id == whole.game.id:
            yield part


def _sources_without_tables(place: Place, game: AnyGame, memory_bytes: int) -> list[Source[Any]]:
    sources = game.sources(memory_bytes)
    if isinstance(game, Provable) and game.can_prove:
        for one in place.with_proofs:
            sources += game.proof_sources(one)
    return sources


def _advice(whole: TableLocation, position: str) -> str:
    """Say what would settle a position that the sources left open."""
    if whole.has_other_moves:
        return f"The table {whole.name} is of other rules."
    if whole.store.exists and not whole.is_sealed:
        return str(whole.not_solved())
    if whole.game.search_always_ends and (position or whole.encoding.past_limit):
        words = [position] if position else []
        if not isinstance(whole.game.rules.kind, WinLoss):  # For those, the winners are an answer.
            words.append("--margin")
        command = whole.command("prove", *words, "--all-moves")
        return f"{command} settles it on all cores, and keeps its work."
    if whole.is_sealed:
        scope = checked_scope(whole.game, Scope(start=position))
        from_there = TableLocation(whole.place, whole.game, scope)
        lacking = f"The table {whole.name} lacks this position, so it needs a table of its own."
        return f"{lacking} {from_there.how_to_solve()}"
    return str(whole.not_solved())


def _advice_without_tables(place: Place, game: AnyGame) -> str:
    command = command_line(
        "prove", game.id.name, game.id.size, *game.id.options.flags, *place.arguments
    )
    return f"{command} looks for its winner, and keeps it."
