"""What the engine asks of a game.

A game has two faces. `Game` speaks of positions, for queries, and loads fast. Its `Kernel` speaks of
shards, for solving, and loads Numba. Users write neither: see `general.rules`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from gridsolve.errors import BadInput

Words = NDArray[np.int64]
Array = NDArray[Any]
Position = TypeVar("Position")
Arrays = TypeVar("Arrays", bound=Sequence[Array])

Read = Callable[[Words, Words, Words], list[Array]]
"""Takes the shard, class and marks of some states, and gives their value columns."""


class Spec(NamedTuple):
    """All that another process needs to build the same game."""

    name: str
    size: str
    grundy: bool = False
    source: str | None = None
    """The text of a user's game, since nodes share no files."""


@dataclass(frozen=True)
class Layout:
    """The shape of a game's table."""

    rules: int
    encoding: int
    columns: tuple[tuple[str, str], ...]
    """The name and NumPy type of each value."""
    key_words: int
    """2 for a class and marks, 1 for marks alone, 0 for a dense game, whose marks are row numbers."""
    subset_bits: int = 0
    """A key stands for one state for each subset of this many low bits of its marks."""


class Keys(NamedTuple):
    """The keys of a shard, sorted. Class i has the block `marks[starts[i]:starts[i + 1]]`."""

    classes: Words
    starts: Words
    marks: Words


class Values(NamedTuple):
    """Values of some positions. `wins` is for the player to move, and `margin` is Flats minus Steeps."""

    wins: NDArray[np.bool_]
    margin: Words | None = None
    plies: Words | None = None
    grundy: Words | None = None


@dataclass(frozen=True)
class Estimate:
    """What a table will cost, from a model or a sample."""

    states: float
    task_bytes: float
    """The memory that the largest shard takes to solve."""
    cpu_seconds: float
    table_bytes: float
    export_bytes: float
    parallel_tasks: float
    """How many workers the shards can keep busy."""
    kept_bytes_per_state: float = 4
    """What is worth keeping between tasks. A fifth of the unpacked table holds most of what they read again."""


class Stored(Protocol):
    """Another shard, unpacked only when asked, so that a task holds few at a time."""

    shard: int

    def keys(self) -> Keys: ...
    def values(self) -> list[Array]: ...
    def carry(self) -> Array: ...
    def remember(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        """Keep what is made from this shard for the next tasks, as far as the memory budget allows."""


class Solution(NamedTuple):
    values: list[Array]
    carry: Array | None = None
    """What a dense shard hands to those that need it, in place of its values."""


class Kernel(ABC):
    """Solves one shard at a time. Each method is pure, so a task may run twice."""

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        """The reachable states of a shard, and the other shards that their moves lead to."""
        raise NotImplementedError("a dense game lists its shards")

    @abstractmethod
    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        """The values of a shard, from those that it needs."""

    def contradictions(self, shard: int, values: list[Array]) -> int:
        """How many values break a theorem about the game."""
        return 0


class MissingState(Exception):
    """A move leads to a state that the table lacks."""


class Game(ABC, Generic[Position]):
    spec: Spec
    layout: Layout
    title: str
    players: tuple[str, ...] = ()
    """Empty where both players have the same moves."""
    file: Path | None = None
    """Where a user's game was read from."""
    has_table = True
    """False for a grid past the limit of the encoding."""

    @property
    def table_spec(self) -> Spec:
        """The game whose table answers for this one."""
        return self.spec

    # Positions

    @abstractmethod
    def parse(self, text: str, first: str | None = None) -> Position:
        """Read a position, or raise BadInput. `first` names who begins, where the rules leave it open."""

    @abstractmethod
    def format(self, position: Position) -> str: ...

    @abstractmethod
    def moves(self, position: Position) -> list[tuple[str, Position]]:
        """Each legal move's name with the position after it, in board order."""

    @abstractmethod
    def draw(self, position: Position) -> str: ...

    @abstractmethod
    def assess(self, positions: Sequence[Position], read: Read) -> Values:
        """Look positions up in the table."""

    def assess_texts(self, texts: Sequence[str], read: Read) -> Values:
        return self.assess([self.parse_numbered(number, text) for number, text in enumerate(texts)], read)

    def parse_numbered(self, index: int, text: str) -> Position:
        try:
            return self.parse(text)
        except BadInput as error:
            raise BadInput(f"position {index + 1}: {error}") from None

    def to_move(self, position: Position) -> str | None:
        return None

    def likely_moves(self, position: Position) -> list[tuple[str, Position]]:
        """A few moves among which a best one is expected, where listing them all costs too much."""
        return self.moves(position)

    def playout(self, random: Random) -> Iterator[Position]:
        """The positions of a random game."""
        position = self.parse("")
        yield position
        while moves := self.moves(position):
            position = random.choice(moves)[1]
            yield position

    @abstractmethod
    def identity(self, position: Position) -> object:
        """Equal for positions that differ only in the order of the moves that led to them."""

    @abstractmethod
    def mirror_id(self, position: Position) -> str:
        """The same for a position and its mirror images."""

    def features(self, position: Position) -> dict[str, Any]:
        """The position as numbers, for the `positions` dataset."""
        return {}

    def literal_margin(self, position: Position) -> int | None:
        """The margin by the literal rules alone, for a late position of a game that has one."""
        return None

    def check_fast_paths(self, positions: Sequence[Position]) -> None:
        """Raise BadInput if a user's fast code disagrees with their plain code."""

    # Shards

    @abstractmethod
    def first_shards(self) -> list[int]:
        """The shards of the roots. A dense game lists every shard."""

    @abstractmethod
    def layer(self, shard: int) -> int:
        """Moves lead to the same shard or to a higher layer."""

    def rank(self, shard: int) -> int:
        """An order in which moves lead upward, and shards that need the same others lie close."""
        return shard

    def may_lead(self, parents: Words, children: Words) -> NDArray[np.bool_]:
        """Whether some number of moves may lead from a shard to another. Broadcasts."""
        raise NotImplementedError("a dense game needs no discovery")

    def needs(self, shard: int) -> list[int]:
        """The shards whose carry a dense shard needs."""
        raise NotImplementedError("discovery finds what a shard needs")

    def rows(self, shard: int) -> int:
        """The states in a dense shard."""
        raise NotImplementedError("discovery counts a shard's states")

    @abstractmethod
    def kernel(self) -> Kernel: ...

    @abstractmethod
    def estimate(self) -> Estimate: ...

    @abstractmethod
    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        """The key columns of the `states` dataset."""

    @abstractmethod
    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        """The inverse of `name_keys`."""


def refuse_first(game: Game[Any], first: str | None) -> None:
    if first is not None and first.lower() not in game.players[:1]:
        raise BadInput(f"The rules of {game.title} fix who begins, so --first does not apply.")


def blocks_of(classes: Words, marks: Words) -> Keys:
    """Group sorted keys by class."""
    starts = np.flatnonzero(np.diff(classes, prepend=-1))
    return Keys(classes[starts], np.append(starts, len(marks)), marks)
