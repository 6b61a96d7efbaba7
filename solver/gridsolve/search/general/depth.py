"""A table to a depth of a game that is written against `Rules`. Its own states are the keys.

A state that lies at several distances from the start has a row in each of those layers.

    shard = | layer | bucket: 14 bits | the two highest bits of the state |

A bucket is a hash of the state. The last layer has many, since its searches are nearly all the
work. As with a whole table, an "encoding" is only the number of buckets: each version doubles it.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.expansion import places_of
from gridsolve.authoring.probing import probe
from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.shortcut_checks import check_shortcuts
from gridsolve.authoring.states import Partition, rows_in, state_columns, to_ints, to_keys
from gridsolve.core.amounts import MB
from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Coverage, Estimate, Layout, Read, SparseEncoding
from gridsolve.core.ids import Scope
from gridsolve.core.kernel import SparseKernel
from gridsolve.errors import MissingState
from gridsolve.search.appraisals import Appraisal
from gridsolve.search.depth import DEPTH_SHIFT, Addresses, DepthKernel, Layers, past_limit
from gridsolve.search.general.game import Appraiser

_LAST_VERSION = 8
_TOPS = 4
_BUCKETS_IN_LAST_LAYER = 64
"""This is for version 1, in which each other layer has one bucket."""
_SEARCHES_IN_A_BUCKET = 500
_DEEPEST = (1 << 40) - 1
_MOVES_AT_ONCE = 1 << 17
_SAMPLED_STATES, _SAMPLED_LAYERS = 300, 200
_SEARCH_BYTES = 256 * MB
_SECONDS_FOR_A_SEARCH = 0.01
"""Nothing tells how long a game's searches take, so the estimate is a wide range round this."""


class RulesLayers(Layers):
    def __init__(self, rules: GeneralRuleset, scope: Scope, version: int) -> None:
        assert scope.depth is not None
        self.kind = rules.kind
        self.depth = min(scope.depth, _DEEPEST)
        self._rules = rules
        self._checked = rules.checked
        self._buckets = 1 << (version - 1)
        if scope.start is None:
            self.first_positions = [Played(state, state) for state in rules.checked.starts]
        else:
            self.first_positions = [rules.parse(scope.start)]

    @cached_property
    def first_rows(self) -> Words:
        return self._checked.canonical_rows([one.state for one in self.first_positions])

    def buckets_at(self, layer: int) -> int:
        return self._buckets * (_BUCKETS_IN_LAST_LAYER if layer == self.depth else 1)

    def addresses(self, layer: int, rows: Words) -> Addresses:
        """Return the keys that some canonical states have in a layer."""
        zeros = np.zeros(len(rows), np.int64)
        within_layer = self._partition(layer).shards_of(rows, zeros, zeros)
        return (layer << DEPTH_SHIFT) | within_layer, *to_keys(rows)

    def rows(self, shard: int, classes: Words, marks: Words) -> Words:
        """Turn some keys of a shard back into states."""
        partition = self._partition(shard >> DEPTH_SHIFT)
        return partition.rows_of(shard, classes, marks, self._checked.words)

    def starts(self) -> Addresses:
        return self.addresses(0, self.first_rows)

    def moves(self, shard: int, classes: Words, marks: Words) -> tuple[Words, Addresses]:
        counts, children = self.children(self.rows(shard, classes, marks))
        parents = np.repeat(np.arange(len(counts)), counts)
        return parents, self.addresses((shard >> DEPTH_SHIFT) + 1, children)

    def children(self, rows: Words) -> tuple[Words, Words]:
        """Return how many moves each state has, and the canonical states after them all."""
        expansions = list(expander_of(self._checked).each(rows, _MOVES_AT_ONCE))
        counts = np.concatenate([np.diff(one.ends, prepend=0) for one in expansions])
        return counts, np.concatenate([one.children for one in expansions])

    def movers(self, shard: int, classes: Words, marks: Words) -> list[int]:
        with self._checked.guard:
            return self._checked.movers(to_ints(self.rows(shard, classes, marks)))

    def appraisals(self, shard: int, classes: Words, marks: Words) -> list[Appraisal]:
        return [*map(Appraiser(self._rules).of, to_ints(self.rows(shard, classes, marks)))]

    def values_of(self, stored: Sequence[Array]) -> Words:
        return np.stack(self._rules.valuation.values_of_stored(stored), axis=1).astype(np.int64)

    def stored_of(self, values: Words) -> list[Array]:
        return self._rules.valuation.stored_of_values(list(values.T))

    def _partition(self, layer: int) -> Partition:
        return Partition(self.buckets_at(layer), span=1, tops=_TOPS, by_group=False)


