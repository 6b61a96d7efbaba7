"""A game that is compiled for tables. It makes the moves of many states at once."""

import functools
import itertools

import numpy as np

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.compiler import entries, job
from gridsolve.authoring.compiler.code import Code
from gridsolve.authoring.compiler.compiled import (
    Batch,
    CompiledGame,
    methods_of,
    narrowest,
    translated,
)
from gridsolve.authoring.expansion import Expansion, expand_plainly
from gridsolve.authoring.probing import probe
from gridsolve.authoring.states import to_ints
from gridsolve.core.arrays import Words

_STATES_PER_SAMPLE = 1 << 17
"""Beside the first state to reach each branch, one in so many is held against Python."""


def compile_game(rules: CheckedRules) -> "Program":
    """Return a game that has agreed with Python on some random games, or raise NotCompilable."""
    states = probe(rules, rules.starts).states
    return narrowest(rules, states, functools.partial(Program, rules, is_worth_keeping=True))


def translated_for_tables(rules: CheckedRules, bits: int) -> Code:
    return translated(rules, entries.expand_for_table, methods_of(rules, bits), bits)


class Program(CompiledGame):
    def __init__(self, rules: CheckedRules, bits: int, is_worth_keeping: bool = False) -> None:
        """Raises NotCompilable or TooWide."""
        super().__init__(rules, translated_for_tables(rules, bits), is_worth_keeping)
        self._has_groups = rules.overrides("shard_group")
        self._states_since_sample = 0
        self._samples = itertools.count()

    def expand(self, rows: Words, room: int) -> Expansion:
        """Return the moves of as many states as fit the room, and of one at least."""
        batch = self._run(rows, max(room, job.LEAST_ROOM))
        return self._expansion(batch, 0, batch.states_done)

    def check_states(self, rows: Words) -> None:
        while len(rows):
            batch = self._run(rows, job.LEAST_ROOM)
            self._check(batch, 0, batch.states_done)
            rows = rows[batch.states_done :]

    def _run(self, rows: Words, room: int) -> Batch:
        """Return a batch in which at least the first state is done."""
        batch = self.batch(rows[:room], room)
        while (status := self.machine_code.run(batch.job)) not in (job.FINISHED, job.PAUSED):
            if not self.settle(batch, status):
                break
        if not batch.states_done:
            return self._run(rows[:1], 8 * room)
        self._check_a_sample(batch)
        return batch

    def _expansion(self, batch: Batch, first: int, end: int) -> Expansion:
        """Return the moves of some states of a batch, which are done."""
        states = slice(first, end)
        moves = slice(batch.moves_of(first).start, batch.ends[end - 1])
        return Expansion(
            ends=batch.ends[states] - moves.start,
            movers=batch.first_results[states],
            endings=batch.second_results[states],
            children=batch.children[moves],
            depths=batch.first_column[moves],
            groups=batch.second_column[moves if self._has_groups else slice(0)],
        )

    def _do_in_python(self, batch: Batch) -> bool:
        state, first_move = batch.states_done, int(batch.job[job.MOVES_DONE])
        plain = expand_plainly(self._rules, batch.rows[state : state + 1], 1)
        end = first_move + len(plain.children)
        if end > batch.job[job.ROOM]:
            return False
        batch.ends[state] = end
        batch.first_results[state] = plain.movers[0]
        batch.second_results[state] = plain.endings[0]
        batch.children[first_move:end] = plain.children
        batch.first_column[first_move:end] = plain.depths
        if self._has_groups:
            batch.second_column[first_move:end] = plain.groups
        batch.job[job.STATES_DONE], batch.job[job.MOVES_DONE] = state + 1, end
        return True

    def _check_a_sample(self, batch: Batch) -> None:
        self._states_since_sample += batch.states_done
        if self._states_since_sample >= _STATES_PER_SAMPLE:
            self._states_since_sample = 0
            state = int(np.random.default_rng(next(self._samples)).integers(batch.states_done))
            self._check(batch, state, state + 1)

    def _check(self, batch: Batch, first: int, end: int) -> None:
        while first < end:
            plain = expand_plainly(self._rules, batch.rows[first:end], 1 << 62)
            after = first + len(plain.ends)
            if not all(map(np.array_equal, plain, self._expansion(batch, first, after))):
                raise self._disagreement(to_ints(batch.rows[first:after])[0])
            first = after
