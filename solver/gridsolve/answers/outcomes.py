"""Who wins each grid: from a table, from a proof, or from a catalog."""

from dataclasses import dataclass, field, fields
from typing import Any

from gridsolve.answers.answerer import LOOKUP_ONLY, Answerer
from gridsolve.answers.results import Answer
from gridsolve.answers.tables import TableSource
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import Options
from gridsolve.core.parameters import as_params
from gridsolve.core.plain_data import to_json
from gridsolve.core.values import OfGrid, Verdict
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import Table
from gridsolve.tables.location import TableLocation
from gridsolve.version import __version__

FIRST, SECOND, DRAW = "first", "second", "draw"
VERDICT_FIELDS = tuple(one.name for one in fields(Verdict) if one.compare)


@dataclass(frozen=True, kw_only=True)
class StarterOutcome(Verdict):
    """The verdict when one player begins. `wins` is for that player."""

    starter: str


@dataclass(frozen=True, kw_only=True)
class Outcome(Verdict, OfGrid):
    """The verdict at the start of a game. `wins` is for the player who begins."""

    winning_moves: tuple[str, ...]
    """Best first."""
    moves_complete: bool
    """Whether `winning_moves` has them all. A search may stop at the first."""
    method: str
    """What it rests on: `table`, `search`, `cuts` or `formula`. Search fills a table to a depth."""
    states: int | None
    digest: str | None
    rules: int
    encoding: int | None
    software: str
    published: bool = False
    """True if it comes from a catalog and was not computed here."""
    certified: bool | None = None
    """True if a certificate of the winner has passed the independent checker."""
    starter: str | None = None
    """Who begins, where the players have names."""
    by_starter: tuple[StarterOutcome, ...] | None = None
    """Where the rules let either player begin."""
    outcome_class: str | None = None
    """What `by_starter` comes to: `first`, `second`, `draw`, or the player who always wins.

    It is None if none of these applies.
    """
    misere: bool | None = None
    depth: int | None = None
    start: str | None = None
    search_nodes: int | None = field(default=None, compare=False)
    """What the proofs of the start took, in all their runs. A table has no such cost."""
    search_seconds: float | None = field(default=None, compare=False)

    def options(self) -> Options:
        """Return the options of the game that was solved: misère play and its parameters."""
        return Options(misere=bool(self.misere), params=as_params(self.params))


def outcome_of_table(location: TableLocation, table: Table) -> Outcome:
    id, rules, summary = location.id, location.game.rules, table.summary
    answerer = Answerer(
        location.game, [TableSource(location, table)], lambda _: f"{location.name} lacks its start."
    )

    def ask(first: str | None, moves: bool) -> Answer:
        return answerer.answer(
            rules.parse(id.scope.start or "", first), LOOKUP_ONLY, best_line=False, moves=moves
        )

    has_moves = id.scope.depth != 0
    start = ask(None, has_moves)
    starters = rules.starters if len(rules.starters) > 1 and id.scope.start is None else ()
    by_starter = tuple(
        StarterOutcome(**ask(first, False).as_fields(), starter=first) for first in starters
    )
    return Outcome(
        start.game,
        start.size,
        **start.as_fields(),
        winning_moves=tuple(move.move for move in start.moves if move.wins),
        moves_complete=has_moves or not start.wins,
        method="table" if id.scope.depth is None else "search",
        states=summary["states"],
        digest=summary["digest"],
        rules=id.rules,
        encoding=id.encoding,
        software=summary["software"],
        starter=start.to_move,
        by_starter=by_starter or None,
        outcome_class=_class_of(by_starter),
        params=id.options.shown_params,
        misere=id.options.misere or None,
        depth=id.scope.depth,
        start=id.scope.start,
    )


def _class_of(by_starter: tuple[StarterOutcome, ...]) -> str | None:
    winners = {one.winner for one in by_starter}
    if len(winners) == 1:
        return winners.pop() or DRAW
    if len(by_starter) != 2 or None in winners:
        return None
    return FIRST if by_starter[0].wins else SECOND


def outcome_of_proof(game: AnyGame, proved: Fields) -> Outcome:
    """Return the outcome in a ledger's record, which search/outcomes.py describes."""
    rules = game.rules
    starter = rules.to_move(rules.parse(""))
    # The records of version 1.1 and before have a winner, and no `wins`.
    verdict = {"wins": proved["winner"] == starter}
    verdict |= {name: proved[name] for name in VERDICT_FIELDS if name in proved}
    by_name = {starter: verdict} | proved.get("other_starters", {})
    by_starter: tuple[StarterOutcome, ...] = ()
    if len(rules.starters) > 1 and set(rules.starters) <= by_name.keys():
        by_starter = tuple(StarterOutcome(**by_name[name], starter=name) for name in rules.starters)
    return Outcome(
        game.id.name,
        game.id.size,
        **verdict,
        winning_moves=tuple(proved["winning_moves"]),
        moves_complete=proved["complete"],
        method=proved.get("method", "search"),
        states=None,
        digest=None,
        rules=game.rules.version,
        encoding=None,
        software=proved["software"],
        certified=proved.get("certified") or None,
        starter=starter,
        by_starter=by_starter or None,
        outcome_class=_class_of(by_starter),
        params=game.id.options.shown_params,
        misere=game.id.options.misere or None,
        search_nodes=proved["nodes"] if "seconds" in proved else None,
        search_seconds=proved.get("seconds"),
    )


def outcome_of_verdict(game: AnyGame, verdict: Verdict, method: str) -> Outcome:
    """Return the outcome that a verdict on the start gives, when it came with no moves."""
    return Outcome(
        game.id.name,
        game.id.size,
        **verdict.as_fields(),
        winning_moves=(),
        moves_complete=not verdict.wins,
        method=method,
        states=None,
        digest=None,
        rules=game.rules.version,
        encoding=None,
        software=__version__,
        starter=game.rules.to_move(game.rules.parse("")),
        params=game.id.options.shown_params,
        misere=game.id.options.misere or None,
    )


def claims_of(outcome: Outcome) -> dict[str, Any]:
    """Return what an outcome says about its game, as plain data."""
    names = (
        *VERDICT_FIELDS,
        "winning_moves",
        "moves_complete",
        "method",
        "certified",
        "starter",
        "by_starter",
    )
    claims: dict[str, Any] = to_json(
        {name: getattr(outcome, name) for name in (*names, "outcome_class")}
    )
    return claims


def contradiction(claimed: Outcome, known: Outcome) -> str | None:
    """Put in words the first thing that `claimed` says and `known` does not, if there is one."""
    truth = claims_of(known)
    for name, value in claims_of(claimed).items():
        # A table knows of no certificate.
        if value != truth.get(name) and name != "certified":
            return f"`{name}` is {str(truth.get(name))[:80]}, not {str(value)[:80]}"
    return None


def are_compatible(one: Outcome, other: Outcome) -> bool:
    """Say whether two verdicts on one start agree in all that both state."""
    pairs = ((getattr(one, name), getattr(other, name)) for name in VERDICT_FIELDS)
    return all(ours == theirs or None in (ours, theirs) for ours, theirs in pairs)


def completeness(outcome: Outcome) -> tuple[int, ...]:
    """Return a key by which the outcome of a grid that says more is the greater."""
    stated = sum(getattr(outcome, name) is not None for name in (*VERDICT_FIELDS, "by_starter"))
    return (
        outcome.method == "table",
        stated,
        outcome.moves_complete,
        bool(outcome.certified),
        not outcome.published,
    )


def sides_of(size: str) -> tuple[int, ...]:
    return tuple(map(int, size.split("x")))
