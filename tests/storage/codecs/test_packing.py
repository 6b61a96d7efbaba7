"""The compiled codec and the plain one that lookups use read the same blocks."""

import numpy as np
import pytest

from gridsolve.core.encoding import Layout
from gridsolve.core.kernel import group_keys
from gridsolve.errors import BadRecord, MissingState
from gridsolve.storage.codecs import packing
from gridsolve.storage.codecs.blocks import Blocks
from gridsolve.storage.codecs.digest import each_row
from gridsolve.storage.codecs.lookup import Lookup

COLUMNS = ("first", "i1"), ("second", "i1")


def random_shard(keys, classes, subset_bits, spread):
    dice = np.random.default_rng(keys)
    marks = dice.integers(-(2**63), 2**63, keys) >> dice.integers(0, 40, keys)
    pairs = np.unique(
        np.stack([dice.choice(dice.integers(0, 2**63, classes), keys), marks >> subset_bits], 1),
        axis=0,
    )
    subsets = dice.integers(0, 1 << subset_bits, len(pairs))
    rows = int((1 << np.bitwise_count(subsets)).sum())
    values = [dice.integers(-spread, spread, rows).astype(np.int8) for _ in COLUMNS]
    return group_keys(pairs[:, 0].copy(), pairs[:, 1] << subset_bits | subsets), values


@pytest.mark.parametrize(("format", "subset_bits"), [(1, 3), (2, 0), (2, 3), (2, 4)])
@pytest.mark.parametrize(
    ("keys", "classes", "spread"), [(1, 1, 2), (40_000, 3, 4), (17_000, 50_000, 128)]
)
def test_any_shard_comes_back_whole_both_ways(format, subset_bits, keys, classes, spread):
    layout, (keys, values) = (
        Layout(COLUMNS, 2, subset_bits, format),
        random_shard(keys, classes, subset_bits, spread),
    )
    (packed_keys, rows), packed_values = (
        packing.pack_keys(1, keys, layout),
        packing.pack_values(2, values, layout, keys),
    )
    assert rows == len(values[0])
    assert all(map(np.array_equal, packing.unpack_keys(1, packed_keys, layout), keys))
    assert all(map(np.array_equal, packing.unpack_values(2, packed_values, layout, keys), values))

    blocks, (row_classes, row_marks) = (
        (Blocks(1, packed_keys), Blocks(2, packed_values)),
        each_row(keys, subset_bits, rows),
    )
    for lookup in (Lookup(), Lookup(may_load_numba=True)):
        found = lookup.read(layout, 0, *blocks, row_classes, row_marks)
        assert all(map(np.array_equal, found, values))
        with pytest.raises(MissingState):
            lookup.read(layout, 0, *blocks, row_classes[-1:], row_marks[-1:] ^ 1 << 50)


def test_values_with_other_keys_are_refused():
    layout, (keys, values) = Layout(COLUMNS, 2, 4, 2), random_shard(100, 5, 4, 4)
    with pytest.raises(BadRecord):
        packing.unpack_values(
            1, packing.pack_values(1, values, layout, keys), layout, random_shard(200, 5, 4, 4)[0]
        )
