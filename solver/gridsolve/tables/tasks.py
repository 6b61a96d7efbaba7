"""What workers do. Each task unpacks its inputs, calls the game's kernel, and packs the result."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from gridsolve.core.arrays import Array
from gridsolve.core.encoding import AnyEncoding, DenseEncoding
from gridsolve.core.kernel import KEPT_BY_DISCOVERY, Arrays, Kernel, Keys, Solution, SparseKernel
from gridsolve.errors import BadRecord, MissingState
from gridsolve.storage.codecs import heap, packing
from gridsolve.storage.codecs.array_cache import ArrayCache
from gridsolve.storage.codecs.blocks import Buffer, record_seed
from gridsolve.storage.codecs.digest import digest
from gridsolve.storage.codecs.formats import format_of
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import CARRY, KEYS, VALUES, shard_key
from gridsolve.tables.steps import Context, Read, Recipe, forget_fetched

_unpacked = ArrayCache()

Outcome = tuple[Fields, dict[bytes, Buffer]]
"""A step's receipt, and the records that it made."""


class Shard:
    """A shard's records, as `core.kernel.Stored`."""

    def __init__(self, context: Context, shard: int, kinds: bytes, read: Read) -> None:
        self.shard, self._context, self._kinds, self._read = shard, context, kinds, read

    def key(self, kind: bytes) -> bytes:
        return shard_key(kind, self.shard)

    def seed(self, kind: bytes) -> int:
        return record_seed(self._context.seed, self.key(kind))

    def keys(self) -> Keys:
        return packing.unpack_keys(
            self.seed(KEYS), self._record(KEYS), load(self._context)[0].layout
        )

    def keys_if_sparse(self) -> Keys | None:
        return self.keys() if KEYS in self._kinds else None

    def values(self, keys: Keys | None = None) -> list[Array]:
        layout = load(self._context)[0].layout
        if keys is None and format_of(layout).values_need_keys:
            keys = self.keys()
        return packing.unpack_values(self.seed(VALUES), self._record(VALUES), layout, keys)

    def carry(self) -> Array:
        return packing.unpack_carry(self.seed(CARRY), self._record(CARRY))

    def remember(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        return _unpacked.get(
            (self._context.run, name, self.shard, self._kinds), make, self._context.unpacked_bytes
        )

    def _record(self, kind: bytes) -> Buffer:
        # Ray's arrays are read-only views; as memoryviews all inputs look alike.
        return memoryview(self._read(self.key(kind)))  # type: ignore[arg-type]


def discover(context: Context, shard: int, keys: Sequence[bytes], read: Read) -> Outcome:
    """Find a shard's reachable states from those of its parents."""
    encoding, kernel = load(context)
    own, parents = shards_in(context, shard, keys, read)
    assert isinstance(kernel, SparseKernel)
    discovery = kernel.discover(shard, parents)
    found, needs = discovery[:2]
    if len(discovery) == 3:
        Shard(context, shard, KEYS, read).remember(KEPT_BY_DISCOVERY, lambda: discovery[2])
    record, rows = packing.pack_keys(own.seed(KEYS), found, encoding.layout)
    return {"rows": rows, "needs": needs}, {own.key(KEYS): record}


def rediscover(context: Context, shard: int, keys: Sequence[bytes], read: Read) -> Outcome:
    """Hold a shard's stored keys against those that its parents lead to."""
    kernel, (own, parents) = load(context)[1], shards_in(context, shard, keys, read)
    assert isinstance(kernel, SparseKernel)
    found, needs = kernel.discover(shard, parents)[:2]
    if not all(map(np.array_equal, found, own.keys())):
        raise BadRecord(f"shard {shard} holds other states than play reaches")
    return {"needs": needs}, {}


def solve(context: Context, shard: int, keys: Sequence[bytes], read: Read) -> Outcome:
    """Find a shard's values from those of its needs."""
    encoding, kernel = load(context)
    own, needs = shards_in(context, shard, keys, read)
    own_keys = own.keys_if_sparse()
    return solved_records(encoding, own, own_keys, _solve(kernel, shard, own_keys, needs))


def solved_records(
    encoding: AnyEncoding, own: Shard, keys: Keys | None, solution: Solution
) -> Outcome:
    values = packing.pack_values(own.seed(VALUES), solution.values, encoding.layout, keys)
    records = {own.key(VALUES): values, **_carry(own, solution)}
    return _describe(encoding, own.shard, keys, solution.values), records


def recheck(context: Context, shard: int, keys: Sequence[bytes], read: Read) -> Outcome:
    """Check a shard's stored values, and also solve it again."""
    return check(context, shard, keys, read, again=True)


def check(
    context: Context, shard: int, keys: Sequence[bytes], read: Read, again: bool = False
) -> Outcome:
    """Hold a shard's stored values against the game's theorems.

    With `again`, they are also held against the values of their children.
    """
    encoding, kernel = load(context)
    own, needs = shards_in(context, shard, keys, read)
    own_keys = own.keys_if_sparse()
    stored = own.values(own_keys)
    description, carry = _describe(encoding, shard, own_keys, stored), {}
    if isinstance(encoding, DenseEncoding) and len(stored[0]) != encoding.rows(shard):
        raise BadRecord(f"shard {shard} has the wrong number of values")
    if wrong := kernel.contradictions(shard, stored):
        raise BadRecord(f"{wrong:,} of the values in shard {shard} contradict the formula")
    if again:
        # With cycles, some children are in the shard itself. The check still suffices, since only
        # the true values agree with their children's in both the result and the plies.
        solution = _solve(kernel, shard, own_keys, [*needs, own] if encoding.has_cycles else needs)
        if not all(map(np.array_equal, stored, solution.values)):
            raise BadRecord(f"a value in shard {shard} disagrees with the values of its children")
        carry = _carry(own, solution)
    return description, carry


def forget() -> None:
    """Free all that this process keeps between tasks."""
    _unpacked.shrink(0)
    forget_fetched()


def _solve(kernel: Kernel, shard: int, keys: Keys | None, needs: list[Shard]) -> Solution:
    try:
        return kernel.solve(shard, keys, needs)
    except MissingState:
        raise BadRecord(f"a move from shard {shard} leads to a state that is missing") from None


def _carry(own: Shard, solution: Solution) -> dict[bytes, Buffer]:
    return (
        {}
        if solution.carry is None
        else {own.key(CARRY): packing.pack_carry(own.seed(CARRY), solution.carry)}
    )


def _describe(encoding: AnyEncoding, shard: int, keys: Keys | None, values: list[Array]) -> Fields:
    """Return the receipt of a solved shard."""
    return {
        "rows": len(values[0]),
        "digest": digest(shard, keys, encoding.layout.subset_bits, values),
    }


def shards_in(
    context: Context, own: int, keys: Sequence[bytes], read: Read
) -> tuple[Shard, list[Shard]]:
    """Group the keys of a task's records into its own shard and the others."""
    kinds = {own: b""}
    for key in keys:
        shard = int.from_bytes(key[1:], "big")
        kinds[shard] = kinds.get(shard, b"") + key[:1]
    first, *others = (Shard(context, shard, held, read) for shard, held in kinds.items())
    return first, others


def load(context: Context) -> tuple[AnyEncoding, Kernel]:
    return _built(context.recipe)  # type: ignore[arg-type]


@functools.lru_cache(maxsize=4)
def _built(recipe: Recipe) -> tuple[AnyEncoding, Kernel]:
    heap.reuse_freed_arrays()
    _, encoding = recipe.opened()
    return encoding, encoding.kernel()
