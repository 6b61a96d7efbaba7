"""The table of a game that gives only its moves. Its own states are the keys.

The states of one depth are split into shards. For such a game, an "encoding" is only the number of
those: each version doubles it. All versions have the same rows, and so the same digest.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from gridsolve.authoring.census import Census
from gridsolve.authoring.checked import GROUPS
from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.expansion import places_of
from gridsolve.authoring.forecast import forecast
from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.sampling import Survey, survey_of
from gridsolve.authoring.shortcut_checks import check_shortcuts
from gridsolve.authoring.states import KEY_BITS, Partition, rows_in, state_columns, to_keys
from gridsolve.core.amounts import MB
from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Coverage, Estimate, Forecast, Layout, Read, SparseEncoding
from gridsolve.core.ids import Scope
from gridsolve.core.kernel import ShuffleKernel
from gridsolve.errors import BadInput

_LAST_VERSION = 9
_FIRST_SHARED_VERSION = 3
_WORTH_SHARING_STATES = 40_000
"""A depth with fewer states than this stays in one shard."""
_SHARD_STATES = 300_000
# With cycles, each round costs the square of the shards of a depth. So there are only as many as
# the root of its states divided by this, unless a shard would then have more than so many moves.
_STATES_PER_SQUARED_SHARD = 60_000
_MOST_SHARD_MOVES = 32_000_000
# Without cycles, each shard sends a parcel to each shard of every depth that its moves reach. A
# depth should have so many states for each of those parcels, unless its shards would be too large.
_STATES_PER_PARCEL = 8000
_MOST_SHARD_STATES = 1_000_000
_TOO_DEEP_TO_SPLIT = 1 << 32
"""A shard's number is its depth times the shards of a depth, and must not overflow."""

# The time for one move, by how the game's code runs, and the time for one state.
_COMPILED_SECONDS = 70e-9
_ARRAY_SECONDS = 400e-9
_PYTHON_SECONDS = 5e-6
_STATE_SECONDS = 120e-9

_TASK_BYTES_PER_STATE = 250
_WILD_UNCERTAINTY = 10
_TASK_BYTES = 40 * MB
_KEPT_BYTES_PER_STATE = 80
_KEPT_GROUPS = 6
_PACKED_CHILD_BYTES = 2
_QUESTION_BYTES = 20
"""A move's question and its answer take ten bytes, and two layers may be under way."""

# With cycles, all the moves of a depth are sent at once, and many are kept through its rounds.
_CYCLE_BYTES_PER_MOVE = 12
_CYCLE_TASK_BYTES_PER_MOVE, _CYCLE_TASK_BYTES_PER_STATE = 30, 80
_CYCLE_MOVE_SECONDS = 40e-9

_LEAST_SHUFFLED = 100_000
"""Needs with fewer states than this are always read whole."""
_MOST_SHUFFLED_MOVES = 24
"""A shuffle holds all the moves of a shard at once, so there must be few for each state."""
_READS_PER_SHUFFLE = 8
"""To shuffle the moves of one state takes about as long as to read this many needed states."""
_INDEX_BYTES_PER_WORD = 16


