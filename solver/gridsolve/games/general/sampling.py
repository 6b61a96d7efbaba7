"""Estimates the table of a game about which nothing is known but its moves."""

import time
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.encoding import Estimate

if TYPE_CHECKING:
    from gridsolve.games.general.encoding import GeneralEncoding

_PATIENCE_SECONDS = 3
_PASSES = 3  # each state is expanded to find its exits, to fill its children, and to solve it


def estimate(game: "GeneralEncoding", has_fast_moves: bool) -> Estimate:
    rules, random = game.rules.user, np.random.default_rng(0)
    if rules.states is None:
        by_depth, moves = _walk(game, random, 20_000 if has_fast_moves else 4_000)
        states, widest = sum(by_depth), max(by_depth) * rules.depths_per_shard
    else:
        sample = random.choice(game.roots, 500)
        states = widest = rules.states
        moves = states * max(1, len(game.expand(sample)[0]) / len(sample))
    largest = min(states, widest) / rules.shards_per_depth
    return Estimate(
        states=states,
        task_bytes=150 * largest + 80 * min(moves, 1 << 20),
        cpu_seconds=_PASSES * (moves * (220e-9 if has_fast_moves else 1.5e-6) + states * 60e-9),
        table_bytes=1.2 * states + 50_000,
        export_bytes=1.8 * states + 500_000,
        parallel_tasks=rules.shards_per_depth,
    )


def _walk(game: "GeneralEncoding", random: np.random.Generator, sample_size: int) -> tuple[list[float], float]:
    """Follow a sample from depth to depth. Returns the states at each depth, and the moves in all.

    How often the sample's children coincide tells how many parents a state has, as in the birthday
    problem. The count is exact as long as each depth fits the sample.
    """
    arrivals: dict[int, list[tuple[Words, float]]] = defaultdict(list)

    def arrive(states: Words, depths: Words, weight: float) -> None:
        for depth in np.unique(depths).tolist():
            arrivals[depth].append((states[depths == depth], weight))

    arrive(game.roots, game.depths(game.roots), 1.0)
    by_depth, moves, started = [], 0.0, time.process_time()
    while arrivals:
        parts = arrivals.pop(min(arrivals))
        seen, repeats = np.unique(np.concatenate([states for states, _ in parts]), return_counts=True)
        share = repeats.sum() / sum(len(states) * weight for states, weight in parts)
        once, twice = np.count_nonzero(repeats == 1), np.count_nonzero(repeats == 2)
        # Chao's estimate of what a sample without replacement has missed.
        missed = once * once / (2 * twice + once * share / (1 - share)) if once and share < 1 else 0
        by_depth.append(float(len(seen) + missed))
        if time.process_time() - started > _PATIENCE_SECONDS:
            sample_size = 200
        sample = seen if len(seen) <= sample_size else random.choice(seen, sample_size, replace=False)
        _, children, depths = game.expand(sample)
        arrive(children, depths, by_depth[-1] / len(sample))
        moves += len(children) * by_depth[-1] / len(sample)
    return by_depth, moves
