"""Counts or estimates the states of a game in which positions repeat.

Two searches go through the game independently, each with a narrow beam of states. The less their
catches at a depth overlap, the more states that depth has, as when fish are counted by marking some
and catching again. States with many parents are caught too often, so this tends to count too few.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from gridsolve.authoring.census import Arrivals, Census
from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.expansion import places_of
from gridsolve.authoring.states import distinct, fingerprints
from gridsolve.core.arrays import Words

_ROOM = 1 << 12
_WAVES_IN_ALL = 100
"""A beam is so narrow that its moves last for about this many waves."""
_LEAST_WAVES = 8
"""At each depth, they last for at least this many."""
_LEAST_WIDTH = 20
_MOST_WAVES = 2000
_MOST_MOVES = 3_000_000
"""More would improve the estimate little, and every state that is met takes a place in a set."""
_UNDERCOUNT, _UNCERTAINTY = 3, 10


@dataclass
class _Catch:
    """What one search has met at one depth."""

    waves: list[list[int]] = field(default_factory=list)
    """The fingerprints of the states that were new in each wave."""
    expanded: int = 0
    moves: int = 0
    is_whole: bool = True
    """Whether no state was passed over, here or at an earlier depth."""

    @property
    def states(self) -> int:
        return sum(map(len, self.waves))

    def later_half(self) -> set[int]:
        """Return the states that were met last. The first are near where both searches began."""
        caught = [state for wave in self.waves for state in wave]
        return set(caught[len(caught) // 2 :])


def count_exactly(rules: CheckedRules, roots: Words, most_moves: float) -> Census | None:
    """Count every state, or return None if that takes more moves."""
    catches = _search(rules, roots, math.inf, most_moves, seed=0)
    if not all(catch.is_whole for catch in catches.values()):
        return None
    counts = [catch.states for catch in catches.values()]
    moves = sum(catch.moves for catch in catches.values())
    return Census(sum(counts), max(counts), moves, max(catches), 1, 1, is_sampled=False)


def estimate(
    rules: CheckedRules, roots: Words, moves: float, depths: int, moves_per_state: float
) -> Census:
    """Estimate the states with about so many moves, given rough figures from random games."""
    moves = min(moves, _MOST_MOVES)
    if exact := count_exactly(rules, roots, moves / 4):
        return exact
    moves_for_a_depth = moves / 2 / depths
    waves = max(_LEAST_WAVES, _WAVES_IN_ALL / depths)
    width = max(_LEAST_WIDTH, moves_for_a_depth / waves / max(1, moves_per_state))
    first, second = (_search(rules, roots, width, moves_for_a_depth, seed) for seed in (1, 2))
    counts, all_moves = [], 0.0
    for depth, catch in (second | first).items():
        counts.append(_states_at_depth(catch, second.get(depth, catch)))
        all_moves += counts[-1] * catch.moves / catch.expanded
    return Census(sum(counts), max(counts), all_moves, max(first | second), _UNCERTAINTY, 1)


def _states_at_depth(one: _Catch, other: _Catch) -> float:
    if one.is_whole:
        return one.states
    marked, caught = one.later_half(), other.later_half()
    by_chapman = (len(marked) + 1) * (len(caught) + 1) / (len(marked & caught) + 1) - 1
    return _UNDERCOUNT * max(by_chapman, one.states, other.states)


def _search(
    rules: CheckedRules, roots: Words, width: float, most_moves: float, seed: int
) -> dict[int, _Catch]:
    """Search each depth breadth first, expanding at most `width` states in each wave.

    The moves are limited for each depth. With no limit on the width, they are limited in all, and
    the search ends when they run out.
    """
    expander, random = expander_of(rules), np.random.default_rng(seed)
    arrivals = Arrivals[None]()
    arrivals.add(roots, places_of(rules, roots)[0], None)
    catches: dict[int, _Catch] = {}
    seen: set[int] = set()
    moves_left, is_whole = most_moves, True
    while arrivals and (is_whole or width < math.inf):
        depth, parts = arrivals.take_first()
        if depth not in catches:
            catches[depth], seen = _Catch(), set()
            if width < math.inf:
                moves_left = most_moves
        catch = catches[depth]

        rows, _ = distinct(np.concatenate([rows for rows, _ in parts]))
        rows = rows[[state not in seen for state in fingerprints(rows).tolist()]]
        catch.waves.append(fingerprints(rows).tolist())
        seen.update(catch.waves[-1])
        if len(rows) > width:
            rows, is_whole = rows[random.choice(len(rows), int(width), replace=False)], False
        for expansion in expander.each(rows, _ROOM):
            if catch.expanded and (moves_left <= 0 or len(catch.waves) > _MOST_WAVES):
                is_whole = False
                break
            arrivals.add(expansion.children, expansion.depths, None)
            catch.expanded += len(expansion.ends)
            catch.moves += len(expansion.children)
            moves_left -= len(expansion.children)
        is_whole = is_whole and moves_left > 0
        catch.is_whole = is_whole
    return catches
