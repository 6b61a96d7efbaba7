"""A position that a client asks about, what is known of it, and what searches have found."""

import functools
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from gridsolve.answers.positions import parse_position
from gridsolve.answers.ranking import is_settled
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.values import Bounds, Known, ValueKind, is_exact
from gridsolve.web.grids import OpenGrid


@dataclass
class GridPosition:
    """A position on a grid, in the text by which a client names it.

    Its properties parse and count, which takes time. So their first use is left to a thread, and
    not made on the event loop.
    """

    grid: OpenGrid
    text: str
    first: str | None = None

    @property
    def rules(self) -> Ruleset[Any]:
        return self.grid.answerer.game.rules

    @functools.cached_property
    def position(self) -> Any:
        return parse_position(self.grid.answerer.game, self.text, self.first)

    @functools.cached_property
    def mover(self) -> int:
        return self.rules.mover(self.position)

    @functools.cached_property
    def move_count(self) -> int:
        """The number of moves. It is also 0 on a grid so vast that its rules list none."""
        return self.rules.move_count(self.position) if self.rules.lists_moves else 0


@dataclass
class Assessment:
    """What is known of a position and of the moves that are listed."""

    asked: GridPosition
    children: dict[str, Any]
    """The position after each listed move."""
    value: Known
    moves: dict[str, Known]

    def is_settled(self, known: Known) -> bool:
        """Return whether `known` says enough that no more search is wanted."""
        return is_settled(self.asked.rules.kind, known)

    @property
    def open_moves(self) -> tuple[str, ...]:
        return tuple(move for move, known in self.moves.items() if not self.is_settled(known))

    @property
    def is_complete(self) -> bool:
        return self.is_settled(self.value) and not self.open_moves


class Findings:
    """What the workers' searches have found. The oldest is forgotten when it is full."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._known: OrderedDict[Hashable, Known] = OrderedDict()

    def added_to(self, known: Known, asked: GridPosition, position: Any) -> Known:
        """Return what is known of a position on the same grid, together with what was found."""
        return _tightest(asked.rules.kind, known, self._known.get(_key(asked, position)))

    def keep(self, known: Known, asked: GridPosition, position: Any) -> None:
        """Add a finding. Each worker has tables of its own, so a later one may say less."""
        if known is not None:
            self._known[_key(asked, position)] = self.added_to(known, asked, position)
            if len(self._known) > self._most:
                self._known.popitem(last=False)


def _tightest(kind: ValueKind, one: Known, other: Known) -> Known:
    """Return all that two findings about one position say together."""
    if not isinstance(one, Bounds) or not isinstance(other, Bounds):
        return one if is_exact(one) or other is None else other
    # A player's preference puts the values in a line. Grundy values would not fit that, but the
    # site shows none.
    in_line = functools.partial(kind.preference, 0)
    low = max(min(one, key=in_line), min(other, key=in_line), key=in_line)
    high = min(max(one, key=in_line), max(other, key=in_line), key=in_line)
    if low == high:
        return low
    return Bounds(low, high) if in_line(one.low) < in_line(one.high) else Bounds(high, low)


def _key(asked: GridPosition, position: Any) -> Hashable:
    return asked.grid.spec, asked.rules.format(position), asked.rules.mover(position)
