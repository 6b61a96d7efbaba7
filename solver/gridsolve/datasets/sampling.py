"""Chooses the rows of the `positions` dataset."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from gridsolve.core.ruleset import Ruleset

MOVES_PER_POSITION, LEAST_MOVES = 400, 2_000_000
"""Each row lists its moves, so a very wide game gets fewer rows: about this many moves in all."""
_BARREN_ROUNDS = 2000
_BYTES_PER_POSITION, _BYTES_PER_PLY = 300, 12  # measured: a position, and its hash in a set


class Plies(NamedTuple):
    """The part of a game to sample. Plies count from `start`, which is a position's text."""

    start: str = ""
    least: int = 0
    most: int | None = None


EVERY_PLY = Plies()


def choose(
    rules: Ruleset[Any], count: int, seed: int, plies: Plies = EVERY_PLY
) -> Iterator[tuple[int, Any]]:
    """Positions in order of their plies: the start, each first move, and others until there are `count` or no more.

    Each round plays a random game through positions that are new. Where that game ends, the round goes on
    from any earlier position of that ply. So every ply gets an equal share while it has positions left,
    and the rounds end only when there are none.
    """
    sample = _Sample(rules, Random(seed), max(MOVES_PER_POSITION * count, LEAST_MOVES), plies)
    sample.fill(count)
    return (
        (ply, position)
        for ply, positions in sorted(sample.chosen.items())
        for position in positions
    )


def sample_bytes(rules: Ruleset[Any], count: int) -> int:
    """The memory that `choose` holds. A position may carry its moves, and the average one is half a game deep."""
    length = sum(1 for _ in itertools.islice(rules.playout(Random(0)), 1000))
    return count * (_BYTES_PER_POSITION + _BYTES_PER_PLY * length // 2)


class _Sample:
    def __init__(self, rules: Ruleset[Any], random: Random, most_moves: int, plies: Plies) -> None:
        self._rules, self._random, self._moves_left, self._plies = rules, random, most_moves, plies
        self._seen: set[int] = set()
        self._count = 0
        self.chosen: dict[int, list[Any]] = defaultdict(list)
        self.parents: list[list[Any]] = []
        """At each ply, the positions that may still have a new child."""

    def fill(self, count: int) -> None:
        first = self.add(0, self._rules.parse(self._plies.start))
        # A first move leaves about as many moves as the start has.
        if len(first) ** 2 <= self._moves_left:
            for position in first:
                if self.is_new(position):
                    self.add(1, position)
        barren = 0  # rounds in a row whose games ended before the least ply
        while any(self.parents) and barren < _BARREN_ROUNDS:
            children, ply, before = first, 1, self._count
            while ply <= len(self.parents):
                if self._count >= count or self._moves_left <= 0:
                    return
                children, ply = self.add_one(ply, children), ply + 1
            barren = barren + 1 if self._count == before else 0

    def is_new(self, position: Any) -> bool:
        return self._fingerprint(position) not in self._seen

    def add(self, ply: int, position: Any) -> list[Any]:
        """Returns its children, as far as they may be chosen."""
        children = [] if ply == self._plies.most else self._children(position)
        self._seen.add(self._fingerprint(position))
        if ply >= self._plies.least:
            self.chosen[ply].append(position)
            self._count += 1
            self._moves_left -= len(children)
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

    def _fingerprint(self, position: Any) -> int:
        """An identity may take kilobytes. A number stands for itself, since its hash keeps only 61 bits."""
        identity = self._rules.identity(position)
        return identity if isinstance(identity, int) else hash(identity)

    def _children(self, position: Any) -> list[Any]:
        return [child for _, child in self._rules.moves(position)]

    def _take(self, positions: list[Any]) -> Any:
        """Remove one at random, in constant time."""
        index = self._random.randrange(len(positions))
        positions[index], positions[-1] = positions[-1], positions[index]
        return positions.pop()
