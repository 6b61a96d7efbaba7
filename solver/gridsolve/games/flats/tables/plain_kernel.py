"""Discovers and solves the shards of a tiny table with NumPy, in less time than the compiled kernels take to compile.

It makes every move from every row, and goes round until nothing changes. So it also serves to check those kernels.
"""

from collections.abc import Sequence

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.kernel import Keys, Solution, SparseKernel, Stored, group_keys
from gridsolve.errors import MissingState
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.tables.states import SMALLEST_SWITCH, SWITCH_BITS, SWITCHES, StateCodec

_MARKS_BITS = 36
"""Here a key is one word, with its class above its marks."""
_NO_MOVE = -1000


class PlainKernel(SparseKernel):
    def __init__(self, codec: StateCodec) -> None:
        self.codec = codec

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        root_shard, root_class, root_marks = self.codec.root
        found = np.array([root_class << _MARKS_BITS | root_marks] * (shard == root_shard), np.int64)
        fresh, needs = (
            np.concatenate([found, *(_words(parent.keys()) for parent in parents)]),
            set(),
        )
        while len(fresh):
            sources, _, children = self.codec.moves(*_split(fresh))
            words = (
                children.classes << _MARKS_BITS
                | children.marks
                | children.sizes
                | fresh[sources] & SWITCHES
            )
            needs.update(np.unique(children.shards[np.isin(fresh, found)[sources]]).tolist())
            every = np.unique(np.concatenate([found, words[children.shards == shard]]))
            merged = np.bitwise_or.reduceat(
                every, np.flatnonzero(np.diff(every >> SWITCH_BITS, prepend=-1))
            )
            found, fresh = merged, np.setdiff1d(merged, found, assume_unique=True)
        return group_keys(*_split(found)), sorted(needs - {shard})

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        own = _rows(keys)
        rows = np.concatenate([own, *(_rows(need.keys()) for need in needs)])
        # What each row is worth to each side, when that side is to move.
        worth = np.concatenate(
            [np.zeros((2, len(own)), np.int64), *(np.stack(need.values()) for need in needs)],
            axis=1,
        )
        worth[STEEPS] *= -1

        sources, sides, states = self.codec.moves(*_split(own))
        children = (states.classes << _MARKS_BITS | states.marks) ^ own[sources] & SWITCHES
        moves = [
            (
                sources,
                sides,
                children,
                np.where(sides, -states.banked, states.banked),
                sides ^ states.transposed,
            )
        ]
        for bit in range(SWITCH_BITS):
            having = np.flatnonzero(own >> bit & 1)
            for side in (FLATS, STEEPS):
                each = np.ones_like(having)
                moves.append(
                    (
                        having,
                        side * each,
                        own[having] ^ 1 << bit,
                        (SMALLEST_SWITCH + bit) * each,
                        side * each,
                    )
                )
        sources, sides, children, gains, sides_there = map(np.concatenate, zip(*moves, strict=True))
        order = np.argsort(rows)
        places = order[np.searchsorted(rows[order], children).clip(max=len(rows) - 1)]
        if np.any(rows[places] != children):
            raise MissingState

        movers, replies = sides * len(own) + sources, (1 - sides_there) * len(rows) + places
        while True:
            best = np.full((2, len(own)), _NO_MOVE)
            np.maximum.at(best.ravel(), movers, gains - worth.take(replies))
            stuck = best == _NO_MOVE
            best = np.where(
                stuck, -best[::-1] * ~stuck[::-1], best
            )  # a side with nothing to claim waits
            if np.array_equal(best, worth[:, : len(own)]):
                return Solution([best[FLATS].astype(np.int8), -best[STEEPS].astype(np.int8)])
            worth[:, : len(own)] = best


def _words(keys: Keys) -> Words:
    return np.repeat(keys.classes, np.diff(keys.starts)) << _MARKS_BITS | keys.marks


def _split(words: Words) -> tuple[Words, Words]:
    return words >> _MARKS_BITS, words & (1 << _MARKS_BITS) - 1


def _rows(keys: Keys) -> Words:
    words, settings = _words(keys)[:, None], np.arange(SWITCHES + 1)
    return np.asarray((words & ~SWITCHES | settings)[words & settings == settings])
