"""Counts or estimates the states of a game about which nothing is known but its moves."""

import heapq
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.games.general.checked import CheckedRules
from gridsolve.games.general.expander import WORTH_COMPILING_MOVES, expander_of
from gridsolve.games.general.expansion import by_depth, places_of
from gridsolve.games.general.probing import Probe, longest_game, never_ends
from gridsolve.games.general.states import fingerprints

_COMPILED_MOVES, _ARRAY_MOVES, _PYTHON_MOVES = 8_000_000, 4_000_000, 800_000
_LEAST_SAMPLE, _ROOM = 50, 1 << 18
# A sample favours the states to which many lines lead, and so misses others, the more the thinner it is. These
# powers of its thinness give the likely and the greatest shortfall on games whose counts are known.
_LIKELY_POWER, _GREATEST_POWER, _NOISE = 0.25, 0.5, 1.25
_WIDEST_TO_MEAN = 6


class Census(NamedTuple):
    states: float
    widest: float
    """The states of the largest depth."""
    moves: float
    deepest: int
    uncertainty: float
    """The true count may be this many times larger or smaller."""


def take_census(rules: CheckedRules, roots: Words, probed: Probe, declared: float | None) -> Census:
    expander, moves_per_state = expander_of(rules), max(1.0, probed.moves_per_state)
    if declared is not None:
        if declared * moves_per_state > WORTH_COMPILING_MOVES:
            expander.program()
        widest = declared * min(1, _WIDEST_TO_MEAN / probed.depths)
        return Census(declared, widest, declared * moves_per_state, 0, 2)
    if whole := _walk(rules, roots, None):
        return whole
    budget = _COMPILED_MOVES if expander.program() else _ARRAY_MOVES if expander.by_arrays else _PYTHON_MOVES
    census = _walk(rules, roots, max(_LEAST_SAMPLE, int(2 * budget / probed.depths / moves_per_state)))
    assert census
    return census


def _walk(rules: CheckedRules, roots: Words, sample_size: int | None) -> Census | None:
    """Follow a sample from depth to depth. With no sample size, follow every state, and give up if there are many.

    How often the sample's children coincide tells how many parents a state has, as in the birthday
    problem. The count is exact as long as each depth fits the sample.
    """
    expander, random, arrivals = expander_of(rules), np.random.default_rng(0), _Arrivals()
    arrivals.add(roots, places_of(rules, roots)[0], 1.0)
    counts, thinness, moves, depth = list[float](), [1.0], 0.0, 0
    while arrivals:
        if len(counts) > longest_game(rules) * 10:
            raise never_ends(rules)
        depth, parts = arrivals.take_first()
        seen, repeats = _distinct(np.concatenate([rows for rows, _ in parts]))
        share = repeats.sum() / sum(len(rows) * weight for rows, weight in parts)
        once, twice = np.count_nonzero(repeats == 1), np.count_nonzero(repeats == 2)
        # Chao's estimate of what a sample without replacement has missed.
        missed = once * once / (2 * twice + once * share / (1 - share)) if once and share < 1 else 0
        counts.append(float(len(seen) + missed))
        sample = seen[random.random(len(seen)) * len(seen) < sample_size] if sample_size else seen
        weight = counts[-1] / len(sample)
        thinness.append(max(thinness[-1], weight))
        for expansion in expander.each(sample, _ROOM if sample_size else WORTH_COMPILING_MOVES // 10):
            arrivals.add(expansion.children, expansion.depths, weight)
            moves += len(expansion.children) * weight
            if sample_size is None and moves > WORTH_COMPILING_MOVES:
                return None
    least, thin = np.array(counts), np.array(thinness[:-1])
    likely, greatest = least * thin**_LIKELY_POWER, least * thin**_GREATEST_POWER
    states = float(likely.sum())
    uncertainty = 1.0 if thinness[-1] == 1 else _NOISE * max(greatest.sum() / states, states / least.sum())
    return Census(states, float(likely.max()), moves * states / least.sum(), depth, float(uncertainty))


def _distinct(rows: Words) -> tuple[Words, Words]:
    """Each state, with how often it occurs."""
    if rows.shape[1] == 1:
        states, repeats = np.unique(rows[:, 0], return_counts=True)
        return states.reshape(-1, 1), repeats
    _, firsts, repeats = np.unique(fingerprints(rows), return_index=True, return_counts=True)
    return rows[firsts], repeats


class _Arrivals:
    """The children that wait at each depth, with how many moves each of them stands for."""

    def __init__(self) -> None:
        self._waiting: dict[int, list[tuple[Words, float]]] = defaultdict(list)
        self._depths: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._depths)

    def add(self, rows: Words, depths: Words, weight: float) -> None:
        for depth, part in by_depth(depths):
            if depth not in self._waiting:
                heapq.heappush(self._depths, depth)
            self._waiting[depth].append((rows[part], weight))

    def take_first(self) -> tuple[int, list[tuple[Words, float]]]:
        depth = heapq.heappop(self._depths)
        return depth, self._waiting.pop(depth)
