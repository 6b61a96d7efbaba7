"""What workers do. Each task unpacks its inputs, calls the game's kernel, and packs the result."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from gridsolve.core.arrays import Array
from gridsolve.core.encoding import AnyEncoding, DenseEncoding
from gridsolve.core.kernel import Arrays, Kernel, Keys, Solution, SparseKernel
from gridsolve.engine.scheduler import Context
from gridsolve.errors import BadRecord, MissingState
from gridsolve.storage import packing
from gridsolve.storage.array_cache import ArrayCache
from gridsolve.storage.blocks import Buffer, record_seed
from gridsolve.storage.lmdb_file import Fields
from gridsolve.storage.table import CARRY, KEYS, VALUES, shard_key

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_unpacked = ArrayCache()


class Shard:
    """A shard's records, as `core.kernel.Stored`."""

    def __init__(self, context: Context, shard: int, records: dict[bytes, Buffer]) -> None:
        self.shard, self._context, self._records = shard, context, records

    def seed(self, kind: bytes) -> int:
        return record_seed(self._context.seed, shard_key(kind, self.shard))

    def keys(self) -> Keys:
        return packing.unpack_keys(self.seed(KEYS), self._records[KEYS])

    def keys_if_sparse(self) -> Keys | None:
        return self.keys() if KEYS in self._records else None

    def values(self) -> list[Array]:
        types = [kind for _, kind in _load(self._context.recipe)[0].layout.columns]
        return packing.unpack_values(self.seed(VALUES), self._records[VALUES], types)

    def carry(self) -> Array:
        return packing.unpack_carry(self.seed(CARRY), self._records[CARRY])

    def remember(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        # A record starts with a checksum of its content, so what is kept is never out of date.
        key = name, self.shard, *(bytes(record[:8]) for record in self._records.values())
        return _unpacked.get(key, make, self._context.worker_bytes)


def discover(context: Context, shard: int, keys: list[bytes], inputs: Sequence[Buffer]) -> tuple[Fields, list[Array]]:
    encoding, kernel = _load(context.recipe)
    own, parents = _shards(context, shard, keys, inputs)
    assert isinstance(kernel, SparseKernel)
    found, needs = kernel.discover(shard, parents)
    record, rows = packing.pack_keys(own.seed(KEYS), found, encoding.layout.subset_bits)
    return {"rows": rows, "needs": needs}, [record]


def solve(context: Context, shard: int, keys: list[bytes], inputs: Sequence[Buffer]) -> tuple[Fields, list[Array]]:
    encoding, kernel = _load(context.recipe)
    own, needs = _shards(context, shard, keys, inputs)
    own_keys = own.keys_if_sparse()
    solution = _solve(kernel, shard, own_keys, needs)
    records = [packing.pack_values(own.seed(VALUES), solution.values), *_carry(own, solution)]
    return _describe(encoding, shard, own_keys, solution.values), records


def check(
    context: Context, again: bool, shard: int, keys: list[bytes], inputs: Sequence[Buffer]
) -> tuple[Fields, list[Array]]:
    """Hold a shard's stored values against the game's theorems and, with `again`, against its children."""
    encoding, kernel = _load(context.recipe)
    own, needs = _shards(context, shard, keys, inputs)
    own_keys, stored = own.keys_if_sparse(), own.values()
    description, carry = _describe(encoding, shard, own_keys, stored), []
    if isinstance(encoding, DenseEncoding) and len(stored[0]) != encoding.rows(shard):
        raise BadRecord(f"shard {shard} has the wrong number of values")
    if wrong := kernel.contradictions(shard, stored):
        raise BadRecord(f"{wrong:,} of the values in shard {shard} contradict the formula")
    if again:
        solution = _solve(kernel, shard, own_keys, needs)
        if not all(map(np.array_equal, stored, solution.values)):
            raise BadRecord(f"a value in shard {shard} disagrees with the values of its children")
        carry = _carry(own, solution)
    return description, carry


def forget() -> None:
    _unpacked.shrink(0)


def _solve(kernel: Kernel, shard: int, keys: Keys | None, needs: list[Shard]) -> Solution:
    try:
        return kernel.solve(shard, keys, needs)
    except MissingState:
        raise BadRecord(f"a move from shard {shard} leads to a state that is missing") from None


def _carry(own: Shard, solution: Solution) -> list[Array]:
    return [] if solution.carry is None else [packing.pack_carry(own.seed(CARRY), solution.carry)]


def _describe(encoding: AnyEncoding, shard: int, keys: Keys | None, values: list[Array]) -> Fields:
    return {"rows": len(values[0]), "digest": packing.digest(shard, keys, encoding.layout.subset_bits, values)}


def _shards(context: Context, own: int, keys: list[bytes], inputs: Sequence[Buffer]) -> tuple[Shard, list[Shard]]:
    records: dict[int, dict[bytes, Buffer]] = {own: {}}
    for key, record in zip(keys, inputs, strict=True):
        # Ray's arrays are read-only views; as memoryviews all inputs look alike.
        records.setdefault(int.from_bytes(key[1:], "big"), {})[key[:1]] = memoryview(record)  # type: ignore[arg-type]
    first, *others = (Shard(context, shard, held) for shard, held in records.items())
    return first, others


@functools.lru_cache(maxsize=4)
def _load(recipe: Any) -> tuple[AnyEncoding, Kernel]:
    with suppress(AttributeError, OSError):
        # Have glibc reuse freed arrays. Mapping each afresh costs a tenth of the run in page faults.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)
    encoding = recipe.build()
    return encoding, encoding.kernel()
