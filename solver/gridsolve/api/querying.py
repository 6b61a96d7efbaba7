"""Answers for any position of a grid, from the best source at hand."""

from collections.abc import Iterable, Iterator

from gridsolve.answers.answerer import DEFAULT_SECONDS, Answerer, Budget
from gridsolve.answers.board import Board
from gridsolve.answers.positions import (
    answer_texts,
    grid_and_position,
    parse_position,
    picture_path,
    target_for,
)
from gridsolve.answers.results import Answer
from gridsolve.answers.sources import answerer_for
from gridsolve.api.arguments import GivenGame, checked, named
from gridsolve.core.amounts import Memory
from gridsolve.core.ids import Options, Target
from gridsolve.core.parameters import GivenParams, as_params
from gridsolve.core.paths import PathLike
from gridsolve.errors import BadInput, NotSolved
from gridsolve.runtime.progress import Report
from gridsolve.storage.place import Place


def query(
    game: GivenGame | Board,
    size: str | int | None = None,
    position: str = "",
    *,
    first: str | None = None,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    seconds: float = DEFAULT_SECONDS,
    search: bool = True,
    memory: Memory = None,
    data: PathLike | None = None,
    store: str | None = None,
) -> Answer:
    """Give the verdict on one position, the value of every move, and the best line.

    A `Board` may stand for the game, the size and the position.

    The answer's `wins` is for the player to move, and a move's is for the player who makes it.
    `first` names who begins, where the rules leave that open. If no table has the position, search
    takes up to `seconds`. For many positions of one grid, `open_grid` is quicker.

    Raises OutOfTime, with what is known, if that does not settle it. Raises NotSolved if nothing
    can answer, and Damaged if the table is damaged.

    >>> answer = query("articulated", "6x6", "c3-d3")
    >>> answer.winner, answer.margin
    ('steeps', -1)
    """
    target = target_for(named(game), size, position, Options(grundy, misere, as_params(params)))
    asked = grid_and_position(target, position)
    place = Place.of(data, store)
    oracle = Oracle(answerer_for(place, asked.target, memory, asked.solve_tiny))
    where = game if isinstance(game, Board) else asked.position
    return oracle.query(where, first=first, seconds=seconds, search=search)


def open_grid(
    game: GivenGame,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    memory: Memory = None,
    data: PathLike | None = None,
    store: str | None = None,
    solve_tiny: bool = True,
    progress: Report | None = None,
) -> "Oracle":
    """Gather all that can answer for one grid, for many queries.

    `memory` is what its search may keep between queries. A table of up to 200,000 states is solved
    when it is first needed, unless `solve_tiny` is False. Raises Damaged if the table is damaged.

    >>> grid = open_grid("wythoff", "100x100")
    >>> [grid.assess(piles).wins for piles in ("3,5", "3,6")]
    [False, True]
    """
    target = Target(named(game), size, Options(grundy, misere, as_params(params)))
    place = Place.of(data, store)
    return Oracle(answerer_for(place, target, memory, solve_tiny, progress))


class Oracle:
    """Answers for one grid. Get one from `open_grid`.

    What one search learns serves the next. Threads may share it.
    """

    game: str
    size: str

    def __init__(self, answerer: Answerer) -> None:
        self._answerer = answerer
        self._game = answerer.game
        self.game = answerer.game.id.name
        self.size = answerer.game.id.size

    def __repr__(self) -> str:
        return f"<Oracle {self.game} {self.size}>"

    @checked
    def query(
        self,
        position: str | Board = "",
        *,
        first: str | None = None,
        seconds: float = DEFAULT_SECONDS,
        search: bool = True,
        best_line: bool = True,
    ) -> Answer:
        """Give the verdict, the value of every move, and the best line, as `gridsolve.query` does.

        >>> open_grid("wythoff", "8x8").query("3,6").best_move
        '3,5'
        """
        parsed = parse_position(self._game, position, first)
        return self._answerer.answer(parsed, Budget(seconds, search), best_line)

    @checked
    def assess(
        self,
        position: str | Board = "",
        *,
        first: str | None = None,
        seconds: float = DEFAULT_SECONDS,
        search: bool = True,
    ) -> Answer:
        """Give only the position's own verdict. By search, that costs about a tenth of `query`.

        >>> answer = open_grid("wythoff", "8x8").assess("3,6")
        >>> answer.wins, answer.moves
        (True, ())
        """
        parsed = parse_position(self._game, position, first)
        return self._answerer.answer(parsed, Budget(seconds, search), moves=False)

    @checked
    def query_many(
        self,
        positions: Iterable[str],
        *,
        first: str | None = None,
        seconds: float = DEFAULT_SECONDS,
        search: bool = True,
    ) -> Iterator[Answer | BadInput | NotSolved]:
        """Yield for each position its answer, without a best line. Each has its own `seconds`.

        A position that is bad or is not settled gives its error instead, and the rest go on. What
        follows a position and cannot be part of it, such as a score, becomes the answer's `label`.

        >>> answers = open_grid("wythoff", "8x8").query_many(["3,5 safe", "3,6"])
        >>> [(answer.wins, answer.label) for answer in answers]
        [(False, 'safe'), (True, None)]
        """
        return answer_texts(self._answerer, positions, first, Budget(seconds, search))

    @checked
    def board(self, position: str | Board = "", *, first: str | None = None) -> str:
        """Draw a position as text."""
        return self._game.view.draw(parse_position(self._game, position, first))

    @checked
    def plot(self, answer: Answer, file: PathLike) -> None:
        """Draw an answer's position with the value of each move, as PNG, SVG or PDF."""
        path = picture_path(file)
        from gridsolve.datasets import pictures, position_picture

        rules = self._game.rules
        # The text of the start does not say who begins.
        is_chosen_starter = not answer.position and answer.to_move in rules.starters
        position = rules.parse(answer.position, answer.to_move if is_chosen_starter else None)
        pictures.save(position_picture.figure_of(self._game, position, answer), path)
