"""The rules of a game: positions and moves, with no thought of tables.

Everything else is checked against them.
"""

import itertools
import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Generic, TypeVar

from gridsolve.core.drawings import Drawings
from gridsolve.core.values import Value, ValueKind
from gridsolve.errors import BadInput

Position = TypeVar("Position")

LONG_GAME = 100
"""Where positions repeat, random games are followed for so many plies."""
_SAMPLE_GAMES, _SAMPLE_PLIES = 4, 40


@dataclass(frozen=True)
class Trace(Generic[Position]):
    """The way to a position, as far as its text tells it."""

    positions: Sequence[Position]
    """The start or the diagram where the text begins, and then the position after each move."""
    moves: Sequence[str] = ()


class Ruleset(ABC, Generic[Position]):
    title: str
    kind: ValueKind
    version = 1
    """Tables record it, and only a change to the rules raises it."""
    starters: tuple[str, ...] = ()
    """The players who may begin, where the rules leave that open."""
    lists_moves = True
    """It is False on a grid so large that only the verdict of its start is known."""
    has_cycles = False
    """Whether a position can repeat. Endless play is then a draw."""
    names_positions = False
    """Whether a position has a name of its own, such as `3,5`, in place of a list of moves."""
    drawings: Drawings | None = None
    """How its boards are read, if it takes diagrams."""
    diagram_needs_mover = True
    """It is False if the signs of a diagram tell who is to move."""
    keywords: tuple[str, ...] = ()
    """Words other than moves and players that may change what a position means."""

    @property
    def players(self) -> tuple[str, ...]:
        return self.kind.players

    @abstractmethod
    def parse(self, text: str, first: str | None = None) -> Position:
        """Read a position, or raise BadInput.

        Empty text is the start. `first` is one of `starters`.
        """

    @abstractmethod
    def format(self, position: Position) -> str: ...

    @abstractmethod
    def moves(self, position: Position) -> list[tuple[str, Position]]:
        """Return each legal move's name with the position after it, in board order.

        The list is empty once the game is over.
        """

    @abstractmethod
    def final_value(self, position: Position) -> Value:
        """Return the value of a position that has no moves."""

    @abstractmethod
    def identity(self, position: Position) -> Hashable:
        """Return a key that is the same whichever order of moves led to a position."""

    def mover(self, position: Position) -> int:
        """Return the index in `players` of the player to move."""
        return 0

    def to_move(self, position: Position) -> str | None:
        return self.players[self.mover(position)] if self.players else None

    def value_from(self, position: Position, children: Sequence[Value]) -> Value:
        """Return a position's value, given the value after each of its moves."""
        return (
            self.kind.back_up(self.mover(position), children)
            if children
            else self.final_value(position)
        )

    def move_names(self, position: Position) -> list[str]:
        return [name for name, _ in self.moves(position)]

    def after(self, position: Position, move: str) -> Position:
        """Return the position after a move that is among the `move_names`."""
        return dict(self.moves(position))[move]

    def move_between(self, position: Position, other: Position) -> str | None:
        """Return the name of a move that leads from one position to the other, if there is one."""
        wanted = self.identity(other)
        leading = (name for name, child in self.moves(position) if self.identity(child) == wanted)
        return next(leading, None)

    def retrace(self, position: Position) -> Trace[Position]:
        """Return the moves that a position's text lists, with the positions on their way."""
        return Trace([position])

    def fresh_start(self, position: Position) -> Position:
        """Return where a new game begins on the board of this position, which may have holes."""
        return self.parse("")

    def why_over(self, position: Position, mover: str) -> str:
        """Say in a sentence why a position has no moves. `mover` is what its player is called."""
        return f"{mover} has no move left."

    @abstractmethod
    def list_actions(self) -> tuple[str, ...]:
        """Return the name of every move that any position has, in an order that never changes."""

    @cached_property
    def actions(self) -> tuple[str, ...]:
        return self.list_actions()

    @property
    def most_plies(self) -> int:
        """A length that no game exceeds. This one holds where no move can be made twice.

        With cycles, it is where a program that needs an end should call the game a draw.
        """
        return len(self.actions)

    @cached_property
    def _number_of_action(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.actions)}

    def action_numbers(self, moves: Sequence[str]) -> list[int]:
        """Return the index of each move in `actions`."""
        try:
            return [self._number_of_action[move] for move in moves]
        except KeyError as error:
            raise BadInput(f"The `actions` of {self.title} lack its move {error}.") from None

    def move_count(self, position: Position) -> int:
        return len(self.moves(position))

    def likely_moves(self, position: Position) -> list[tuple[str, Position]]:
        """Return a few moves among which a best one is expected, if all are too many."""
        return self.moves(position)

    def playout(self, random: Random, start: Position | None = None) -> Iterator[Position]:
        """Yield the positions of a random game. One that could be endless is broken off."""
        position = self.parse("") if start is None else start
        yield position
        for _ in range(LONG_GAME) if self.has_cycles else itertools.count():
            if not (moves := self.moves(position)):
                return
            position = random.choice(moves)[1]
            yield position

    def runs_together(self, word: str) -> bool:
        """Say whether a word is several moves of one digit each, such as `4453`."""
        return False

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The words in the positions of a few random games, which show what a move looks like."""
        random, words = Random(0), set[str]()
        # A game that fails here says so when it is asked for an answer.
        with suppress(BadInput):
            for _ in range(_SAMPLE_GAMES):
                for position in itertools.islice(self.playout(random), _SAMPLE_PLIES):
                    words.update(re.findall(r"[^\s,;]+", self.format(position)))
        return frozenset(words)

    @cached_property
    def has_numbers(self) -> bool:
        """Whether a word of a position may be a bare number, as a score is."""
        return any(map(str.isdecimal, self.vocabulary))

    @cached_property
    def has_words(self) -> bool:
        """Whether a word of a position may read as prose, as `pass` or `take2` does."""
        return any(word.isalpha() or re.search(r"[^\W\d_]{3}", word) for word in self.vocabulary)

    def refuse_first(self, first: str | None) -> None:
        """Raise BadInput if `first` is not the player whom the rules make begin."""
        if first is not None and first.lower() not in self.players[:1]:
            raise BadInput(f"The rules of {self.title} fix who begins, so --first does not apply.")
