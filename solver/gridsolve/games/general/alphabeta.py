"""Alpha-beta search of a compiled game of two players, by null windows.

A worth is for the player to move: a score, or 0 for a draw, or SURE less the plies for a win, and its negative for a
loss. The transposition table keeps a lower and an upper bound for each state. The stack lies in arrays, so the search
can pause for the clock.
"""

import time
from typing import Any

import numpy as np

from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words
from gridsolve.games.general.compiling.program import Functions, Program, compile_now, own_types
from gridsolve.games.general.compiling.tables import pointer, prefetch
from gridsolve.games.general.state_map import hash_of
from gridsolve.games.general.valuation import BY_SCORE, Backing

SURE = 1 << 30
_NODES_AT_ONCE, _MOST_PLIES, _MOST_WAITING = 20_000, 1 << 16, 1 << 19
_FIRST_BUCKETS, _GROWTH = 1 << 14, 8
# An entry of the table, which has two to a bucket. No work means that it is free.
_LOW, _HIGH, _BOUNDS, _WORK, _ENTRY = range(5)
# A frame of the stack begins with its state. It asks whether that is worth at least the threshold.
_THRESHOLD, _NEXT, _END, _BEST, _NODES_BEFORE, _FRAME = range(2, 8)
# A child that waits its turn begins with its state too.
_ORDER, _SIGN, _CHILD = range(2, 5)
# The progress of a search.
_TOP, _NODES, _ANSWER = range(3)
_UNOPENED = -1


