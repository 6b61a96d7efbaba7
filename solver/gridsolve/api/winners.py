"""Who wins each size of a game, from all that is at hand."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from gridsolve.answers.outcomes import (
    Outcome,
    are_compatible,
    completeness,
    outcome_of_proof,
    outcome_of_table,
    outcome_of_verdict,
    sides_of,
)
from gridsolve.answers.positions import picture_path
from gridsolve.api.querying import open_grid
from gridsolve.core.ids import MISERE, options_of
from gridsolve.core.size import expand_sizes
from gridsolve.datasets.legend import Legend
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.games.registry import GameName, game_name, is_file, open_game
from gridsolve.inventory.listing import Stored, location_of, stored_in
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.storage.proofs import read_proofs
from gridsolve.tables.location import TableLocation

OnDamage = Callable[[Damaged], None]
Sizes = str | int | Sequence[str | int] | None

_log = logging.getLogger(__name__)


def outcomes(
    game: GameName,
    sizes: Sizes = None,
    *,
    misere: bool = False,
    data: PathLike | None = None,
    store: str | None = None,
    published: bool = True,
) -> list[Outcome]:
    """Who wins each size: from the tables and proofs here and, with `published`, those that ship with gridsolve.

    With `sizes`, which may be ranges, only those, and also where a formula or cuts settle them. Nothing is searched.
    What is damaged is left out, with a warning on the `gridsolve` logger.
    """
    directory, name, asked = (
        DataDirectory(data, store),
        game_name(game),
        _grids_of(game, sizes, misere),
    )
    found = [
        *_solved_outcomes(directory, game, misere, _warn),
        *proved_outcomes(directory, game, None, _warn),
    ]
    if published and not is_file(game):
        found += [
            outcome
            for outcome in _shipped_outcomes()
            if outcome.game == name and outcome.start is None
        ]
    by_size = defaultdict(list)
    for outcome in found:
        if bool(outcome.misere) == misere and (asked is None or outcome.size in asked):
            by_size[outcome.size].append(outcome)
    for size in set(asked or ()) - set(by_size) if published else ():
        with suppress(NotSolved, BadInput, Damaged):
            grid = open_grid(game, size, misere=misere, data=data, store=store, solve_tiny=False)
            start = grid.assess(search=False)
            by_size[size].append(outcome_of_verdict(grid.entry, start, start.method))
    return [_fullest(by_size[size]) for size in sorted(by_size, key=sides_of) if by_size[size]]


def plot_outcomes(
    games: Sequence[GameName],
    file: PathLike,
    *,
    sizes: Sizes = None,
    misere: bool = False,
    data: PathLike | None = None,
    store: str | None = None,
    published: bool = True,
) -> None:
    """Draw the winners by grid size of some games, side by side, as PNG, SVG or PDF."""
    picture_path(file)
    found = [
        outcomes(game, sizes, misere=misere, data=data, store=store, published=published)
        for game in games
    ]
    draw_winners([*map(legend_of, games, found)] if all(found) else [], file)


def draw_winners(legends: Sequence[Legend], file: PathLike) -> None:
    path = picture_path(file)
    if not legends:
        raise NotSolved("No size of this game is solved yet, so there is nothing to draw.")
    from gridsolve.datasets import pictures

    pictures.save(pictures.winners(legends), path)


def legend_of(game: GameName, found: Sequence[Outcome], grundy: bool = False) -> Legend:
    opened = open_game(game, found[0].size, options_of(grundy, bool(found[0].misere)))
    return Legend(opened.rules.kind, found)


def proved_outcomes(
    data: DataDirectory, game: GameName | None, size: str | int | None, on_damage: OnDamage
) -> Iterator[Outcome]:
    for folder, id in (
        [] if game is not None and is_file(game) else stored_in(data, data.proofs, game, size)
    ):
        try:
            with suppress(BadInput):  # a grid that only a later gridsolve takes
                if proved := read_proofs(data, folder).outcome:
                    yield outcome_of_proof(open_game(id.game, id.size), proved)
        except Damaged as error:
            on_damage(error)


def finished_tables(
    data: DataDirectory, game: GameName | None, size: str | int | None, on_damage: OnDamage
) -> Iterator[TableLocation]:
    return finished_among(data, stored_in(data, data.tables, game, size), game, on_damage)


def finished_among(
    data: DataDirectory, tables: Sequence[Stored], game: GameName | None, on_damage: OnDamage
) -> Iterator[TableLocation]:
    """A user's game needs the file that was solved."""
    for stored in tables:
        if stored.id.source and game is not None and not is_file(game):
            continue  # a user's game that has the name of a built-in one
        try:
            with suppress(NotSolved, BadInput):
                if (location := location_of(data, stored, game)).is_sealed:
                    yield location
        except Damaged as error:
            on_damage(error)


def _warn(error: Damaged) -> None:
    _log.warning("Left out: %s", error)


def _grids_of(game: GameName, sizes: Sizes, misere: bool) -> set[str] | None:
    if sizes is None:
        return None
    texts = expand_sizes(sizes)
    return {open_game(game, size, options_of(misere=misere)).id.size for size in texts}


def _solved_outcomes(
    data: DataDirectory, game: GameName, misere: bool, on_damage: OnDamage
) -> Iterator[Outcome]:
    for location in finished_tables(data, game, None, on_damage):
        if location.id.scope.start is None and (MISERE in location.id.options) == misere:
            # A game may be a view of another's table, with a start of its own.
            view = open_game(game, location.id.size, location.id.options)
            seen = TableLocation(data, view, location.id.scope)
            try:
                yield outcome_of_table(seen, seen.open())
            except Damaged as error:
                on_damage(error)


def _shipped_outcomes() -> list[Outcome]:
    from gridsolve.datasets.sources import Source, shipped_catalog

    entries = Source(shipped_catalog()).manifest().tables
    return [
        replace(entry.outcome, published=True)
        for entry in entries
        if entry.outcome and not entry.source
    ]


def _fullest(found: list[Outcome]) -> Outcome:
    """Of the outcomes of one grid. They were reached by different means, so each checks the others."""
    best = max(found, key=lambda one: completeness(replace(one, certified=None)))
    for other in found:
        if other.rules == best.rules and not are_compatible(best, other):
            means = [f"{'the published ' * one.published}{one.method}" for one in (best, other)]
            raise Damaged(
                f"The outcomes of {best.game} {best.size} by {means[0]} and by {means[1]} disagree. "
                "Verify the table, or remove the proofs and prove again."
            )
    return replace(best, certified=any(one.certified for one in found) or None)
