"""Says who wins each size of a game, from all the tables, proofs and formulas that are at hand."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from gridsolve.answers.answerer import LOOKUP_ONLY
from gridsolve.answers.legend import Legend
from gridsolve.answers.outcomes import (
    Outcome,
    are_compatible,
    completeness,
    outcome_of_proof,
    outcome_of_table,
    outcome_of_verdict,
    sides_of,
)
from gridsolve.answers.sources import answerer_for
from gridsolve.core.ids import GameName, Options, Target
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.games.registry import game_name, is_file, open_game, params_of
from gridsolve.inventory.listing import (
    Filter,
    OnDamage,
    finished_tables,
    game_of_proofs,
    readable_proofs,
    stored_tables,
    unidentified,
)
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import Proofs
from gridsolve.tables.location import TableLocation

_log = logging.getLogger(__name__)


def winners_of(
    place: Place,
    game: GameName,
    options: Options,
    sizes: Sequence[str] | None,
    published: Sequence[Outcome] | None,
) -> list[Outcome]:
    """Return the fullest outcome of each size that is solved, in order of size.

    Unless `published` is None, those outcomes count too. So then does whatever else ships with
    gridsolve and settles one of `sizes`, such as a formula. What is damaged gives a warning.
    """
    name = game_name(game)
    options = replace(options, params=params_of(game, options.params))
    grids = None if sizes is None else {open_game(game, size, options).id.size for size in sizes}
    for store in unidentified(place, Filter(game)):
        _warn(store.as_error())
    found = list(_solved_outcomes(place, game, options))
    found += [one for _, one in proved_outcomes(readable_proofs(place, Filter(game)), game, _warn)]
    if published and not is_file(game):
        found += [one for one in published if one.game == name and one.start is None]

    by_size = defaultdict(list)
    for outcome in found:
        if outcome.options() == options.of_play and (grids is None or outcome.size in grids):
            by_size[outcome.size].append(outcome)
    if published is not None and grids:
        for size in grids - by_size.keys():
            with suppress(NotSolved, BadInput, Damaged):
                by_size[size] = [_outcome_without_search(place, Target(game, size, options))]
    return [_fullest(by_size[size]) for size in sorted(by_size, key=sides_of)]


def proved_outcomes(
    stored: Iterable[Proofs], game: GameName | None, on_damage: OnDamage
) -> Iterator[tuple[Proofs, Outcome]]:
    """Yield the outcome of each of these grids whose start has been proved."""
    for proofs in stored:
        try:
            # Its game may have changed, or be one that only a later gridsolve takes.
            with suppress(BadInput, NotSolved):
                opened = game_of_proofs(proofs, game)
                if proved := Proofs.of(proofs.place, opened).outcome():
                    yield proofs, outcome_of_proof(opened, proved)
        except Damaged as error:
            on_damage(error)


def legend_of(game: GameName, found: Sequence[Outcome], grundy: bool = False) -> Legend:
    """Return the signs for a chart of some outcomes. There must be at least one."""
    options = replace(found[0].options(), grundy=grundy)
    return Legend(open_game(game, found[0].size, options).rules.kind, found)


def _solved_outcomes(place: Place, game: GameName, options: Options) -> Iterator[Outcome]:
    for table in finished_tables(place, stored_tables(place, Filter(game)), game, _warn):
        if table.scope.start is None and table.id.options.of_play == options.of_play:
            # A game may be a view of another's table, with a start of its own.
            view = open_game(game, table.id.size, table.id.options)
            seen = TableLocation(place, view, table.scope)
            try:
                yield outcome_of_table(seen, seen.open())
            except Damaged as error:
                _warn(error)


def _outcome_without_search(place: Place, target: Target) -> Outcome:
    answerer = answerer_for(place, target, solve_tiny=False)
    start = answerer.answer(answerer.game.rules.parse(""), LOOKUP_ONLY, moves=False)
    return outcome_of_verdict(answerer.game, start, start.method)


def _fullest(found: list[Outcome]) -> Outcome:
    """Return the outcome of a grid that says most. They came by different means, and must agree."""
    best = max(found, key=lambda one: completeness(replace(one, certified=None)))
    for other in found:
        if other.rules == best.rules and not are_compatible(best, other):
            raise Damaged(
                f"The outcomes of {best.game} {best.size} by {_means_of(best)} "
                f"and by {_means_of(other)} disagree. "
                "Verify the table, or remove the proofs and prove again."
            )
    return replace(best, certified=any(one.certified for one in found) or None)


def _means_of(outcome: Outcome) -> str:
    return f"the published {outcome.method}" if outcome.published else outcome.method


def _warn(error: Damaged) -> None:
    _log.warning("Left out: %s", error)
