"""The table of any variant as the engine sees it, from the empty grid or from any position."""

from collections.abc import Mapping, Sequence

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Coverage, Estimate, Layout, Read, SparseEncoding
from gridsolve.core.ids import WHOLE, Scope
from gridsolve.core.kernel import SparseKernel
from gridsolve.core.kinds import LOSS, WIN, Margin, Podium
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.variants import costs
from gridsolve.games.flats.variants.states import MARK_BITS, MOVER_BITS, Form, StateSpace

_ENCODED_AT_ONCE = 2048
_MARGINS = "flats_to_move", "steeps_to_move"
"""The columns for the half segments still to come, once the compensation is spent."""
_COMPENSATIONS = "compensation_flats_to_move", "compensation_steeps_to_move"
"""The columns for how many fewer those are while it is left."""


class VariantEncoding(SparseEncoding[Board]):
    rules: FlatsRules

    def __init__(self, rules: FlatsRules, scope: Scope = WHOLE) -> None:
        self.rules = rules
        self.scope = scope
        start = rules.parse(scope.start or "")
        self.states = StateSpace(start, scoring=isinstance(rules.kind, Margin))
        self.layout = Layout(tuple((name, "<i2") for name in self._value_columns()), 2)
        if self.states.mark_bits > MARK_BITS:
            self.past_limit = (
                f"A table of {rules.title} {rules.size} with {len(self.states.dots)} free dots "
                f"needs {self.states.mark_bits} bits for a state, and has {MARK_BITS}. "
                "Solve from a later position with --start."
            )

    def coverage(self, position: Board) -> Coverage:
        if position.continues(self.states.start):
            return Coverage.CERTAIN
        if not self.past_limit and self.states.may_hold(position):
            return Coverage.POSSIBLE
        return Coverage.NONE

    def values(self, positions: Sequence[Board], read: Read) -> Words:
        parts = [
            self.states.encode(positions[first : first + _ENCODED_AT_ONCE])
            for first in range(0, max(len(positions), 1), _ENCODED_AT_ONCE)
        ]
        shards, classes, marks, banked = map(np.concatenate, zip(*parts, strict=True))
        stored = read(shards, classes, marks)
        if isinstance(self.rules.kind, Podium):
            return np.stack(stored, axis=1)
        if self.rules.misere:
            # Whoever is stuck wins, and that is the mover if an even number of plies is left.
            (plies,) = stored
            return np.stack([np.where(plies % 2, LOSS, WIN), plies], axis=1)

        movers = np.array([board.mover for board in positions], np.int64)
        halves = banked + np.choose(movers, stored[:2])
        if self.states.start.compensation_left:
            is_left = np.array([board.compensation_left for board in positions], bool)
            halves -= np.where(is_left, np.choose(movers, stored[2:]), 0)
        margin = halves // 2
        steeps_wins = margin < [board.winning_margin for board in positions]
        return np.stack([margin, steeps_wins], axis=1)

    def first_shards(self) -> list[int]:
        return [int(self.states.encode([self.states.start]).shards[0])]

    def layer(self, shard: int) -> int:
        return (self.states.key_dots & ~shard).bit_count()

    def rank(self, shard: int) -> int:
        return -shard

    def shard_parts(self) -> Words:
        dots = 1 << np.arange(len(self.states.dots))
        return self.states.images(dots[dots & self.states.key_dots != 0])

    def kernel(self) -> SparseKernel:
        # The kernel is imported late, so that reading a table does not load Numba.
        from gridsolve.games.flats.variants.kernel import VariantKernel

        return VariantKernel(self.states, self.rules.misere, len(self.layout.columns))

    def estimate(self) -> Estimate:
        return costs.estimate(self.states)

    def task_bytes(self, shard: int, rows: int | None, rows_read: int) -> float:
        return costs.task_bytes(self.states, rows, rows_read)

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        columns = {"free": classes >> 1}
        if self.states.form is Form.SPARES and self.states.start.compensation_left:
            columns["compensation"] = (classes & 1).astype(np.int8)
        for name, (shift, bits) in self._fields().items():
            field = (marks >> shift) & ((1 << bits) - 1)
            columns[name] = field.astype(np.int8 if bits < 8 else np.int64)
        return columns

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        classes = (columns["free"] << 1) | columns.get("compensation", 0)
        marks = np.zeros(len(classes), np.int64)
        for name, (shift, _) in self._fields().items():
            marks |= columns[name].astype(np.int64) << shift
        return classes, marks

    def _value_columns(self) -> Sequence[str]:
        kind = self.rules.kind
        if isinstance(kind, Podium):
            return kind.columns
        if not isinstance(kind, Margin):
            return ["plies"]
        if self.states.start.compensation_left:
            return _MARGINS + _COMPENSATIONS
        return _MARGINS

    def _fields(self) -> dict[str, tuple[int, int]]:
        """Return the columns that make up the marks, each with its first bit and its width."""
        states = self.states
        planes = states.low_bits, 2 * len(states.dots)
        if states.form is Form.REACH:
            return {"reach": planes, "switches": (0, states.low_bits)}
        fields = {"owners": planes}
        if states.form is Form.SPARES:
            fields["mover"] = 0, MOVER_BITS
            for player, name in enumerate(self.rules.players):
                shift = int(states.spare_shifts[player])
                fields[f"{name}_spare"] = shift, states.spare_bits[player]
        return fields
