"""A model of what a table costs, fitted by least squares to the grids solved so far."""

import math
from typing import NamedTuple

import numpy as np

from gridsolve.core.encoding import Estimate
from gridsolve.games.flats.variants.states import Form, StateSpace


class _Model(NamedTuple):
    growth: tuple[float, float, float, float]
    """The logarithm of the states: so much for each free dot, each flat and each steep between two, and a constant."""
    largest_share: float
    """Each key dot multiplies the largest shard's share of the states by this."""
    seconds_per_state: float
    bytes_per_state: float
    task_bytes_per_state: float
    """Of the shard. Small blocks need more, for their links."""


_MARGIN_BY_REACH = _Model((0.2416, 0.3953, 0.3448, -1.0315), 0.71, 1.2e-6, 3.5, 110)
_TWO_APART = _Model((-0.1547, 0.5179, 0.4659, -1.5614), 0.76, 4e-6, 3.6, 600)
_THREE_APART = _Model((-0.1675, 0.6093, 0.5754, -2.9961), 0.76, 2.5e-6, 3.6, 350)
_TWO_ATTACHING = _Model((0.4113, 0.3545, 0.3041, -2.2857), 0.77, 1.2e-6, 2.8, 100)
_TWO_WITH_SLOPES = _Model((0.0014, 0.6878, 0.6418, -1.4442), 0.76, 0.7e-6, 2.0, 50)
_THREE_WITH_SLOPES = _Model((0.0248, 0.7361, 0.7463, -3.875), 0.79, 0.8e-6, 2.4, 50)

_GROWTH_IN_A_LINE = 1.75
_SECONDS_PER_SHARD = 0.015
_BYTES_PER_STATE_READ = 20  # a copy of its marks, in an array that grows by doubling
_READ_PER_STATE_OF_THE_LARGEST = 3


def estimate(space: StateSpace) -> Estimate:
    model, key_dots, states = _model(space), space.key_dots.bit_count(), _states(space)
    largest = max(1, int(states * model.largest_share**key_dots))
    shards = min(states, 2**key_dots / len(space.mirrors))
    most_bytes = task_bytes(space, largest, _READ_PER_STATE_OF_THE_LARGEST * largest)
    return Estimate(
        states=states,
        task_bytes=most_bytes,
        usual_task_bytes=most_bytes / 2,
        cpu_seconds=states * model.seconds_per_state + shards * _SECONDS_PER_SHARD,
        table_bytes=states * model.bytes_per_state + 50_000,
        export_bytes=1.5 * states * model.bytes_per_state + 500_000,
        parallel_tasks=max(1, states / largest / 3),
        kept_bytes_per_state=6,
        uncertainty=2 if len(space.dots) == space.start.size.cells else 20,
    )


def task_bytes(space: StateSpace, rows: int | None, rows_read: int) -> float:
    rows = rows_read // _READ_PER_STATE_OF_THE_LARGEST if rows is None else rows
    return _model(space).task_bytes_per_state * rows + _BYTES_PER_STATE_READ * rows_read


def _model(space: StateSpace) -> _Model:
    """A new variant gets that of the most similar one."""
    variant = space.start.variant
    if space.form is Form.REACH:
        return _MARGIN_BY_REACH
    if space.players > 2:
        return _THREE_WITH_SLOPES if variant.attached else _THREE_APART
    return (
        _TWO_WITH_SLOPES
        if variant.has_slopes
        else _TWO_ATTACHING
        if variant.attached
        else _TWO_APART
    )


def _states(space: StateSpace) -> float:
    dots, start = space.dots, space.start
    if space.form is Form.SPARES:
        first_round = [
            len(start.legal_segments((start.mover + turn) % space.players))
            for turn in range(space.players)
        ]
        if 0 in first_round:  # that player is stuck at once
            return math.prod(first_round[: first_round.index(0)]) / len(space.mirrors) + 1
    flats = np.count_nonzero(np.isin(dots + 1, dots) & ((dots + 1) % start.size.cols > 0))
    steeps = np.count_nonzero(np.isin(dots + start.size.cols, dots))
    if min(start.size) == 1:
        return _GROWTH_IN_A_LINE ** len(dots)
    states = math.exp(np.array([len(dots), flats, steeps, 1]) @ _model(space).growth)
    return max(1, states * 4 / len(space.mirrors))
