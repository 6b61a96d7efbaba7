"""The optional methods by which a game shortens a search, with each of their results checked.

This checks only that a result is well formed. shortcut_checks.py checks that it is true.
"""

from collections.abc import Iterable
from typing import Any

from gridsolve.authoring.checked import MOST_SCORE, RESULT, SCORE, CheckedRules
from gridsolve.authoring.naming import position_in_words
from gridsolve.core.ids import Options
from gridsolve.errors import BadInput

MOST_PLIES = 1 << 29
MOST_HINT = 1 << 25
"""A hint that is further from 0 counts as this."""


class Shortcuts:
    """Those that apply to one kind of play. The caller of its methods holds the game's guard.

    A game writes them for normal play, so none applies to misère play.
    """

    def __init__(self, rules: CheckedRules, options: Options) -> None:
        self._rules = rules
        self._user = rules.user
        self._apply = len(rules.players) <= 2 and not options.misere
        is_impartial = not rules.players and not rules.overrides(RESULT)
        self.has_bounds = self._has("bounds")
        self.has_plies_bounds = self._has("plies_bounds") and rules.ending != SCORE
        self.has_search_moves = self._has("search_moves")
        self.has_parts = self._has("parts") and is_impartial and not rules.has_cycles
        self.has_hint = self._has("search_hint")
        self.keeps_plies = bool(rules.user.search_moves_keep_plies)

    @property
    def can_be_false(self) -> bool:
        """Whether there is any on which values depend."""
        return self.has_bounds or self.has_plies_bounds or self.has_search_moves or self.has_parts

    def bounds(self, state: int) -> tuple[int, int]:
        limit = MOST_SCORE if self._rules.ending == SCORE else 1
        return self._pair("bounds", self._user.bounds(state), -limit, limit)

    def plies_bounds(self, state: int, result: int) -> tuple[int, int]:
        return self._pair("plies_bounds", self._user.plies_bounds(state, result), 0, MOST_PLIES)

    def search_moves(self, state: int) -> list[tuple[Any, int]]:
        """Return the moves that a search tries, which must be legal, and not none of several."""
        rules = self._rules
        kept = rules.moves(state, "search_moves")
        legal = {child for _, child in rules.moves(state)}
        for name, child in kept:
            if child not in legal:
                raise self.mistake(
                    "search_moves",
                    state,
                    f"gives {name!r} to the state {child}, as `moves` does not",
                )
        if legal and not kept:
            raise self.mistake("search_moves", state, "leaves out every move")
        return kept

    def parts(self, state: int) -> list[int]:
        given = self._user.parts(state)
        if not isinstance(given, Iterable):
            raise self.mistake("parts", state, f"gives {given!r:.60}, and not a list of states")
        return self._rules.states(given, "parts", self._rules.bits)

    def hint(self, state: int) -> int:
        """A hint changes no value, so one that fails counts as 0."""
        try:
            return int(max(-MOST_HINT, min(self._user.search_hint(state), MOST_HINT)))
        except Exception:
            return 0

    def mistake(self, method: str, state: int, what_it_does: str) -> BadInput:
        place = position_in_words(self._rules, state)
        return BadInput(
            f"In {self._rules.name}, `{method}` is false {place}: it {what_it_does}.\n"
            f"{_as_a_helper(method)}"
        )

    def _has(self, name: str) -> bool:
        # A game may have data of its own under such a name.
        return self._apply and self._rules.overrides(name) and callable(getattr(self._user, name))

    def _pair(self, method: str, given: object, least: int, most: int) -> tuple[int, int]:
        rule = f"It must give two ints from {least} to {most}. {_as_a_helper(method)}"
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise BadInput(f"In {self._rules.name}, `{method}` gave {given!r:.60}. {rule}")
        first, second = self._rules.integers(given, method, least, most, rule)
        return first, second


def _as_a_helper(method: str) -> str:
    return (
        f"A search relies on `{method}`, so a method that means something else needs another name."
    )
