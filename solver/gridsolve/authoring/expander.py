"""Chooses how a game's moves are made: compiled if that is worth the wait, or as Python."""

import functools
import logging
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.compiler.errors import NotCompilable
from gridsolve.authoring.expansion import Expansion, expand_by_arrays, expand_plainly
from gridsolve.core.arrays import Words

if TYPE_CHECKING:
    from gridsolve.authoring.compiler.program import Program

WORTH_COMPILING_MOVES = 30_000
_log = logging.getLogger("gridsolve")


class Expander:
    """Makes the moves of many states. Threads may share one.

    Each way gives the same moves, so each process chooses for itself.
    """

    def __init__(self, rules: CheckedRules) -> None:
        self._rules = rules
        self._moves_made = 0
        self._program: Program | None = None
        self._choosing = threading.Lock()
        self._was_translated = False
        self.obstacle: str | None = None
        """Why the game cannot be compiled, once that is known."""
        self.by_arrays = rules.words == 1 and rules.overrides("expand")

    def each(self, rows: Words, room: int) -> Iterator[Expansion]:
        """Yield the moves of all these states, about `room` at a time."""
        while len(rows):
            left = WORTH_COMPILING_MOVES - self._moves_made
            program = self._program if left > 0 else self._program or self.program()
            if program:
                expansion = program.expand(rows, room)
            else:
                expand = expand_by_arrays if self.by_arrays else expand_plainly
                expansion = expand(self._rules, rows, min(room, left) if left > 0 else room)
            self._moves_made += len(expansion.children)
            rows = rows[len(expansion.ends) :]
            yield expansion

    @property
    def is_compiled(self) -> bool:
        return self._program is not None

    def program(self) -> "Program | None":
        """Compile the game, or log why that cannot be done and return None."""
        with self._choosing:
            if self._program is None and self.obstacle is None:
                from gridsolve.authoring.compiler.program import compile_game

                try:
                    self._program = compile_game(self._rules)
                except NotCompilable as error:
                    self._give_up(error)
        return self._program

    def report_obstacle(self) -> None:
        """Log why a user's game cannot be compiled, even on a size too small to need it."""
        with self._choosing:
            if self._was_translated or self._program or self.obstacle or not self._rules.id.file:
                return
            from gridsolve.authoring.compiler.compiled import WIDE
            from gridsolve.authoring.compiler.program import translated_for_tables

            self._was_translated = True
            try:
                translated_for_tables(self._rules, WIDE)
            except NotCompilable as error:
                self._give_up(error)

    def _give_up(self, error: NotCompilable) -> None:
        self.obstacle = str(error)
        way = "by its own `expand`" if self.by_arrays else "as Python"
        _log.warning("%s is not compiled, and runs %s: %s.", self._rules.name, way, error)


@functools.lru_cache(maxsize=16)
def expander_of(rules: CheckedRules) -> Expander:
    return Expander(rules)
