"""An open table, as users of the API hold it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from gridsolve.answers.answerer import LOOKUP_ONLY, Answerer
from gridsolve.answers.board import Board
from gridsolve.answers.lookups import look_up
from gridsolve.answers.on_demand import open_or_solve
from gridsolve.answers.positions import answer_texts, parse_position, picture_path
from gridsolve.answers.results import Answer, Values
from gridsolve.api.arguments import GivenGame, named
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import Options, Scope, Target
from gridsolve.core.parameters import GivenParams, as_params
from gridsolve.core.paths import PathLike
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.abilities import SafeSquares, TwoPiles
from gridsolve.inventory.selection import table_to_read
from gridsolve.runtime.progress import Report
from gridsolve.storage.place import Place
from gridsolve.tables.location import TableLocation


def open_table(
    game: GivenGame,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    start: str | None = None,
    depth: int | None = None,
    data: PathLike | None = None,
    store: str | None = None,
    solve_tiny: bool = True,
    progress: Report | None = None,
) -> "Table":
    """Open a finished table, for lookups that never search.

    A missing table of up to 200,000 states is solved now, unless `solve_tiny` is False.
    Raises NotSolved if the table is missing or unfinished, and Damaged if it is damaged.

    >>> open_table("wythoff", "8x8").states
    36
    """
    target = Target(
        named(game), size, Options(grundy, misere, as_params(params)), Scope(start, depth)
    )
    return Table(table_to_read(Place.of(data, store), target), solve_tiny, progress)


class Table:
    """A finished table. Get one from `open_table`.

    It holds no file open, threads may share it, and it can be pickled.
    """

    game: str
    size: str
    states: int
    digest: str
    """A hash of all its rows, which is the same however and wherever it was solved."""

    def __init__(
        self, location: TableLocation, solve_tiny: bool = True, report: Report | None = None
    ) -> None:
        self._location = location
        self._game = location.game
        self._source = open_or_solve(location, solve_tiny, report)
        self._answerer = Answerer(
            self._game, [self._source], lambda _: f"The table {location.name} lacks this position."
        )
        self.game = self._game.id.name
        self.size = self._game.id.size
        self.states = self._source.table.summary["states"]
        self.digest = self._source.table.summary["digest"]

    def __repr__(self) -> str:
        return f"<Table {self.game} {self.size}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._location.place, self._game, self._location.scope)

    def query(self, position: str | Board = "", *, first: str | None = None) -> Answer:
        """Give the verdict, the value of every move, and the best line.

        The answer's `wins` is for the player to move. `first` names who begins, where the rules
        leave that open. Raises NotSolved if the table lacks the position.

        >>> open_table("articulated", "3x3").query("b2-c2").winner
        'flats'
        """
        return self._answerer.answer(parse_position(self._game, position, first), LOOKUP_ONLY)

    def query_many(
        self, positions: Iterable[str], *, first: str | None = None
    ) -> Iterator[Answer | BadInput | NotSolved]:
        """Yield for each position its answer, without a best line.

        A position that is bad or is not in the table gives its error instead, and the rest go on.
        What follows a position and cannot be part of it, such as a score, becomes the `label`.

        >>> [one.wins for one in open_table("wythoff", "8x8").query_many(["3,5", "3,6"])]
        [False, True]
        """
        return answer_texts(self._answerer, positions, first, LOOKUP_ONLY)

    def lookup(self, positions: Iterable[str]) -> Values:
        """Give only the values, as arrays. This is the fast way to ask about many positions.

        It takes a list, or a column of NumPy, pandas, Polars or Arrow. `wins` is for the player to
        move. Raises BadInput for the first bad position, and NotSolved if the table lacks one.

        >>> open_table("wythoff", "8x8").lookup(["3,5", "3,6"]).wins.tolist()
        [False, True]
        """
        return look_up(self._source, positions)

    def board(self, position: str | Board = "", *, first: str | None = None) -> str:
        """Draw a position as text."""
        return self._game.view.draw(parse_position(self._game, position, first))

    def safe_pairs(self) -> list[tuple[int, int]]:
        """List the piles from which the player to move loses, each with the smaller first.

        Raises BadInput unless the game is one of two piles.

        >>> open_table("wythoff", "8x8").safe_pairs()
        [(0, 0), (1, 2), (3, 5), (4, 7)]
        """
        if not self._safe_squares:
            raise BadInput(f"Only games of two piles have safe pairs, not {self.game}.")
        with self._source.location.explaining_damage():
            return self._safe_squares.pairs()

    def plot(self, file: PathLike, *, grundy: bool = False) -> None:
        """Draw the table as PNG, SVG or PDF.

        A game of two piles shows its safe squares, or its Grundy values if `grundy` is set. A game
        on a grid shows the value of each first move.
        """
        path, location = picture_path(file), self._source.location
        from gridsolve.datasets import pictures, position_picture

        if grundy and not location.id.options.grundy:
            command = location.command("solve", "--grundy")
            raise NotSolved(f"This table has no Grundy values. Solve it with {command}.")
        if self._safe_squares:
            with location.explaining_damage():
                figure = self._safe_squares.figure(grundy)
        else:
            start = location.scope.start or ""
            position = self._game.rules.parse(start)
            figure = position_picture.figure_of(self._game, position, self.query(start))
        pictures.save(figure, path)

    @cached_property
    def _safe_squares(self) -> SafeSquares | None:
        if isinstance(self._game, TwoPiles):
            return self._game.safe_squares(self._source.table)
        return None


def _reopen(place: Place, game: AnyGame, scope: Scope) -> Table:
    return Table(TableLocation(place, game, scope))
