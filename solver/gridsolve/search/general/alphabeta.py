"""Alpha-beta search of a compiled game of two players, by null windows.

A worth is for the player to move: a score, or 0 for a draw, or SURE less the plies for a win, and
its negative for a loss. The transposition table keeps a lower and an upper bound for each state.
The stack lies in arrays, so the search can pause for the clock.
"""

import functools
import time
from typing import Any

import numpy as np

from gridsolve.authoring.compiler import job
from gridsolve.authoring.compiler.program import Program
from gridsolve.authoring.valuation import BY_SCORE, Backing
from gridsolve.compiled.jit import inline, kernel
from gridsolve.compiled.pointers import call, pointer, prefetch
from gridsolve.compiled.state_map import hash_of
from gridsolve.core.arrays import Words

SURE = 1 << 30
_MOST_PLIES, _MOST_WAITING, _MOST_MOVES = 1 << 16, 1 << 19, 1 << 16
_MOST_NODES_AT_ONCE, _SECONDS_AT_ONCE = 20_000, 0.02
_FIRST_BUCKETS, _GROWTH = 1 << 14, 8

# An entry of the table, which has two to a bucket. No work means that it is free.
_LOW, _HIGH, _BOUNDS, _WORK, _ENTRY = range(5)
# A frame of the stack begins with its state. It asks whether that is worth at least the threshold.
_THRESHOLD, _NEXT, _END, _BEST, _NODES_BEFORE, _FRAME = range(2, 8)
# A child that waits its turn begins with its state too.
_ORDER, _SIGN, _CHILD = range(2, 5)
# The progress of a search. The last is set while the job holds the moves of the top frame.
_TOP, _NODES, _ANSWER, _IS_EXPANDED = range(4)
_UNOPENED = -1


class TooLarge(Exception):
    """A line of play is too long for the search's stack, or has too many moves."""


