"""The entry of a game: all that the rest of gridsolve knows of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Protocol

from gridsolve.core.encoding import Encoding, TableReader
from gridsolve.core.ids import WHOLE, GameId, Scope, TableId
from gridsolve.core.opponent import Opponent
from gridsolve.core.ruleset import Position, Ruleset
from gridsolve.core.source import Source
from gridsolve.core.view import BoardView
from gridsolve.errors import BadInput

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SafeSquares(Protocol):
    """The table of a game of two piles, seen as a whole."""

    def pairs(self) -> list[tuple[int, int]]:
        """The piles from which the player to move loses, the smaller first."""

    def text(self, most_pairs: int, grundy: bool) -> str: ...
    def figure(self, grundy: bool) -> "Figure": ...


class Game(ABC, Generic[Position]):
    """One size of one game. Making one loads no Numba, and refuses a size or an option that it does not have."""

    id: GameId
    """With the size as it is always written."""
    rules: Ruleset[Position]
    view: BoardView[Position]
    can_prove = False
    """Whether `gridsolve prove` takes it."""

    @abstractmethod
    def __init__(self, id: GameId) -> None: ...

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.id,)

    @abstractmethod
    def encodings(self, scope: Scope = WHOLE) -> Sequence[Encoding[Position]]:
        """Each that a table may have, the usual one first. Raises BadInput if the scope has none."""

    def new_encoding(self, scope: Scope = WHOLE) -> Encoding[Position]:
        """The one for a table that does not exist yet. Choosing it may take an estimate."""
        return self.encodings(scope)[0]

    def sources(self, memory_bytes: int) -> list[Source[Position]]:
        """The ways to answer without a table of the user's, the cheapest first."""
        return []

    def opponent(self) -> Opponent[Position]:
        """The player `strong`."""
        return Opponent(self.rules)

    @classmethod
    def table_name(cls, name: str) -> str:
        """The game whose tables answer for this one."""
        return name

    @classmethod
    def size_for(cls, text: str) -> str | None:
        """If a text is a position that means the same on every size, the least size that has it."""
        return None

    @classmethod
    def size_for_pairs(cls, count: int) -> str | None:
        """In a game of two piles, a size that has so many safe pairs."""
        return None

    def safe_squares(self, table: TableReader) -> SafeSquares | None:
        return None

    def check_fast_paths(self, positions: Sequence[Position]) -> str | None:
        """Raise BadInput if a user's fast code disagrees with their plain code. Returns why it is not compiled."""
        return None

    def table_id(self, encoding: Encoding[Position]) -> TableId:
        name, size, options, file = self.id
        versions = self.rules.version, encoding.version
        return TableId(
            self.table_name(name),
            size,
            options,
            encoding.scope,
            file.digest if file else None,
            *versions,
        )

    def refuse_options(self, id: GameId, allowed: Sequence[str] = ()) -> None:
        for option in id.options:
            if option not in allowed:
                raise BadInput(f"--{option} does not apply to {id.name}.")

    def refuse_scope(self, scope: Scope, allowed: Sequence[str] = ()) -> None:
        for name, value in vars(scope).items():
            if value is not None and name not in allowed:
                raise BadInput(f"--{name} does not apply to {self.id.name}.")


AnyGame = Game[Any]
