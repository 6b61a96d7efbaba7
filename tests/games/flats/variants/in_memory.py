"""Runs an encoding's kernel with no engine or files, so that tests can afford many tables."""

from collections import defaultdict

import numpy as np

from gridsolve.errors import MissingState


class Shard:
    def __init__(self, shard, keys):
        self.shard, self.keys = shard, lambda: keys

    def remember(self, name, make):
        return make()


class Table:
    def __init__(self, encoding):
        kernel, shards, needs, parents = encoding.kernel(), {}, {}, defaultdict(list)
        pending = set(encoding.first_shards())
        while pending:
            pending.remove(shard := min(pending, key=encoding.rank))
            keys, needs[shard] = kernel.discover(shard, parents[shard])
            shards[shard] = Shard(shard, keys)
            for need in needs[shard]:
                assert encoding.layer(need) > encoding.layer(shard)
                assert (encoding.states.images(np.array([need])) & ~shard == 0).any()
                parents[need].append(shards[shard])
            pending.update(needs[shard])
        self.rows = {}
        for shard, stored in reversed(shards.items()):
            classes, starts, marks = keys = stored.keys()
            values = kernel.solve(shard, keys, [shards[need] for need in needs[shard]]).values
            stored.values = values.copy
            named = zip(
                [shard] * len(marks),
                classes.repeat(np.diff(starts)).tolist(),
                marks.tolist(),
                strict=True,
            )
            self.rows.update(zip(named, np.transpose(values).tolist(), strict=True))

    def read(self, *words):
        try:
            return list(
                np.transpose(
                    [self.rows[key] for key in zip(*(one.tolist() for one in words), strict=True)]
                )
            )
        except KeyError:
            raise MissingState from None
