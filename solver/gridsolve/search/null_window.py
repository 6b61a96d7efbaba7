"""Drives the compiled alpha-beta search from Python.

The kernel answers one kind of question, with a null window: does the mover's share of the pot reach
a need? This module runs it in short bursts, so that it can be stopped and continued. It finds an
exact share by asking such questions until the lower and upper bounds meet, as MTD(f) does.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from gridsolve.compiled.wide import to_words
from gridsolve.search.alphabeta import kernels_for
from gridsolve.search.network import POINT, Weights
from gridsolve.search.stack import (
    LOG,
    NEED,
    NODES,
    OPEN,
    OUTLOOK,
    ROOT,
    ROW,
    SHARE,
    STATE,
    TOP,
    new_stack,
)
from gridsolve.search.state import SearchRules, State, Words
from gridsolve.search.transpositions import allocate

_MOST_REGION_BYTES = 4 << 30
_NODES_PER_BURST = 4_000
"""Python sees Ctrl-C and the clock only between calls of the kernel."""
_FIRST_TRY = 0.1
"""The fraction of its time by which `narrow` ends its first try at the exact share."""
_LOOSE_BOUNDS = 0.2
"""The fraction of its time by which `narrow` ends its search for loose bounds."""


class Problem(NamedTuple):
    """All that the kernel needs to search one game on one board."""

    rules: SearchRules
    setup: Words
    """The array from which the rules read their geometry."""
    mask_words: int
    weights: Weights
    most_plies: int
    most_moves: int


class Tables(NamedTuple):
    """What searches of one problem have learnt. Any number of threads may share it."""

    transpositions: Words
    regions: Words

    @classmethod
    def of_size(cls, table_bytes: int) -> "Tables":
        """Return empty tables that take this much memory together."""
        region_bytes = min(table_bytes // 2, _MOST_REGION_BYTES)
        return cls(allocate(table_bytes - region_bytes), allocate(region_bytes))


class Root(NamedTuple):
    """A state that is ready to be searched."""

    words: list[int]
    gain: int
    """What the other player banked on the way to it."""
    pot: int
    share: int
    """The mover's estimated share, in units of 1 / POINT."""
    rank: int
    """Among the successors of one position, the one of least rank is best searched first."""


class NullWindowSearch:
    """One thread's search, in the kernel's own terms: states, and shares of their pots."""

    def __init__(self, problem: Problem, tables: Tables) -> None:
        self.problem, self.tables = problem, tables
        self._kernels = kernels_for(problem.rules)
        self._stack = new_stack(problem.most_plies, problem.most_moves)
        self._paused: tuple[list[int], int] | None = None

    @property
    def nodes(self) -> int:
        """The number of nodes expanded, over all calls."""
        return int(self._stack[NODES])

    @contextmanager
    def logging(self, most_frames: int) -> Iterator[list[Words]]:
        """Log the frames that are refuted within the block, to train the network on them.

        The list that is yielded gets one array of those frames when the block ends.
        """
        plain = self._stack
        logged: list[Words] = []
        self._stack = np.concatenate([plain, np.empty(most_frames * ROW, np.int64)])
        self._stack[LOG] = plain.size
        try:
            yield logged
            logged.append(self._stack[plain.size : self._stack[LOG]])
        finally:
            self._stack = plain
            self._paused = None

    def root_after(self, before: State, need: int = 0) -> Root:
        """Return the state after the mover of `before` waits, which banks all that needs no move.

        Its rank is for that player's taking `need` points.
        """
        problem = self.problem
        numbers = [before.flags]
        for mask in (before.mine, before.theirs, before.free):
            numbers += to_words(mask, problem.mask_words)
        words = np.array(numbers, np.int64)
        gain, pot, share, rank = self._kernels.prepare_root(
            problem.setup, problem.weights, words, need
        )
        return Root(words.tolist(), gain, pot, share, rank)

    def bound(
        self, root: Root, need: int, node_limit: float = math.inf, deadline: float = math.inf
    ) -> int | None:
        """Return a lower bound on the share that reaches the need, or an upper one that does not.

        Return None if the limit or the deadline comes first. Asking the same again then goes on
        from where the search stopped.
        """
        if need <= 0:
            return 0
        if need > root.pot:
            return root.pot

        is_resumed = self._paused == (root.words, need)
        # An interrupted call leaves nothing paused, so the next starts afresh.
        self._paused = None
        if not is_resumed:
            self._push_root(root, need)

        problem, stack = self.problem, self._stack
        last_node = self.nodes + node_limit
        while True:
            pause_at = int(min(last_node, self.nodes + _NODES_PER_BURST))
            self._kernels.advance(problem.setup, problem.weights, *self.tables, stack, pause_at)
            if stack[SHARE] != OPEN:
                return int(stack[SHARE])
            if self.nodes >= last_node or time.monotonic() > deadline:
                self._paused = (root.words, need)
                return None

    def narrow(
        self, root: Root, lower: int, upper: int, guess: int, deadline: float
    ) -> tuple[int, int]:
        """Tighten bounds on the mover's share until they meet, or until the deadline.

        The questions nearest the share cost the most. So if a first try at those takes long, a
        little time goes to looser bounds, and only then the rest to the exact share.
        """
        start = time.monotonic()
        for fraction, is_loose in ((_FIRST_TRY, False), (_LOOSE_BOUNDS, True), (1, False)):
            stage_deadline = start + fraction * (deadline - start)
            while lower < upper:
                need = _next_need(lower, upper, guess, is_loose)
                share = self.bound(root, need, deadline=stage_deadline)
                if share is None:
                    break
                if share >= need:
                    lower = share
                else:
                    upper = share
            if time.monotonic() > deadline:
                break
        return lower, upper

    def _push_root(self, root: Root, need: int) -> None:
        """Set the stack up to ask whether the player to move can score `need` more points."""
        stack = self._stack
        stack[ROOT + STATE : ROOT + STATE + len(root.words)] = root.words
        stack[ROOT + NEED] = need
        # The outlook is how far the estimated share exceeds the most that would miss the need.
        most_that_misses = (need - 1) * POINT
        stack[ROOT + OUTLOOK] = root.share - most_that_misses
        stack[TOP] = ROOT
        stack[SHARE] = OPEN


def _next_need(lower: int, upper: int, guess: int, is_loose: bool) -> int:
    """Return a need whose answer tightens one of the bounds.

    It is the one nearest the guess, or for a loose bound halfway from there to the farther bound.
    """
    nearest = min(max(guess, lower + 1), upper)
    if not is_loose:
        return nearest
    if nearest - lower > upper - nearest:
        return (lower + nearest + 1) // 2
    return (nearest + upper + 1) // 2
