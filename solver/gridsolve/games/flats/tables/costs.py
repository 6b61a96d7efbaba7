"""A model of what a table costs, fitted by least squares to the grids solved so far."""

import math
from typing import NamedTuple

from gridsolve.core.encoding import Estimate
from gridsolve.games.flats.tables.partition import MIRRORS, Partition


class _Model(NamedTuple):
    growth: tuple[float, float, float, float]
    """Each dot multiplies the states, those on an edge by less. So their logarithm is this much for each
    dot, each row and each column, and a constant."""
    largest_share: tuple[float, float]
    """The largest shard's share of the states: a factor, and another for each key dot."""
    seconds_per_state: float
    bytes_per_state: float
    export_bytes_per_state: float
    task_bytes_per_state: float


_STRAIGHT = _Model((0.6604, -0.4673, -0.4535, -0.5867), (2.0, 0.735), 1.9e-6, 1.55, 2.5, 125)
_ARTICULATED = _Model((0.9015, -0.3420, -0.2982, -0.7424), (4.5, 0.62), 0.48e-6, 1.65, 2.5, 150)


def estimate(grid: Partition, articulated: bool) -> Estimate:
    model, size = _ARTICULATED if articulated else _STRAIGHT, grid.size
    terms = size.cells, size.rows, size.cols, 1
    states = math.exp(sum(factor * term for factor, term in zip(model.growth, terms, strict=True)))
    # The narrowest grids lack whole kinds of move, and grow more slowly.
    if not articulated and min(size) <= 2:
        states = states**0.87 if min(size) == 2 else 1
    elif articulated and size.cols == 1:
        states **= 0.83
    largest = states * min(0.5, model.largest_share[0] * model.largest_share[1] ** grid.key_dots.bit_count())
    states *= len(MIRRORS) / len(grid.mirrors)
    return Estimate(
        states=states,
        task_bytes=largest * model.task_bytes_per_state,
        cpu_seconds=states * model.seconds_per_state,
        table_bytes=states * model.bytes_per_state + 50_000,
        export_bytes=states * model.export_bytes_per_state + 500_000,
        parallel_tasks=states / largest / 2,
    )
