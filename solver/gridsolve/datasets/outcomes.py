"""Who wins each grid: from a table, from a proof, or from a catalog."""

from dataclasses import dataclass

from gridsolve.answers.answerer import Answerer, Budget
from gridsolve.answers.tables import TableSource
from gridsolve.core.ids import MISERE
from gridsolve.core.values import OfGrid, Verdict
from gridsolve.engine.location import TableLocation
from gridsolve.storage.lmdb_file import Fields
from gridsolve.storage.table import Table


@dataclass(frozen=True, kw_only=True)
class Outcome(Verdict, OfGrid):
    """The verdict at the start of a game. `wins` is for the player who begins."""

    winning_moves: tuple[str, ...]
    """Best first."""
    moves_complete: bool
    """Whether `winning_moves` has them all. A search may stop at the first."""
    method: str
    """`table` or `search`."""
    states: int | None
    digest: str | None
    rules: int
    encoding: int | None
    software: str
    published: bool = False
    """True if it comes from a catalog and was not computed here."""
    misere: bool | None = None
    depth: int | None = None
    start: str | None = None


def outcome_of_table(location: TableLocation, table: Table) -> Outcome:
    game, id, summary = location.game, location.id, table.summary
    answerer = Answerer(game, [TableSource(location, table)], lambda _: f"{location.name} lacks its start.")
    has_moves = id.scope.depth != 0
    start = answerer.answer(game.rules.parse(id.scope.start or ""), Budget(search=False), False, has_moves)
    return Outcome(
        game.id.name,
        game.id.size,
        **start.as_fields(),
        winning_moves=tuple(move.move for move in start.moves if move.wins),
        moves_complete=has_moves or not start.wins,
        method="table",
        states=summary["states"],
        digest=summary["digest"],
        rules=id.rules,
        encoding=id.encoding,
        software=summary["software"],
        misere=MISERE in id.options or None,
        depth=id.scope.depth,
        start=id.scope.start,
    )


def outcome_of_proof(game: str, size: str, proved: Fields) -> Outcome:
    return Outcome(
        game=game,
        size=size,
        wins=proved["winner"] == "flats",
        winner=proved["winner"],
        margin=proved["margin"],
        plies=None,
        winning_moves=tuple(proved["winning_moves"]),
        moves_complete=proved["complete"],
        method="search",
        states=None,
        digest=None,
        rules=1,
        encoding=None,
        software=proved["software"],
    )


def completeness(outcome: Outcome) -> tuple[bool, ...]:
    """Of two outcomes for one grid, the greater says more."""
    return (outcome.method == "table", outcome.margin is not None, outcome.moves_complete, not outcome.published)


def grid_order(outcome: Outcome) -> tuple[str, list[int]]:
    return outcome.game, [int(side) for side in outcome.size.split("x")]
