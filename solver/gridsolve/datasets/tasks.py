"""What workers do for an export. Like every task, each takes the records that were sent last."""

import functools
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from gridsolve.core.values import Value
from gridsolve.datasets import positions, sampling, states
from gridsolve.datasets.positions import Sample
from gridsolve.datasets.schemas import POSITIONS
from gridsolve.datasets.staging import Slot, Written, in_groups
from gridsolve.errors import CannotAccess, Unavailable
from gridsolve.runtime import worker
from gridsolve.storage.codecs import heap
from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.shard_rows import read_rows
from gridsolve.storage.table import Table
from gridsolve.tables.steps import Context, Recipe, reader_for

NOTHING: Sequence[Buffer] = ()


def write_states(
    context: Context,
    shards: Sequence[states.ListedShard],
    keys: Sequence[bytes],
    slot: Slot,
    sent: Sequence[Buffer],
) -> tuple[Written, Sequence[Buffer]]:
    """Write one file of the `states` dataset, from the records that have these keys."""
    started = time.thread_time()
    if context.access:
        context.access.require_visible()
    heap.reuse_freed_arrays()
    _, encoding = context.recipe.opened()
    schema, options = states.schema_of(encoding, shards)

    def batches() -> Iterator[pa.Table]:
        worker.log("GRIDSOLVE_TASK_LOG", "states", shards[0].shard)
        read = reader_for(context, keys, sent)
        for shard in shards:
            rows = read_rows(encoding.layout, context.seed, read, shard.shard)
            yield from states.batches_of(encoding, rows, schema, shard)

    written = slot.fill(schema, batches, **options)
    worker.log("GRIDSOLVE_TASK_TIMES", "states", shards[0].shard, time.thread_time() - started)
    return written, NOTHING


def try_to_write_states(*arguments: Any) -> tuple[Written | None, Sequence[Buffer]]:
    """Do as `write_states` does, during a solve. A catalog that fails must not stop that."""
    try:
        return write_states(*arguments)
    except (CannotAccess, Unavailable):
        return None, NOTHING


def choose_positions(
    recipe: Recipe, sample: Sample, plies: sampling.Plies, sent: Sequence[Buffer]
) -> tuple[list[bytes], Sequence[Buffer]]:
    """Choose a sample, and return it in slices, each of which is pickled."""
    started = time.thread_time()
    rules = recipe.opened()[0].rules
    chosen = list(sampling.choose(rules, sample.rows, sample.seed, plies))
    length = positions.rows_in_a_slice(rules.move_count(rules.parse(plies.start)))
    pickled = [pickle.dumps(one) for one in in_groups(chosen, length)]
    worker.log("GRIDSOLVE_TASK_TIMES", "choose", 0, time.thread_time() - started)
    return pickled, NOTHING


def write_positions(
    context: Context,
    open_table: Callable[[], Table],
    number: int,
    slices: Sequence[bytes],
    slot: Slot,
    sent: Sequence[Buffer],
) -> tuple[Written, Sequence[Buffer]]:
    """Write one part of a sample, which is some of its slices, with the table's values."""
    started = time.thread_time()
    game, encoding = context.recipe.opened()

    @functools.cache
    def table() -> Table:
        opened = open_table()
        opened.prepare_for_many_lookups()
        return opened

    def look_up(asked: Sequence[Any]) -> list[Value]:
        return [*map(tuple, encoding.values(asked, table().read).tolist())]

    def batches() -> Iterator[pa.Table]:
        chosen = (row for pickled in slices for row in pickle.loads(pickled))
        return positions.looked_up(game, chosen, look_up)

    written = slot.fill(POSITIONS, batches)
    worker.log("GRIDSOLVE_TASK_TIMES", "positions", number, time.thread_time() - started)
    return written, NOTHING
