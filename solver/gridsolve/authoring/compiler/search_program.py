"""A game as a search calls it: compiled if it can be, and as Python wherever it must be."""

import functools
import itertools
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gridsolve.authoring.checked import SCORE, CheckedRules
from gridsolve.authoring.compiler import job
from gridsolve.authoring.compiler.compiled import (
    Batch,
    CompiledGame,
    methods_of,
    narrowest,
    translated,
)
from gridsolve.authoring.compiler.errors import NotCompilable
from gridsolve.authoring.compiler.search_entries import SearchMethods, open_position, open_sum
from gridsolve.authoring.compiler.translation import Entry
from gridsolve.authoring.expansion import expand_plainly
from gridsolve.authoring.probing import probe
from gridsolve.authoring.shortcuts import Shortcuts
from gridsolve.authoring.states import MOST_BITS, to_ints, to_rows
from gridsolve.core.arrays import Words
from gridsolve.core.ids import Options
from gridsolve.core.search_values import SOME_WIN, SURE

_TRIAL_ARGUMENTS: dict[Entry, list[tuple[int, ...]]] = {
    open_position: [(SOME_WIN,), (SURE // 2,), (-SURE // 2,)],
    open_sum: [(0, 1), (1, 1), (0, 0)],
}
"""The questions on which a program is held against Python."""
_TRIAL_STATES = 60

_log = logging.getLogger("gridsolve")


class Opened(NamedTuple):
    """What an entry of search_entries.py returns for one state, and the rows that it writes."""

    number: int
    is_answered: int
    rows: list[tuple[int, int, int]]


class PlainOpener:
    """Runs an entry as Python, with each of the game's results checked."""

    def __init__(self, rules: CheckedRules, options: Options, entry: Entry) -> None:
        self._rules = rules
        self._entry = entry
        self._with_hints = _checked_methods(rules, options)
        self._without_hints = replace(self._with_hints, search_hint=lambda state: 0)

    def open(self, state: int, arguments: Sequence[int], with_hints: bool = True) -> Opened:
        methods = self._with_hints if with_hints else self._without_hints
        rows: list[tuple[int, int, int]] = []
        with self._rules.guard:
            try:
                returned = self._entry(methods, state, lambda *row: rows.append(row), *arguments)
            except ValueError:
                # The entry only gives up at a wrong depth or turn. This names the mistake.
                expand_plainly(self._rules, to_rows([state], self._rules.words), 1)
                raise
        return Opened(*returned, rows)

    def fill(self, batch: Batch) -> bool:
        """Do the one state of a batch. Return False if its rows do not fit."""
        (state,) = to_ints(batch.rows)
        opened = self.open(state, arguments_in(batch, self._entry))
        count = len(opened.rows)
        if count > batch.job[job.ROOM]:
            return False
        if count:
            children, first_column, second_column = zip(*opened.rows, strict=True)
            batch.children[:count] = to_rows(children, self._rules.words)
            batch.first_column[:count], batch.second_column[:count] = first_column, second_column
        batch.first_results[0], batch.second_results[0] = opened.number, opened.is_answered
        batch.ends[0] = batch.job[job.MOVES_DONE] = count
        batch.job[job.STATES_DONE] = 1
        return True


class SearchProgram(CompiledGame):
    """One entry of search_entries.py, compiled. Its batches have one state."""

    def __init__(self, rules: CheckedRules, options: Options, entry: Entry, bits: int) -> None:
        """Raises NotCompilable or TooWide."""
        methods = _methods_to_compile(rules, options, bits)
        try:
            code = translated(rules, entry, methods, bits)
        except NotCompilable:
            if not methods.search_hint:
                raise
            # A hint changes no value, so one that does not compile is left out.
            code = translated(rules, entry, replace(methods, search_hint=None), bits)
        super().__init__(rules, code, is_worth_keeping=True)
        self._entry = entry
        self._plain = PlainOpener(rules, options, entry)

    def check_states(self, rows: Words) -> None:
        """The states take turns with the trial questions."""
        questions = itertools.cycle(_TRIAL_ARGUMENTS[self._entry])
        for row, arguments in zip(rows, questions, strict=False):
            batch, status = self._ask(row, arguments)
            if status == job.FINISHED:
                self._compare(batch)
            else:
                self.settle(batch, status)

    def _do_in_python(self, batch: Batch) -> bool:
        return self._plain.fill(batch)

    def _check(self, batch: Batch, first: int, end: int) -> None:
        """Hold the state against Python on its own question, and on every trial question.

        One question may run the game's moves and then be answered without a look at them.
        """
        self._compare(batch)
        for arguments in _TRIAL_ARGUMENTS[self._entry]:
            trial, _ = self._ask(batch.rows[0], arguments)
            if trial.states_done:
                self._compare(trial)

    def _ask(self, row: Words, arguments: Sequence[int]) -> tuple[Batch, int]:
        """Run the machine code on one state. Return the batch and its status."""
        batch = self.batch(row[np.newaxis].copy(), job.LEAST_ROOM)
        batch.job[job.ARGUMENTS : job.ARGUMENTS + len(arguments)] = arguments
        return batch, self.machine_code.run(batch.job)

    def _compare(self, batch: Batch) -> None:
        """Raise Disagreement unless Python gives the same results. The hints may be anything."""
        (state,) = to_ints(batch.rows)
        plain = self._plain.open(state, arguments_in(batch, self._entry), with_hints=False)
        compiled = opened_in(batch)
        if plain[:2] != compiled[:2] or _without_hints(plain) != _without_hints(compiled):
            raise self._disagreement(state)


@functools.lru_cache(maxsize=16)
def search_program(rules: CheckedRules, options: Options, entry: Entry) -> SearchProgram | None:
    """Compile an entry for a game, or log why that cannot be done and return None."""
    states = probe(rules, rules.starts).states
    chosen = states[:: 1 + len(states) // _TRIAL_STATES]
    try:
        return narrowest(rules, chosen, functools.partial(SearchProgram, rules, options, entry))
    except NotCompilable as error:
        _log.warning("%s is not compiled, and is searched as Python: %s.", rules.name, error)
        return None


def new_batch(rules: CheckedRules, program: SearchProgram | None, room: int) -> Batch:
    rows = np.zeros((1, rules.words), np.int64)
    return program.batch(rows, room) if program else Batch(rows, room, np.zeros(0, np.int64))


def arguments_in(batch: Batch, entry: Entry) -> list[int]:
    arguments: list[int] = batch.job[job.ARGUMENTS :][: job.arguments_of(entry)].tolist()
    return arguments


def opened_in(batch: Batch) -> Opened:
    """Read the results of a batch whose one state is done."""
    count = batch.ends[0]
    columns = batch.first_column[:count].tolist(), batch.second_column[:count].tolist()
    rows = list(zip(to_ints(batch.children[:count]), *columns, strict=True))
    return Opened(int(batch.first_results[0]), int(batch.second_results[0]), rows)


def _without_hints(opened: Opened) -> list[tuple[int, int]]:
    return [row[:2] for row in opened.rows]


def _methods_to_compile(rules: CheckedRules, options: Options, bits: int) -> SearchMethods:
    shortcuts, user = Shortcuts(rules, options), rules.user
    # If the last move decides, the parity of a game's length says who wins it.
    soonest_win = soonest_loss = 1
    if not rules.overrides(rules.ending):
        soonest_win, soonest_loss = (2, 1) if options.misere else (1, 2)
    return SearchMethods(
        **vars(methods_of(rules, bits)),
        bounds=user.bounds if shortcuts.has_bounds else None,
        plies_bounds=user.plies_bounds if shortcuts.has_plies_bounds else None,
        search_moves=user.search_moves if shortcuts.has_search_moves else None,
        parts=user.parts if shortcuts.has_parts else None,
        search_hint=user.search_hint if shortcuts.has_hint else None,
        search_moves_keep_plies=shortcuts.keeps_plies,
        scores=rules.ending == SCORE,
        misere=options.misere,
        soonest_win=soonest_win,
        soonest_loss=soonest_loss,
    )


def _checked_methods(rules: CheckedRules, options: Options) -> SearchMethods:
    """Return the same methods, but such that a bad result raises an error which explains it."""
    shortcuts = Shortcuts(rules, options)
    raw = _methods_to_compile(rules, options, MOST_BITS + 1)
    return replace(
        raw,
        moves=rules.moves,
        depth=lambda state: rules.depths([state])[0],
        canonical=lambda state: rules.canonical([state], rules.bits)[0],
        to_move=raw.to_move and (lambda state: rules.movers([state])[0]),
        ending=raw.ending and (lambda state: rules.finals([state])[0]),
        bounds=raw.bounds and shortcuts.bounds,
        plies_bounds=raw.plies_bounds and shortcuts.plies_bounds,
        search_moves=raw.search_moves and shortcuts.search_moves,
        parts=raw.parts and shortcuts.parts,
        search_hint=raw.search_hint and shortcuts.hint,
    )
