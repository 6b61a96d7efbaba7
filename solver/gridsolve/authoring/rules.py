"""The class that a game of your own extends."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.notation import split_moves


class Rules(ABC):
    """A game of perfect information.

    A state is an int, from 0 up, that holds all that the future depends on. That includes the
    player to move, if the players have different moves. By default, whoever cannot move loses.

    `__init__` takes the size, as `rows, cols` or as one number, and raises ValueError for a size
    that it cannot hold. Write `roots` and `moves` in plain Python, and `depth` unless positions can
    repeat. The rest is optional.

    A keyword-only argument of `__init__` is a parameter, which `--set` chooses. Its default gives
    its type: int, bool, str or a tuple of ints.
    """

    players: tuple[str, ...] = ()
    """The players' names, in lower case and in the order of play. With them, write `to_move` too.

    Leave it empty for two players who have the same moves.
    """
    state_bits = 63
    """Raise it, to 128 at most, if a state may need more."""
    version = 1
    """The version of the rules, from 1 to 32767, which tables record."""
    data_files: Sequence[str] = ()
    """Files that the rules depend on, from the game's folder.

    Those that Python opens while it loads need no entry.
    """

    @abstractmethod
    def roots(self) -> Sequence[int] | NDArray[np.int64]:
        """Return the states from which play begins. The table holds all that they lead to.

        The first is the start. With `players`, the next may be the start with another player to
        move.
        """

    @abstractmethod
    def moves(self, state: int) -> Iterable[tuple[str, int]]:
        """Yield each legal move's name with the state after it, and nothing at the end.

        A name is in lower case, and has no spaces.
        """

    def depth(self, state: int) -> int:
        """Return a number from 0 up that every move increases.

        Without it, positions may repeat, and endless play is a draw.
        """
        return 0

    cycles = False
    """Set it to True if positions may repeat, though the game has a `depth`.

    A move may then keep the depth, but never lower it.
    """

    def to_move(self, state: int) -> int:
        """Return the index in `players` of the player to move."""
        return 0

    # The end. Write at most one of these. Each is asked only about states that have no moves.

    def final_result(self, state: int) -> int:
        """Return 1 if the player to move has won, 0 for a draw, and -1 if they have lost."""
        return -1

    def final_score(self, state: int) -> int:
        """Return the first player's points minus the second's.

        In a game with a score, a player may move twice running.
        """
        raise NotImplementedError

    def final_winner(self, state: int) -> int:
        """Return the index of the winner among three or more, if not whoever moved last."""
        raise NotImplementedError

    def final_words(self, state: int) -> str:
        """Say in a sentence why the game is over, for the explorer. It goes with any ending."""
        raise NotImplementedError

    # Notation. By default a position is the moves so far.

    def move_words(self, text: str) -> list[str]:
        """Split a typed position into its moves."""
        return split_moves(text)

    def read_move(self, state: int, word: str) -> str:
        """Return the name of the move that a typed word means.

        Raise ValueError with the rule that it breaks, if it is not legal.
        """
        return word

    def parse(self, text: str) -> int:
        """Read a position that has a name of its own, or raise ValueError with what is wrong.

        Write this and `format` if a position should not be written as the moves so far.
        """
        raise NotImplementedError

    def format(self, state: int) -> str:
        """Return the name of a position, which `parse` reads back."""
        raise NotImplementedError

    def draw(self, state: int) -> str:
        """Return a picture for the terminal. By default it is made from `cell_signs`."""
        return ""

    def actions(self) -> Iterable[str]:
        """Return the name of every move that any state has, in a fixed order, for `Board.actions`.

        Without it, they are found by visiting every state, which only a small game allows.
        """
        raise NotImplementedError

    # Games on a grid of cells, which count from a1, row by row.

    diagram_signs = ".#"
    """The signs that `from_diagram` takes, in lower case."""
    diagram_needs_mover = True
    """Set it to False if the signs tell who is to move. A diagram may then leave the player out."""

    diagram_pieces: Mapping[str, str] = {}
    """If pieces are of several kinds: the name of each, by its letter in lower case.

    These letters are then the signs of `cell_signs` and `from_diagram`. A capital is a piece of the
    first player's, and a small letter one of the second's.
    """

    def hand_signs(self, state: int) -> str:
        """Return the letters of the pieces that the players hold, in a game with `diagram_pieces`.

        `from_diagram` gets such letters after those of the cells.
        """
        return ""

    def cell_signs(self, state: int) -> str:
        """Return one sign for each cell, for pictures and the explorer.

        That is `.` for a free cell, a player's initial for one of theirs, and `#` for any other.
        """
        raise NotImplementedError

    def final_cells(self, state: int) -> Iterable[int]:
        """Return the numbers of the cells that ended the game, which the explorer marks."""
        return ()

    def from_diagram(self, signs: str, mover: int) -> int:
        """Return the state that has these signs in its cells, and this player to move.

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
        """Return one state to stand for all that play alike, such as the least mirror image."""
        return state

    def shard_group(self, state: int) -> int:
        """Return a number below 4096 that moves change in few ways.

        The largest games need it, to split each depth into shards that need few others.
        """
        raise NotImplementedError

    def expand(self, states: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Make the moves of many states at once, for a game that cannot be compiled.

        Return two arrays, which give for each move the index of its state and its canonical child.
        """
        moves = [
            (index, self.canonical(child))
            for index, state in enumerate(states.tolist())
            for _, child in self.moves(state)
        ]
        parents, children = np.array(moves, np.int64).reshape(-1, 2).T
        return parents, children

    def depths(self, states: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the `depth` of many states at once. It goes with `expand`."""
        return np.array([self.depth(state) for state in states.tolist()], np.int64)

    # Search. These are written for normal play, and a search of misère play does without them.

    def search_hint(self, state: int) -> int:
        """Say how good a state looks for the player to move, by a number.

        It only orders a search. Without it, a search goes by the number of moves.
        """
        raise NotImplementedError

    def bounds(self, state: int) -> tuple[int, int]:
        """Return sure limits, low and high, on the result for the player to move.

        A result is 1, 0 or -1, as in `final_result`, so `(-1, 1)` says nothing. In a game with a
        score, they are limits on the `final_score` under best play.
        """
        raise NotImplementedError

    def plies_bounds(self, state: int, result: int) -> tuple[int, int]:
        """Return the fewest and the most plies that are left, if the player to move has a result.

        That result is 1 or -1, and the winner hurries while the loser stalls. If the fewest are
        more than the most, it cannot be theirs.
        """
        raise NotImplementedError

    def search_moves(self, state: int) -> Iterable[tuple[str, int]]:
        """Yield some of the `moves`, so that none which is left out is better than all of these."""
        raise NotImplementedError

    search_moves_keep_plies = False
    """Set it to True if no move that `search_moves` leaves out wins sooner, or loses later.

    Otherwise a search for `plies` tries all moves.
    """

    def parts(self, state: int) -> Iterable[int]:
        """Return the states of independent games whose sum is this one.

        A search then adds up their Grundy values. That is for games with no `players`, in which the
        last move wins. Give a part the same state wherever it lies, so that it is solved only once.
        """
        raise NotImplementedError
