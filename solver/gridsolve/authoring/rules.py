"""The class that a game of your own extends."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.notation import split_moves


class Rules(ABC):
    """A game of perfect information in which no position repeats. By default, whoever cannot move loses.

    A state is an int, from 0 up, that holds all that the future depends on, the player to move included if
    their moves differ. `__init__` takes the size, as `rows, cols` or as one number, and raises ValueError for
    one that it cannot hold. Write `roots`, `moves` and `depth` in plain Python; the rest is optional.
    """

    players: tuple[str, ...] = ()
    """Lower-case names in the order of play, unless there are two with the same moves. Then also write `to_move`."""
    state_bits = 63
    """Raise it, to 128 at most, if a state may need more."""
    version = 1
    """The version of the rules, from 1 to 32767, which tables record."""
    data_files: Sequence[str] = ()
    """Files that the rules depend on, from the game's folder. Those that Python opens while it loads need no entry."""

    @abstractmethod
    def roots(self) -> Sequence[int] | NDArray[np.int64]:
        """The table holds all that these lead to. The first is the start, and with `players` the next
        may be the start with another player to move."""

    @abstractmethod
    def moves(self, state: int) -> Iterable[tuple[str, int]]:
        """Each legal move's name, in lower case and without spaces, with the state after it. None at the end."""

    @abstractmethod
    def depth(self, state: int) -> int:
        """A number from 0 up that every move increases."""

    def to_move(self, state: int) -> int:
        """The index in `players` of the player to move."""
        return 0

    # The end. Write at most one of these. Each is asked only about states that have no moves.

    def final_result(self, state: int) -> int:
        """For the player to move: 1 for a win, 0 for a draw, -1 for a loss."""
        return -1

    def final_score(self, state: int) -> int:
        """The first player's points minus the second's. In such a game a player may move twice running."""
        raise NotImplementedError

    def final_winner(self, state: int) -> int:
        """With more than two players, the index of the winner, if that is not whoever moved last."""
        raise NotImplementedError

    # Notation. By default a position is the moves so far.

    def move_words(self, text: str) -> list[str]:
        """The moves in a typed position."""
        return split_moves(text)

    def read_move(self, state: int, word: str) -> str:
        """The name of the move that a typed word means. Raise ValueError with the rule that it breaks."""
        return word

    def parse(self, text: str) -> int:
        """Write this and `format` to name positions directly. Raise ValueError with what is wrong."""
        raise NotImplementedError

    def format(self, state: int) -> str:
        raise NotImplementedError

    def draw(self, state: int) -> str:
        """A picture for the terminal. By default it is made from `cell_signs`."""
        return ""

    # Games on a grid of cells, which count from a1, row by row.

    diagram_signs = ".#"
    """Those that `from_diagram` takes, in lower case."""
    diagram_needs_mover = True
    """Set it to False if the signs tell who is to move. A diagram may then leave the player out."""

    def cell_signs(self, state: int) -> str:
        """For pictures and the explorer: `.` for a free cell, a player's initial for theirs, `#` for any other."""
        raise NotImplementedError

    def from_diagram(self, signs: str, mover: int) -> int:
        """The state that has these signs in its cells, and this player to move.

        `mover` is 0 if the diagram names no player. Raise ValueError if there is no such state.
        """
        raise NotImplementedError

    # Speed

    states: int | None = None
    """Roughly how many states there are. Without it, `plan` and `solve` take a sample."""
    shards_per_depth = 1
    """The least number of shards for each depth. gridsolve multiplies it for a wide game."""
    depths_per_shard = 1
    """Raise it instead where there are hundreds of small depths."""

    may_compile = True
    """Set it to False to run the game as Python, which is some fifty times slower."""

    def canonical(self, state: int) -> int:
        """One state to stand for all that play alike, such as the least mirror image."""
        return state

    def shard_group(self, state: int) -> int:
        """For the largest games: a number below 4096 that moves change in few ways. It splits each depth."""
        raise NotImplementedError

    def search_hint(self, state: int) -> int:
        """How good a state looks for the player to move. It only orders a search, by default by the number of moves."""
        raise NotImplementedError

    def expand(self, states: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For a game that cannot be compiled: for each move from many states, its state's index and canonical child."""
        moves = [
            (index, self.canonical(child))
            for index, state in enumerate(states.tolist())
            for _, child in self.moves(state)
        ]
        parents, children = np.array(moves, np.int64).reshape(-1, 2).T
        return parents, children

    def depths(self, states: NDArray[np.int64]) -> NDArray[np.int64]:
        """With `expand`: the `depth` of many states at once."""
        return np.array([self.depth(state) for state in states.tolist()], np.int64)
