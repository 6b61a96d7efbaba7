"""Says which records a shard has and reads. That is how sparse and dense tables differ."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from gridsolve.core.encoding import AnyEncoding, DenseEncoding
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import CARRY, KEYS, VALUES, shard_key

Result = TypeVar("Result")

_READS_AT_ONCE = 8


def solved_kinds(encoding: AnyEncoding) -> list[bytes]:
    """Return the kinds of record that solving a shard writes."""
    return [VALUES, CARRY] if isinstance(encoding, DenseEncoding) else [VALUES]


def row_kinds(encoding: AnyEncoding) -> list[bytes]:
    """Return the kinds of record that hold a shard's rows."""
    return [VALUES] if isinstance(encoding, DenseEncoding) else [KEYS, VALUES]


def needs_of(encoding: AnyEncoding, discovered: Mapping[int, Fields]) -> dict[int, list[int]]:
    if isinstance(encoding, DenseEncoding):
        return {shard: encoding.needs(shard) for shard in encoding.first_shards()}
    return {shard: fields["needs"] for shard, fields in discovered.items()}


def rows_of(encoding: AnyEncoding, discovered: Mapping[int, Fields]) -> dict[int, int]:
    if isinstance(encoding, DenseEncoding):
        return {shard: encoding.rows(shard) for shard in encoding.first_shards()}
    return {shard: fields["rows"] for shard, fields in discovered.items()}


def inputs_for(encoding: AnyEncoding, shard: int, needs: Sequence[int]) -> list[bytes]:
    """Return the keys of the records that solving a shard reads."""
    if isinstance(encoding, DenseEncoding):
        return [shard_key(CARRY, need) for need in needs]
    return [
        shard_key(KEYS, shard),
        *(shard_key(kind, need) for need in needs for kind in (KEYS, VALUES)),
    ]


def each_shard(
    read: Callable[[int], Result], shards: Iterable[int]
) -> Iterator[tuple[int, Result]]:
    """Read shards a few at a time, since a read from a shared store mostly waits."""
    remaining = iter(shards)
    with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
        while some := list(islice(remaining, _READS_AT_ONCE)):
            yield from zip(some, pool.map(read, some), strict=True)
