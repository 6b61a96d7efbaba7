"""A player that is exact where its sources settle a position in time, and otherwise estimates."""

import random
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple

from gridsolve.core.kinds import DRAW
from gridsolve.core.ruleset import Position, Ruleset
from gridsolve.core.values import Bounds, Known, Value, ValueKind, is_exact, verdict_of

Ask = Callable[[Sequence[Position], float], list[Known]]
"""Returns what is known of some positions after so many seconds of search."""

# The estimate ends at the first share of the time, and the search for the value at the second.
_SHARE_FOR_ESTIMATE = 0.35
_SHARE_FOR_VALUE = 0.7
_MOST_PLAYOUTS = 200


class Choice(NamedTuple):
    move: str
    exact: bool
    """Whether it is proved to be a best move, or to win."""


def wins(kind: ValueKind, mover: int, known: Known, of_move: bool = False) -> bool | None:
    """Say whether a position or a move wins, or return None while that is open."""
    return None if known is None else verdict_of(kind, mover, known, of_move).wins


def keeps_value(kind: ValueKind, mover: int, value: Known, child: Known) -> bool | None:
    """Say whether a move is as good as any, or return None while that is open."""
    if value is None or child is None or isinstance(value, Bounds) or isinstance(child, Bounds):
        return None
    return kind.preference(mover, kind.back_up(mover, [child])) == kind.preference(mover, value)


def proved_choice(
    kind: ValueKind, mover: int, value: Known, children: Mapping[str, Known]
) -> Choice | None:
    """Choose one of the best moves at random, if any is known to be best."""
    if children and all(map(is_exact, children.values())):
        value = kind.back_up(mover, [*children.values()])  # type: ignore[list-item]
    best = [move for move, child in children.items() if keeps_value(kind, mover, value, child)]
    return Choice(random.choice(best), True) if best else None


class Opponent(Generic[Position]):
    """Chooses moves, on one thread. A game with a better estimate overrides `ranked`."""

    def __init__(self, rules: Ruleset[Position]) -> None:
        self.rules = rules

    def prepare(self) -> None:
        """Compile or load, before the clock starts."""

    def choose(self, position: Position, ask: Ask[Position], seconds: float) -> Choice:
        """Choose a move within so many seconds. The position must have one."""
        kind, mover = self.rules.kind, self.rules.mover(position)
        moves = dict(self.rules.moves(position))
        value, *looked_up = ask([position, *moves.values()], 0)
        children = dict(zip(moves, looked_up, strict=True))
        if choice := proved_choice(kind, mover, value, children):
            return choice
        self.prepare()
        began = time.monotonic()
        order = self.ranked(position, began + _SHARE_FOR_ESTIMATE * seconds)
        (value,) = ask([position], max(0, began + _SHARE_FOR_VALUE * seconds - time.monotonic()))
        for move in order:
            if (left := began + seconds - time.monotonic()) <= 0:
                break
            (children[move],) = ask([moves[move]], left)
            if keeps_value(kind, mover, value, children[move]):
                return Choice(move, True)
        if choice := proved_choice(kind, mover, value, children):
            return choice
        winning = {move: wins(kind, mover, children[move], of_move=True) for move in order}
        # A proved win comes first, then a move that is open, and last a proved loss.
        move = min(order, key=lambda move: (True, None, False).index(winning[move]))
        return Choice(move, bool(winning[move]))

    def ranked(self, position: Position, deadline: float) -> list[str]:
        """Return every move, the most promising first, by how many random games it wins."""
        kind, mover, moves = self.rules.kind, self.rules.mover(position), self.rules.moves(position)
        random.shuffle(moves)
        points = dict.fromkeys((move for move, _ in moves), 0.0)
        for move, child in moves:
            if time.monotonic() < deadline and self._loses_at_once(mover, child):
                points[move] = -_MOST_PLAYOUTS
        for move, child in moves * _MOST_PLAYOUTS:
            if time.monotonic() > deadline:
                break
            points[move] += _points(kind, mover, self._played_out(child))
        return sorted(points, key=points.__getitem__, reverse=True)

    def _loses_at_once(self, mover: int, child: Position) -> bool:
        """Say whether a move allows a reply that ends the game with a loss for its maker."""
        rules = self.rules
        ends = (reply for _, reply in rules.moves(child) if not rules.move_count(reply))
        values = (rules.value_from(child, [rules.final_value(end)]) for end in ends)
        return any(_points(rules.kind, mover, value) == 0 for value in values)

    def _played_out(self, position: Position) -> Value:
        """Return the value that a position would have if one random game were forced."""
        *line, end = self.rules.playout(random.Random(), position)
        was_broken_off = self.rules.has_cycles and self.rules.move_count(end)
        value = (DRAW, 0) if was_broken_off else self.rules.final_value(end)
        for earlier in reversed(line):
            value = self.rules.value_from(earlier, [value])
        return value


def _points(kind: ValueKind, mover: int, child: Value) -> float:
    """Score a move as 1 for a win, a half for a draw, and 0 for a loss."""
    verdict = verdict_of(kind, mover, child, True)
    return 0.5 if verdict.result == "draw" else float(verdict.wins)
