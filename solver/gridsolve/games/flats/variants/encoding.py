"""The table of any variant, from the empty grid or from any position."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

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
"""The half segments still to come, once the compensation is spent."""
_COMPENSATIONS = "compensation_flats_to_move", "compensation_steeps_to_move"
"""How many fewer they are while it is left."""


class CountingEncoding(SparseEncoding[Board]):
    rules: FlatsRules

    def __init__(self, rules: FlatsRules, scope: Scope = WHOLE) -> None:
        self.rules, self.scope, kind = rules, scope, rules.kind
        self.states = states = StateSpace(rules.parse(scope.start or ""), isinstance(kind, Margin))
        if isinstance(kind, Margin):
            columns: Sequence[str] = _MARGINS + _COMPENSATIONS * states.start.compensation_left
        else:
            columns = kind.columns if isinstance(kind, Podium) else ["plies"]
        self.layout = Layout(tuple((name, "<i2") for name in columns), 2)
        if states.mark_bits > MARK_BITS:
            self.past_limit = (
                f"A table of {rules.title} {rules.size} with {len(states.dots)} free dots needs {states.mark_bits} "
                f"bits for a state, and has {MARK_BITS}. Solve from a later position with --start."
            )

    def coverage(self, position: Board) -> Coverage:
        start = self.states.start
        if (
            position.setup == start.setup
            and position.segments[: len(start.segments)] == start.segments
        ):
            return Coverage.CERTAIN
        return (
            Coverage.POSSIBLE
            if not self.past_limit and self.states.may_hold(position)
            else Coverage.NONE
        )

    def values(self, positions: Sequence[Board], read: Read) -> Words:
        firsts = range(0, max(len(positions), 1), _ENCODED_AT_ONCE)
        parts = [
            self.states.encode(positions[first : first + _ENCODED_AT_ONCE]) for first in firsts
        ]
        shards, classes, marks, banked = (
            np.concatenate(words) for words in zip(*parts, strict=True)
        )
        stored = read(shards, classes, marks)
        if isinstance(self.rules.kind, Podium):
            return np.stack(stored, axis=1)
        if self.rules.misere:  # whoever is stuck wins
            return np.stack([np.where(stored[0] % 2, LOSS, WIN), stored[0]], axis=1)
        movers = np.array([board.mover for board in positions], np.int64)
        halves = banked + np.choose(movers, stored[:2])
        if self.states.start.compensation_left:
            halves -= np.choose(movers, stored[2:]) * np.array(
                [board.compensation_left for board in positions], bool
            )
        margin = halves // 2
        return np.stack([margin, margin < [board.winning_margin for board in positions]], axis=1)

    def first_shards(self) -> list[int]:
        return [int(self.states.encode([self.states.start]).shards[0])]

    def layer(self, shard: int) -> int:
        return (self.states.key_dots & ~shard).bit_count()

    def rank(self, shard: int) -> int:
        return -shard

    def may_lead(self, parents: Words, children: Words) -> NDArray[np.bool_]:
        if len(parents) == 1:
            return np.asarray((children[:, None] & ~self.states.images(parents) == 0).any(axis=1))
        return np.asarray((self.states.images(children) & ~parents[:, None] == 0).any(axis=1))

    def kernel(self) -> SparseKernel:
        from gridsolve.games.flats.variants.kernel import CountingKernel

        return CountingKernel(self.states, self.rules.misere, len(self.layout.columns))

    def estimate(self) -> Estimate:
        return costs.estimate(self.states)

    def task_bytes(self, shard: int, rows: int | None, rows_read: int) -> float:
        return costs.task_bytes(self.states, rows, rows_read)

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        columns = {"free": classes >> 1}
        if self.states.form is Form.SPARES and self.states.start.compensation_left:
            columns["compensation"] = (classes & 1).astype(np.int8)
        for name, (shift, bits) in self._fields().items():
            columns[name] = (marks >> shift & (1 << bits) - 1).astype(
                np.int8 if bits < 8 else np.int64
            )
        return columns

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        fields = [
            columns[name].astype(np.int64) << shift for name, (shift, _) in self._fields().items()
        ]
        return columns["free"] << 1 | columns.get("compensation", 0), np.bitwise_or.reduce(fields)

    def _fields(self) -> dict[str, tuple[int, int]]:
        """The columns that make up the marks, each with its first bit and its width."""
        states = self.states
        planes = states.low_bits, 2 * len(states.dots)
        if states.form is Form.REACH:
            return {"reach": planes, "switches": (0, states.low_bits)}
        spares = zip(
            self.rules.players, states.spare_shifts.tolist(), states.spare_bits, strict=False
        )
        mover = {"mover": (0, MOVER_BITS)} if states.form is Form.SPARES else {}
        return {
            "owners": planes,
            **mover,
            **{f"{player}_spare": (shift, bits) for player, shift, bits in spares},
        }
