"""What `prove` is asked, and what it answers. Nothing here loads Numba."""

from dataclasses import dataclass, field
from typing import NamedTuple

from gridsolve.core.parameters import Parameter, with_params
from gridsolve.core.source import Piece


class Request(NamedTuple):
    position: str = ""
    margin: bool = False
    all_moves: bool = False
    certificate: str | None = None
    """The absolute path of a file to write."""
    first: str | None = None
    """Who begins, where the rules leave that open."""


@dataclass(frozen=True)
class ProvedMove:
    move: str
    wins: bool
    """For the player who makes it."""
    margin: int | None = None
    result: str | None = None
    score: int | None = None
    plies: int | None = None
    grundy: int | None = None
    words: str = field(default="", repr=False, compare=False)


@dataclass(frozen=True)
class Proof:
    """What was proved of a position. `wins` is for the player to move.

    The other fields of its verdict are those of an `Answer`. `margin`, `score` and `plies` are
    there only if the exact value was asked for.
    """

    game: str
    size: str | None
    position: str
    to_move: str | None
    wins: bool
    winner: str | None
    nodes: int
    """Expanded by this call. Subproblems that were already kept cost none."""
    move: str | None
    """A winning move, if there is one. It keeps the exact value, if that is known."""
    margin: int | None = None
    moves: tuple[ProvedMove, ...] | None = None
    """Every move, if asked for. For Wythoff's Nim, every winning one."""
    method: str = "search"
    """`search`, `cuts` or `formula`."""
    pieces: tuple[Piece, ...] | None = None
    """With `cuts`: the grids that this one was cut into."""
    certificate: str | None = None
    """The file that was written, and has passed the checker."""
    words: str = field(default="", repr=False, compare=False)
    label: str | None = None
    """In a batch: what followed the position on its line."""
    result: str | None = None
    score: int | None = None
    plies: int | None = None
    grundy: int | None = None
    misere: bool | None = None
    starter: str | None = None
    """At the start of a game that either player may begin: who does."""
    nodes_of_all_runs: int | None = None
    """If the proof was resumed: those of this call and of the earlier runs together."""
    seconds_of_all_runs: float | None = field(default=None, compare=False)
    params: dict[str, Parameter] | None = field(default=None, hash=False)

    @property
    def headline(self) -> str:
        """What was proved of which position, as one sentence."""
        play = " misère" if self.misere else ""
        after = f" after {self.position}" if self.position else ""
        return f"{self.game} {self.size}{with_params(self.params)}{play}{after}: {self.words}."
