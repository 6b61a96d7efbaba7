"""A model of what a table of Straight or Articulated costs, fitted to the grids solved so far."""

import math
from typing import NamedTuple

from gridsolve.core.encoding import Estimate
from gridsolve.games.flats.tables.articulated import ArticulatedCodec
from gridsolve.games.flats.tables.grid import bit_count, bit_counts
from gridsolve.games.flats.tables.straight import StraightCodec

Codec = ArticulatedCodec | StraightCodec


class _CostModel(NamedTuple):
    growth: tuple[float, float, float]
    """The logarithm of the number of states has three terms: so much for each dot in play, so much
    for each segment between two of them, and a constant."""
    largest_solved: int
    """The dots of the largest grid that the model was fitted to."""
    unevenness: tuple[float, float]
    """The largest shard against the mean: a factor, and another for each doubling of the shards."""
    seconds_per_state: float
    bytes_per_state: float
    task_bytes_per_state: float
    kept_bytes_per_state: float


# Each game has a model for each encoding.
_STRAIGHT = {
    1: _CostModel((-0.2604, 0.4604, -0.5867), 42, (1.5, 1.47), 1.4e-6, 1.55, 125, 6),
    2: _CostModel((-0.2604, 0.4604, -0.68), 42, (0.8, 1.24), 1.3e-6, 0.7, 90, 45),
}
_ARTICULATED = {
    1: _CostModel((0.2613, 0.3201, -0.7424), 30, (1.5, 1.2), 0.48e-6, 1.65, 150, 4),
    2: _CostModel((0.2613, 0.3201, -0.72), 30, (0.45, 1.27), 0.3e-6, 0.95, 33, 7),
}
_EXPORT_BYTES_PER_STATE = 2.5
_WIDE_TIME_FACTOR = 2
_WIDE_MEMORY_FACTOR = 1.45
_SECONDS_PER_SHARD = 0.004
_BYTES_PER_SHARD = 4500
_CHAIN_PER_BIT = 0.4
"""Each doubling of the shards lengthens the longest chain by this share of the largest shard."""
_KEPT_BYTES = 2e9
"""Past this, a worker keeps only a part of the table unpacked."""
_UNCERTAINTY = 1.5
_UNCERTAINTY_PER_DOT = 1.05
_UNCERTAINTY_FROM_A_START = 5
_MOST_LOGARITHM = 600
"""This keeps the estimate for a huge grid within the range of a float."""
_WORTH_RAY_SECONDS = 100
"""Threads share what they keep and start at once, but many of them wait for Python's lock."""


def estimate(codec: Codec) -> Estimate:
    """Return what solving the table is likely to cost."""
    model = _model(codec)
    dots = codec.start.size.cells if codec.is_whole else bit_count(codec.in_play)
    states = _state_count(codec, dots)

    shard_bits = min(codec.shard_bits(dots), 24)
    shards = min(2**shard_bits, states)
    unevenness, for_a_doubling = model.unevenness
    largest_shard = min(states / 2, states / shards * unevenness * for_a_doubling**shard_bits)
    usual_shard = min(largest_shard, 3 * states / shards)

    slowness = _WIDE_TIME_FACTOR if codec.wide else 1
    cpu_seconds = states * model.seconds_per_state * slowness + shards * _SECONDS_PER_SHARD
    dots_past_fit = min(max(0, dots - model.largest_solved), 100)
    uncertainty = _UNCERTAINTY * _UNCERTAINTY_PER_DOT**dots_past_fit
    return Estimate(
        states=states,
        task_bytes=largest_shard * _task_bytes_per_state(codec),
        usual_task_bytes=usual_shard * _task_bytes_per_state(codec),
        cpu_seconds=cpu_seconds,
        table_bytes=states * model.bytes_per_state + shards * _BYTES_PER_SHARD + 50_000,
        export_bytes=states * _EXPORT_BYTES_PER_STATE + 500_000,
        parallel_tasks=max(1, states / largest_shard / (1 + _CHAIN_PER_BIT * shard_bits)),
        kept_bytes_per_state=min(model.kept_bytes_per_state, max(4, _KEPT_BYTES / states)),
        uncertainty=uncertainty if codec.is_whole else _UNCERTAINTY_FROM_A_START,
        shards=shards,
        prefers_threads=codec.version > 1 and cpu_seconds < _WORTH_RAY_SECONDS,
    )


def task_bytes(codec: Codec, rows: int | None, rows_read: int) -> float:
    """Return the memory for a task, given its shard's rows, if known, and those that it reads.

    Other shards are unpacked one at a time, and a shard is seldom over an eighth of all that lead
    to it.
    """
    rows_held = rows_read / 8 if rows is None else max(rows, rows_read / 16)
    return rows_held * _task_bytes_per_state(codec)


def _state_count(codec: Codec, dots: int) -> float:
    """Estimate the number of states, with so many dots in play at the start."""
    rows, cols = codec.start.size
    if codec.is_whole:
        segments = 2.0 * rows * cols - rows - cols
        mirrors = 8 if codec.transposing else 4
    else:
        segments = _segments_in_play(codec)
        mirrors = len(codec.mirrors)
    for_dot, for_segment, constant = _model(codec).growth
    states = math.exp(min(for_dot * dots + for_segment * segments + constant, _MOST_LOGARITHM))

    # The narrowest grids lack whole kinds of move, and grow more slowly.
    if isinstance(codec, StraightCodec) and min(rows, cols) <= 2:
        states = states**0.87 if min(rows, cols) == 2 else 1
    elif cols == 1:
        states **= 0.83
    return max(1, states * 4 / mirrors)  # The fit is for four mirrors.


def _model(codec: Codec) -> _CostModel:
    models = _STRAIGHT if isinstance(codec, StraightCodec) else _ARTICULATED
    return models[codec.version]


def _task_bytes_per_state(codec: Codec) -> float:
    return _model(codec).task_bytes_per_state * (_WIDE_MEMORY_FACTOR if codec.wide else 1)


def _segments_in_play(codec: Codec) -> float:
    """Count the segments between the start's dots in play."""
    grid = codec.grid
    dots = codec.in_play
    flats_inside = dots & (dots >> 1) & grid.flats
    steeps_inside = dots & (dots >> grid.cols) & grid.steeps
    inside = bit_count(flats_inside) + bit_count(steeps_inside)
    if isinstance(codec, ArticulatedCodec):
        return inside
    # In Straight, a segment with just one end in play counts for half.
    open_flats, open_steeps = codec.open_at_start
    near_flats, near_steeps = grid.segments_touching(dots)
    touching = bit_counts(open_flats & near_flats) + bit_counts(open_steeps & near_steeps)
    return (inside + int(touching.item())) / 2
