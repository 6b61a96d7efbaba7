"""Chooses a game's kind of value, and converts between the three forms that a value has.

Those are the value that users see, the columns that a table stores, and one word for the kernel.
That word is `(grundy << 32) | (plies << 2) | (result + 1)`, or a score, or `((can_force + 1) << 8)
| winner`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gridsolve.authoring.checked import RESULT, SCORE, WINNER, CheckedRules
from gridsolve.core.arrays import Array, Words
from gridsolve.core.ids import Options
from gridsolve.core.kinds import LOSS, WIN, Grundy, Podium, Score, WinLoss
from gridsolve.core.values import Value, ValueKind
from gridsolve.errors import BadInput

BY_RESULT, BY_MEX, BY_SCORE, BY_PODIUM = range(4)
PLIES_SHIFT, GRUNDY_SHIFT, FORCER_SHIFT = 2, 32, 8
RESULT_MASK, PLIES_MASK, WINNER_MASK = 3, (1 << 30) - 1, 255
_TYPES = {
    "result": "<i1",
    "plies": "<i4",
    "grundy": "<i4",
    "score": "<i4",
    "winner": "<i1",
    "can_force": "<i1",
}


class Backing(NamedTuple):
    """What the kernel needs to know in order to find a state's value from its children's."""

    rule: int
    misere: bool
    players: int
    names_winner: bool


@dataclass(frozen=True)
class Valuation:
    kind: ValueKind
    backing: Backing

    @classmethod
    def of(cls, rules: CheckedRules, options: Options) -> "Valuation":
        """Choose the kind of value, or refuse methods and options that do not go together."""
        name, players, misere = rules.name, rules.players, options.misere
        own_end = rules.overrides(rules.ending)
        if rules.ending == WINNER and len(players) < 3:
            raise BadInput(
                f"{name} has `final_winner`, which is for three or more players. "
                "Write `final_result`."
            )
        if own_end and rules.ending != WINNER and len(players) > 2:
            raise BadInput(
                f"{name} has `{rules.ending}`, which is for two players. Write `final_winner`."
            )
        if rules.ending == SCORE and not players:
            raise BadInput(
                f"{name} has a score, so it must name its two `players` and have `to_move`."
            )
        if misere and rules.ending != RESULT:
            raise BadInput(
                f"--misere does not apply to {name}, whose winner is decided by `{rules.ending}`."
            )
        if options.grundy and (players or own_end):
            raise BadInput(
                f"--grundy does not apply to {name}. "
                "It is for games in which both players have the same moves, "
                "and the last move decides."
            )
        if rules.has_cycles:
            _refuse_with_cycles(rules, options)
        kind: ValueKind
        if options.grundy:
            kind, rule = Grundy(), BY_MEX
        elif rules.ending == SCORE:
            kind, rule = Score(players), BY_SCORE
        elif len(players) > 2:
            kind, rule = Podium(players, misere), BY_PODIUM
        else:
            kind, rule = WinLoss(players, draws=own_end or rules.has_cycles), BY_RESULT
        return cls(kind, Backing(rule, misere, len(players), rules.ending == WINNER))

    @property
    def options(self) -> Options:
        return Options(grundy=self.backing.rule == BY_MEX, misere=self.backing.misere)

    @property
    def columns(self) -> tuple[tuple[str, str], ...]:
        return tuple((name, _TYPES[name]) for name in self.kind.columns[self._first_stored :])

    @property
    def _by_parity(self) -> bool:
        """Whether the last move decides, so that the plies say who wins and no result is stored."""
        return isinstance(self.kind, WinLoss) and not self.kind.draws

    @property
    def _first_stored(self) -> int:
        return 1 if self._by_parity else 0

    def final_value(self, ending: int, mover: int) -> Value:
        """Return the value of an ended game, from what its `final_` method gave."""
        rule, misere, players, names_winner = self.backing
        if rule == BY_SCORE:
            return (ending,)
        if rule == BY_PODIUM:
            if names_winner:
                winner = ending
            elif misere:
                winner = mover
            else:  # Whoever moved last wins.
                winner = (mover - 1) % players
            return winner, winner
        result = -ending if misere else ending
        return (result, 0, int(misere)) if rule == BY_MEX else (result, 0)

    def values_of_stored(self, stored: Sequence[Array]) -> list[Array]:
        if not self._by_parity:
            return [*stored]
        has_odd_plies = (stored[0] & 1) == 1
        wins = ~has_odd_plies if self.backing.misere else has_odd_plies
        return [np.where(wins, np.int8(WIN), np.int8(LOSS)), *stored]

    def stored_of_words(self, words: Words) -> list[Array]:
        return self.stored_of_values(self.values_of_words(words))

    def stored_of_values(self, values: Sequence[Words]) -> list[Array]:
        stored = values[self._first_stored :]
        return [column.astype(kind) for column, (_, kind) in zip(stored, self.columns, strict=True)]

    def words_of_stored(self, stored: Sequence[Array]) -> Words:
        first, *rest = (column.astype(np.int64) for column in self.values_of_stored(stored))
        if self.backing.rule == BY_SCORE:
            return first
        if self.backing.rule == BY_PODIUM:
            return ((rest[0] + 1) << FORCER_SHIFT) | first
        words = (rest[0] << PLIES_SHIFT) | (first + 1)
        return (rest[1] << GRUNDY_SHIFT) | words if self.backing.rule == BY_MEX else words

    def values_of_words(self, words: Words) -> list[Words]:
        if self.backing.rule == BY_SCORE:
            return [words]
        if self.backing.rule == BY_PODIUM:
            return [words & WINNER_MASK, (words >> FORCER_SHIFT) - 1]
        values = [(words & RESULT_MASK) - 1, (words >> PLIES_SHIFT) & PLIES_MASK]
        return [*values, words >> GRUNDY_SHIFT] if self.backing.rule == BY_MEX else values


def _refuse_with_cycles(rules: CheckedRules, options: Options) -> None:
    """Refuse the kinds of value that endless play would leave undefined."""
    cause = "sets `cycles`" if rules.overrides("depth") else "has no `depth`"
    repeating = f"{rules.name} {cause}, so its positions may repeat"
    if options.grundy:
        raise BadInput(f"{repeating}. --grundy does not apply to such a game.")
    if rules.ending == SCORE:
        raise BadInput(f"{repeating}. Such a game cannot have a score. Write `final_result`.")
    if len(rules.players) > 2:
        raise BadInput(f"{repeating}. Such a game cannot have three or more players.")
