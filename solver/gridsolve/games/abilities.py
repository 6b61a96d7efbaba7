"""What only some games can do. A game's entry has an ability if it inherits from its class."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Protocol

from gridsolve.core.ruleset import Ruleset
from gridsolve.search.results import Proof

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gridsolve.storage.table import Table


class SafeSquares(Protocol):
    """The table of a game of two piles, seen as a whole."""

    def pairs(self) -> list[tuple[int, int]]:
        """Return the piles from which the player to move loses, each with the smaller first."""

    def text(self, most_pairs: int, grundy: bool) -> str: ...

    def figure(self, grundy: bool) -> "Figure": ...


class TwoPiles(ABC):
    """A position is two numbers, so a table can be drawn as a board of safe and unsafe squares."""

    @classmethod
    @abstractmethod
    def size_for_pairs(cls, count: int) -> str:
        """Return the least size that has so many safe pairs."""

    @abstractmethod
    def safe_squares(self, table: "Table") -> SafeSquares: ...


class PilesFormula(ABC):
    """A position is piles that mean the same on every size, and a formula settles any of them."""

    @classmethod
    @abstractmethod
    def least_size_for(cls, text: str) -> str | None:
        """Return the least size that has a position, or None if the text is not one."""

    @classmethod
    @abstractmethod
    def rules_of_any_size(cls) -> Ruleset[Any]:
        """Return rules that read all the piles which the formula takes."""

    @classmethod
    @abstractmethod
    def first_safe_pairs(cls, count: int) -> list[tuple[int, int]]:
        """Return the least piles from which the player to move loses, each the smaller first."""

    @classmethod
    @abstractmethod
    def prove_piles(cls, piles: str | tuple[int, int]) -> Proof: ...
