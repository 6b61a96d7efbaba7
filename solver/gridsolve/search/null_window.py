"""Runs the alpha-beta kernel in short bursts, and narrows a share by asking it again and again."""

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
_FIRST_TRY, _LOOSE_BOUNDS = 0.1, 0.2
"""By which parts of its time `narrow` ends its first two stages."""


class Problem(NamedTuple):
    """One game on one board."""

    rules: SearchRules
    setup: Words
    """What the rules make their geometry from."""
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
        region_bytes = min(table_bytes // 2, _MOST_REGION_BYTES)
        return cls(allocate(table_bytes - region_bytes), allocate(region_bytes))


class Root(NamedTuple):
    """A state that is ready to be searched."""

    words: list[int]
    gain: int
    """What the other player banked on the way to it."""
    pot: int
    share: int
    """The estimate, in fractions of a point."""
    rank: int


class NullWindowSearch:
    """One thread's search, in the kernel's own terms: states, and shares of their pots."""

    def __init__(self, problem: Problem, tables: Tables) -> None:
        self.problem, self.tables = problem, tables
        self._kernels = kernels_for(problem.rules)
        self._stack = new_stack(problem.most_plies, problem.most_moves)
        self._paused: tuple[list[int], int] | None = None

    @property
    def nodes(self) -> int:
        return int(self._stack[NODES])

    @contextmanager
    def logging(self, most_frames: int) -> Iterator[list[Words]]:
        """For training. At the end the list gets one array: the frames that were refuted meanwhile."""
        plain, logged = self._stack, list[Words]()
        self._stack = np.concatenate([plain, np.empty(most_frames * ROW, np.int64)])
        self._stack[LOG] = plain.size
        try:
            yield logged
            logged.append(self._stack[plain.size : self._stack[LOG]])
        finally:
            self._stack, self._paused = plain, None

    def root_after(self, before: State, need: int = 0) -> Root:
        """The state once the mover of `before` has waited, which banks all that needs no move.

        Its rank is for their taking `need` points.
        """
        count = self.problem.mask_words
        masks = (
            to_words(before.mine, count)
            + to_words(before.theirs, count)
            + to_words(before.free, count)
        )
        words = np.array((before.flags, *masks), np.int64)
        settled = self._kernels.settle(self.problem.setup, self.problem.weights, words, need)
        return Root(words.tolist(), *settled)

    def bound(
        self, root: Root, need: int, node_limit: float = math.inf, deadline: float = math.inf
    ) -> int | None:
        """A lower bound on the mover's share that reaches the need, or an upper one that does not. None at a limit.

        Asking the same again goes on from where the search stopped.
        """
        if not 0 < need <= root.pot:
            return 0 if need <= 0 else root.pot
        # An interrupted call leaves nothing paused, so the next starts afresh.
        stack, paused, self._paused = self._stack, self._paused, None
        if paused != (root.words, need):
            stack[ROOT + STATE : ROOT + STATE + len(root.words)] = root.words
            stack[ROOT + NEED], stack[ROOT + OUTLOOK] = need, root.share - (need - 1) * POINT
            stack[TOP], stack[SHARE] = ROOT, OPEN
        last = self.nodes + node_limit
        while True:
            pause = int(min(last, self.nodes + _NODES_PER_BURST))
            self._kernels.advance(
                self.problem.setup, self.problem.weights, *self.tables, stack, pause
            )
            if stack[SHARE] != OPEN:
                return int(stack[SHARE])
            if self.nodes >= last or time.monotonic() > deadline:
                self._paused = root.words, need
                return None

    def narrow(
        self, root: Root, low: int, high: int, guess: int, deadline: float
    ) -> tuple[int, int]:
        """Bounds on the mover's share, which meet unless the deadline comes first.

        The questions nearest the share are the dearest. So if they take long, a little time goes to looser bounds.
        """
        now = time.monotonic()
        for part, from_outside in ((_FIRST_TRY, False), (_LOOSE_BOUNDS, True), (1, False)):
            while low < high:
                need = min(max(guess, low + 1), high)
                if from_outside:
                    need = (
                        (low + need + 1) // 2
                        if need - low > high - need
                        else (need + high + 1) // 2
                    )
                share = self.bound(root, need, deadline=now + part * (deadline - now))
                if share is None:
                    break
                low, high = (share, high) if share >= need else (low, share)
            if time.monotonic() > deadline:
                break
        return low, high
