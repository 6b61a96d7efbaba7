"""Who wins each grid: from a table, from a proof, or from a catalog."""

from dataclasses import dataclass

from gridsolve.engine.answers import answer_each
from gridsolve.engine.location import TableLocation
from gridsolve.storage.lmdb_file import Fields
from gridsolve.storage.table import SealedTable


@dataclass(frozen=True)
class Outcome:
    """The verdict at the start of a game. `wins` is for the player who begins."""

    game: str
    size: str
    wins: bool
    winner: str | None
    margin: int | None
    plies: int | None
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


def outcome_of_table(place: TableLocation, table: SealedTable) -> Outcome:
    game, summary = place.game, table.summary
    with place.explaining_damage():
        (start,) = answer_each(game, table.read, [game.parse("")])
    return Outcome(
        game=game.spec.name,
        size=game.spec.size,
        wins=start.wins,
        winner=start.winner,
        margin=start.margin,
        plies=start.plies,
        winning_moves=tuple(move.move for move in start.moves if move.wins),
        moves_complete=True,
        method="table",
        states=summary["states"],
        digest=summary["digest"],
        rules=game.layout.rules,
        encoding=game.layout.encoding,
        software=summary["software"],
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
