"""A model of what a variant's table costs, fitted by least squares to the grids solved so far."""

import math
from typing import NamedTuple

import numpy as np

from gridsolve.core.encoding import Estimate
from gridsolve.games.flats.variants.states import Form, StateSpace


class _VariantCosts(NamedTuple):
    growth: tuple[float, float, float, float]
    """The logarithm of the number of states has four terms: so much for each free dot, for each
    flat between two of them, for each steep between two of them, and a constant."""
    largest_share: float
    """Each key dot multiplies the largest shard's share of the states by this."""
    seconds_per_state: float
    bytes_per_state: float
    task_bytes_per_state: float
    """This is for each state of the task's shard. Small blocks need more, for their links."""


# These are named for the number of players, and for what they may attach to their own dots.
_MARGIN_BY_REACH = _VariantCosts((0.2416, 0.3953, 0.3448, -1.0315), 0.71, 1.2e-6, 3.5, 110)
_TWO_APART = _VariantCosts((-0.1547, 0.5179, 0.4659, -1.5614), 0.76, 4e-6, 3.6, 600)
_THREE_APART = _VariantCosts((-0.1675, 0.6093, 0.5754, -2.9961), 0.76, 2.5e-6, 3.6, 350)
_TWO_ATTACHING = _VariantCosts((0.4113, 0.3545, 0.3041, -2.2857), 0.77, 1.2e-6, 2.8, 100)
_TWO_WITH_SLOPES = _VariantCosts((0.0014, 0.6878, 0.6418, -1.4442), 0.76, 0.7e-6, 2.0, 50)
_THREE_WITH_SLOPES = _VariantCosts((0.0248, 0.7361, 0.7463, -3.875), 0.79, 0.8e-6, 2.4, 50)

_GROWTH_IN_A_LINE = 1.75
"""On a grid of one row or column, each dot multiplies the states by this."""
_SECONDS_PER_SHARD = 0.015
_BYTES_PER_STATE_READ = 20
"""A task keeps a copy of each parent's marks, in an array that grows by doubling."""
_READ_PER_STATE_OF_THE_LARGEST = 3


def estimate(space: StateSpace) -> Estimate:
    """Return what solving the table is likely to cost."""
    model = _model(space)
    key_dots = space.key_dots.bit_count()
    states = _state_count(space)
    largest_shard = max(1, int(states * model.largest_share**key_dots))
    shards = min(states, 2**key_dots / len(space.mirrors))
    most_bytes = task_bytes(space, largest_shard, _READ_PER_STATE_OF_THE_LARGEST * largest_shard)
    is_whole = len(space.dots) == space.start.size.cells
    return Estimate(
        states=states,
        task_bytes=most_bytes,
        usual_task_bytes=most_bytes / 2,
        cpu_seconds=states * model.seconds_per_state + shards * _SECONDS_PER_SHARD,
        table_bytes=states * model.bytes_per_state + 50_000,
        export_bytes=1.5 * states * model.bytes_per_state + 500_000,
        parallel_tasks=max(1, states / largest_shard / 3),
        kept_bytes_per_state=6,
        uncertainty=2 if is_whole else 20,
    )


def task_bytes(space: StateSpace, rows: int | None, rows_read: int) -> float:
    """Return the memory for a task, given its shard's rows, if known, and those that it reads."""
    if rows is None:
        rows = rows_read // _READ_PER_STATE_OF_THE_LARGEST
    return _model(space).task_bytes_per_state * rows + _BYTES_PER_STATE_READ * rows_read


def _model(space: StateSpace) -> _VariantCosts:
    """Return a variant's model. A new variant gets that of the most similar one."""
    variant = space.start.variant
    if space.form is Form.REACH:
        return _MARGIN_BY_REACH
    if space.players > 2:
        return _THREE_WITH_SLOPES if variant.attached else _THREE_APART
    if variant.has_slopes:
        return _TWO_WITH_SLOPES
    return _TWO_ATTACHING if variant.attached else _TWO_APART


def _state_count(space: StateSpace) -> float:
    """Estimate the number of states."""
    dots = space.dots
    start = space.start
    if space.form is Form.SPARES:
        in_turn = [(start.mover + turn) % space.players for turn in range(space.players)]
        choices = [len(start.legal_segments(player)) for player in in_turn]
        if 0 in choices:  # A player is stuck in the first round, which ends the game.
            return math.prod(choices[: choices.index(0)]) / len(space.mirrors) + 1
    if min(start.size) == 1:
        return _GROWTH_IN_A_LINE ** len(dots)
    cols = start.size.cols
    flats = np.count_nonzero(np.isin(dots + 1, dots) & ((dots + 1) % cols > 0))
    steeps = np.count_nonzero(np.isin(dots + cols, dots))
    states = math.exp(np.array([len(dots), flats, steeps, 1]) @ _model(space).growth)
    return max(1, states * 4 / len(space.mirrors))  # The fit is for four mirrors.
