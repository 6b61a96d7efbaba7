"""Chooses the rows of the `positions` dataset."""

from random import Random
from typing import Any

from gridsolve.core.ruleset import Ruleset

MOVES_PER_POSITION, LEAST_MOVES = 400, 2_000_000
"""Each row lists its moves, so a very wide game gets fewer rows: about this many moves in all."""


def choose(rules: Ruleset[Any], count: int, seed: int) -> list[tuple[int, Any]]:
    """Positions with their plies: the start, each first move, and then others until there are `count` or no more.

    Each round plays a random game through positions that are new. Where that game ends, the round goes on
    from any earlier position of that ply. So every ply gets an equal share while it has positions left,
    and the rounds end only when there are none.
    """
    sample = _Sample(rules, Random(seed), max(MOVES_PER_POSITION * count, LEAST_MOVES))
    first = sample.add(0, rules.parse(""))
    # A first move leaves about as many moves as the start has.
    if len(first) ** 2 <= sample.moves_left:
        for position in first:
            if sample.is_new(position):
                sample.add(1, position)
    while any(sample.parents):
        children, ply = first, 1
        while ply <= len(sample.parents):
            if len(sample.chosen) >= count or sample.moves_left <= 0:
                return sorted(sample.chosen, key=lambda one: one[0])
            children, ply = sample.add_one(ply, children), ply + 1
    return sorted(sample.chosen, key=lambda one: one[0])


class _Sample:
    def __init__(self, rules: Ruleset[Any], random: Random, most_moves: int) -> None:
        self._rules, self._random, self.moves_left = rules, random, most_moves
        self._seen: set[object] = set()
        self.chosen: list[tuple[int, Any]] = []
        self.parents: list[list[Any]] = []
        """At each ply, the chosen positions that may still have a new child."""

    def is_new(self, position: Any) -> bool:
        return self._rules.identity(position) not in self._seen

    def add(self, ply: int, position: Any) -> list[Any]:
        """Returns its children."""
        children = self._children(position)
        self._seen.add(self._rules.identity(position))
        self.chosen.append((ply, position))
        self.moves_left -= len(children)
        if ply == len(self.parents):
            self.parents.append([])
        if children:
            self.parents[ply].append(position)
        return children

    def add_one(self, ply: int, candidates: list[Any]) -> list[Any]:
        """Add a new candidate, or else any new position of this ply. Returns its children, and uses up candidates."""
        parents, parent = self.parents[ply - 1], None
        while True:
            while candidates:
                if self.is_new(position := self._take(candidates)):
                    if parent is not None and candidates:
                        parents.append(parent)
                    return self.add(ply, position)
            if not parents:
                return []
            candidates = self._children(parent := self._take(parents))

    def _children(self, position: Any) -> list[Any]:
        return [child for _, child in self._rules.moves(position)]

    def _take(self, positions: list[Any]) -> Any:
        """Remove one at random, in constant time."""
        index = self._random.randrange(len(positions))
        positions[index], positions[-1] = positions[-1], positions[index]
        return positions.pop()
