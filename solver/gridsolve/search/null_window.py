"""Drives the compiled alpha-beta search from Python.

The kernel answers one kind of question: is a position worth at least some need to its mover? This
module runs it in short bursts, since Python sees Ctrl-C and the clock only between them. A search
can thus be stopped and continued.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gridsolve.core.amounts import MB, format_bytes
from gridsolve.core.arrays import Words
from gridsolve.search.alphabeta import ROW_BITS, loop_for
from gridsolve.search.hooks import Hooks, Setup
from gridsolve.search.searcher import LineTooLong
from gridsolve.search.stack import (
    ANSWER,
    COUNTS_PLIES,
    KEY,
    LAST_OPTION,
    LOG,
    NEED,
    NEEDS_PYTHON,
    NODES,
    NOTE,
    OPEN,
    RANK,
    ROOT,
    ROW,
    STACK_IS_FULL,
    STORES_BOUNDS,
    TOP,
    TRIED,
)
from gridsolve.search.tables import Tables

_SECONDS_PER_BURST = 0.01
_MOST_NODES_PER_BURST = 1 << 16
_STACK_BYTES_ALWAYS_ALLOWED = 16 * MB
_STACK_SHARE = 4
"""Past that, a stack may take one part in so many of what the tables may."""
_NODES_BEFORE_STUDYING = 100_000
"""These are the nodes of all the threads that share the tables."""
_NODES_PER_LESSON = 10_000
"""A lesson is the log of so many nodes. The log has room for as many rows."""


class Problem(NamedTuple):
    """All that the kernel needs to search one game on one board."""

    hooks: Hooks
    setup: Setup
    stack_rows: int
    """The rows that the stack starts with. Only hooks that return STACK_IS_FULL can get more."""
    counts_plies: bool = False
    stores_bounds: bool = True
    help_in_python: Callable[[], None] | None = None
    """This is called when a hook returns NEEDS_PYTHON."""
    study: Callable[[Words], None] | None = None
    """During a long search, this is given the rows that the hooks have logged, to learn from.

    The log takes the end of the stack, so such hooks cannot return STACK_IS_FULL.
    """


class NullWindowSearch:
    """One thread's search, in the kernel's own terms: keys, and values for the player to move."""

    def __init__(self, problem: Problem, tables: Tables) -> None:
        self.problem = problem
        self.tables = tables
        self._advance = loop_for(problem.hooks)
        self._stack: Words = np.zeros(problem.stack_rows * ROW, np.int64)
        self._stack[COUNTS_PLIES] = problem.counts_plies
        self._stack[STORES_BOUNDS] = problem.stores_bounds
        self._paused: tuple[Sequence[int], int] | None = None
        # A user's game may be slow, so bursts start short.
        self._nodes_per_burst = 16
        self._next_lesson = _NODES_PER_LESSON if problem.study else math.inf

    @property
    def nodes(self) -> int:
        """The number of nodes expanded, over all calls."""
        return int(self._stack[NODES])

    def compile(self) -> None:
        """Compile or load the kernels, which the first question would otherwise do."""
        self._advance(self.problem.setup, *self.tables.arrays, self._stack, 0)
        self.tables.compile()
        if self.problem.study:
            self.problem.study(np.empty((0, ROW), np.int64))

    def bound(
        self,
        key: Sequence[int],
        need: int,
        node_limit: float = math.inf,
        deadline: float = math.inf,
        note: int = 0,
    ) -> int | None:
        """Return a lower bound on the value that reaches the need, or an upper one that does not.

        Return None if the limit or the deadline comes first. Asking the same again then goes on
        from where the search stopped. `note` is the NOTE of the root's frame.
        """
        is_resumed = self._paused == (key, need)
        # An interrupted call leaves nothing paused, so the next starts afresh.
        self._paused = None
        if not is_resumed:
            self._push_root(key, need, note)

        last_node = self.nodes + node_limit
        while (answer := self._run_burst(last_node)) <= OPEN:
            if answer == NEEDS_PYTHON:
                assert self.problem.help_in_python
                self.problem.help_in_python()
            elif answer == STACK_IS_FULL:
                self._lengthen_stack()
            if self.nodes >= last_node or time.monotonic() > deadline:
                self._paused = (key, need)
                return None
        return answer

    def child_in_hand(self, key: Sequence[int], need: int) -> list[int] | None:
        """If this question is the paused one, return the key of the child that it was searching."""
        if self._paused != (key, need) or self._stack[TOP] == ROOT:
            return None
        first_word = self._stack[ROOT + TRIED] + KEY
        return [*map(int, self._stack[first_word : first_word + len(key)])]

    def first_options(self, key: Sequence[int], need: int) -> list[list[int]]:
        """Return the rows of a key's options, best first, as a search that knows nothing has them.

        There are none if the question is answered without searching any.
        """
        fresh = NullWindowSearch(self.problem, Tables(self.problem.hooks, 0))
        if fresh.bound(key, need, node_limit=1) is not None:
            return []
        rows = fresh._stack[ROOT + ROW : fresh._stack[ROOT + LAST_OPTION] + ROW]
        return sorted(rows.reshape(-1, ROW).tolist(), key=lambda row: row[RANK])

    def take_log(self, room: int) -> Words:
        """Return the rows that the hooks have logged, and begin a log with room for so many.

        Nothing is logged before the first call.
        """
        first = self.problem.stack_rows * ROW
        logged = self._stack[first : self._stack[LOG]].reshape(-1, ROW).copy()
        if self._stack.size != first + room * ROW:
            self._stack = np.concatenate([self._stack[:first], np.empty(room * ROW, np.int64)])
        self._stack[LOG] = first
        return logged

    def _push_root(self, key: Sequence[int], need: int, note: int) -> None:
        stack = self._stack
        stack[ROOT + KEY : ROOT + KEY + len(key)] = key
        stack[ROOT + NEED] = need
        stack[ROOT + NOTE] = note
        stack[TOP] = ROOT

    def _run_burst(self, last_node: float) -> int:
        """Run the kernel once, up to the last node at most, and return its ANSWER."""
        stack, first_node = self._stack, self.nodes
        length = min(self._nodes_per_burst, self.tables.nodes_until_growth)
        pause_at = math.ceil(min(last_node, first_node + length, self._next_lesson))
        stack[ANSWER] = OPEN
        began = time.monotonic()
        self._advance(self.problem.setup, *self.tables.arrays, stack, pause_at)
        seconds = time.monotonic() - began

        nodes = self.nodes - first_node
        if seconds > 2 * _SECONDS_PER_BURST:
            self._nodes_per_burst = max(1, self._nodes_per_burst // 2)
        elif seconds < _SECONDS_PER_BURST and nodes >= self._nodes_per_burst:
            self._nodes_per_burst = min(2 * self._nodes_per_burst, _MOST_NODES_PER_BURST)
        self.tables.count(nodes)
        if self.problem.study and self.nodes >= self._next_lesson:
            self._next_lesson = self.nodes + _NODES_PER_LESSON
            if self.tables.nodes >= _NODES_BEFORE_STUDYING:
                self.problem.study(self.take_log(_NODES_PER_LESSON))
        return int(stack[ANSWER])

    def _lengthen_stack(self) -> None:
        allowed = max(_STACK_BYTES_ALWAYS_ALLOWED, self.tables.most_bytes // _STACK_SHARE)
        if 2 * self._stack.nbytes > allowed or 2 * self._stack.size > 1 << ROW_BITS:
            raise LineTooLong(
                f"One line of play, with the moves beside it, takes more than the "
                f"{format_bytes(self._stack.nbytes)} that the search has room for. "
                "Allow more with --memory SIZE."
            )
        self._stack = np.concatenate([self._stack, np.zeros_like(self._stack)])
