"""Two mistakes that spoil a whole file: columns from 0, and a size with its sides swapped.

Most lines of such a file are illegal, and the few that are legal mean other positions. A mistake is
suspected when a line that fails would be legal without it.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from gridsolve.core.game import AnyGame
from gridsolve.core.labels import Habits, Labelled, Line, Unclear
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.size import Size, parse_size
from gridsolve.core.text import quoted
from gridsolve.errors import BadInput
from gridsolve.games.abilities import PilesFormula

_FROM_ZERO = "The moves seem to count from 0, and here they count from 1: add 1 to each."


class MisreadBatch(BadInput):
    """The first lines of a batch show a mistake that changes the meaning of all its lines."""

    def __init__(self, message: str, example: int = 0) -> None:
        super().__init__(message)
        self.example = example
        """The index of the first position that shows it."""


class _Mistake(NamedTuple):
    advice: str
    rules: Ruleset[Any]
    """Those that were meant."""
    from_zero: bool


class Mistakes:
    """Those that a user may have made with one game and size."""

    def __init__(self, game: AnyGame, first: str | None) -> None:
        self._game, self._first = game, first

    def explained(self, line: Line, error: BadInput) -> BadInput:
        """The error of a line, with its likely cause if there is one."""
        for mistake in self._possible:
            if self._explains(mistake, line):
                return BadInput(f"{str(error).rstrip('.')}. {mistake.advice}")
        return error

    def shown_by(self, opening: Sequence[Line | BadInput]) -> MisreadBatch | None:
        """The mistake that explains many of these lines, and that no legal line speaks against."""
        lines = {index: line for index, line in enumerate(opening) if isinstance(line, Line)}
        readings = {index: line.reading() for index, line in lines.items()}
        legal = [line for index, line in lines.items() if isinstance(readings[index], Labelled)]
        failing = [index for index in lines if isinstance(readings[index], BadInput)]
        if len(failing) < 2:
            return None
        game, first_failure = self._game, lines[failing[0]].text
        if isinstance(game, PilesFormula) and game.least_size_for(first_failure):
            return None  # This game's positions mean the same on every size.
        for mistake in self._possible:
            explained = [index for index in failing if self._explains(mistake, lines[index])]
            if not _are_many(len(explained), len(legal)):
                continue
            if all(
                self._is_legal_without(mistake, line) for line in legal if _has_moves(line, mistake)
            ):
                example = explained[0]
                return MisreadBatch(
                    f"{len(explained)} of the first {len(lines)} positions fail for one cause, "
                    f"so the others cannot be trusted. In {quoted(lines[example].text)}: "
                    f"{str(readings[example]).rstrip('.')}. {mistake.advice}",
                    example,
                )
        return None

    @cached_property
    def _possible(self) -> list[_Mistake]:
        rules = self._game.rules
        counts_from_one = (
            not rules.names_positions and rules.has_numbers and "0" not in rules.vocabulary
        )
        mistakes = [_Mistake(_FROM_ZERO, rules, from_zero=True)] if counts_from_one else []
        if turned := self._turned_game():
            advice = f"A size is rows by columns: did you mean {turned.id.size}?"
            mistakes.append(_Mistake(advice, turned.rules, from_zero=False))
            if counts_from_one:
                mistakes.append(_Mistake(f"{_FROM_ZERO} {advice}", turned.rules, from_zero=True))
        return mistakes

    def _turned_game(self) -> AnyGame | None:
        id = self._game.id
        if "x" not in id.size:
            return None
        rows, cols = parse_size(id.size)
        try:
            return (
                None if rows == cols else type(self._game)(id._replace(size=str(Size(cols, rows))))
            )
        except BadInput:
            return None

    def _explains(self, mistake: _Mistake, line: Line) -> bool:
        """Of a line that fails."""
        if mistake.rules is self._game.rules:
            could_be_cause = 0 in line.moves_as_numbers()
        else:
            could_be_cause = not isinstance(line.reading(), Unclear)
        return could_be_cause and self._is_legal_without(mistake, line)

    def _is_legal_without(self, mistake: _Mistake, line: Line) -> bool:
        text = line.text
        if isinstance(reading := line.reading(), Labelled):
            text = reading.text
        if mistake.from_zero:
            numbers = line.moves_as_numbers()
            if not numbers:
                return False
            text = " ".join(str(number + 1) for number in numbers)
        return isinstance(Line(mistake.rules, text, self._first, Habits()).reading(), Labelled)


def _has_moves(line: Line, mistake: _Mistake) -> bool:
    """Whether the mistake could change a line at all."""
    return not mistake.from_zero or bool(line.moves_as_numbers())


def _are_many(explained: int, legal: int) -> bool:
    """Whether there are too many for slips of the pen: most lines, or three and a fifth of all."""
    return explained > max(legal, 1) or (explained >= 3 and 4 * explained >= legal)