class RulesDepthEncoding(SparseEncoding[Played]):
    rules: GeneralRuleset

    def __init__(self, rules: GeneralRuleset, scope: Scope, version: int) -> None:
        self.rules = rules
        self.scope = scope
        self.version = version
        self.layout = Layout(rules.valuation.columns, rules.checked.words)
        self._layers = RulesLayers(rules, scope, version)

    @property
    def past_limit(self) -> str | None:  # type: ignore[override]
        return past_limit(str(self.rules.checked.id), self._layers.depth, max(self.layer_sizes))

    def coverage(self, position: Played) -> Coverage:
        layer = self._layer_of(position)
        if layer is None:
            return Coverage.POSSIBLE
        return Coverage.CERTAIN if layer <= self._layers.depth else Coverage.NONE

    def values(self, positions: Sequence[Played], read: Read) -> Words:
        check_shortcuts(self.rules.checked, self.rules.valuation.options)
        rows = self.rules.checked.canonical_rows([position.state for position in positions])
        layers = [self._layer_of(position) for position in positions]
        values = np.empty((len(positions), len(self.rules.kind.columns)), np.int64)
        for layer in set(layers):
            indices = [index for index, its in enumerate(layers) if its == layer]
            if layer is not None:
                values[indices] = self._read(layer, rows[indices], read)
                continue
            for index in indices:
                values[index] = self._read_in_any_layer(rows[[index]], read)
        return values

    def first_shards(self) -> list[int]:
        shards: list[int] = np.unique(self._layers.starts()[0]).tolist()
        return shards

    def layer(self, shard: int) -> int:
        return shard >> DEPTH_SHIFT

    def kernel(self) -> SparseKernel:
        return DepthKernel(self._layers, _SEARCH_BYTES)

    def estimate(self) -> Estimate:
        states = sum(self.layer_sizes)
        buckets = self._layers.buckets_at(self._layers.depth)
        bytes_per_state = 8 * self.layout.key_words + 2 * len(self.layout.columns)
        return Estimate(
            states,
            task_bytes=_SEARCH_BYTES + 5000 * min(states, 100_000),
            cpu_seconds=self.layer_sizes[-1] * _SECONDS_FOR_A_SEARCH,
            table_bytes=bytes_per_state * states + 1000 * buckets,
            export_bytes=bytes_per_state * states,
            parallel_tasks=min(buckets, self.layer_sizes[-1]),
            kept_bytes_per_state=300,
            uncertainty=100,
            prefers_threads=True,  # They share one transposition table.
        )

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        columns = state_columns(self._layers.rows(shard, classes, marks))
        return columns | {"moves_made": np.full(len(marks), self.layer(shard), np.int32)}

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return to_keys(rows_in(columns, self.rules.checked.words))

    @cached_property
    def layer_sizes(self) -> list[float]:
        """Roughly how many states each layer has, from how a sample of each one grows."""
        checked = self.rules.checked
        probe(checked, checked.starts)
        check_shortcuts(checked, self.rules.valuation.options)
        rows = np.unique(self._layers.first_rows, axis=0)
        sizes = [float(len(rows))]
        for _ in range(min(self._layers.depth, _SAMPLED_LAYERS)):
            # Neighbours in order share most children, so they show best how much lines merge.
            middle = max(0, (len(rows) - _SAMPLED_STATES) // 2)
            sample = rows[middle : middle + _SAMPLED_STATES]
            rows = np.unique(self._layers.children(sample)[1], axis=0)
            if not len(rows):
                break
            growth = len(rows) / len(sample)
            if len(sample) < sizes[-1]:  # More lines merge than a sample shows.
                growth /= min(max(1, len(sizes) / 4), max(1, growth))
            sizes.append(sizes[-1] * growth)
        return sizes

    def _layer_of(self, position: Played) -> int | None:
        """Return how many moves a position is from the start, if it was played from there."""
        if self.rules.names_positions:
            return None
        moves = position.moves.split()
        for first in self._layers.first_positions:
            before = first.moves.split()
            if position.origin == first.origin and moves[: len(before)] == before:
                return len(moves) - len(before)
        return None

    def _read(self, layer: int, rows: Words, read: Read) -> Words:
        return self._layers.values_of(read(*self._layers.addresses(layer, rows)))

    def _read_in_any_layer(self, row: Words, read: Read) -> Words:
        """Look for one state. Each move adds to a game's `depth`, which so limits the layer."""
        checked = self.rules.checked
        shallowest = places_of(checked, self._layers.first_rows)[0].min()
        last_layer = min(self._layers.depth, int(places_of(checked, row)[0][0] - shallowest))
        for layer in range(last_layer + 1):
            with suppress(MissingState):
                return self._read(layer, row, read)
        raise MissingState


def encodings_of(rules: GeneralRuleset, scope: Scope) -> list[RulesDepthEncoding]:
    return [RulesDepthEncoding(rules, scope, version) for version in range(1, _LAST_VERSION + 1)]


def best_of(encodings: Sequence[RulesDepthEncoding]) -> RulesDepthEncoding:
    """Choose the number of buckets. It depends on the game alone, so that every machine agrees."""
    buckets = max(encodings[0].layer_sizes) / _SEARCHES_IN_A_BUCKET
    doublings = round(math.log2(max(1, buckets / _BUCKETS_IN_LAST_LAYER)))
    return encodings[min(doublings, _LAST_VERSION - 1)]