class AlphaBeta:
    """Searches one game, and keeps what it learns. It is for one thread at a time."""

    def __init__(
        self, program: Program, state_words: int, backing: Backing, memory_bytes: int
    ) -> None:
        """The program is one that was compiled for search."""
        self._program, self._words, self._backing = program, state_words, backing
        self._batch = program.batch(np.zeros((1, state_words), np.int64), _MOST_MOVES)
        self._most_buckets = max(1, memory_bytes // (8 * 2 * _ENTRY))
        self._table = np.zeros((min(_FIRST_BUCKETS, self._most_buckets), 2 * _ENTRY), np.int64)
        self._frames = np.empty(_FRAME * _MOST_PLIES, np.int64)
        self._waiting = np.empty(_CHILD * _MOST_WAITING, np.int64)
        self._progress = np.zeros(4, np.int64)
        self._nodes_at_once = 1
        self._search(0)  # This compiles or loads the kernel.

    @property
    def nodes(self) -> int:
        return int(self._progress[_NODES])

    def bound(self, row: Words, threshold: int, deadline: float) -> int | None:
        """Ask whether a state is worth at least a threshold.

        Returns a lower bound that reaches it, an upper bound that falls short, or None if the time
        ran out. Raises TooLarge, or BadInput for a mistake in the game.
        """
        high = row[1] if len(row) == 2 else 0
        self._frames[:_FRAME] = row[0], high, threshold, _UNOPENED, 0, 0, 0
        self._progress[[_TOP, _IS_EXPANDED]] = 0
        while (began := time.monotonic()) < deadline:
            if len(self._table) < min(self.nodes, self._most_buckets):
                self._grow()
            status = self._search(self._nodes_at_once)
            if status != job.FINISHED and not self._program.settle(self._batch, status):
                raise TooLarge
            if self._progress[_TOP] < 0:
                return int(self._progress[_ANSWER])
            # A game may be slow, and neither the clock nor a signal is heeded until the kernel
            # returns.
            is_quick = time.monotonic() - began < _SECONDS_AT_ONCE
            nodes = 2 * self._nodes_at_once if is_quick else self._nodes_at_once // 2
            self._nodes_at_once = min(max(nodes, 1), _MOST_NODES_AT_ONCE)
        return None

    def _search(self, nodes: int) -> int:
        """Search so many more nodes. Return the status of the game's job, if that stopped it."""
        search = _search_loop(self._words, self._backing.rule == BY_SCORE)
        arrays = self._batch.job, self._table, self._frames, self._waiting, self._progress
        ending_sign = -1 if self._backing.misere else 1
        game = self._program.machine_code.address
        return int(
            search(
                self.nodes + nodes,
                len(self._table),
                ending_sign,
                game,
                *map(job.address_of, arrays),
            )
        )

    def _grow(self) -> None:
        """Enlarge the table.

        A bucket's states belong in one of the several that take its place, so each of those starts
        as a copy. The copies count as little work, or those in the wrong bucket would never make
        way.
        """
        times = min(_GROWTH, self._most_buckets // len(self._table))
        if times > 1:
            self._table[:, _WORK::_ENTRY] = self._table[:, _WORK::_ENTRY] > 0
            self._table = np.repeat(self._table, times, axis=0)
        else:
            self._most_buckets = len(self._table)


@inline
def _bucket_of(buckets: int, low: int, high: int) -> int:
    return ((hash_of(low, high) * buckets) >> 31) * 2 * _ENTRY


@inline
def _entry_of(table: Any, buckets: int, low: int, high: int) -> int:
    """Return the entry of a state, or else the one in its bucket that cost less work."""
    first = _bucket_of(buckets, low, high)
    if table[first + _LOW] == low and table[first + _HIGH] == high and table[first + _WORK]:
        return first
    second = first + _ENTRY
    is_there = (
        table[second + _LOW] == low and table[second + _HIGH] == high and table[second + _WORK] != 0
    )
    return second if is_there or table[second + _WORK] < table[first + _WORK] else first


@inline
def _bounds(table: Any, buckets: int, low: int, high: int) -> tuple[int, int]:
    entry = _entry_of(table, buckets, low, high)
    if table[entry + _LOW] != low or table[entry + _HIGH] != high or not table[entry + _WORK]:
        return -SURE, SURE
    return table[entry + _BOUNDS] >> 32, (table[entry + _BOUNDS] & 0xFFFFFFFF) - SURE


@inline
def _remember(
    table: Any, buckets: int, low: int, high: int, least: int, most: int, work: int
) -> None:
    entry = _entry_of(table, buckets, low, high)
    if table[entry + _LOW] == low and table[entry + _HIGH] == high and table[entry + _WORK]:
        least = max(least, table[entry + _BOUNDS] >> 32)
        most = min(most, (table[entry + _BOUNDS] & 0xFFFFFFFF) - SURE)
        work += table[entry + _WORK]
    table[entry + _LOW], table[entry + _HIGH] = low, high
    table[entry + _BOUNDS], table[entry + _WORK] = (least << 32) | (most + SURE), work


@inline
def _for_parent(worth: int, sign: int, scores: bool) -> int:
    """Return what a child's worth is to its parent, for whom the end is one ply further.

    `sign` is 1 if the same player moves again, and otherwise -1.
    """
    if scores:
        return sign * worth
    if worth == 0:
        return 0
    return 1 - worth if worth > 0 else -1 - worth


@inline
def _for_child(threshold: int, sign: int, scores: bool) -> int:
    """Return a child's threshold. With the sign -1, the parent wants the child to miss it."""
    if scores:
        return threshold if sign > 0 else 1 - threshold
    # A win or a loss is one ply nearer for the child, and so one further from 0.
    if threshold > 1:
        return -threshold
    return 2 - threshold if threshold < 0 else 1 - threshold


@inline
def _bring_forward(waiting: Any, first: int, end: int) -> None:
    """Move the best child to the front. Most searches stop too soon for a sort to pay."""
    best = first
    for child in range(first + _CHILD, end, _CHILD):
        if waiting[child + _ORDER] < waiting[best + _ORDER]:
            best = child
    for word in range(_CHILD):
        waiting[first + word], waiting[best + word] = waiting[best + word], waiting[first + word]


@inline
def _expand(game: int, job_at: int, frame: Any, words: int) -> int:
    """Have the game write the moves of a frame's state into the job, and return its status."""
    fields = pointer(job_at)
    for word in range(words):
        pointer(fields[job.ROWS])[word] = frame[word]
    fields[job.STATES_DONE] = fields[job.MOVES_DONE] = 0
    status: int = call(game, job_at)
    return status


@inline
def _child(children: Any, move: int, words: int) -> tuple[int, int]:
    """Return the low and the high word of a child."""
    return children[words * move], children[2 * move + 1] if words == 2 else 0


@functools.cache
def _search_loop(words: int, scores: bool) -> Any:
    """Return the kernel. It only calls the game, so it serves all with states of this width."""

    @kernel
    def search(
        most_nodes: int,
        buckets: int,
        ending_sign: int,
        game: int,
        job_at: int,
        table_at: int,
        frames_at: int,
        waiting_at: int,
        progress_at: int,
    ) -> int:
        table, waiting, progress, fields = (
            pointer(table_at),
            pointer(waiting_at),
            pointer(progress_at),
            pointer(job_at),
        )
        children, movers = pointer(fields[job.CHILDREN]), pointer(fields[job.FIRST_COLUMN])
        hints = pointer(fields[job.SECOND_COLUMN])
        top, nodes, status = progress[_TOP], progress[_NODES], job.FINISHED
        while top >= 0 and nodes < most_nodes:
            frame = pointer(frames_at + 8 * _FRAME * top)
            threshold = frame[_THRESHOLD]
            # 1. Open the top frame: ask the table, and else list the children that it leaves open.
            if frame[_NEXT] == _UNOPENED:
                least, most = _bounds(table, buckets, frame[_LOW], frame[_HIGH])
                is_open = least < threshold <= most
                if is_open and not progress[_IS_EXPANDED]:
                    status = _expand(game, job_at, frame, words)
                    if status != job.FINISHED:
                        progress[_IS_EXPANDED] = 1  # It will be, once Python has settled the job.
                        break
                progress[_IS_EXPANDED] = 0
                nodes += 1
                end = frame[_END]
                frame[_NEXT], frame[_NODES_BEFORE] = end, nodes
                frame[_BEST] = least if least >= threshold else most
                if is_open:
                    count, mover = fields[job.MOVES_DONE], pointer(fields[job.MOVERS])[0]
                    if count > _MOST_WAITING - end // _CHILD or top + 1 == _MOST_PLIES:
                        status = job.FULL
                        break
                    frame[_BEST] = -SURE
                    if not count:
                        ending = pointer(fields[job.ENDINGS])[0]
                        frame[_BEST] = ending * (1 - 2 * mover if scores else ending_sign * SURE)
                        _remember(
                            table, buckets, frame[_LOW], frame[_HIGH], frame[_BEST], frame[_BEST], 1
                        )
                    for move in range(count):
                        low, high = _child(children, move, words)
                        prefetch(table, _bucket_of(buckets, low, high))
                    for move in range(count):
                        low, high = _child(children, move, words)
                        sign = 1 if scores and movers[move] == mover else -1
                        least, most = _bounds(table, buckets, low, high)
                        one, other = (
                            _for_parent(least, sign, scores),
                            _for_parent(most, sign, scores),
                        )
                        if min(one, other) >= threshold:
                            frame[_BEST] = min(one, other)
                            break
                        if max(one, other) < threshold:
                            frame[_BEST] = max(frame[_BEST], one, other)
                            continue
                        waiting[end + _LOW], waiting[end + _HIGH] = low, high
                        waiting[end + _ORDER], waiting[end + _SIGN] = -sign * hints[move], sign
                        end += _CHILD
                    frame[_END] = end

            # 2. If no child has reached the threshold yet, descend into the next.
            best, chosen = frame[_BEST], frame[_NEXT]
            if best < threshold and chosen < frame[_END]:
                _bring_forward(waiting, chosen, frame[_END])
                top += 1
                above = pointer(frames_at + 8 * _FRAME * top)
                above[_LOW], above[_HIGH] = waiting[chosen + _LOW], waiting[chosen + _HIGH]
                above[_THRESHOLD] = _for_child(threshold, waiting[chosen + _SIGN], scores)
                above[_NEXT], above[_END] = _UNOPENED, frame[_END]
                continue
            # 3. Otherwise the frame has its answer. Remember that, and hand it to the parent.
            least, most = (best, SURE) if best >= threshold else (-SURE, best)
            _remember(
                table,
                buckets,
                frame[_LOW],
                frame[_HIGH],
                least,
                most,
                1 + nodes - frame[_NODES_BEFORE],
            )
            top, progress[_ANSWER] = top - 1, best
            if top >= 0:
                below = pointer(frames_at + 8 * _FRAME * top)
                below[_BEST] = max(
                    below[_BEST], _for_parent(best, waiting[below[_NEXT] + _SIGN], scores)
                )
                below[_NEXT] += _CHILD
        progress[_TOP], progress[_NODES] = top, nodes
        return status

    return search