class GeneralEncoding(SparseEncoding[Played]):
    rules: GeneralRuleset
    is_shuffled = True
    can_forecast = True

    def __init__(self, rules: GeneralRuleset, scope: Scope, survey: Survey, version: int) -> None:
        self.rules = rules
        self.scope = scope
        self.survey = survey
        self.version = version
        self.checked = checked = rules.checked
        self.has_cycles = checked.has_cycles
        self.layout = Layout(rules.valuation.columns, checked.words)
        by_group = checked.overrides("shard_group")
        # The top two bits of a state that is too wide for a key go into the number of its shard.
        tops = 4 if checked.bits > KEY_BITS else 1
        doublings = version - 1
        parts = GROUPS if by_group else checked.shards_per_depth << doublings
        if min(parts, checked.depths_per_shard) != 1:
            raise BadInput(
                f"{checked.name} may split a depth into shards or raise depths_per_shard, "
                "but not both."
            )
        self.partition = Partition(
            parts, checked.depths_per_shard if tops == 1 else 1, tops, by_group
        )

    def values(self, positions: Sequence[Played], read: Read) -> Words:
        self._check_shortcuts()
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
        """Refuse a depth so great that the number of its shard would overflow."""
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

    def gains_by_shuffle(self, rows: int, needed_rows: int, rows_to_read: int, room: int) -> bool:
        if needed_rows < _LEAST_SHUFFLED or not self._may_shuffle(self.survey.careful):
            return False
        index_bytes = needed_rows * _INDEX_BYTES_PER_WORD * (self.checked.words + 1)
        return index_bytes > room // 2 or rows_to_read > _READS_PER_SHUFFLE * rows

    def _may_shuffle(self, census: Census) -> bool:
        """A game's own groups have few needs. With many moves, reading the needs hardly counts."""
        is_hashed = self.partition.parts > 1 and not self.partition.by_group
        return is_hashed and census.moves <= _MOST_SHUFFLED_MOVES * census.states

    def kernel(self) -> ShuffleKernel:
        from gridsolve.tables.general.cycle_kernel import GeneralCycleKernel
        from gridsolve.tables.general.kernel import GeneralKernel

        return GeneralCycleKernel(self) if self.has_cycles else GeneralKernel(self)

    def rough_states(self) -> float:
        self._check_shortcuts()
        return self.survey.rough.states

    def _check_shortcuts(self) -> None:
        """Check the game's shortcuts, such as `canonical`, before any estimate or lookup."""
        check_shortcuts(self.checked, self.rules.valuation.options, self.survey.start)

    def estimate(self) -> Estimate:
        return self._estimate(self.survey.careful)

    def forecast(self, rows: Mapping[int, int], pending: Collection[int]) -> Forecast | None:
        found = sum(rows.values())
        if not pending:
            return Forecast(found, 1, 1)
        if self.partition.span > 1:
            return None
        counted, shards = Counter[int](), Counter[int]()
        for shard, its_rows in rows.items():
            counted[self.layer(shard)] += its_rows
            shards[self.layer(shard)] += 1
        if (layer := self.layer(min(pending))) in counted:
            if self.partition.by_group:
                del counted[layer]
            else:  # A hash makes shards of one size, so some of a layer tell of all.
                left = sum(self.layer(shard) == layer for shard in pending)
                counted[layer] += counted[layer] * left // shards[layer]
        return forecast(self.survey.careful.branching, counted, found)

    def closest_estimate(self) -> Estimate:
        return self._estimate(self.survey.closest)

    def _estimate(self, census: Census) -> Estimate:
        self._check_shortcuts()
        expander, words = expander_of(self.checked), self.checked.words
        states, moves = census.states, census.moves
        widest = min(states, census.widest * self.partition.span)
        shards = census.groups if self.partition.by_group else self.partition.parts
        kept = widest * words * (_KEPT_BYTES_PER_STATE + 8 * min(moves / states, 16))
        needed_at_once = min(states, widest * census.depths_reached)
        kept = max(kept, needed_at_once * words * _KEPT_BYTES_PER_STATE)
        is_compiled = expander.is_compiled
        if is_compiled:
            move_seconds = _COMPILED_SECONDS
        elif expander.by_arrays:
            move_seconds = _ARRAY_SECONDS
        else:
            move_seconds = _PYTHON_SECONDS
        if self.partition.by_group:
            kept *= min(1, _KEPT_GROUPS / shards)
        shard_bytes = _TASK_BYTES_PER_STATE * words * widest / shards
        if census.uncertainty > _WILD_UNCERTAINTY:
            # A solve is refused if its tasks do not fit, and so wild a guess is no ground for that.
            shard_bytes /= math.sqrt(census.uncertainty)
        columns = len(self.layout.columns)
        parcel_bytes_of_a_move = (
            _QUESTION_BYTES if self._may_shuffle(census) else _PACKED_CHILD_BYTES
        )
        estimate = Estimate(
            states=states,
            task_bytes=shard_bytes + min(_TASK_BYTES, 100 * moves),
            cpu_seconds=words * (moves * move_seconds + states * _STATE_SECONDS),
            table_bytes=(words + 0.4 * columns) * states + 50_000,
            export_bytes=(1.5 * words + 0.4 * columns) * states + 500_000,
            parallel_tasks=shards,
            kept_bytes_per_state=kept / states,
            uncertainty=census.uncertainty,
            shards=min(states, shards * census.deepest),
            parcel_bytes=words * parcel_bytes_of_a_move * widest * moves / states,
            prefers_threads=is_compiled,
        )
        if not self.has_cycles:
            return estimate
        moves_of_widest = widest * moves / states
        in_parcels = words * _CYCLE_BYTES_PER_MOVE * (moves_of_widest + widest)
        in_tasks = (
            _CYCLE_TASK_BYTES_PER_MOVE * moves_of_widest + _CYCLE_TASK_BYTES_PER_STATE * widest
        )
        return replace(
            estimate,
            task_bytes=words * in_tasks / shards + min(_TASK_BYTES, 100 * moves),
            cpu_seconds=estimate.cpu_seconds + moves * _CYCLE_MOVE_SECONDS,
            kept_bytes_per_state=max(kept, in_parcels) / states,
            shards=min(states, shards * (census.deepest + 1)),
            parcel_bytes=in_parcels,
        )

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        return state_columns(self.partition.rows_of(shard, classes, marks, self.checked.words))

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return to_keys(rows_in(columns, self.checked.words))


def encodings_of(rules: GeneralRuleset, scope: Scope) -> list[GeneralEncoding]:
    """Return an encoding for each number of shards that the game leaves open."""
    checked = rules.checked
    survey = survey_of(checked, None if scope.start is None else rules.parse(scope.start).state)
    is_fixed = checked.overrides("shard_group") or checked.depths_per_shard > 1
    return [
        GeneralEncoding(rules, scope, survey, version)
        for version in range(1, 2 if is_fixed else _LAST_VERSION + 1)
    ]


def best_of(encodings: Sequence[GeneralEncoding]) -> GeneralEncoding:
    """Choose the number of shards. It depends on the game alone, so that every machine agrees."""
    first = encodings[0]
    if len(encodings) == 1 or first.survey.rough.deepest >= _TOO_DEEP_TO_SPLIT:
        return first
    widest = first.survey.rough.widest / first.partition.parts
    if widest < _WORTH_SHARING_STATES:
        return first
    least = _FIRST_SHARED_VERSION if first.partition.parts == 1 else 1
    if first.has_cycles:
        moves = widest * first.survey.rough.moves / first.survey.rough.states
        few = max(math.sqrt(widest / _STATES_PER_SQUARED_SHARD), moves / _MOST_SHARD_MOVES)
    else:
        states_per_parcel = _STATES_PER_PARCEL * first.survey.rough.depths_reached
        few = max(math.sqrt(widest / states_per_parcel), widest / _MOST_SHARD_STATES)
    shards = min(widest / _SHARD_STATES, few)
    version = min(max(least, 1 + round(math.log2(shards))), _LAST_VERSION)
    return encodings[version - 1]
