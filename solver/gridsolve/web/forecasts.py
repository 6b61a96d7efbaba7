"""Says who wins a position and each of its moves, even where their own values are still open.

A published result may say more than a short search can, and so may the position before. The pages
must agree with those: a win that was proved stays a win after the winning move.
"""

from typing import Literal

import gridsolve
from gridsolve.core.kinds import Score, WinLoss
from gridsolve.core.values import Bounds, Known, ValueKind, Verdict, verdict_of
from gridsolve.web.assessments import Assessment
from gridsolve.web.turns import Turns, side_names

Outcome = Literal["wins", "draws", "loses"]
"""It is for the player to move, or for the one who makes a move. Of three players, two lose."""


def outcome_of(kind: ValueKind, mover: int, known: Known, of_move: bool = False) -> Outcome | None:
    """Return the outcome of a position or a move, or None if what is known leaves it open."""
    if known is None:
        return None
    extremes = known if isinstance(known, Bounds) else [known]
    outcomes = {_outcome_in(verdict_of(kind, mover, value, of_move)) for value in extremes}
    return outcomes.pop() if len(outcomes) == 1 else None


def _outcome_in(verdict: Verdict) -> Outcome:
    if verdict.result == "draw":
        return "draws"
    return "wins" if verdict.wins else "loses"


class Forecast:
    """Who wins the last position of some turns, with best play."""

    def __init__(
        self,
        found: Assessment,
        turns: Turns,
        value_before: Known = None,
        published: "gridsolve.Outcome | None" = None,
    ) -> None:
        """`value_before` is that of the position before the last move.

        `published` is the result of the first position, if the turns begin at the usual start.
        """
        self._rules = found.asked.rules
        self._kind = self._rules.kind
        self._turns = turns
        self._published = published
        self._has_two_sides = len(side_names(self._rules)) == 2
        self.published_verdict = None if turns.trace.moves else published
        """It is there if this very position has a published result."""

        winner = self._winner_by_value(-1, found.value)
        if winner is None:
            winner = self._winner_by_the_past(value_before)
        last_ply = len(turns.trace.moves)
        self.moves: dict[str, Outcome | None] = {
            move: outcome_of(self._kind, found.asked.mover, known, of_move=True)
            or self._implied_outcome(last_ply, winner, move)
            for move, known in found.moves.items()
        }
        if winner is None:
            winner = self._winner_by_the_moves(found.asked.move_count)
        self.winner = winner
        """The side that wins. It is None in a draw, and while it is open."""

    def _winner_by_value(self, ply: int, known: Known) -> int | None:
        mover = self._rules.mover(self._turns.trace.positions[ply])
        if known is None or outcome_of(self._kind, mover, known) is None:
            return None
        extreme = known.low if isinstance(known, Bounds) else known
        return self._winner_in(ply, verdict_of(self._kind, mover, extreme))

    def _winner_in(self, ply: int, verdict: Verdict) -> int | None:
        if verdict.winner:
            return self._rules.players.index(verdict.winner)
        return self._winner_if(ply, _outcome_in(verdict))

    def _winner_if(self, ply: int, outcome: Outcome | None) -> int | None:
        """Return the side that wins, if the player who moves at a ply has this outcome."""
        mover = self._turns.movers[ply]
        if outcome == "wins":
            return mover
        return 1 - mover if outcome == "loses" and self._has_two_sides else None

    def _winner_by_the_past(self, value_before: Known) -> int | None:
        """Follow the moves from the first position, for as long as each is known to keep a win."""
        moves = self._turns.trace.moves
        winner = self._winner_in(0, self._published) if self._published else None
        for ply, move in enumerate(moves):
            if winner is None and ply == len(moves) - 1:
                winner = self._winner_by_value(ply, value_before)
            winner = self._winner_if(ply, self._implied_outcome(ply, winner, move))
        return winner

    def _implied_outcome(self, ply: int, winner: int | None, move: str) -> Outcome | None:
        """Return the outcome of a move, given the side that wins the position before it."""
        if winner is not None and winner != self._turns.movers[ply]:
            return "loses"
        if ply == 0 and self._published:
            if move in self._published.winning_moves:
                return "wins"
            if self._published.moves_complete and not _has_draws(self._kind):
                return "loses"
        return None

    def _winner_by_the_moves(self, move_count: int) -> int | None:
        outcomes = list(self.moves.values())
        if "wins" in outcomes:
            return self._winner_if(-1, "wins")
        every_move_loses = move_count and outcomes.count("loses") == move_count
        return self._winner_if(-1, "loses") if every_move_loses else None


def _has_draws(kind: ValueKind) -> bool:
    return isinstance(kind, Score) or (isinstance(kind, WinLoss) and kind.draws)
