"""An open table, as users of the API hold it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from gridsolve.answers.answerer import Answerer, Budget
from gridsolve.answers.on_demand import is_due, solved_on_demand
from gridsolve.answers.positions import answer_texts, parse_position, picture_path
from gridsolve.answers.results import Answer, Values, values_of
from gridsolve.answers.tables import TableSource
from gridsolve.api.arguments import require_type
from gridsolve.core.encoding import Coverage
from gridsolve.core.game import SafeSquares
from gridsolve.core.ids import GRUNDY, Scope, options_of
from gridsolve.errors import BadInput, MissingState, NotSolved
from gridsolve.games.registry import GameName
from gridsolve.inventory.selection import table_to_read
from gridsolve.runtime.progress import Report
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.tables.location import TableLocation

_LOOKUP_ONLY = Budget(search=False)


def open_table(
    game: GameName,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    start: str | None = None,
    depth: int | None = None,
    data: PathLike | None = None,
    store: str | None = None,
    solve_tiny: bool = True,
    progress: Report | None = None,
) -> "Table":
    """Open a finished table. One of up to 200,000 states is solved on demand, unless `solve_tiny` is False."""
    location = table_to_read(
        DataDirectory(data, store), game, size, options_of(grundy, misere), Scope(start, depth)
    )
    return Table(location, solve_tiny, progress)


class Table:
    """A finished table. Get one from `open_table`. It holds no file open, threads may share it, and it pickles."""

    game: str
    size: str
    states: int
    digest: str

    def __init__(
        self, location: TableLocation, solve_tiny: bool = True, report: Report | None = None
    ) -> None:
        source = (
            solved_on_demand(location, report)
            if solve_tiny and is_due(location)
            else TableSource(location)
        )
        self._asked, self._source, self._game = location, source, location.game
        self._answerer = Answerer(
            self._game, [source], lambda _: f"The table {location.name} lacks this position."
        )
        self.game, self.size = self._game.id.name, self._game.id.size
        self.states, self.digest = source.table.summary["states"], source.table.summary["digest"]

    def __repr__(self) -> str:
        return f"<Table {self.game} {self.size}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._asked.data, self._game, self._asked.id.scope)

    def query(self, position: str = "", *, first: str | None = None) -> Answer:
        """The verdict, every move's value and the best line. `first` names who begins, where that is open.

        >>> open_table("articulated", "4x4").query("b2-c2").winner
        'flats'
        """
        return self._answerer.answer(parse_position(self._game, position, first), _LOOKUP_ONLY)

    def query_many(
        self, positions: Iterable[str], *, first: str | None = None
    ) -> Iterator[Answer | BadInput | NotSolved]:
        """For each position in turn, its answer without a best line, or the error that refuses it.

        What follows a position and cannot be part of it, such as a score, is the answer's `label`.
        """
        return answer_texts(self._answerer, positions, first, _LOOKUP_ONLY)

    def lookup(self, positions: Iterable[str]) -> Values:
        """The values alone, as arrays: the fast way to ask about many positions. A bad one raises BadInput.

        It takes a list, or a column of NumPy, pandas, Polars or Arrow.
        """
        if isinstance(positions, str):
            raise BadInput("lookup takes a list of positions, not one string.")
        require_type("positions", positions, Iterable[str])
        texts = positions.to_pylist() if hasattr(positions, "to_pylist") else list(positions)
        if not all(isinstance(text, str) for text in texts):
            index = next(index for index, text in enumerate(texts) if not isinstance(text, str))
            raise BadInput(f"position {index + 1} is not text, but {type(texts[index]).__name__}.")
        location = self._source.location
        with location.explaining_damage():
            try:
                return values_of(
                    self._game.rules.kind,
                    *location.encoding.values_of_texts(texts, self._source.table.read),
                )
            except BadInput:
                self._explain_bad_position(texts)
                raise
            except MissingState:
                if all(
                    location.encoding.coverage(self._game.rules.parse(text)) is Coverage.CERTAIN
                    for text in texts
                ):
                    raise
                raise NotSolved(
                    f"The table {location.name} lacks one of these positions. `query` can search."
                ) from None

    def board(self, position: str = "", *, first: str | None = None) -> str:
        """The position drawn as text."""
        return self._game.view.draw(parse_position(self._game, position, first))

    def safe_pairs(self) -> list[tuple[int, int]]:
        """In a game of two piles, those from which the player to move loses, the smaller first."""
        if not (squares := self._safe_squares):
            raise BadInput(f"Only games of two piles have safe pairs, not {self.game}.")
        with self._source.location.explaining_damage():
            return squares.pairs()

    def safe_squares_in_words(self, most_pairs: int, grundy: bool) -> str:
        """For gridsolve's own `show`. It is not public."""
        with self._source.location.explaining_damage():
            return self._safe_squares.text(most_pairs, grundy) if self._safe_squares else ""

    def plot(self, file: PathLike, *, grundy: bool = False) -> None:
        """Draw the safe squares or the Grundy values of a game of two piles, or the first moves of one on a grid."""
        path, location = picture_path(file), self._source.location
        from gridsolve.datasets import pictures, position_picture

        if grundy and GRUNDY not in location.id.options:
            raise NotSolved(
                f"This table has no Grundy values. Solve it with {location.command('solve', '--grundy')}."
            )
        if squares := self._safe_squares:
            with location.explaining_damage():
                return pictures.save(squares.figure(grundy), path)
        start = location.id.scope.start or ""
        pictures.save(
            position_picture.figure_of(
                self._game, self._game.rules.parse(start), self.query(start)
            ),
            path,
        )

    def _explain_bad_position(self, texts: list[str]) -> None:
        """Raise the error of the first position that cannot be read, with its likely cause."""
        for number, text in enumerate(texts, 1):
            try:
                parse_position(self._game, text, None)
            except BadInput as error:
                raise BadInput(f"position {number}: {error}") from None

    @cached_property
    def _safe_squares(self) -> SafeSquares | None:
        return self._game.safe_squares(self._source.table)


def _reopen(data: DataDirectory, game: Any, scope: Scope) -> Table:
    return Table(TableLocation(data, game, scope))
