"""A compiled game.

Python makes the moves where it gives up, and checks the states that are worth checking.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from gridsolve.authoring.checked import SCORE, CheckedRules
from gridsolve.authoring.compiler import entries, job
from gridsolve.authoring.compiler.code import (
    ARENA_CELLS,
    FIRST_FAILURE,
    MOST_STEPS,
    NEVER_ENDS,
    Code,
    Failure,
)
from gridsolve.authoring.compiler.errors import CompilerFault, NotCompilable, TooWide
from gridsolve.authoring.compiler.machine_code import MachineCode
from gridsolve.authoring.compiler.translation import translate
from gridsolve.authoring.expansion import Expansion, expand_plainly
from gridsolve.authoring.probing import probe
from gridsolve.authoring.states import to_ints, to_rows
from gridsolve.core.arrays import Words
from gridsolve.errors import BadInput

NARROW, WIDE = 64, 128
"""The bits of the arithmetic. Wide costs about twice the time."""

_MOST_LEFT_TO_PYTHON = {NARROW: 0.01, WIDE: 0.5}
"""The share of the states of some random games on which each may give up."""

_LEAST_ROOM = 1 << 10
_STATES_PER_SAMPLE = 1 << 17
"""Beside the first state to reach each branch, one in so many is held against Python."""


class Disagreement(BadInput):
    """Compiled code gave other moves than Python."""


def compile_game(rules: CheckedRules, for_search: bool = False) -> "Program":
    """Return a game that has agreed with Python on some random games, or raise NotCompilable."""
    states = probe(rules, rules.starts).states
    reason = "a number in it has more than 127 bits"
    for bits in (NARROW, WIDE) if rules.words == 1 else (WIDE,):
        try:
            program = Program(rules, bits, for_search, is_worth_keeping=True)
            program.check_states(to_rows(states, rules.words))
        except TooWide:
            continue
        except Disagreement:
            raise NotCompilable("compiled, it gives other moves than it does in Python") from None
        if program.failures.total() <= len(states) * _MOST_LEFT_TO_PYTHON[bits]:
            return program
        ((place, why), _), *_ = program.failures.most_common()
        reason = f"most states need Python, since {why}" + (f" at {place}" if place else "")
    raise NotCompilable(reason)


def translated(rules: CheckedRules, bits: int, for_search: bool = False) -> Code:
    """Return a game in LLVM's language. This finds most obstacles, and takes little time."""
    if not rules.user.may_compile:
        raise NotCompilable("it sets `may_compile` to False")
    with rules.guard, _compiling():  # Reading a constant may run a property of the game's.
        methods = _methods_of(rules, bits)
        if not for_search:
            return translate(entries.expand_for_table, methods, rules.words, bits)
        return _translated_for_search(methods, rules.words, bits)


@contextmanager
def _compiling() -> Iterator[None]:
    """A failure of the compiler's own must not keep a game from running as Python."""
    try:
        yield
    except (NotCompilable, TooWide):
        raise
    except Exception as error:
        raise CompilerFault(
            f"the compiler failed with {error!r:.200}, which is a fault of gridsolve"
        ) from error


def _translated_for_search(methods: entries.Methods, words: int, bits: int) -> Code:
    """A hint changes no value, so one that does not compile is left out."""
    try:
        return translate(entries.expand_for_search, methods, words, bits)
    except NotCompilable:
        return translate(entries.expand_for_search, replace(methods, search_hint=None), words, bits)


def _methods_of(rules: CheckedRules, bits: int) -> entries.Methods:
    def if_written(name: str) -> entries.Method | None:
        return getattr(rules.user, name) if rules.overrides(name) else None

    return entries.Methods(
        moves=rules.user.moves,
        depth=rules.user.depth,
        canonical=rules.user.canonical,
        to_move=rules.user.to_move if rules.players else None,
        ending=if_written(rules.ending),
        shard_group=if_written("shard_group"),
        search_hint=if_written("search_hint"),
        bits=min(rules.bits, bits - 1),
        players=len(rules.players),
        passes_turn=rules.passes_turn,
        canonical_keeps_mover=rules.overrides("canonical")
        and (rules.ending == SCORE or len(rules.players) > 2),
        ending_range=rules.final_range,
    )


class Batch:
    """A job with its arrays, which must live as long as it does. It is for one thread."""

    def __init__(self, rows: Words, room: int, marks: Words) -> None:
        self.rows = np.ascontiguousarray(rows)
        self.ends, self.movers, self.endings = np.empty((3, len(rows)), np.int64)
        self.children = np.empty((room, rows.shape[1]), np.int64)
        self.first_column, self.second_column = np.empty(room, np.int64), np.empty(room, np.int64)
        self._arena = np.empty(ARENA_CELLS, np.int64)
        arrays = [self.rows, self.ends, self.movers, self.endings]
        arrays += [self.children, self.first_column, self.second_column, self._arena]
        self.job = np.array([len(rows), 0, room, 0, *map(job.address_of, arrays), *marks], np.int64)

    @property
    def states_done(self) -> int:
        return int(self.job[job.STATES_DONE])

    def moves_of(self, state: int) -> slice:
        return slice(self.ends[state - 1] if state else 0, self.ends[state])


