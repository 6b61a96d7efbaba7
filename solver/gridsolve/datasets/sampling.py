"""Chooses the rows of the `positions` dataset.

The positions are distinct, are reached by legal play, and are spread evenly over the plies. The
same seed always gives the same ones.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from gridsolve.core.ruleset import LONG_GAME, Ruleset

MOVES_PER_POSITION = 400
LEAST_MOVES = 2_000_000
"""Each row lists its moves, so a very wide game gets fewer rows: about this many moves in all."""
_MOST_BARREN_ROUNDS = 2000
"""A round is barren if its game ends before the least ply. This many in a row end the search."""
# These were measured, for a position together with its hash in a set.
_BYTES_PER_POSITION = 300
_BYTES_PER_PLY = 12


class Plies(NamedTuple):
    """The part of a game to sample. Plies count from `start`, which is a position's text."""

    start: str = ""
    least: int = 0
    most: int | None = None


EVERY_PLY = Plies()


def choose(
    rules: Ruleset[Any], count: int, seed: int, plies: Plies = EVERY_PLY
) -> Iterator[tuple[int, Any]]:
    """Return positions, each after its ply, in order of their plies.

    They are the start, each first move, and others until there are `count` or no more. Each round
    plays a random game through positions that are new. Where that game ends, the round goes on from
    any earlier position of that ply. So every ply gets an equal share while it has positions left,
    and the rounds end only when there are none.
    """
    if rules.has_cycles and plies.most is None:  # Or else one endless game might fill the sample.
        plies = plies._replace(most=plies.least + LONG_GAME)
    most_moves = max(MOVES_PER_POSITION * count, LEAST_MOVES)
    sampler = _Sampler(rules, Random(seed), most_moves, plies)
    sampler.fill(count)
    return (
        (ply, position)
        for ply, positions in sorted(sampler.chosen.items())
        for position in positions
    )


def sample_bytes(rules: Ruleset[Any], count: int) -> int:
    """Return the memory that `choose` holds.

    A position may carry the moves that led to it, and the average one is half a game deep.
    """
    length = sum(1 for _ in itertools.islice(rules.playout(Random(0)), 1000))
    return count * (_BYTES_PER_POSITION + _BYTES_PER_PLY * length // 2)


class _Sampler:
    """The positions that `choose` has seen and chosen so far."""

    def __init__(self, rules: Ruleset[Any], random: Random, most_moves: int, plies: Plies) -> None:
        self._rules = rules
        self._random = random
        self._moves_left = most_moves
        self._plies = plies
        self._seen: set[int] = set()
        self._count = 0
        self.chosen: dict[int, list[Any]] = defaultdict(list)
        self.parents: list[list[Any]] = []
        """At each ply, the positions that may still have a new child."""

    def fill(self, count: int) -> None:
        """Play rounds until `count` positions are chosen, or the positions or the moves run out."""
        first = self.add(0, self._rules.parse(self._plies.start))
        # A first move leaves about as many moves as the start has.
        if len(first) ** 2 <= self._moves_left:
            for position in first:
                if self.is_new(position):
                    self.add(1, position)
        barren = 0
        while any(self.parents) and barren < _MOST_BARREN_ROUNDS:
            count_before = self._count
            children = first
            ply = 1
            while ply <= len(self.parents):
                if self._count >= count or self._moves_left <= 0:
                    return
                children = self.add_one(ply, children)
                ply += 1
            barren = barren + 1 if self._count == count_before else 0

    def is_new(self, position: Any) -> bool:
        return self._fingerprint(position) not in self._seen

    def add(self, ply: int, position: Any) -> list[Any]:
        """Record a new position, and return those of its children that may be chosen."""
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
        """Add a new candidate, or else any new position of this ply, and return its children.

        The candidates that are tried are removed from the list.
        """
        parents = self.parents[ply - 1]
        parent = None
        while True:
            while candidates:
                position = self._take(candidates)
                if self.is_new(position):
                    if parent is not None and candidates:
                        parents.append(parent)  # It may have more new children.
                    return self.add(ply, position)
            if not parents:
                return []
            parent = self._take(parents)
            candidates = self._children(parent)

    def _fingerprint(self, position: Any) -> int:
        """Return a number that stands for a position, whose identity may take kilobytes.

        An identity that is a number stands for itself, since its hash would keep only 61 bits.
        """
        identity = self._rules.identity(position)
        return identity if isinstance(identity, int) else hash(identity)

    def _children(self, position: Any) -> list[Any]:
        return [child for _, child in self._rules.moves(position)]

    def _take(self, positions: list[Any]) -> Any:
        """Remove a position at random and return it, in constant time."""
        index = self._random.randrange(len(positions))
        positions[index], positions[-1] = positions[-1], positions[index]
        return positions.pop()
