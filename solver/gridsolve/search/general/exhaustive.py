"""Solves all that follows from a few states, in memory. It serves every kind of value."""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.expansion import Expansion, by_depth, places_of
from gridsolve.authoring.probing import unrepeatable
from gridsolve.authoring.valuation import Valuation
from gridsolve.compiled.state_map import MISSING, StateMap
from gridsolve.core.arrays import Words
from gridsolve.core.values import Value
from gridsolve.tables.general import rounds
from gridsolve.tables.general.backup import back_up, final_words

_COMPILED_MOVES_AT_ONCE, _PYTHON_MOVES_AT_ONCE = 1 << 17, 1 << 12
_BYTES_PER_STATE = 180
"""A state is in two hash maps, each of which may be twice too large while it grows."""
_MOVES_PER_STATES_BYTES = 3
"""With cycles, the moves are kept too. This many moves take as much memory as one state."""


class _Batch(NamedTuple):
    """Some states of a game with cycles, and their moves."""

    rows: Words
    words: Words
    counts: Words
    children: Words


class Exhaustive:
    """A retrograde analysis that can pause.

    What it has solved serves later questions, and a question that ran out of time goes on when it
    is asked again.
    """

    def __init__(self, rules: CheckedRules, valuation: Valuation, memory_bytes: int) -> None:
        self._rules, self._valuation, self._expander = rules, valuation, expander_of(rules)
        self._most_states = memory_bytes // (_BYTES_PER_STATE * rules.words)
        self._solved = StateMap(rules.words)
        self._question, self._steps = b"", iter(list[None]())
        self.ran_out_of_memory = False
        """Whether that is what stopped the last question."""

    @property
    def states_solved(self) -> int:
        return self._solved.count

    def compile(self, rows: Words) -> None:
        """Load each kernel, by running it on the moves of any state."""
        expansion, states = next(self._expansions(rows)), StateMap(self._rules.words)
        back_up(self._valuation.backing, *expansion[:3], np.ones(len(expansion.children), np.int64))
        states.put(np.arange(200 * self._rules.words).reshape(200, -1))
        states.get(rows)
        if self._rules.has_cycles:
            # These are two states, of which the first has a move to itself and one to the second.
            rounds.solve_alone(
                np.array([rounds.OPEN, rounds.LOST]), np.array([2, 0]), np.array([-1, 0])
            )

    def values(self, rows: Words, deadline: float) -> list[Value | None]:
        """Return each state's value, or None if the time or the memory ran out."""
        words = self._words(rows, deadline)
        values = np.stack(self._valuation.values_of_words(words), axis=1).tolist()
        return [
            None if word == MISSING else tuple(value)
            for word, value in zip(words.tolist(), values, strict=True)
        ]

    def _words(self, rows: Words, deadline: float) -> Words:
        open_rows = rows[self._solved.get(rows) == MISSING]
        if len(open_rows):
            if rows.tobytes() != self._question:
                if self._solved.count > self._most_states // 2:
                    self._solved, open_rows = StateMap(self._rules.words), rows
                solve = self._solve_with_cycles if self._rules.has_cycles else self._solve
                self._question, self._steps = rows.tobytes(), solve(open_rows)
            try:
                while time.monotonic() < deadline:
                    next(self._steps)
            except StopIteration:
                pass
            except BaseException:
                self._question = b""
                raise
        return self._solved.get(rows)

    def _solve(self, roots: Words) -> Iterator[None]:
        """Discover forward and then solve backward, yielding after each batch.

        Each state is expanded twice, since keeping the moves would take several times the memory.
        """
        seen, waiting, levels = StateMap(self._rules.words), defaultdict[int, list[Words]](list), []

        def arrive(rows: Words, depths: Words) -> None:
            new = seen.put(rows)
            new = new[self._solved.get(rows[new]) == MISSING]
            for depth, part in by_depth(depths[new]):
                waiting[depth].append(rows[new[part]])

        self.ran_out_of_memory = False
        arrive(roots, places_of(self._rules, roots)[0])
        while waiting:
            levels.append(np.concatenate(waiting.pop(min(waiting))))
            for expansion in self._expansions(levels[-1]):
                arrive(expansion.children, expansion.depths)
                if seen.count + self._solved.count > self._most_states:
                    self.ran_out_of_memory = True
                    return
                yield
        for rows in reversed(levels):
            for expansion in self._expansions(rows):
                children, count = self._solved.get(expansion.children), len(expansion.ends)
                if (children == MISSING).any():
                    raise unrepeatable(self._rules)
                self._solved.put(
                    rows[:count], back_up(self._valuation.backing, *expansion[:3], children)
                )
                rows = rows[count:]
                yield

    def _solve_with_cycles(self, roots: Words) -> Iterator[None]:
        """Do as `_solve` does, in rounds. Nothing is known until all that follows has been seen."""
        numbers, backing = StateMap(self._rules.words), self._valuation.backing
        rows = roots[numbers.put(roots)]
        batches: list[_Batch] = []
        moves = 0
        self.ran_out_of_memory = False
        while len(rows):
            new = []
            for expansion in self._expansions(rows):
                children, count = expansion.children, len(expansion.ends)
                words = final_words(backing, expansion, rounds.OPEN)
                counts = np.diff(expansion.ends, prepend=0)
                batches.append(_Batch(rows[:count], words, counts, children.copy()))
                rows = rows[count:]
                new.append(children[numbers.put(children)])
                moves += len(children)
                if numbers.count + moves // _MOVES_PER_STATES_BYTES > self._most_states:
                    self.ran_out_of_memory = True
                    return
                yield
            rows = np.concatenate(new)

        rows, words, counts, children = map(np.concatenate, zip(*batches, strict=True))
        del batches
        numbers.put(rows, rounds.codes_of(words))
        self._solved.put(rows, rounds.solve_alone(words, counts, numbers.get(children)))

    def _expansions(self, rows: Words) -> Iterator[Expansion]:
        is_quick = self._expander.is_compiled or self._expander.by_arrays
        return self._expander.each(
            rows, _COMPILED_MOVES_AT_ONCE if is_quick else _PYTHON_MOVES_AT_ONCE
        )
