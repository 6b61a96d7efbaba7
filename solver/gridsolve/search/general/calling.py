"""Calls a game from the search's kernel, and has Python step in where the game's code must.

The kernel's setup is a small array with the fields below. Through it the kernel reaches a job, as
authoring/compiler/job.py describes, with room for one state.
"""

import threading
from typing import Any

import numpy as np

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.compiler import job
from gridsolve.authoring.compiler.search_program import (
    Opened,
    PlainOpener,
    new_batch,
    opened_in,
    search_program,
)
from gridsolve.authoring.compiler.translation import Entry
from gridsolve.authoring.states import to_rows
from gridsolve.compiled.jit import inline
from gridsolve.compiled.pointers import call, pointer
from gridsolve.core.arrays import Words
from gridsolve.core.ids import Options

_FUNCTION = 0  # The address of the compiled game, or 0 if it runs as Python.
_JOB = 1  # The address of the job.
_STATE_WORDS = 2
_STATUS = 3  # What the game returned when it last needed Python.
_IS_DONE = 4  # Whether the job holds the results for its state and arguments.
_FIELDS = 5

_ROOM_GROWTH = 8

_compiling = threading.Lock()


class Caller:
    """One thread's way to call one entry of search_entries.py."""

    def __init__(self, rules: CheckedRules, options: Options, entry: Entry) -> None:
        self._rules = rules
        with _compiling:
            self._program = search_program(rules, options, entry)
        self._plain = PlainOpener(rules, options, entry)
        self.setup = np.zeros(_FIELDS, np.int64)
        self.setup[_FUNCTION] = self._program.machine_code.address if self._program else 0
        self.setup[_STATE_WORDS] = rules.words
        self._make_room(job.LEAST_ROOM)

    def help_in_python(self) -> None:
        """Do what the game's last call stopped for, so that the kernel can make it again."""
        if self._program:
            fits = self._program.settle(self._batch, int(self.setup[_STATUS]))
        else:
            fits = self._plain.fill(self._batch)
        if fits:
            self.setup[_IS_DONE] = True
        else:
            self._make_room(_ROOM_GROWTH * int(self._batch.job[job.ROOM]))

    def open(self, state: int, *arguments: int) -> Opened:
        """Call the game from Python, with the hints that the kernel would get."""
        while self._program:
            batch = self._batch
            self.setup[_IS_DONE] = False
            batch.rows[:] = to_rows([state], self._rules.words)
            batch.job[job.ARGUMENTS : job.ARGUMENTS + len(arguments)] = arguments
            batch.job[[job.STATES_DONE, job.MOVES_DONE]] = 0
            self.setup[_STATUS] = self._program.machine_code.run(batch.job)
            if self.setup[_STATUS] != job.FINISHED:
                self.help_in_python()
            if batch.states_done:
                return opened_in(batch)
        return self._plain.open(state, arguments)

    def _make_room(self, room: int) -> None:
        self._batch = new_batch(self._rules, self._program, room)
        self.setup[_JOB] = job.address_of(self._batch.job)
        self.setup[_IS_DONE] = False


@inline
def call_game(setup: Words, low: int, high: int, first_argument: int, second_argument: int) -> bool:
    """Have the game open the state with these two words. Return False if Python must help first."""
    fields = pointer(setup[_JOB])
    state = pointer(fields[job.ROWS])
    is_wide = setup[_STATE_WORDS] == 2
    if setup[_IS_DONE]:
        # Another thread may have answered the frame meanwhile, and then this is a new question.
        setup[_IS_DONE] = False
        is_same_state = state[0] == low and (not is_wide or state[1] == high)
        is_same_question = (
            fields[job.ARGUMENTS] == first_argument and fields[job.ARGUMENTS + 1] == second_argument
        )
        if is_same_state and is_same_question:
            return True

    state[0] = low
    if is_wide:
        state[1] = high
    fields[job.ARGUMENTS] = first_argument
    fields[job.ARGUMENTS + 1] = second_argument
    fields[job.STATES_DONE] = 0
    fields[job.MOVES_DONE] = 0
    if not setup[_FUNCTION]:
        return False
    setup[_STATUS] = call(setup[_FUNCTION], setup[_JOB])
    return bool(setup[_STATUS] == job.FINISHED)


@inline
def returned(setup: Words) -> tuple[int, int, int]:
    """Return the two numbers that the game's last call returned, and how many rows it wrote."""
    fields = pointer(setup[_JOB])
    first, second = pointer(fields[job.FIRST_RESULTS]), pointer(fields[job.SECOND_RESULTS])
    return first[0], second[0], fields[job.MOVES_DONE]


@inline
def written_rows(setup: Words) -> tuple[Any, Any, Any, int]:
    """Return where the rows of the last call lie, for `row_of`."""
    fields = pointer(setup[_JOB])
    columns = pointer(fields[job.FIRST_COLUMN]), pointer(fields[job.SECOND_COLUMN])
    return pointer(fields[job.CHILDREN]), columns[0], columns[1], setup[_STATE_WORDS]


@inline
def row_of(rows: tuple[Any, Any, Any, int], index: int) -> tuple[int, int, int, int]:
    """Return a row: the low and the high word of its state, and its two columns."""
    states, first_column, second_column, words = rows
    high = states[2 * index + 1] if words == 2 else 0
    return states[words * index], high, first_column[index], second_column[index]
