"""Counts or estimates the states of a game about which nothing is known but its moves."""

import functools
import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from gridsolve.authoring import recapture
from gridsolve.authoring.census import Arrivals, Census
from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.expander import WORTH_COMPILING_MOVES, expander_of
from gridsolve.authoring.expansion import places_of
from gridsolve.authoring.probing import Probe, longest_game, never_ends, probe
from gridsolve.authoring.states import distinct
from gridsolve.core.arrays import Array, Words

_FIRST_MOVES = 600_000
_SECOND_SHARE = 0.03
"""Before a long solve, a second sample takes this share of the solve's moves."""
# The most moves for that sample, by how the game's code runs.
_COMPILED_MOVES = 10_000_000
_ARRAY_MOVES = 6_000_000
_PYTHON_MOVES = 2_000_000
_LEAST_SAMPLE, _ROOM = 50, 1 << 17
# A game that still grows steeply past a few states will not be counted in Python.
_FEW_STATES, _STEEP_GROWTH = 600, 5
_TRUSTED_SHARE, _TRUSTED_SINGLES, _NOISE = 0.4, 0.05, 1.3
_WIDEST_TO_MEAN, _GROUPS_UNSEEN = 6, 8


class Survey:
    """Estimates all that follows from one state or from the roots, as closely as is asked."""

    def __init__(self, rules: CheckedRules, start: int | None) -> None:
        self._rules, self.start, self._expander = rules, start, expander_of(rules)

    @functools.cached_property
    def roots(self) -> Words:
        return (
            self._rules.root_rows()
            if self.start is None
            else self._rules.canonical_rows([self.start])
        )

    @functools.cached_property
    def rough(self) -> Census:
        """An estimate that is quick enough for a query to wait for."""
        probed, declared = self._probed, self._rules.user.states
        if declared is None or self.start is not None:
            return self._counted() or self._sampled(_FIRST_MOVES)
        widest = declared * min(1, _WIDEST_TO_MEAN / probed.depths)
        return Census(
            declared, widest, declared * max(1, probed.moves_per_state), 0, 2, _GROUPS_UNSEEN, False
        )

    @functools.cached_property
    def careful(self) -> Census:
        """An estimate that is worth its time before a solve."""
        return self._again(self.rough.moves * _SECOND_SHARE)

    @functools.cached_property
    def closest(self) -> Census:
        """The best estimate that a few seconds can give."""
        return self._again(math.inf)

    def _again(self, wanted_moves: float) -> Census:
        """Sample again with up to so many moves, if that would improve on the rough estimate."""
        rough, expander = self.rough, self._expander
        is_compiled = rough.moves > WORTH_COMPILING_MOVES and expander.program()
        if is_compiled:
            most = _COMPILED_MOVES
        elif expander.by_arrays:
            most = _ARRAY_MOVES
        else:
            most = _PYTHON_MOVES
        moves = min(wanted_moves, most)
        return self._sampled(moves) if rough.is_sampled and moves > 3 * _FIRST_MOVES else rough

    @functools.cached_property
    def _probed(self) -> Probe:
        return probe(self._rules, self._rules.starts if self.start is None else [self.start])

    def _counted(self) -> Census | None:
        """Count the states, if they are too few to be worth compiling the game."""
        if self._rules.has_cycles:
            return recapture.count_exactly(self._rules, self.roots, WORTH_COMPILING_MOVES)
        return _walk(self._rules, self.roots, None)

    def _sampled(self, moves: float) -> Census:
        self._expander.program()
        if self._rules.has_cycles:
            shape = self._probed.depths, self._probed.moves_per_state
            return recapture.estimate(self._rules, self.roots, 2 * moves, *shape)
        size = 2 * moves / self._probed.depths / max(1, self._probed.moves_per_state)
        census = _walk(self._rules, self.roots, max(_LEAST_SAMPLE, int(size)))
        assert census
        return census


