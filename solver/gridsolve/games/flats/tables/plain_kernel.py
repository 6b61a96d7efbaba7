"""Discovers and solves a tiny table with NumPy, sooner than the compiled kernels could compile.

It makes every move from every row, and goes round until nothing changes. So it also serves to check
those kernels. Here a key is packed into one word, with its class above its marks.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.kernel import (
    Keys,
    Solution,
    SparseKernel,
    Stored,
    class_of_each_key,
    group_keys,
)
from gridsolve.errors import MissingState
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.tables.states import SMALLEST_SWITCH, SWITCH_BITS, SWITCHES, StateCodec

_MARKS_BITS = 36
_NO_MOVE = -1000


class _Moves(NamedTuple):
    sources: Words
    """The index of the row that each move is made from."""
    sides: Words
    children: Words
    gains: Words
    """The half segments that the move banks for its side."""
    sides_in_child: Words
    """The same side as the child's row has it, which is the other if the child is transposed."""


class PlainKernel(SparseKernel):
    def __init__(self, codec: StateCodec) -> None:
        self.codec = codec

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        root_shard, root_class, root_marks = self.codec.root
        found = np.empty(0, np.int64)
        if shard == root_shard:
            found = _pack(np.array([root_class]), np.array([root_marks]))
        fresh = np.concatenate([found, *(_packed_keys(parent.keys()) for parent in parents)])
        needs = set()
        while len(fresh):
            sources, _, children = self.codec.moves(*_unpack(fresh))
            from_this_shard = np.isin(fresh, found)[sources]
            needs.update(np.unique(children.shards[from_this_shard]).tolist())

            sizes = children.sizes | (fresh[sources] & SWITCHES)
            reached = _pack(children.classes, children.marks | sizes)
            merged = _merge_sizes(np.concatenate([found, reached[children.shards == shard]]))
            fresh = np.setdiff1d(merged, found, assume_unique=True)
            found = merged
        return group_keys(*_unpack(found)), sorted(needs - {shard})

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        own = _rows(keys)
        rows = np.concatenate([own, *(_rows(need.keys()) for need in needs)])
        # What each row is worth to each side, when that side is to move.
        unsolved = np.zeros((2, len(own)), np.int64)
        worth = np.concatenate([unsolved, *(np.stack(need.values()) for need in needs)], axis=1)
        worth[STEEPS] *= -1

        moves = self._moves(own)
        # These index `best` and `worth` as if each were flat.
        movers = moves.sides * len(own) + moves.sources
        replies = (1 - moves.sides_in_child) * len(rows) + _find(rows, moves.children)
        while True:
            best = np.full((2, len(own)), _NO_MOVE)
            np.maximum.at(best.ravel(), movers, moves.gains - worth.take(replies))
            # A side with nothing to claim waits, and so gets the opposite of the other's worth.
            stuck = best == _NO_MOVE
            by_waiting = -np.where(stuck, 0, best)[[STEEPS, FLATS]]
            best = np.where(stuck, by_waiting, best)
            if np.array_equal(best, worth[:, : len(own)]):
                return Solution([best[FLATS].astype(np.int8), -best[STEEPS].astype(np.int8)])
            worth[:, : len(own)] = best

    def _moves(self, rows: Words) -> _Moves:
        """Return every move from some rows: those on the grid, and those that take a switch."""
        sources, sides, states = self.codec.moves(*_unpack(rows))
        children = _pack(states.classes, states.marks) ^ (rows[sources] & SWITCHES)
        gains = np.where(sides == STEEPS, -states.banked, states.banked)
        parts = [_Moves(sources, sides, children, gains, sides ^ states.transposed)]
        for bit in range(SWITCH_BITS):
            sources = np.flatnonzero(rows & (1 << bit))
            gains = np.full_like(sources, SMALLEST_SWITCH + bit)
            for side in (FLATS, STEEPS):
                sides = np.full_like(sources, side)
                parts.append(_Moves(sources, sides, rows[sources] ^ (1 << bit), gains, sides))
        return _Moves(*map(np.concatenate, zip(*parts, strict=True)))


def _pack(classes: Words, marks: Words) -> Words:
    return (classes << _MARKS_BITS) | marks


def _unpack(packed: Words) -> tuple[Words, Words]:
    return packed >> _MARKS_BITS, packed & ((1 << _MARKS_BITS) - 1)


def _packed_keys(keys: Keys) -> Words:
    return _pack(class_of_each_key(keys), keys.marks)


def _merge_sizes(packed: Words) -> Words:
    """Sort keys, and make one of those that differ only in their sizes of switch."""
    packed = np.unique(packed)
    firsts = np.flatnonzero(np.diff(packed >> SWITCH_BITS, prepend=-1))
    return np.asarray(np.bitwise_or.reduceat(packed, firsts))


def _rows(keys: Keys) -> Words:
    """Return each key once for every subset of its sizes of switch."""
    packed = _packed_keys(keys)[:, None]
    settings = np.arange(SWITCHES + 1)
    is_subset = (packed & settings) == settings
    return np.asarray(((packed & ~SWITCHES) | settings)[is_subset])


def _find(rows: Words, wanted: Words) -> Words:
    """Return the index of each wanted row. Raise MissingState if one is absent."""
    order = np.argsort(rows)
    places: Words = order[np.searchsorted(rows[order], wanted).clip(max=len(rows) - 1)]
    if np.any(rows[places] != wanted):
        raise MissingState
    return places