class Program:
    """Threads may share one."""

    def __init__(
        self,
        rules: CheckedRules,
        bits: int,
        for_search: bool = False,
        is_worth_keeping: bool = False,
    ) -> None:
        """Raises NotCompilable or TooWide."""
        self._rules, self._for_search = rules, for_search
        code = translated(rules, bits, for_search)
        with _compiling():
            self.machine_code = MachineCode(code, is_worth_keeping)
        self._failures_by_status = dict(enumerate(code.failures, FIRST_FAILURE))
        self._checked_marks: Words = np.zeros(len(code.reached), np.int64)
        self._states_since_sample = 0
        self._samples = itertools.count()
        self.failures = Counter[Failure]()
        """How many states were left to Python, for each cause."""

    def batch(self, rows: Words, room: int) -> Batch:
        return Batch(rows, room, self._checked_marks)

    def expand(self, rows: Words, room: int) -> Expansion:
        """Return the moves of as many states as fit the room, and of one at least."""
        assert not self._for_search
        batch = self._run(rows, max(room, _LEAST_ROOM))
        states, moves = batch.states_done, int(batch.job[job.MOVES_DONE])
        groups = batch.second_column[: moves if self._rules.overrides("shard_group") else 0]
        by_state = batch.ends[:states], batch.movers[:states], batch.endings[:states]
        return Expansion(*by_state, batch.children[:moves], batch.first_column[:moves], groups)

    def check_states(self, rows: Words) -> None:
        """Hold every one of these states against Python. Raises Disagreement."""
        while len(rows):
            batch = self._run(rows, _LEAST_ROOM)
            self._check(batch, 0, batch.states_done)
            rows = rows[batch.states_done :]

    def settle(self, batch: Batch, status: int) -> bool:
        """Do in Python what a batch stopped for: check a new branch, or expand a state that was
        given up.

        Return False if the moves of the next state do not fit.
        """
        if status == job.FULL:
            return False
        if status == job.NEW_BRANCH:
            reached = batch.job[job.MARKS :].copy()
            try:
                self._check(batch, batch.states_done - 1, batch.states_done)
                self._checked_marks |= reached
            finally:
                batch.job[job.MARKS :] = self._checked_marks
            return True
        failure = self._failures_by_status[status]
        if failure.reason == NEVER_ENDS:
            (state,) = to_ints(batch.rows[batch.states_done :][:1])
            raise BadInput(
                f"The game {self._rules.name} seems never to return, at {failure.place}: "
                f"for the state {state} its loops turned {MOST_STEPS:,} times, which is the limit."
            )
        self.failures[failure] += 1
        return self._expand_in_python(batch)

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

    def _expand_in_python(self, batch: Batch) -> bool:
        """Do the next state of a batch. Return False if its moves do not fit."""
        state, first_move = batch.states_done, int(batch.job[job.MOVES_DONE])
        plain = expand_plainly(self._rules, batch.rows[state : state + 1], 1)
        end = first_move + len(plain.children)
        if end > batch.job[job.ROOM]:
            return False
        batch.ends[state], batch.movers[state], batch.endings[state] = (
            end,
            plain.movers[0],
            plain.endings[0],
        )
        batch.children[first_move:end] = plain.children
        for column, values in zip(
            (batch.first_column, batch.second_column), self._columns(plain), strict=False
        ):
            column[first_move:end] = values
        batch.job[job.STATES_DONE], batch.job[job.MOVES_DONE] = state + 1, end
        return True

    def _columns(self, plain: Expansion) -> list[Words]:
        """Return what Python says that the columns of some moves hold. A hint may be anything."""
        if self._for_search:
            return [np.array([*map(self._rules.mover, to_ints(plain.children))], np.int64)]
        return (
            [plain.depths, plain.groups] if self._rules.overrides("shard_group") else [plain.depths]
        )

    def _check_a_sample(self, batch: Batch) -> None:
        self._states_since_sample += batch.states_done
        if self._states_since_sample >= _STATES_PER_SAMPLE:
            self._states_since_sample = 0
            state = int(np.random.default_rng(next(self._samples)).integers(batch.states_done))
            self._check(batch, state, state + 1)

    def _check(self, batch: Batch, first: int, end: int) -> None:
        """Hold some states of a batch against Python."""
        while first < end:
            plain = expand_plainly(self._rules, batch.rows[first:end], 1 << 62)
            states = slice(first, first + len(plain.ends))
            moves = slice(batch.moves_of(first).start, batch.ends[states][-1])
            compiled = [
                batch.ends[states] - moves.start,
                batch.movers[states],
                batch.endings[states],
            ]
            compiled += [
                batch.children[moves],
                batch.first_column[moves],
                batch.second_column[moves],
            ]
            expected = [
                plain.ends,
                plain.movers,
                plain.endings,
                plain.children,
                *self._columns(plain),
            ]
            if not all(map(np.array_equal, expected, compiled)):
                raise Disagreement(
                    f"Compiled, {self._rules.name} gives other moves than in Python, "
                    "from the state "
                    f"{to_ints(batch.rows[states])[0]}. "
                    "Either they depend on more than the state, or this is "
                    "a fault of gridsolve. Set `may_compile = False` in the game to run it as "
                    "Python."
                )
            first = states.stop
