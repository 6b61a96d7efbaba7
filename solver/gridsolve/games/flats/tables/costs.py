"""A model of what a table costs, fitted to the grids solved so far."""

import math
from typing import NamedTuple

from gridsolve.core.encoding import Estimate
from gridsolve.games.flats.tables.articulated import Articulated
from gridsolve.games.flats.tables.grid import count, size_of
from gridsolve.games.flats.tables.straight import Straight

Codec = Articulated | Straight


class _Model(NamedTuple):
    growth: tuple[float, float, float]
    """The logarithm of the states: so much for each dot in play, for each segment between two, and a constant."""
    largest_solved: int
    """In dots."""
    unevenness: tuple[float, float]
    """The largest shard against the mean: a factor, and another for each doubling of the shards."""
    seconds_per_state: float
    bytes_per_state: float
    task_bytes_per_state: float
    kept_bytes_per_state: float


_STRAIGHT = {
    1: _Model((-0.2604, 0.4604, -0.5867), 42, (1.5, 1.47), 1.4e-6, 1.55, 125, 6),
    2: _Model((-0.2604, 0.4604, -0.68), 42, (0.8, 1.24), 1.3e-6, 0.7, 90, 45),
}
_ARTICULATED = {
    1: _Model((0.2613, 0.3201, -0.7424), 30, (1.5, 1.2), 0.48e-6, 1.65, 150, 4),
    2: _Model((0.2613, 0.3201, -0.72), 30, (0.45, 1.27), 0.3e-6, 0.95, 33, 7),
}
_EXPORT_BYTES_PER_STATE = 2.5
_WIDE_TIME, _WIDE_MEMORY = 2, 1.45
_SHARD_SECONDS, _SHARD_BYTES = 0.004, 4500
_CHAIN_PER_BIT = 0.4
"""In largest shards."""
_KEPT_BYTES = 2e9
"""Past this, a worker keeps only a part of the table unpacked."""
_UNCERTAINTY, _UNCERTAINTY_PER_DOT, _START_UNCERTAINTY = 1.5, 1.05, 5
_MOST_LOGARITHM = 600
_WORTH_RAY_SECONDS = 100
"""Threads share what they keep and start at once, but many of them wait for Python's lock."""


def estimate(codec: Codec) -> Estimate:
    model, (rows, cols) = _model(codec), codec.start.size
    dots, segments, mirrors = (
        rows * cols,
        2.0 * rows * cols - rows - cols,
        8 if codec.transposing else 4,
    )
    if not codec.is_whole:
        dots, mirrors, segments = (
            size_of(codec.in_play),
            len(codec.mirrors),
            _segments_in_play(codec),
        )
    for_dot, for_segment, constant = model.growth
    states = math.exp(min(for_dot * dots + for_segment * segments + constant, _MOST_LOGARITHM))
    # The narrowest grids lack whole kinds of move, and grow more slowly.
    if isinstance(codec, Straight) and min(rows, cols) <= 2:
        states = states**0.87 if min(rows, cols) == 2 else 1
    elif cols == 1:
        states **= 0.83
    states = max(1, states * 4 / mirrors)

    bits = min(codec.shard_bits(dots), 24)
    shards = min(2**bits, states)
    largest = min(states / 2, states / shards * model.unevenness[0] * model.unevenness[1] ** bits)
    slowness = _WIDE_TIME if codec.wide else 1
    cpu_seconds = states * model.seconds_per_state * slowness + shards * _SHARD_SECONDS
    uncertainty = _UNCERTAINTY * _UNCERTAINTY_PER_DOT ** min(
        max(0, dots - model.largest_solved), 100
    )
    return Estimate(
        states=states,
        task_bytes=largest * _task_bytes_per_state(codec),
        usual_task_bytes=min(largest, 3 * states / shards) * _task_bytes_per_state(codec),
        cpu_seconds=cpu_seconds,
        table_bytes=states * model.bytes_per_state + shards * _SHARD_BYTES + 50_000,
        export_bytes=states * _EXPORT_BYTES_PER_STATE + 500_000,
        parallel_tasks=max(1, states / largest / (1 + _CHAIN_PER_BIT * bits)),
        kept_bytes_per_state=min(model.kept_bytes_per_state, max(4, _KEPT_BYTES / states)),
        uncertainty=uncertainty if codec.is_whole else _START_UNCERTAINTY,
        shards=shards,
        prefers_threads=codec.version > 1 and cpu_seconds < _WORTH_RAY_SECONDS,
    )


def task_bytes(codec: Codec, rows: int | None, rows_read: int) -> float:
    """Other shards are unpacked one at a time, and a shard is seldom over an eighth of all that lead to it."""
    return max(rows or 0, rows_read / (8 if rows is None else 16)) * _task_bytes_per_state(codec)


def _model(codec: Codec) -> _Model:
    return (_STRAIGHT if isinstance(codec, Straight) else _ARTICULATED)[codec.version]


def _task_bytes_per_state(codec: Codec) -> float:
    return _model(codec).task_bytes_per_state * (_WIDE_MEMORY if codec.wide else 1)


def _segments_in_play(codec: Codec) -> float:
    grid, dots = codec.grid, codec.in_play
    between = size_of(dots & dots >> 1 & grid.flats) + size_of(
        dots & dots >> grid.cols & grid.steeps
    )
    if isinstance(codec, Articulated):
        return between
    # A segment with just one end in play counts for half.
    flats, steeps = codec.open_at_start
    return (
        between
        + (count(flats & (dots | dots >> 1)) + count(steeps & (dots | dots >> grid.cols))).item()
    ) / 2
