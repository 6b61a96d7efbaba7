"""Compares the moves of a position, where some of their values may be known only within bounds."""

from collections.abc import Sequence
from typing import Any

from gridsolve.answers.results import Move
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.values import Bounds, Known, Value, ValueKind, is_exact, verdict_of

Preference = tuple[int, ...]


def is_settled(kind: ValueKind, known: Known) -> bool:
    """Say whether this is an answer: an exact value, or bounds that leave only a length open."""
    if isinstance(known, Bounds):
        return kind.settles(known)
    return known is not None


class Ranking:
    """The point of view of the player to move in one position."""

    def __init__(self, rules: Ruleset[Any], position: Any) -> None:
        self._rules = rules
        self._position = position
        self._kind = rules.kind
        self._mover = rules.mover(position)

    def preference(self, value: Value) -> Preference:
        return self._kind.preference(self._mover, value)

    def keeps(self, child: Value, own: Value) -> bool:
        """Say whether the move to a child is as good as the position's own value promises."""
        deciding = self._kind.deciding
        return self._kind.back_up(self._mover, [child])[:deciding] == own[:deciding]

    def best_first(self, names: Sequence[str], children: Sequence[Known]) -> tuple[Move, ...]:
        """Return the moves that are settled, the best first, and equal ones in the order given."""
        kind, mover = self._kind, self._mover
        settled = [
            (name, child)
            for name, child in zip(names, children, strict=True)
            if child is not None and is_settled(kind, child)
        ]
        settled.sort(key=lambda move: self.rank(move[1]), reverse=True)
        return tuple(
            Move(name, **vars(verdict_of(kind, mover, child, True))) for name, child in settled
        )

    def rank(self, child: Value | Bounds) -> tuple[Preference, Preference]:
        """Return the key by which a move is sorted.

        Where lengths are open, a win goes by the longest that it may take, and a loss by the
        longest that it may last. So a move that is known to lose at once comes last.
        """
        if not isinstance(child, Bounds):
            exact = self.preference(child)
            return exact, exact
        worst, best = map(self.preference, self._extremes(child))
        if verdict_of(self._kind, self._mover, child, True).wins:
            return worst, best
        return best, worst

    def is_surely_best(self, index: int, own: Known, children: Sequence[Known]) -> bool:
        """Say whether the move that is ranked first is known to be as good as any other."""
        if not any(isinstance(child, Bounds) for child in children):
            return True
        worst, _ = self._extremes(children[index])
        if own is not None and not isinstance(own, Bounds) and self.keeps(worst, own):
            return True
        rivals = (child for other, child in enumerate(children) if other != index)
        at_their_best = (self._extremes(rival)[1] for rival in rivals)
        return all(self.preference(worst) >= self.preference(rival) for rival in at_their_best)

    def agrees(self, own: Known, children: Sequence[Known]) -> bool:
        """Say whether what is known of the position overlaps with what its moves allow."""
        if is_exact(own) and all(map(is_exact, children)):
            return own == self._rules.value_from(self._position, children)  # type: ignore[arg-type]
        extremes = [self._extremes(child) for child in children]
        allowed = Bounds(
            self._rules.value_from(self._position, [worst for worst, _ in extremes]),
            self._rules.value_from(self._position, [best for _, best in extremes]),
        )
        # `preference` is for the values of children. It orders a position's own values too, in the
        # same or the opposite direction, and whether two intervals overlap does not depend on that.
        least, most = self._extremes(allowed)
        own_least, own_most = self._extremes(own)
        if self.preference(own_most) < self.preference(least):
            return False
        if self.preference(own_least) > self.preference(most):
            return False
        if not all(is_settled(self._kind, known) for known in (own, *children)):
            return True
        # A column that all the moves decide together, as a Grundy value is, must be the same.
        rest = {value[self._kind.deciding :] for value in (least, most, own_least, own_most)}
        return len(rest) == 1

    def _extremes(self, known: Known) -> tuple[Value, Value]:
        """Return the worst and the best that a value may be for the player to move."""
        assert known is not None
        if not isinstance(known, Bounds):
            return known, known
        worst, best = sorted(known, key=self.preference)
        return worst, best
