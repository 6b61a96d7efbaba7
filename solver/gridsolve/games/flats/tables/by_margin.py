"""The tables of Straight and Articulated: for each state, the margin still to come with either player to move."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Coverage, Encoding, Estimate, Layout, Read, SparseEncoding
from gridsolve.core.ids import Scope
from gridsolve.core.kernel import SparseKernel
from gridsolve.games.flats.board import STEEPS, Board
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.tables import costs
from gridsolve.games.flats.tables.articulated import Articulated
from gridsolve.games.flats.tables.encoding import SWITCH_BITS, StateCodec
from gridsolve.games.flats.tables.partition import permute
from gridsolve.games.flats.tables.replay import replay
from gridsolve.games.flats.tables.straight import Straight
from gridsolve.games.flats.variants import ARTICULATED

_ENCODED_AT_ONCE = 8192  # fits the cache, though each has all its mirror images on the way


def encodings_for(rules: FlatsRules, scope: Scope) -> list[Encoding[Board]]:
    return [MarginEncoding(rules)]


class MarginEncoding(SparseEncoding[Board]):
    rules: FlatsRules
    layout = Layout((("flats_to_move", "i1"), ("steeps_to_move", "i1")), 2, SWITCH_BITS)

    def __init__(self, rules: FlatsRules) -> None:
        self.rules, size, name = rules, rules.size, rules.variant.name
        self._codec = Articulated if rules.variant is ARTICULATED else Straight
        if size.cells > self._codec.most_dots:
            self.past_limit = (
                f"{size} has {size.cells} dots, and {name} has full tables up to {self._codec.most_dots} dots. "
                f"Try `gridsolve prove {name} {size}`."
            )

    @cached_property
    def codec(self) -> StateCodec:
        return self._codec(self.rules.size)

    def coverage(self, position: Board) -> Coverage:
        return Coverage.NONE if position.setup.holes else Coverage.POSSIBLE if position.setup.text else Coverage.CERTAIN

    def values(self, positions: Sequence[Board], read: Read) -> Words:
        return self._values(np.array([*map(_facts, positions)], np.int64).reshape(-1, 5).T, read)

    def values_of_texts(self, texts: Sequence[str], read: Read) -> tuple[Words, Words]:
        played, doubtful = replay(self.rules.start, texts)
        facts = np.concatenate([played, np.full((1, len(texts)), self.rules.start.winning_margin)])
        for index in np.flatnonzero(doubtful).tolist():
            facts[:, index] = _facts(self.parse_covered(index, texts[index]))
        return self._values(facts, read), facts[3]

    def _values(self, facts: Words, read: Read) -> Words:
        flats_dots, steeps_dots, compensation, mover, winning_margin = facts
        parts = [slice(start, start + _ENCODED_AT_ONCE) for start in range(0, max(len(mover), 1), _ENCODED_AT_ONCE)]
        encoded = [self.codec.encode(flats_dots[part], steeps_dots[part], compensation[part]) for part in parts]
        shards, classes, marks, banked, transposed = (np.concatenate(words) for words in zip(*encoded, strict=True))
        flats_first, steeps_first = read(shards, classes, marks)
        stored = np.where((mover == STEEPS) != transposed, steeps_first, flats_first)
        margin = (banked + np.where(transposed, -stored, stored)) // 2
        return np.stack([margin, margin < winning_margin], axis=1)

    def first_shards(self) -> list[int]:
        nothing = np.zeros(1, np.int64)
        return [int(self.codec.encode(nothing, nothing, nothing + 1).shards[0])]

    def layer(self, shard: int) -> int:
        return self.codec.grid.layer(shard)

    def rank(self, shard: int) -> int:
        return -shard

    def may_lead(self, parents: Words, children: Words) -> NDArray[np.bool_]:
        table = self.codec.grid.dot_table
        if len(parents) == 1:
            return np.asarray((children & ~permute(table, parents) == 0).any(axis=0))
        return np.asarray((permute(table, children) & ~parents == 0).any(axis=0))

    def kernel(self) -> SparseKernel:
        if isinstance(self.codec, Articulated):
            from gridsolve.games.flats.tables.articulated_kernel import ArticulatedKernel

            return ArticulatedKernel(self.codec)
        from gridsolve.games.flats.tables.straight_kernel import StraightKernel

        assert isinstance(self.codec, Straight)
        return StraightKernel(self.codec)

    def estimate(self) -> Estimate:
        return costs.estimate(self._codec.grid_of(self.rules.size), self._codec is Articulated)

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        return self.codec.name_keys(classes, marks)

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return self.codec.pack_keys(columns)


def _facts(board: Board) -> tuple[int, ...]:
    return *board.dots, board.compensation_left, board.mover, board.winning_margin
