"""The class that a game of your own extends."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray


class Rules(ABC):
    """A game in which two players alternate, and whoever cannot move loses.

    A state is an int from 0 to 2**63 - 1 that holds all that the future depends on, the player to move
    included if their moves differ. `__init__` takes the size, as `rows, cols` or as one number, and
    raises ValueError for one that it cannot hold. Write `roots`, `moves` and `depth`; the rest is optional.
    """

    players: tuple[str, ...] = ()
    """Two lower-case names, if the players have different moves. Then also write `to_move`."""
    version = 1
    """The version of the rules, which tables record."""
    states: int | None = None
    """Roughly how many states there are. Without it, `plan` and `solve` take a sample."""
    shards_per_depth = 1
    """Raise it until a shard has a few million states at most. Each shard is one task."""
    depths_per_shard = 1
    """Raise it instead where there are hundreds of small depths."""

    @abstractmethod
    def roots(self) -> Sequence[int] | NDArray[np.int64]:
        """The table holds all that these lead to. The first is the start, and with `players` the second
        may be the start with the other player to move."""

    @abstractmethod
    def moves(self, state: int) -> Iterable[tuple[str, int]]:
        """Each legal move's name, in lower case and without spaces, with the state after it."""

    @abstractmethod
    def depth(self, state: int) -> int:
        """A number from 0 up that every move increases."""

    def to_move(self, state: int) -> int:
        """The index in `players` of the player to move."""
        return 0

    # Notation. By default a position is the moves so far.

    def read_move(self, state: int, word: str) -> str:
        """The name of the move that a typed word means. Raise ValueError with the rule that it breaks."""
        return word

    def parse(self, text: str) -> int:
        """Write this and `format` to name positions directly. Give only states that the roots lead to."""
        raise NotImplementedError

    def format(self, state: int) -> str:
        raise NotImplementedError

    def draw(self, state: int) -> str:
        """A picture for the terminal."""
        return ""

    # Speed

    def canonical(self, state: int) -> int:
        """One state to stand for all that play alike, such as the least mirror image."""
        return state

    def expand(self, states: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Every move from many states at once, in any order: the index of its state, and its canonical child."""
        moves = [
            (index, self.canonical(child))
            for index, state in enumerate(states.tolist())
            for _, child in self.moves(state)
        ]
        parents, children = np.array(moves, np.int64).reshape(-1, 2).T
        return parents, children

    def depths(self, states: NDArray[np.int64]) -> NDArray[np.int64]:
        """`depth` of many states at once."""
        return np.array([self.depth(state) for state in states.tolist()], np.int64)
