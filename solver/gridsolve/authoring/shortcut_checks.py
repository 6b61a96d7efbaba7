"""Holds a game's `canonical` and its search's shortcuts against true values.

Every job first does so by brute force, on the endings of some random games. The built-in games are
checked by the tests instead.
"""

import functools
import operator
from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

from gridsolve.authoring.checked import SCORE, CheckedRules
from gridsolve.authoring.probing import probe
from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.shortcuts import Shortcuts
from gridsolve.authoring.states import to_ints
from gridsolve.core.brute_force import BruteForce
from gridsolve.core.ids import Options
from gridsolve.core.kinds import DRAW
from gridsolve.core.text import counted, signed
from gridsolve.core.values import Value
from gridsolve.errors import BadInput

_GAMES, _LONGEST_GAME = 30, 500
_MOVES_PER_QUESTION, _MOVES_IN_ALL = 1000, 8000
_RESULTS = {1: "wins", 0: "draws", -1: "loses"}

TrueValue = Callable[[int], Value | None]
"""Gives the value of a state, or None if it is out of reach."""


@functools.lru_cache(maxsize=16)
def check_shortcuts(checked: CheckedRules, options: Options, start: int | None = None) -> None:
    """Raise BadInput if a shortcut changes the value of a state late in some random game.

    The values are those of the kind of play that was asked for, since a state may stand for another
    in normal play and not in misère play.
    """
    if not checked.id.file:
        return
    shortcuts = Shortcuts(checked, options)
    if not shortcuts.can_be_false and not checked.overrides("canonical"):
        return
    probe(checked, checked.starts)  # Plainer mistakes get plainer messages.
    rules = GeneralRuleset(checked, options_for_checking(shortcuts, options))
    solved: list[Played] = []
    brute_force = BruteForce(rules, _MOVES_PER_QUESTION, on_solved=solved.append)
    lines = []
    for line in _random_games(rules, start):
        lines.append(line)
        _check_canonical(rules, brute_force, line)
        if brute_force.moves_made > _MOVES_IN_ALL:
            break

    def true_value(state: int) -> Value | None:
        if brute_force.moves_made > 2 * _MOVES_IN_ALL:
            return brute_force.known.get(state)
        return brute_force.value(Played(state, state))

    if shortcuts.can_be_false:
        check = ShortcutCheck(rules, shortcuts, true_value)
        # This also meets the states that checking adds, such as parts.
        for position in solved:
            check.hold(position.state)
        for line in lines:
            for position in line:
                check.hold_form(position.state)


def options_for_checking(shortcuts: Shortcuts, options: Options) -> Options:
    """Return the options under which values say all that the shortcuts rely on."""
    return Options(grundy=True) if shortcuts.has_parts else options


def _random_games(rules: GeneralRuleset, start: int | None) -> Iterator[list[Played]]:
    random = Random(0)
    for _ in range(_GAMES):
        first = random.choice(rules.checked.starts) if start is None else start
        line = list(islice(rules.playout(random, Played(first, first)), _LONGEST_GAME))
        yield line
        if len(line) == _LONGEST_GAME:
            return


def _check_canonical(rules: GeneralRuleset, brute_force: BruteForce, line: list[Played]) -> None:
    """Go back from the end of a game, for as far as brute force reaches."""
    for position in reversed(line):
        (state,) = to_ints(rules.checked.canonical_rows([position.state]))
        value = brute_force.value(position)
        if value is None or (its_value := brute_force.value(Played(state, state))) is None:
            return
        if value != its_value:
            raise _merges_too_much(rules, position, state)


def _merges_too_much(rules: GeneralRuleset, position: Played, canonical: int) -> BadInput:
    name = rules.format(position)
    place = f"the position {name!r}" if name else "the start"
    play = " in misère play" if rules.valuation.backing.misere else ""
    return BadInput(
        f"In {rules.name}, `canonical` takes {place}, which is the state {position.state}, "
        f"to the state {canonical}, and the two have different values{play}. "
        "It may merge only states that play alike, down to the number of moves that are left."
    )


class ShortcutCheck:
    """Holds the shortcuts against true values, one state at a time. Each failure is a BadInput."""

    def __init__(self, rules: GeneralRuleset, shortcuts: Shortcuts, true_value: TrueValue) -> None:
        self._rules = rules
        self._checked = rules.checked
        self._shortcuts = shortcuts
        self._true_value = true_value
        self._scores = rules.checked.ending == SCORE

    def hold(self, state: int) -> None:
        """Check a state whose value is within reach."""
        value, shortcuts = self._true_value(state), self._shortcuts
        assert value is not None
        with self._checked.guard:
            if shortcuts.has_bounds:
                self._hold_bounds(state, value)
            if shortcuts.has_plies_bounds and value[0] != DRAW:
                self._hold_plies_bounds(state, value)
            if shortcuts.has_search_moves:
                self._hold_search_moves(state, value)
            if shortcuts.has_parts:
                self._hold_parts(state, value)

    def hold_form(self, state: int) -> None:
        """Check all that needs no value."""
        shortcuts = self._shortcuts
        with self._checked.guard:
            if shortcuts.has_bounds:
                low, high = shortcuts.bounds(state)
                if low > high:
                    raise shortcuts.mistake("bounds", state, f"gives ({low}, {high})")
            if shortcuts.has_search_moves:
                shortcuts.search_moves(state)
            if shortcuts.has_parts:
                shortcuts.parts(state)

    def _hold_bounds(self, state: int, value: Value) -> None:
        low, high = self._shortcuts.bounds(state)
        if not low <= value[0] <= high:
            truth = self._in_words(value[:1])
            raise self._shortcuts.mistake("bounds", state, f"gives ({low}, {high}), but {truth}")

    def _hold_plies_bounds(self, state: int, value: Value) -> None:
        result, plies = value[:2]
        fewest, most = self._shortcuts.plies_bounds(state, result)
        if not fewest <= plies <= most:
            claim = f"gives ({fewest}, {most}), but {self._in_words(value[:2])}"
            raise self._shortcuts.mistake("plies_bounds", state, claim)

    def _hold_search_moves(self, state: int, value: Value) -> None:
        children = [self._true_value(child) for _, child in self._shortcuts.search_moves(state)]
        known = [child for child in children if child is not None]
        if not children or len(known) < len(children):
            return
        by_kept = self._rules.kind.back_up(self._checked.mover(state), known)
        columns = 2 if self._shortcuts.keeps_plies and not self._scores else 1
        if by_kept[:columns] != value[:columns]:
            claim = (
                f"keeps only moves with which {self._in_words(by_kept[:columns])}, "
                f"but with all of them {self._in_words(value[:columns])}"
            )
            raise self._shortcuts.mistake("search_moves", state, claim)

    def _hold_parts(self, state: int, value: Value) -> None:
        parts = self._shortcuts.parts(state)
        values = [self._true_value(part) for part in to_ints(self._checked.canonical_rows(parts))]
        nimbers = [part[2] for part in values if part is not None]
        if len(nimbers) == len(parts) and functools.reduce(operator.xor, nimbers, 0) != value[2]:
            claim = (
                f"gives {parts}, whose Grundy values are {nimbers}, "
                f"but that of the whole is {value[2]}"
            )
            raise self._shortcuts.mistake("parts", state, claim)

    def _in_words(self, value: Value) -> str:
        """Describe a score, a result, or a result with its plies."""
        if self._scores:
            return f"the score is {signed(value[0])}"
        words = f"the player to move {_RESULTS[value[0]]}"
        if len(value) > 1 and value[0] != DRAW:
            words += f" in {counted(value[1], 'ply')}"
        return words
