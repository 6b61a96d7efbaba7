"""Says whose turn it is. The pages have no other source for that.

A side is a player's index in turn order. Where the players have names, the rules know who is to
move. Where they have none, a position from a diagram or a pair of piles does not say, so the client
does.
"""

from typing import Any

from gridsolve.core.ruleset import Ruleset, Trace


def side_names(rules: Ruleset[Any]) -> list[str]:
    """Return what the site calls each side."""
    return [player.title() for player in rules.players] or ["Player 1", "Player 2"]


class Turns:
    """The side to move in each position of a trace."""

    def __init__(self, rules: Ruleset[Any], trace: Trace[Any], given: int | None = None) -> None:
        """`given` is the side to move at the trace's end. It counts only if nothing else says."""
        self._rules = rules
        self.trace = trace
        if rules.players:
            self.movers = [rules.mover(position) for position in trace.positions]
            return
        plies = len(trace.moves)
        is_from_the_start = not rules.names_positions and not rules.format(trace.positions[0])
        first = 0 if given is None or is_from_the_start else (given - plies) % 2
        self.movers = [(first + ply) % 2 for ply in range(plies + 1)]

    @property
    def mover(self) -> int:
        return self.movers[-1]

    def mover_in(self, child: Any) -> int:
        """Return the side to move in a position that follows the last by one move."""
        return self._rules.mover(child) if self._rules.players else 1 - self.mover
