"""The one door to answers: any position of a grid, from the best source at hand."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gridsolve.answers.answerer import DEFAULT_SECONDS, Answerer, Budget
from gridsolve.answers.on_demand import OnDemandSource, is_due
from gridsolve.answers.positions import answer_texts, parse_position, picture_path
from gridsolve.answers.results import Answer
from gridsolve.answers.tables import SpareTableSource, TableSource, warn_of_unused_table
from gridsolve.api.arguments import checked
from gridsolve.core.amounts import MB, parse_bytes
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import WHOLE, options_of
from gridsolve.core.source import Source
from gridsolve.core.values import Known
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.games.registry import GameName, entry_class
from gridsolve.inventory import listing as inventory
from gridsolve.inventory.selection import scope_of, table_to_read
from gridsolve.jobs.settings import Memory
from gridsolve.runtime.progress import Report
from gridsolve.search.proving import Provable
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.tables.location import TableLocation

_DEFAULT_MEMORY = 512 * MB


def query(
    game: GameName,
    size: str | int,
    position: str = "",
    *,
    first: str | None = None,
    grundy: bool = False,
    misere: bool = False,
    seconds: float = DEFAULT_SECONDS,
    search: bool = True,
    memory: Memory = None,
    data: PathLike | None = None,
    store: str | None = None,
) -> Answer:
    """The verdict on one position, every move's value, and the best line. Raises OutOfTime after `seconds` of search.

    >>> answer = query("articulated", "6x6", "c3-d3")
    >>> answer.winner, answer.margin
    ('steeps', -1)
    """
    size, position, solve_tiny = size_and_position(game, size, position, grundy or misere)
    oracle = open_grid(
        game,
        size,
        grundy=grundy,
        misere=misere,
        memory=memory,
        data=data,
        store=store,
        solve_tiny=solve_tiny,
    )
    return oracle.query(position, first=first, seconds=seconds, search=search)


def size_and_position(
    game: GameName, size: str | int, position: str, has_options: bool
) -> tuple[str | int, str, bool]:
    """Where a position means the same on every size, it may stand in the place of the size.

    The last result is whether to solve a tiny table. With no options, none is made for a size that nobody named.
    """
    least = None if position else entry_class(game).size_for(str(size))
    return (least, str(size), has_options) if least else (size, position, True)


def open_grid(
    game: GameName,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    memory: Memory = None,
    data: PathLike | None = None,
    store: str | None = None,
    solve_tiny: bool = True,
    progress: Report | None = None,
) -> "Oracle":
    """Gather the sources of answers for one grid, for many queries. `memory` is what its search may keep."""
    whole = table_to_read(DataDirectory(data, store), game, size, options_of(grundy, misere))
    sources: list[Source[Any]] = []
    if whole.has_other_moves:
        sources += [SpareTableSource(whole)] if whole.is_sealed else []
    elif whole.is_sealed:
        sources.append(TableSource(whole))
    elif solve_tiny and is_due(whole):
        sources.append(OnDemandSource(whole, progress))
    sources += map(SpareTableSource, _parts_of(whole, game, size))
    sources += whole.game.sources(_DEFAULT_MEMORY if memory is None else parse_bytes(memory))
    if isinstance(whole.game, Provable) and whole.game.can_prove:
        sources += whole.game.proof_sources(whole.data)
    return Oracle(whole, sources)


def _parts_of(whole: TableLocation, game: GameName, size: str | int) -> Iterator[TableLocation]:
    """Yield the finished tables of the same game that go from a start, or to a depth."""
    for stored in inventory.stored_in(whole.data, whole.data.tables, game, size):
        if stored.id.scope == WHOLE or stored.id.options != whole.game.id.options:
            continue
        try:
            part = inventory.location_of(whole.data, stored, game)
        except (NotSolved, BadInput):
            continue
        except Damaged as error:
            warn_of_unused_table(error)
            continue
        if part.is_sealed and part.game.id == whole.game.id:
            yield part


class Oracle:
    """Answers for one grid. Get one from `open_grid`. What a search learns serves the next. Threads may share it."""

    game: str
    size: str

    def __init__(self, whole: TableLocation, sources: list[Source[Any]]) -> None:
        self._whole, self._game = whole, whole.game
        self._answerer = Answerer(whole.game, sources, self._advice)
        self.game, self.size = whole.game.id.name, whole.game.id.size

    def __repr__(self) -> str:
        return f"<Oracle {self.game} {self.size}>"

    @checked
    def query(
        self,
        position: str = "",
        *,
        first: str | None = None,
        seconds: float = DEFAULT_SECONDS,
        search: bool = True,
        best_line: bool = True,
    ) -> Answer:
        """The verdict, every move's value and the best line. Raises NotSolved, or OutOfTime with what is known."""
        return self._answerer.answer(
            parse_position(self._game, position, first), Budget(seconds, search), best_line
        )

    @checked
    def assess(
        self,
        position: str = "",
        *,
        first: str | None = None,
        seconds: float = DEFAULT_SECONDS,
        search: bool = True,
    ) -> Answer:
        """The position's own verdict, with no `moves`. By search that costs a tenth of `query`."""
        return self._answerer.answer(
            parse_position(self._game, position, first), Budget(seconds, search), moves=False
        )

    @checked
    def query_many(
        self,
        positions: Iterable[str],
        *,
        first: str | None = None,
        seconds: float = DEFAULT_SECONDS,
        search: bool = True,
    ) -> Iterator[Answer | BadInput | NotSolved]:
        """For each position in turn, its answer without a best line, or the error. Each has its own `seconds`."""
        return answer_texts(self._answerer, positions, first, Budget(seconds, search))

    @property
    def entry(self) -> AnyGame:
        """For gridsolve's own server, as is `known`. Neither is public."""
        return self._game

    def known(
        self, positions: Sequence[Any], *, seconds: float = DEFAULT_SECONDS, search: bool = True
    ) -> list[Known]:
        return self._answerer.known(positions, Budget(seconds, search))

    @checked
    def board(self, position: str = "", *, first: str | None = None) -> str:
        """The position drawn as text."""
        return self._game.view.draw(parse_position(self._game, position, first))

    @checked
    def plot(self, answer: Answer, file: PathLike) -> None:
        """Draw an answer's position with each move's value, as PNG, SVG or PDF."""
        path = picture_path(file)
        from gridsolve.datasets import pictures, position_picture

        first = (
            answer.to_move
            if not answer.position and answer.to_move in self._game.rules.starters
            else None
        )
        position = self._game.rules.parse(answer.position, first)
        pictures.save(position_picture.figure_of(self._game, position, answer), path)

    def _advice(self, position: str) -> str:
        whole = self._whole
        if whole.has_other_moves:
            return f"The table {whole.name} is of other rules."
        if whole.store.exists and not whole.is_sealed:
            return str(whole.not_solved())
        if not self._game.rules.lists_moves:
            return f"{whole.command('prove')} looks for its winner, and keeps it."
        if self._game.can_prove and (position or whole.encoding.past_limit):
            command = whole.command(
                "prove", *[position] * bool(position), "--margin", "--all-moves"
            )
            return f"{command} settles it on all cores, and keeps its work."
        if whole.is_sealed:
            from_there = TableLocation(whole.data, self._game, scope_of(self._game, position, None))
            lacking = f"The table {whole.name} lacks this position, so it needs a table of its own."
            return f"{lacking} {from_there.how_to_solve()}"
        return str(whole.not_solved())
