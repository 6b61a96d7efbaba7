"""The entry of a game: all that the rest of gridsolve knows of it.

What only some games can do is not here. See `games.abilities` and `search.proving.Provable`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic

from gridsolve.core.encoding import Encoding
from gridsolve.core.ids import WHOLE, GameFile, GameId, Scope, SolutionId
from gridsolve.core.opponent import Opponent
from gridsolve.core.parameters import Parameter
from gridsolve.core.ruleset import Position, Ruleset
from gridsolve.core.source import Source
from gridsolve.core.view import BoardView
from gridsolve.errors import BadInput


class Game(ABC, Generic[Position]):
    """One size of one game.

    Making one is quick and loads no Numba. It refuses a size or an option that the game lacks.
    """

    id: GameId
    """Its size is in the one form that gridsolve writes, whatever the user typed."""
    rules: Ruleset[Position]
    view: BoardView[Position]
    can_prove = False
    """Whether `gridsolve prove` takes it."""
    has_tables = True
    """False for a grid so large that its table cannot even be estimated."""

    @abstractmethod
    def __init__(self, id: GameId) -> None: ...

    @property
    def search_always_ends(self) -> bool:
        """Whether `prove` settles every position, given the time. With cycles it may not."""
        return self.can_prove and not self.rules.has_cycles

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.id,)

    @abstractmethod
    def encodings(self, scope: Scope = WHOLE) -> Sequence[Encoding[Position]]:
        """Return each encoding that a table may have, the usual one first.

        Raises BadInput if the game has no table of this scope.
        """

    def new_encoding(self, scope: Scope = WHOLE) -> Encoding[Position]:
        """Choose the encoding of a table that does not exist yet. That may take an estimate."""
        return self.encodings(scope)[0]

    def sources(self, memory_bytes: int) -> list[Source[Position]]:
        """Return the ways to answer without a stored table, the cheapest first."""
        return []

    def opponent(self) -> Opponent[Position]:
        """Return the player that the site calls `strong`."""
        return Opponent(self.rules)

    @classmethod
    def parameters(cls, name: str, file: GameFile | None) -> dict[str, Parameter]:
        """Return the game's parameters with their defaults. They are the same for every size."""
        return {}

    @classmethod
    def table_name(cls, name: str) -> str:
        """Return the name of the game whose tables answer for this one."""
        return name

    def check_fast_paths(self, positions: Sequence[Position]) -> str | None:
        """Raise BadInput if a user's fast code disagrees with their plain code on these positions.

        Returns the reason why the game cannot be compiled, if there is one.
        """
        return None

    def table_id(self, encoding: Encoding[Position]) -> SolutionId:
        return SolutionId(
            self.table_name(self.id.name),
            self.id.size,
            self.id.options,
            encoding.scope,
            self.id.file.digest if self.id.file else None,
            self.rules.version,
            encoding.version,
        )

    @property
    def proofs_id(self) -> SolutionId:
        """The id of its proofs, which are the same with and without Grundy values."""
        options = self.id.options.of_play
        source = self.id.file.digest if self.id.file else None
        return SolutionId(
            self.id.name, self.id.size, options, WHOLE, source, self.rules.version, kind="proof"
        )

    @property
    def file_fields(self) -> dict[str, Any]:
        """What a run saves so that a user's game can be found again, and known to be unchanged."""
        file = self.id.file
        if not file:
            return {"file": None}
        return {
            "file": file.game,
            "files": file.digest_of_files,
            "fingerprint": file.fingerprint,
        }

    def refuse_options(self, id: GameId, allowed: Sequence[str] = ()) -> None:
        for option in id.options.names:
            if option not in allowed:
                raise BadInput(f"--{option} does not apply to {id.name}.")

    def refuse_scope(self, scope: Scope, allowed: Sequence[str] = ()) -> None:
        for limit in scope.given:
            if limit not in allowed:
                raise BadInput(f"--{limit} does not apply to {self.id.name}.")


AnyGame = Game[Any]