survey_of = functools.lru_cache(maxsize=8)(Survey)


def _walk(rules: CheckedRules, roots: Words, sample_size: int | None) -> Census | None:
    """Follow a sample of states from depth to depth, and estimate how many there are.

    With no sample size, every state is followed, and it returns None if there are many.

    A depth has as many states as there are moves into it, divided by the parents of each state.
    How often the sample's children coincide tells that number, as in the birthday problem. A thin
    sample is inbred and overstates it, which gives the least count. The greatest count is as if it
    grew no more after the last depth that was well seen. Each pair below is (least, greatest).
    """
    expander, random = expander_of(rules), np.random.default_rng(0)
    # Each child has two weights: the least and the most moves of the whole game that it stands for.
    arrivals = Arrivals[Array]()
    arrivals.add(roots, places_of(rules, roots)[0], np.ones(2))
    counts: list[Array] = []
    branching: list[tuple[int, Mapping[int, float]]] = []
    moves = np.zeros(2)
    moves_to_largest_groups = 0.0
    depth, trusted_parents, is_exact = 0, 1.0, True
    while arrivals:
        if len(counts) > longest_game(rules) * 10:
            raise never_ends(rules)

        # 1. Estimate the states of the next depth from the children that have arrived there.
        depth, parts = arrivals.take_first()
        seen, repeats = distinct(np.concatenate([rows for rows, _ in parts]))
        least_moves, most_moves = np.sum([len(rows) * weights for rows, weights in parts], axis=0)
        least = len(seen) + _unseen(repeats, repeats.sum() / least_moves)
        has_few_singles = np.count_nonzero(repeats == 1) < _TRUSTED_SINGLES * repeats.sum()
        if repeats.sum() / most_moves > _TRUSTED_SHARE or has_few_singles:
            trusted_parents = least_moves / least
        grows_steeply = counts and len(seen) > max(_FEW_STATES, _STEEP_GROWTH * counts[-1][0])
        if sample_size is None and grows_steeply:
            return None
        counts.append(np.array([least, most_moves / min(trusted_parents, least_moves / least)]))

        # 2. Expand a sample of them, of which each stands for many.
        sample = seen[random.random(len(seen)) * len(seen) < sample_size] if sample_size else seen
        weights = counts[-1] / len(sample)
        is_exact = is_exact and len(sample) == len(seen)
        room = _ROOM if sample_size else WORTH_COMPILING_MOVES // 10
        moves_into = Counter[int]()
        for expansion in expander.each(sample, room):
            moves_into.update(arrivals.add(expansion.children, expansion.depths, weights))
            moves += len(expansion.children) * weights
            moves_to_largest_groups += np.bincount(expansion.groups).max(initial=0) * weights[0]
            if sample_size is None and moves[0] > WORTH_COMPILING_MOVES:
                return None
        branching.append((depth, {to: count / len(sample) for to, count in moves_into.items()}))

    least, most = np.sum(counts, axis=0).tolist()
    groups = float(moves[0] / moves_to_largest_groups) if moves_to_largest_groups else 1
    if is_exact:
        widest = float(np.max(counts))
        return Census(round(least), widest, float(moves[0]), depth, 1, groups, is_sampled=False)
    # Each figure is the geometric mean of its pair.
    states, widest = math.sqrt(least * most), math.sqrt(np.max(counts, axis=0).prod())
    uncertainty = _NOISE * math.sqrt(most / least)
    return Census(
        states, widest, math.sqrt(moves.prod()), depth, uncertainty, groups, True, branching
    )


def _unseen(repeats: Words, share: float) -> float:
    """Return Chao's estimate of the states that were missed by a sample of this share of moves."""
    once, twice = np.count_nonzero(repeats == 1), np.count_nonzero(repeats == 2)
    if not once or share >= 1:
        return 0
    return float(once * once / (2 * twice + once * share / (1 - share)))
