"""What a game that is compiled for tables has in common with one that is compiled for search.

Python does each state on which the machine code gives up, and checks each that is the first to
reach a branch.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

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
from gridsolve.authoring.compiler.translation import Entry, translate
from gridsolve.authoring.states import to_ints, to_rows
from gridsolve.core.arrays import Words
from gridsolve.errors import BadInput

NARROW, WIDE = 64, 128
"""The bits of the arithmetic. Wide costs about twice the time."""

_MOST_LEFT_TO_PYTHON = {NARROW: 0.01, WIDE: 0.5}
"""The share of the states of some random games on which each may give up."""


class Disagreement(BadInput):
    """Compiled code gave other moves than Python."""


class Batch:
    """A job with its arrays, which must live as long as it does. It is for one thread."""

    def __init__(self, rows: Words, room: int, marks: Words) -> None:
        self.rows = np.ascontiguousarray(rows)
        self.ends, self.first_results, self.second_results = np.empty((3, len(rows)), np.int64)
        self.children = np.empty((room, rows.shape[1]), np.int64)
        self.first_column, self.second_column = np.empty(room, np.int64), np.empty(room, np.int64)
        self._arena = np.empty(ARENA_CELLS, np.int64)
        arrays = [self.rows, self.ends, self.first_results, self.second_results]
        arrays += [self.children, self.first_column, self.second_column, self._arena]
        arguments = [0] * (job.MARKS - job.ARGUMENTS)
        fields = [len(rows), 0, room, 0, *map(job.address_of, arrays), *arguments, *marks]
        self.job = np.array(fields, np.int64)

    @property
    def states_done(self) -> int:
        return int(self.job[job.STATES_DONE])

    def moves_of(self, state: int) -> slice:
        return slice(self.ends[state - 1] if state else 0, self.ends[state])


class CompiledGame(ABC):
    """Threads may share one."""

    def __init__(self, rules: CheckedRules, code: Code, is_worth_keeping: bool) -> None:
        self._rules = rules
        with _compiling():
            self.machine_code = MachineCode(code, is_worth_keeping)
        self._failures_by_status = dict(enumerate(code.failures, FIRST_FAILURE))
        self._checked_marks: Words = np.zeros(len(code.reached), np.int64)
        self.failures = Counter[Failure]()
        """How many states were left to Python, for each cause."""

    def batch(self, rows: Words, room: int) -> Batch:
        return Batch(rows, room, self._checked_marks)

    @abstractmethod
    def check_states(self, rows: Words) -> None:
        """Hold every one of these states against Python. Raises Disagreement."""

    def settle(self, batch: Batch, status: int) -> bool:
        """Do in Python what a batch stopped for. Return False if the next state does not fit."""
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
        return self._do_in_python(batch)

    @abstractmethod
    def _do_in_python(self, batch: Batch) -> bool:
        """Do the next state of a batch. Return False if its moves do not fit."""

    @abstractmethod
    def _check(self, batch: Batch, first: int, end: int) -> None:
        """Hold some states of a batch against Python. Raises Disagreement."""

    def _disagreement(self, state: int) -> Disagreement:
        return Disagreement(
            f"Compiled, {self._rules.name} gives other moves than in Python, from the state "
            f"{state}. Either they depend on more than the state, or this is a fault of gridsolve. "
            "Set `may_compile = False` in the game to run it as Python."
        )


SomeProgram = TypeVar("SomeProgram", bound=CompiledGame)


def narrowest(
    rules: CheckedRules, states: Sequence[int], compile_with: Callable[[int], SomeProgram]
) -> SomeProgram:
    """Compile a game with the fewest bits that serve for these states, or raise NotCompilable.

    The result has agreed with Python on all of them.
    """
    reason = "a number in it has more than 127 bits"
    for bits in (NARROW, WIDE) if rules.words == 1 else (WIDE,):
        try:
            program = compile_with(bits)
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


def translated(rules: CheckedRules, entry: Entry, methods: entries.Methods, bits: int) -> Code:
    """Return an entry in LLVM's language. This finds most obstacles, and takes little time."""
    if not rules.user.may_compile:
        raise NotCompilable("it sets `may_compile` to False")
    with rules.guard, _compiling():  # Reading a constant may run a property of the game's.
        return translate(entry, methods, rules.words, bits)


def methods_of(rules: CheckedRules, bits: int) -> entries.Methods:
    def if_written(name: str) -> entries.Method | None:
        return getattr(rules.user, name) if rules.overrides(name) else None

    value_depends_on_mover = rules.ending == SCORE or len(rules.players) > 2
    return entries.Methods(
        moves=rules.user.moves,
        depth=rules.user.depth,
        canonical=rules.user.canonical,
        to_move=rules.user.to_move if rules.players else None,
        ending=if_written(rules.ending),
        shard_group=if_written("shard_group"),
        bits=min(rules.bits, bits - 1),
        players=len(rules.players),
        passes_turn=rules.passes_turn,
        has_cycles=rules.has_cycles,
        canonical_keeps_mover=rules.overrides("canonical") and value_depends_on_mover,
        ending_range=rules.final_range,
    )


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
