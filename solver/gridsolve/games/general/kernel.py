"""The general kernel: win or loss in so many plies, for any game that can list its moves.

The game expands arrays of states and the compiled parts only hash them, so none of those calls game code.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from gridsolve.compiled.bits import at
from gridsolve.compiled.hashing import build_index, probe, start_finding
from gridsolve.compiled.jit import kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys, Solution, SparseKernel, Stored, group_keys
from gridsolve.errors import MissingState
from gridsolve.games.general.encoding import GeneralEncoding

# An entry is a state and its plies, of which only the state is the key.
_ONLY_STATE = 63
_MOVES_AT_ONCE = 1 << 17
_BATCH = 256
# A move to a lost position scores this less its plies, any other move 1 + its plies, and no move 0.
_WINNING = 1 << 31


class GeneralKernel(SparseKernel):
    def __init__(self, game: GeneralEncoding) -> None:
        self.game = game
        self.root_shards = game.shards_of(game.roots, game.depths(game.roots))

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        found, needs, done = _StateSet(), set(), 0
        found.add(self.game.roots[self.root_shards == shard])
        for parent in parents:
            children, shards = parent.remember("exits", partial(self._exits, parent))
            found.add(children[np.searchsorted(shards, shard) : np.searchsorted(shards, shard, side="right")])
        while done < found.used:
            states, done = found.states[done:].copy(), found.used
            for _, _, children, shards in self._moves(states):
                found.add(children[shards == shard])
                needs.update(_distinct(shards))
        states = np.sort(found.states)
        return group_keys(np.zeros_like(states), states), sorted(needs - {shard})

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        entries, slots = _indexed(keys.marks, np.zeros(len(keys.marks), np.int64))
        stored = {need.shard: need for need in needs}
        depths = self.game.depths(keys.marks)
        deepest_first = np.argsort(-depths, kind="stable")
        for level in np.split(deepest_first, np.flatnonzero(np.diff(depths[deepest_first])) + 1):
            best = np.zeros(len(level), np.int64)
            for start, parents, children, shards in self._moves(keys.marks[level]):
                for target in _distinct(shards):
                    if target != shard and target not in stored:
                        raise MissingState
                    index = (entries, slots) if target == shard else self._index(stored[target])
                    if _back_up(parents, children, shards, target, *index, best[start:]):
                        raise MissingState
            entries[level, 1] = np.where(best > _WINNING // 2, _WINNING - best + 1, best)
        return Solution([entries[:, 1].astype(np.int32)])

    def _moves(self, states: Words) -> Iterator[tuple[int, Words, Words, Words]]:
        """In parts that stay in cache: the first state, and each move's parent, child and child's shard."""
        start, count = 0, 256
        while start < len(states):
            parents, children, depths = self.game.expand(states[start : start + count])
            yield start, parents, children, self.game.shards_of(children, depths)
            start += count
            count = min(4 * count, 1 + count * _MOVES_AT_ONCE // (len(children) + count))

    def _exits(self, parent: Stored) -> tuple[Words, Words]:
        """The states in other shards that a shard leads to, and those shards, in order."""
        found = _StateSet()
        for _, _, children, shards in self._moves(parent.keys().marks):
            found.add(children[shards != parent.shard])
        children = found.states.copy()
        shards = self.game.shards_of(children, self.game.depths(children))
        order = np.argsort(shards)
        return children[order], shards[order]

    def _index(self, need: Stored) -> tuple[Words, Array]:
        return need.remember("index", lambda: _indexed(need.keys().marks, need.values()[0]))


class _StateSet:
    def __init__(self) -> None:
        self._entries = np.zeros((1024, 2), np.int64)
        self._slots = build_index(self._entries, 0, len(self._entries), _ONLY_STATE)
        self.used = 0

    @property
    def states(self) -> Words:
        return self._entries[: self.used, 0]

    def add(self, states: Words) -> None:
        while len(states):
            if self.used + _BATCH > len(self._entries):
                self._entries = np.concatenate([self._entries, np.zeros_like(self._entries)])
                self._slots = build_index(self._entries, self.used, len(self._entries), _ONLY_STATE)
            done, self.used = _add(states, self._entries, self._slots, self.used)
            states = states[done:]


def _indexed(states: Words, plies: Array) -> tuple[Words, Array]:
    entries = np.stack([states, plies.astype(np.int64)], axis=1)
    return entries, build_index(entries, len(entries), len(entries), _ONLY_STATE)


def _distinct(shards: Words) -> list[int]:
    if not len(shards):
        return []
    least = shards.min()
    close = shards.max() - least < 1 << 16
    distinct: list[int] = (np.flatnonzero(np.bincount(shards - least)) + least if close else np.unique(shards)).tolist()
    return distinct


@kernel
def _add(states: Words, entries: Words, slots: Array, used: int) -> tuple[int, int]:
    """Add states while there is room. Returns how many were read, and the number of entries."""
    zeros, found = np.zeros((2, _BATCH), np.int64)
    done = 0
    while done < len(states) and used + _BATCH <= len(entries):
        batch = states[done : done + _BATCH]
        start_finding(slots, entries, batch, zeros, len(batch), found)
        for i in range(len(batch)):
            slot = at(probe(slots, entries, found[i], batch[i], 0, _ONLY_STATE))
            if not slots[slot]:
                entries[at(used), 0] = batch[i]
                used += 1
                slots[slot] = used
        done += len(batch)
    return done, used


@kernel
def _back_up(
    parents: Words, children: Words, shards: Words, target: int, entries: Words, slots: Array, best: Words
) -> int:
    """Score the moves into one shard. Returns how many children were missing."""
    batch, sources, zeros, found = np.zeros((4, _BATCH), np.int64)
    missing = move = 0
    while move < len(children):
        count = 0
        while move < len(children) and count < _BATCH:
            batch[at(count)], sources[at(count)] = children[at(move)], parents[at(move)]
            count += shards[at(move)] == target
            move += 1
        start_finding(slots, entries, batch, zeros, count, found)
        for i in range(count):
            row = slots[at(probe(slots, entries, found[i], batch[i], 0, _ONLY_STATE))] - 1
            if row < 0:
                missing += 1
            else:
                plies = entries[at(row), 1]
                best[sources[i]] = max(best[sources[i]], plies + 1 if plies & 1 else _WINNING - plies)
    return missing
