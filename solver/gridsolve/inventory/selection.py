"""Goes from a table as a user names it to where it lies."""

import logging
from contextlib import suppress
from dataclasses import replace

from gridsolve.core.game import AnyGame
from gridsolve.core.ids import Scope, Target
from gridsolve.core.labels import parse_alone
from gridsolve.errors import BadInput, Damaged
from gridsolve.games.registry import open_game
from gridsolve.storage.place import Place
from gridsolve.tables.location import TableLocation


def game_of(target: Target) -> AnyGame:
    return open_game(target.game, target.size, target.options)


def checked_scope(game: AnyGame, scope: Scope) -> Scope:
    """Rewrite a scope's start as its game writes it, so that two spellings name one table."""
    if scope.start is None:
        return scope
    rules = game.rules
    position = parse_alone(rules, scope.start)
    is_usual_start = rules.identity(position) == rules.identity(rules.parse(""))
    return replace(scope, start=None if is_usual_start else rules.format(position))


def table_to_solve(place: Place, target: Target) -> TableLocation:
    """Find the table that a solve should make. Raises BadInput if it is past the game's limit."""
    game = game_of(target)
    location = TableLocation(place, game, checked_scope(game, target.scope), target.encoding)
    if location.encoding.past_limit:
        raise BadInput(location.encoding.past_limit)
    return location


def table_to_read(place: Place, target: Target) -> TableLocation:
    """Find the table that should answer. One with Grundy values also serves those who want none."""
    game = game_of(target)
    plain = TableLocation(place, game, checked_scope(game, target.scope))
    if target.options.grundy:
        return plain
    with suppress(BadInput):  # Most games have no Grundy values.
        with_grundy = open_game(target.game, target.size, replace(target.options, grundy=True))
        richer = TableLocation(place, with_grundy, plain.scope)
        if richer.is_sealed and plain.is_sealed and not _opens(richer):
            return plain
        if richer.is_sealed or (richer.store.exists and not plain.store.exists):
            return richer
    return plain


def warn_of_unused_table(error: Exception) -> None:
    logging.getLogger("gridsolve").warning("A table was passed over. %s", error)


def _opens(location: TableLocation) -> bool:
    try:
        location.open()
    except (Damaged, BadInput) as error:
        warn_of_unused_table(error)
        return False
    return True