class AlphaBeta:
    """For one thread at a time."""

    def __init__(self, program: Program, backing: Backing, memory_bytes: int) -> None:
        """Raises NotCompilable."""
        self._program, self._backing = program, backing
        self._search = _search_loop(program.functions, backing.rule == BY_SCORE)
        compile_now(self._search, 9)
        self._most_buckets = max(1, memory_bytes // (8 * 2 * _ENTRY))
        self._table = np.zeros((min(_FIRST_BUCKETS, self._most_buckets), 2 * _ENTRY), np.int64)
        self._frames, self._waiting = (
            np.empty(_FRAME * _MOST_PLIES, np.int64),
            np.empty(_CHILD * _MOST_WAITING, np.int64),
        )
        self._scratch, self._progress = np.empty(4 * _MOST_WAITING, np.int64), np.zeros(3, np.int64)

    @property
    def nodes(self) -> int:
        return int(self._progress[_NODES])

    def bound(self, row: Words, threshold: int, deadline: float) -> int | None:
        """A lower bound on a state's worth that reaches the threshold, or else an upper bound that falls short.

        None if the time ran out. Raises whatever made the compiled game give up.
        """
        self._frames[:_FRAME] = row[0], row[-1] * (len(row) - 1), threshold, _UNOPENED, 0, 0, 0
        self._progress[_TOP] = 0
        while time.monotonic() < deadline:
            if len(self._table) < min(self.nodes, self._most_buckets):
                self._grow()
            arrays = self._program.constants, self._table, self._frames, self._waiting, self._scratch, self._progress
            addresses = [array.ctypes.data for array in arrays]
            self._search(self.nodes + _NODES_AT_ONCE, len(self._table), -1 if self._backing.misere else 1, *addresses)
            if self._progress[_TOP] < 0:
                return int(self._progress[_ANSWER])
        return None

    def _grow(self) -> None:
        """A bucket's states belong in one of the several that take its place, so each of those starts as a copy.

        The copies count as little work, or those in the wrong bucket would never make way.
        """
        times = min(_GROWTH, self._most_buckets // len(self._table))
        if times > 1:
            self._table[:, _WORK::_ENTRY] = self._table[:, _WORK::_ENTRY] > 0
            self._table = np.repeat(self._table, times, axis=0)
        else:
            self._most_buckets = len(self._table)


@inline
def _bucket_of(buckets: int, low: int, high: int) -> int:
    return (hash_of(low, high) * buckets >> 31) * 2 * _ENTRY


@inline
def _entry_of(table: Any, buckets: int, low: int, high: int) -> int:
    """The entry of a state, or else the one in its bucket that cost less work."""
    first = _bucket_of(buckets, low, high)
    if table[first + _LOW] == low and table[first + _HIGH] == high and table[first + _WORK]:
        return first
    second = first + _ENTRY
    is_there = table[second + _LOW] == low and table[second + _HIGH] == high and table[second + _WORK] != 0
    return second if is_there or table[second + _WORK] < table[first + _WORK] else first


@inline
def _bounds(table: Any, buckets: int, low: int, high: int) -> tuple[int, int]:
    entry = _entry_of(table, buckets, low, high)
    if table[entry + _LOW] != low or table[entry + _HIGH] != high or not table[entry + _WORK]:
        return -SURE, SURE
    return table[entry + _BOUNDS] >> 32, (table[entry + _BOUNDS] & 0xFFFFFFFF) - SURE


@inline
def _remember(table: Any, buckets: int, low: int, high: int, least: int, most: int, work: int) -> None:
    entry = _entry_of(table, buckets, low, high)
    if table[entry + _LOW] == low and table[entry + _HIGH] == high and table[entry + _WORK]:
        least = max(least, table[entry + _BOUNDS] >> 32)
        most = min(most, (table[entry + _BOUNDS] & 0xFFFFFFFF) - SURE)
        work += table[entry + _WORK]
    table[entry + _LOW], table[entry + _HIGH] = low, high
    table[entry + _BOUNDS], table[entry + _WORK] = least << 32 | most + SURE, work


@inline
def _for_parent(worth: int, sign: int, scores: bool) -> int:
    """`sign` is 1 if the same player moves again, and otherwise -1. An end is one ply further from the parent."""
    return sign * worth if scores else -worth + (worth > 0) - (worth < 0)


@inline
def _for_child(threshold: int, sign: int, scores: bool) -> int:
    """With the sign -1, the parent reaches its threshold if the child does not reach this one."""
    if scores:
        return threshold if sign > 0 else 1 - threshold
    return 1 - threshold - (threshold > 1) + (threshold < 0)


@inline
def _bring_forward(waiting: Any, first: int, end: int) -> None:
    """Most searches stop after a move or two, so picking the next is cheaper than sorting."""
    best = first
    for child in range(first + _CHILD, end, _CHILD):
        if waiting[child + _ORDER] < waiting[best + _ORDER]:
            best = child
    for word in range(_CHILD):
        waiting[first + word], waiting[best + word] = waiting[best + word], waiting[first + word]


def _search_loop(functions: Functions, scores: bool) -> Any:
    load, children_of, depth_of, to_move, ending, _, search_hint = functions
    has_hint, hint_of, version = search_hint is not None, search_hint or to_move, own_types()

    @kernel
    def search(
        most_nodes: int,
        buckets: int,
        ending_sign: int,
        constants: int,
        table_at: int,
        frames_at: int,
        waiting_at: int,
        scratch_at: int,
        progress_at: int,
    ) -> int:
        table, waiting, progress = pointer(table_at), pointer(waiting_at), pointer(progress_at)
        scratch, spare = pointer(scratch_at), pointer(scratch_at + 16 * _MOST_WAITING)
        top, nodes = progress[_TOP], progress[_NODES]
        while top >= 0 and nodes < most_nodes:
            frame = pointer(frames_at + 8 * _FRAME * top)
            threshold = frame[_THRESHOLD]
            if frame[_NEXT] == _UNOPENED:
                nodes += 1
                end = frame[_END]
                frame[_NEXT], frame[_NODES_BEFORE] = end, nodes
                least, most = _bounds(table, buckets, frame[_LOW], frame[_HIGH])
                frame[_BEST] = least if least >= threshold else most
                if least < threshold <= most:
                    state, room = load(frame, 0), _MOST_WAITING - end // _CHILD
                    count, mover = children_of(constants, state, scratch, room), to_move(constants, state)
                    if count > room or top + 1 == _MOST_PLIES:
                        raise OverflowError
                    frame[_BEST] = -SURE
                    if not count:
                        frame[_BEST] = ending(constants, state) * (1 - 2 * mover if scores else ending_sign * SURE)
                        _remember(table, buckets, frame[_LOW], frame[_HIGH], frame[_BEST], frame[_BEST], 1)
                    for move in range(count):
                        prefetch(table, _bucket_of(buckets, scratch[2 * move], scratch[2 * move + 1]))
                    depth = depth_of(constants, state)
                    for move in range(count):
                        child, low, high = load(scratch, move), scratch[2 * move], scratch[2 * move + 1]
                        if depth_of(constants, child) <= depth:
                            raise OverflowError
                        sign = 1 if scores and to_move(constants, child) == mover else -1
                        least, most = _bounds(table, buckets, low, high)
                        one, other = _for_parent(least, sign, scores), _for_parent(most, sign, scores)
                        if min(one, other) >= threshold:
                            frame[_BEST] = min(one, other)
                            break
                        if max(one, other) < threshold:
                            frame[_BEST] = max(frame[_BEST], one, other)
                            continue
                        order = hint_of(constants, child) if has_hint else children_of(constants, child, spare, 0)
                        waiting[end + _LOW], waiting[end + _HIGH] = low, high
                        waiting[end + _ORDER], waiting[end + _SIGN] = -sign * order, sign
                        end += _CHILD
                    frame[_END] = end
            best, chosen = frame[_BEST], frame[_NEXT]
            if best < threshold and chosen < frame[_END]:
                _bring_forward(waiting, chosen, frame[_END])
                top += 1
                above = pointer(frames_at + 8 * _FRAME * top)
                above[_LOW], above[_HIGH] = waiting[chosen + _LOW], waiting[chosen + _HIGH]
                above[_THRESHOLD] = _for_child(threshold, waiting[chosen + _SIGN], scores)
                above[_NEXT], above[_END] = _UNOPENED, frame[_END]
                continue
            least, most = (best, SURE) if best >= threshold else (-SURE, best)
            _remember(table, buckets, frame[_LOW], frame[_HIGH], least, most, 1 + nodes - frame[_NODES_BEFORE])
            top, progress[_ANSWER] = top - 1, best
            if top >= 0:
                below = pointer(frames_at + 8 * _FRAME * top)
                below[_BEST] = max(below[_BEST], _for_parent(best, waiting[below[_NEXT] + _SIGN], scores))
                below[_NEXT] += _CHILD
        progress[_TOP], progress[_NODES] = top, nodes
        return version

    return search
