"""How a position looks: in the terminal, in a picture or a page, and as numbers for learning."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.ruleset import Position
from gridsolve.core.size import Size

Planes = NDArray[np.float32]
FREE, BLOCKED = -1, -2
PLAYER_COLOURS, INK = ("#1f6fb2", "#c8570c", "#1a7f4b"), "#22272e"


@dataclass(frozen=True)
class Scene:
    """A position on a grid, in terms that no game owns. Place `row * cols + col` counts from a1."""

    size: Size
    places: Literal["dots", "cells"]
    owners: tuple[int, ...]
    """For each place the index of a player, FREE or BLOCKED."""
    links: tuple[tuple[int, int, int], ...]
    """Each segment or domino on the board: its two places and its player."""
    moves: Mapping[str, tuple[int, ...]]
    """The one or two places that each legal move takes."""
    moves_pieces: bool = False
    """Whether a move of two places carries a piece from the first to the second."""
    letters: tuple[str, ...] = ()
    """If pieces are of several kinds: for each place its piece's capital letter, or nothing."""
    hands: tuple[str, ...] = ()
    """In such a game: for each player the capital letters of the pieces that they hold."""
    drops: Mapping[str, str] = field(default_factory=dict)
    """The letter of the piece that a move takes from the hand, for each move that does."""
    last: tuple[int, ...] = ()
    """The places that the last move took, if the position tells it."""
    deciding: tuple[int, ...] = ()
    """The places that ended the game, such as those of a winning line."""


class BoardView(ABC, Generic[Position]):
    @abstractmethod
    def draw(self, position: Position) -> str: ...

    def scene(self, position: Position) -> Scene | None:
        """Describe a position for a picture. A game that is not on a grid returns None."""
        return None

    def notes(self, position: Position) -> list[str]:
        """Say what matters in a position and does not show on its board."""
        return []

    def explanations(self, position: Position) -> list[str]:
        """Explain to a newcomer what a position shows, and the game's summary leaves out."""
        return []

    def diagram_signs(self, position: Position) -> dict[str, int]:
        """Return each sign of this game's diagrams with its owner in a scene, the free one first.

        There are none if it takes no diagrams.
        """
        return {}

    def features(self, position: Position) -> dict[str, Any]:
        """Return the position as numbers, for the `positions` dataset."""
        return {}

    @abstractmethod
    def planes(self, position: Position) -> Planes:
        """Return the position as zeros and ones, in planes by rows by columns.

        The shape is the same for every position, and equal positions have equal planes.
        """

    @abstractmethod
    def mirror_id(self, position: Position) -> str | None:
        """Return a name that a position shares with its mirror images, if those are known."""
