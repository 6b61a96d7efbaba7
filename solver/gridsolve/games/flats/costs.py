"""A model of what a table costs."""

import math
from typing import NamedTuple

from gridsolve.games.base import Estimate
from gridsolve.games.size import Size


class _Model(NamedTuple):
    """States grow by a factor for each dot, less a share for the edges, so their logarithm is bilinear."""

    per_dot: float
    per_row: float
    per_column: float
    constant: float
    bytes_per_state: float
    seconds_per_state: float
    task_bytes_per_state: float


_STRAIGHT = _Model(0.66, -0.3, -0.3, -2.4, 1.8, 1.6e-6, 110)
_ARTICULATED = _Model(0.9, -0.2, -0.2, -1.7, 1.8, 0.4e-6, 110)


def estimate(size: Size, articulated: bool, key_dots: int) -> Estimate:
    model = _ARTICULATED if articulated else _STRAIGHT
    states = math.exp(
        model.per_dot * size.cells + model.per_row * size.rows + model.per_column * size.cols + model.constant
    )
    largest = states * min(1, (1.2 if articulated else 3) * 0.72**key_dots)
    return Estimate(
        states=states,
        task_bytes=largest * model.task_bytes_per_state,
        cpu_seconds=states * model.seconds_per_state,
        table_bytes=states * model.bytes_per_state + 50_000,
        export_bytes=states * 2.5 + 500_000,
        parallel_tasks=states / largest / 3,
    )
