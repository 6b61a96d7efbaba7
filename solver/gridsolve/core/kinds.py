"""The kinds of value that a game may have: a win or a loss, a margin, a score or a podium."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gridsolve.core.text import counted, signed
from gridsolve.core.values import THE_MOVER, Bounds, Value, ValueKind, Verdict

LOSS, DRAW, WIN = -1, 0, 1
NOBODY = -1

_RESULTS = {WIN: "win", DRAW: "draw", LOSS: "loss"}
_VERBS = {WIN: "wins", DRAW: "draws", LOSS: "loses"}


@dataclass(frozen=True)
class WinLoss(ValueKind):
    """A WIN, a LOSS or a DRAW for the player to move, and the plies to the end.

    A draw has 0 plies, and occurs only if `draws` is set.
    """

    draws: bool = False
    columns = ("result", "plies")
    shown = ("plies",)

    def preference(self, mover: int, child: Value) -> tuple[int, ...]:
        reply, plies = child[:2]
        # The opponent's loss is best. Among those the shortest is, and among their wins the
        # longest.
        return -reply, reply * plies

    def back_up(self, mover: int, children: Sequence[Value]) -> Value:
        reply, plies = super().back_up(mover, children)[:2]
        return -reply, 0 if reply == DRAW else plies + 1

    def verdict(self, mover: int, value: Value) -> Verdict:
        result, plies = value[:2]
        shown = self._shown(result, plies)
        if result == DRAW:
            return replace(shown, words="It is a draw")
        winner = self.players[mover if result == WIN else 1 - mover] if self.players else None
        who = f"{winner.title()} wins" if winner else f"{THE_MOVER} {_VERBS[result]}"
        return replace(
            shown, winner=winner, words=who + (f" in {counted(plies, 'ply')}" if plies else "")
        )

    def move_verdict(self, mover: int, child: Value) -> Verdict:
        result, plies = -child[0], child[1] + 1
        return replace(
            self._shown(result, plies),
            words=_VERBS[result] + (f" in {plies}" if result != DRAW else ""),
        )

    def settles(self, bounds: Bounds) -> bool:
        """Accept bounds that say who wins but not how soon, as a search may."""
        return bounds.low[0] == bounds.high[0] and bounds.low[2:] == bounds.high[2:]

    def _shown(self, result: int, plies: int) -> Verdict:
        named = _RESULTS[result] if self.draws else None
        return Verdict(result == WIN, plies=None if result == DRAW else plies, result=named)


@dataclass(frozen=True)
class Grundy(WinLoss):
    """A win or a loss, and the least number that is the Grundy value of no child."""

    columns = ("result", "plies", "grundy")  # type: ignore[assignment]
    shown = ("plies", "grundy")  # type: ignore[assignment]

    def back_up(self, mover: int, children: Sequence[Value]) -> Value:
        reached = {child[2] for child in children}
        least_missing = next(number for number in itertools.count() if number not in reached)
        return *super().back_up(mover, children), least_missing

    def verdict(self, mover: int, value: Value) -> Verdict:
        return replace(super().verdict(mover, value), grundy=value[2])

    def move_verdict(self, mover: int, child: Value) -> Verdict:
        return replace(super().move_verdict(mover, child), grundy=child[2])


@dataclass(frozen=True)
class Margin(ValueKind):
    """The first player's moves minus the second's, and the index of the winner.

    The moves are counted to the end, with a stuck player waiting. From the start, the winner
    follows from the margin. From a diagram, it also depends on what was drawn already.
    """

    columns = ("margin", "winner")
    shown = ("margin",)

    def preference(self, mover: int, child: Value) -> tuple[int, ...]:
        margin, winner = child
        return winner == mover, -margin if mover else margin

    def verdict(self, mover: int, value: Value) -> Verdict:
        margin, winner = value
        loser = self.players[1 - winner].title()
        winners_lead = -margin if winner else margin
        words = f"{self.players[winner].title()} wins"
        if winners_lead > 0:
            words += f" by {counted(winners_lead, 'segment')}"
        elif winners_lead < 0:
            words += f", though {loser} ends with {counted(-winners_lead, 'more segment')}"
        else:
            words += f": the segments come out even, so {loser} runs out first"
        return Verdict(winner == mover, margin=margin, winner=self.players[winner], words=words)

    def move_verdict(self, mover: int, child: Value) -> Verdict:
        margin, winner = child
        verb = _VERBS[WIN if winner == mover else LOSS]
        return Verdict(winner == mover, margin=margin, words=f"{verb}, margin {signed(margin)}")

    def bounds_in_words(self, mover: int, bounds: Bounds) -> str:
        (low, winner), (high, other) = bounds
        span = f"margin is from {signed(low)} to {signed(high)}"
        return (
            f"{self.players[winner].title()} wins, and the {span}"
            if winner == other
            else f"The {span}"
        )


@dataclass(frozen=True)
class Score(ValueKind):
    """The first player's points minus the second's at the end.

    Above 0 the first player wins, and 0 is a draw.
    """

    columns = ("score",)
    shown = ("score",)

    def preference(self, mover: int, child: Value) -> tuple[int, ...]:
        return (-child[0] if mover else child[0],)

    def verdict(self, mover: int, value: Value) -> Verdict:
        (score,) = value
        verdict = self.move_verdict(mover, value)
        if score == 0:
            return replace(verdict, words="It is a draw")
        winner = self.players[0 if score > 0 else 1]
        words = f"{winner.title()} wins by {counted(abs(score), 'point')}"
        return replace(verdict, winner=winner, words=words)

    def move_verdict(self, mover: int, child: Value) -> Verdict:
        (lead,) = self.preference(mover, child)
        result = max(LOSS, min(lead, WIN))
        words = f"{_VERBS[result]}, score {signed(child[0])}"
        return Verdict(result == WIN, result=_RESULTS[result], score=child[0], words=words)


@dataclass(frozen=True)
class Podium(ValueKind):
    """For more than two players: the index of the winner, and of whoever can force a win.

    The second may be NOBODY. The winner is by Li's podium rule: the later a player moved before the
    end, the better their place. In misère play that order is reversed, so whoever is stuck wins and
    whoever moved last comes last.
    """

    misere: bool = False
    columns = ("winner", "can_force")
    shown = ("winner", "can_force")
    deciding = 1

    def preference(self, mover: int, child: Value) -> tuple[int, ...]:
        winner, can_force = child
        place = (mover - winner if self.misere else winner - mover) % len(self.players)
        return -place, can_force == mover

    def back_up(self, mover: int, children: Sequence[Value]) -> Value:
        forcers = {can_force for _, can_force in children}
        if mover in forcers:
            can_force = mover
        elif len(forcers) == 1:  # Whatever the mover does, it is the same.
            can_force = forcers.pop()
        else:
            can_force = NOBODY
        return super().back_up(mover, children)[0], can_force

    def verdict(self, mover: int, value: Value) -> Verdict:
        shown = self.move_verdict(mover, value)
        forced = "though nobody can force a win" if value[1] == NOBODY else "whatever the others do"
        return replace(shown, words=f"{self.players[value[0]].title()} wins, {forced}")

    def move_verdict(self, mover: int, child: Value) -> Verdict:
        winner, can_force = child
        forcer = "nobody" if can_force == NOBODY else self.players[can_force]
        words = f"{self.players[winner].title()} wins" + ("" if can_force == NOBODY else ", forced")
        return Verdict(winner == mover, winner=self.players[winner], can_force=forcer, words=words)
