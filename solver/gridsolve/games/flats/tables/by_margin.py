"""The tables of Straight and Articulated, as the engine sees them.

For each state a table has the margin still to come, in half segments, with either player to move.
Each game has two encodings, whose differences are listed in `straight.py` and `articulated.py`.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Coverage, Encoding, Estimate, Layout, Read, SparseEncoding
from gridsolve.core.ids import Scope
from gridsolve.core.kernel import SparseKernel
from gridsolve.games.flats.board import STEEPS, Board
from gridsolve.games.flats.definitions import ARTICULATED
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.tables import costs
from gridsolve.games.flats.tables.articulated import ArticulatedCodec
from gridsolve.games.flats.tables.grid import signed
from gridsolve.games.flats.tables.plain_kernel import PlainKernel
from gridsolve.games.flats.tables.replay import replay
from gridsolve.games.flats.tables.straight import StraightCodec

_ENCODED_AT_ONCE = 8192
"""So many positions fit the cache, though each has all its mirror images on the way."""
_COLUMNS = ("flats_to_move", "i1"), ("steeps_to_move", "i1")
_SMALL_DOTS = {"articulated": 20, "straight": 30}
"""A table of up to so many dots takes a second or two. It keeps encoding 1, and so its published
digest."""


def encodings_for(rules: FlatsRules, scope: Scope) -> list[Encoding[Board]]:
    """Return the encodings that a table may have, the default first."""
    if scope.start is not None:
        return [MarginEncoding(rules, scope, 2)]
    versions = (1, 2) if rules.size.cells <= _SMALL_DOTS[rules.variant.name] else (2, 1)
    return [MarginEncoding(rules, scope, version) for version in versions]


class MarginEncoding(SparseEncoding[Board]):
    rules: FlatsRules
    codec: ArticulatedCodec | StraightCodec

    def __init__(self, rules: FlatsRules, scope: Scope, version: int) -> None:
        self.rules = rules
        self.scope = scope
        self.version = version
        self.start = rules.parse(scope.start or "")
        if rules.variant is ARTICULATED:
            self.codec = ArticulatedCodec(self.start, version)
        else:
            self.codec = StraightCodec(self.start, version)
        self.layout = Layout(_COLUMNS, 2, self.codec.subset_bits, format=version)
        if excess := self.codec.past_limit:
            game = f"{rules.variant.name} {rules.size}"
            self.past_limit = f"{game} has {excess}. Try `gridsolve prove {game}`."

    def coverage(self, position: Board) -> Coverage:
        start = self.start
        if position.continues(start):
            return Coverage.CERTAIN
        keeps_dots = all(
            (now & before) == before for now, before in zip(position.dots, start.dots, strict=True)
        )
        if keeps_dots and position.setup.holes == start.setup.holes:
            return Coverage.POSSIBLE
        return Coverage.NONE

    def values(self, positions: Sequence[Board], read: Read) -> Words:
        facts = np.array([_facts(position) for position in positions], np.int64)
        return self._values(facts.reshape(-1, 5).T, read)

    def values_of_texts(self, texts: Sequence[str], read: Read) -> tuple[Words, Words]:
        if self.scope.start is not None:
            return super().values_of_texts(texts, read)
        played, doubtful = replay(self.rules.start, texts)
        winning_margins = np.full((1, len(texts)), self.rules.start.winning_margin)
        facts = np.concatenate([played, winning_margins])
        for index in np.flatnonzero(doubtful).tolist():
            facts[:, index] = _facts(self.parse_covered(index, texts[index]))
        _, _, _, movers, _ = facts
        return self._values(facts, read), movers

    def _values(self, facts: Words, read: Read) -> Words:
        """Return the margin and winner of positions that are given as columns of `_facts`."""
        flats_dots, steeps_dots, compensation, mover, winning_margin = facts
        parts = []
        for first in range(0, max(len(mover), 1), _ENCODED_AT_ONCE):
            part = slice(first, first + _ENCODED_AT_ONCE)
            parts.append(self.codec.encode(flats_dots[part], steeps_dots[part], compensation[part]))
        columns = map(np.concatenate, zip(*parts, strict=True))
        shards, classes, marks, banked, transposed, _ = columns

        flats_first, steeps_first = read(shards, classes, marks)
        stored = np.where((mover == STEEPS) != transposed, steeps_first, flats_first)
        margin = (banked + np.where(transposed, -stored, stored)) // 2
        steeps_wins = margin < winning_margin
        return np.stack([margin, steeps_wins], axis=1)

    def first_shards(self) -> list[int]:
        root_shard, _, _ = self.codec.root
        return [root_shard]

    def layer(self, shard: int) -> int:
        return self.codec.partition.layer(shard)

    def rank(self, shard: int) -> int:
        return -shard

    def shard_parts(self) -> Words:
        return self.codec.partition.parts()

    def kernel(self) -> SparseKernel:
        # The kernels are imported late, so that reading a table does not load Numba.
        if isinstance(self.codec, ArticulatedCodec):
            from gridsolve.games.flats.tables.articulated_kernel import ArticulatedKernel

            return self._or_plain(ArticulatedKernel(self.codec), ArticulatedKernel.is_ready)
        from gridsolve.games.flats.tables.straight_kernel import StraightKernel

        return self._or_plain(StraightKernel(self.codec), StraightKernel.is_ready)

    def _or_plain(self, compiled: SparseKernel, is_ready: Callable[[], bool]) -> SparseKernel:
        """Return the compiled kernel, unless the plain one would finish before that compiled."""
        is_tiny = self.version == 1 and self.rules.size.cells <= self.codec.most_plain_dots
        return PlainKernel(self.codec) if is_tiny and not is_ready() else compiled

    def estimate(self) -> Estimate:
        return costs.estimate(self.codec)

    def task_bytes(self, shard: int, rows: int | None, rows_read: int) -> float:
        return costs.task_bytes(self.codec, rows, rows_read)

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        return self.codec.name_keys(classes, marks)

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return self.codec.pack_keys(columns)


def _facts(board: Board) -> tuple[int, int, int, int, int]:
    """Return all that a position's value depends on, as words."""
    flats_dots, steeps_dots = map(signed, board.dots)
    return flats_dots, steeps_dots, board.compensation_left, board.mover, board.winning_margin
