"""From the arguments that name a table to where it lies."""

from contextlib import suppress

from gridsolve.answers.tables import warn_of_unused_table
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import GRUNDY, WHOLE, Scope
from gridsolve.core.labels import parse_alone
from gridsolve.errors import BadInput, Damaged
from gridsolve.games.registry import GameName, open_game
from gridsolve.storage.directory import DataDirectory
from gridsolve.tables.location import TableLocation


def scope_of(game: AnyGame, start: str | None, depth: int | None) -> Scope:
    """The start as its game writes it, so that two spellings name one table."""
    if start is not None:
        rules = game.rules
        position = parse_alone(rules, start)
        start = (
            None
            if rules.identity(position) == rules.identity(rules.parse(""))
            else rules.format(position)
        )
    return Scope(start, depth)


def table_to_solve(
    data: DataDirectory,
    game: GameName,
    size: str | int,
    options: tuple[str, ...] = (),
    scope: Scope = WHOLE,
    encoding: int | None = None,
) -> TableLocation:
    opened = open_game(game, size, options)
    location = TableLocation(data, opened, scope_of(opened, scope.start, scope.depth), encoding)
    if location.encoding.past_limit:
        raise BadInput(location.encoding.past_limit)
    return location


def table_to_read(
    data: DataDirectory,
    game: GameName,
    size: str | int,
    options: tuple[str, ...] = (),
    scope: Scope = WHOLE,
) -> TableLocation:
    """A finished table with Grundy values also serves those who do not ask for them."""
    opened = open_game(game, size, options)
    location = TableLocation(data, opened, scope_of(opened, scope.start, scope.depth))
    if GRUNDY not in options:
        with suppress(BadInput):
            richer = TableLocation(data, open_game(game, size, (GRUNDY, *options)), location.scope)
            if richer.is_sealed and location.is_sealed and not _opens(richer):
                return location
            if richer.is_sealed or (richer.store.exists and not location.store.exists):
                return richer
    return location


def _opens(location: TableLocation) -> bool:
    try:
        location.open()
    except (Damaged, BadInput) as error:
        warn_of_unused_table(error)
        return False
    return True
