"""The table of a game that gives only its moves: its own states as keys, in shards by depth.

The versions have the same rows, and so the same digest. Each has twice as many shards to a depth as the one before.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gridsolve.authoring.checked import GROUPS
from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.expansion import places_of
from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.sampling import Census, Survey, survey_of
from gridsolve.authoring.states import KEY_BITS, Partition, to_keys
from gridsolve.authoring.symmetry import check_canonical
from gridsolve.core.amounts import MB
from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Coverage, Estimate, Layout, Read, SparseEncoding
from gridsolve.core.ids import Scope
from gridsolve.core.kernel import SparseKernel
from gridsolve.errors import BadInput

_LAST_VERSION, _FIRST_SHARED_VERSION = 9, 3
_WORTH_SHARING_STATES, _SHARD_STATES = 40_000, 300_000
_COMPILED_SECONDS, _ARRAY_SECONDS, _PYTHON_SECONDS, _STATE_SECONDS = 70e-9, 400e-9, 5e-6, 120e-9
_TASK_BYTES_PER_STATE, _TASK_BYTES = 250, 40 * MB
_KEPT_BYTES_PER_STATE, _KEPT_GROUPS = 80, 6


class GeneralEncoding(SparseEncoding[Played]):
    rules: GeneralRuleset

    def __init__(self, rules: GeneralRuleset, scope: Scope, survey: Survey, version: int) -> None:
        self.rules, self.scope, self.survey, self.version = rules, scope, survey, version
        checked = self.checked = self.rules.checked
        self.layout = Layout(self.rules.valuation.columns, checked.words)
        by_group, tops = checked.overrides("shard_group"), 4 if checked.bits > KEY_BITS else 1
        parts = GROUPS if by_group else checked.shards_per_depth << version - 1
        if min(parts, checked.depths_per_shard) != 1:
            raise BadInput(
                f"{checked.name} may split a depth into shards or raise depths_per_shard, but not both."
            )
        self.partition = Partition(
            parts, checked.depths_per_shard if tops == 1 else 1, tops, by_group
        )

    def values(self, positions: Sequence[Played], read: Read) -> Words:
        self._check_canonical()
        rows = self.checked.canonical_rows([position.state for position in positions])
        stored = read(self.shards_of(rows), *to_keys(rows))
        return np.stack(self.rules.valuation.values_of_stored(stored), axis=1)

    def coverage(self, position: Played) -> Coverage:
        return (
            Coverage.CERTAIN
            if position.from_root and self.scope.start is None
            else Coverage.POSSIBLE
        )

    def shards_of(self, rows: Words) -> Words:
        depths, groups = places_of(self.checked, rows)
        self.require_room_for(depths)
        return self.partition.shards_of(rows, depths, groups)

    def require_room_for(self, depths: Words) -> None:
        if depths.max(initial=0) >= (limit := (1 << 63) // self.partition.per_layer):
            raise BadInput(
                f"{self.checked.name} has a depth of {depths.max()}. Keep `depth` below {limit}."
            )

    @cached_property
    def root_shards(self) -> Words:
        return self.shards_of(self.survey.roots)

    def first_shards(self) -> list[int]:
        shards: list[int] = np.unique(self.root_shards).tolist()
        return shards

    def layer(self, shard: int) -> int:
        return shard // self.partition.per_layer

    def may_lead(self, parents: Words, children: Words) -> NDArray[np.bool_]:
        return parents // self.partition.per_layer < children // self.partition.per_layer

    def kernel(self) -> SparseKernel:
        from gridsolve.tables.general.kernel import GeneralKernel

        return GeneralKernel(self)

    def rough_states(self) -> float:
        self._check_canonical()
        return self.survey.rough.states

    def _check_canonical(self) -> None:
        """Every job comes here, by way of an estimate or of a lookup, before it relies on `canonical`."""
        check_canonical(self.checked, self.rules.valuation.options, self.survey.start)

    def estimate(self) -> Estimate:
        return self._estimate(self.survey.careful)

    def closest_estimate(self) -> Estimate:
        return self._estimate(self.survey.closest)

    def _estimate(self, census: Census) -> Estimate:
        self._check_canonical()
        expander, words = expander_of(self.checked), self.checked.words
        states, moves = census.states, census.moves
        widest = min(states, census.widest * self.partition.span)
        shards = census.groups if self.partition.by_group else self.partition.parts
        kept = widest * words * (_KEPT_BYTES_PER_STATE + 8 * min(moves / states, 16))
        is_compiled = expander.is_compiled
        move_seconds = (
            _COMPILED_SECONDS
            if is_compiled
            else _ARRAY_SECONDS
            if expander.by_arrays
            else _PYTHON_SECONDS
        )
        columns = len(self.layout.columns)
        return Estimate(
            states=states,
            task_bytes=_TASK_BYTES_PER_STATE * words * widest / shards
            + min(_TASK_BYTES, 100 * moves),
            cpu_seconds=words * (moves * move_seconds + states * _STATE_SECONDS),
            table_bytes=(words + 0.4 * columns) * states + 50_000,
            export_bytes=(1.5 * words + 0.4 * columns) * states + 500_000,
            parallel_tasks=shards,
            kept_bytes_per_state=kept
            * min(1, _KEPT_GROUPS / shards if self.partition.by_group else 1)
            / states,
            uncertainty=census.uncertainty,
            prefers_threads=is_compiled,
        )

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        if self.checked.words == 1:
            return {"state": marks}
        low, high = self.partition.rows_of(shard, classes, marks, 2).T
        return {"state_high": np.ascontiguousarray(high), "state_low": np.ascontiguousarray(low)}

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        names = ["state"] if self.checked.words == 1 else ["state_low", "state_high"]
        return to_keys(np.stack([columns[name] for name in names], axis=1))


def encodings_of(rules: GeneralRuleset, scope: Scope) -> list[GeneralEncoding]:
    checked = rules.checked
    survey = survey_of(checked, None if scope.start is None else rules.parse(scope.start).state)
    is_fixed = checked.overrides("shard_group") or checked.depths_per_shard > 1
    return [
        GeneralEncoding(rules, scope, survey, version)
        for version in range(1, 2 if is_fixed else _LAST_VERSION + 1)
    ]


def best_of(encodings: Sequence[GeneralEncoding]) -> GeneralEncoding:
    """It depends on the game alone, so that every machine makes the same table."""
    first = encodings[0]
    if len(encodings) == 1 or first.survey.rough.deepest >> 32:
        return first
    widest = first.survey.rough.widest / first.partition.parts
    if widest < _WORTH_SHARING_STATES:
        return first
    least = _FIRST_SHARED_VERSION if first.partition.parts == 1 else 1
    return encodings[
        min(max(least, 1 + round(math.log2(widest / _SHARD_STATES))), _LAST_VERSION) - 1
    ]
