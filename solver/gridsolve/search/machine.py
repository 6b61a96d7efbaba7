"""Owns the kernel's memory and runs it in short bursts."""

import math

from gridsolve.search import alphabeta, table
from gridsolve.search.stack import NEED, NODES, OPEN, OUTLOOK, ROOT, SHARE, TOP, new_stack
from gridsolve.search.state import Grid, State
from gridsolve.search.weights import POINT, Weights

_MOST_REGION_BYTES = 1 << 30
_NODES_PER_BURST = 20_000
"""Python sees Ctrl-C only between calls of the kernel."""


class Machine:
    """A search in the kernel's own terms: states, and shares of their pots."""

    def __init__(self, grid: Grid, weights: Weights, table_bytes: int) -> None:
        region_bytes = min(table_bytes // 4, _MOST_REGION_BYTES) if grid.articulated else 0
        self.grid, self.weights = grid, weights.packed()
        self.table = table.allocate(table_bytes - region_bytes)
        self.stack = new_stack()
        self._regions = table.allocate(region_bytes)
        self._paused: tuple[State, int] | None = None

    @property
    def nodes(self) -> int:
        return int(self.stack[0, NODES])

    def can_take(self, state: State, need: int, guess: int, node_limit: int | None = None) -> bool | None:
        """Whether the mover's share reaches `need`, or None at the limit. `guess` is the share's estimate."""
        need = min(max(need, 0), table.UNBOUNDED)
        # An interrupted call leaves nothing paused, so the next starts afresh.
        stack, paused, self._paused = self.stack, self._paused, None
        if paused != (state, need):
            stack[ROOT, : NEED + 1] = (*state, need)
            stack[ROOT, OUTLOOK] = guess - (need - 1) * POINT
            stack[0, TOP], stack[0, SHARE] = ROOT, OPEN
        last = math.inf if node_limit is None else self.nodes + node_limit
        while True:
            pause = int(min(last, self.nodes + _NODES_PER_BURST))
            alphabeta.advance(self.grid, self.weights, self.table, self._regions, stack, pause)
            if stack[0, SHARE] != OPEN:
                return bool(stack[0, SHARE] >= need)
            if self.nodes >= last:
                self._paused = state, need
                return None
