"""An open table, as users of the API hold it."""

import itertools
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from gridsolve.core.textfiles import LONGEST_LINE
from gridsolve.engine.answers import Answer, answer_each, with_best_line
from gridsolve.engine.location import TableLocation
from gridsolve.engine.progress import Report
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.base import Values
from gridsolve.games.registry import WYTHOFF
from gridsolve.storage.directory import PathLike

TINY_STATES = 200_000

_MOVES_AT_ONCE = 50_000
_PATIENCE_SECONDS = 300


class Table:
    """A finished table. Get one from `open_table`. It holds no file open, and threads may share it."""

    game: str
    size: str
    states: int
    digest: str

    def __init__(self, place: TableLocation, solve_tiny: bool, report: Report | None) -> None:
        if solve_tiny and _is_due(place):
            stack = ExitStack()
            weakref.finalize(self, stack.close)
            place = TableLocation(stack.enter_context(place.data.or_temporary()), place.game)
            _solve_on_demand(place, report)
        self._place, self._game, self._table = place, place.game, place.open()
        self.game, self.size = place.game.spec.name, place.game.spec.size
        self.states, self.digest = self._table.summary["states"], self._table.summary["digest"]

    def __repr__(self) -> str:
        return f"<Table {self.game} {self.size}>"

    def query(self, position: str = "", *, first: str | None = None) -> Answer:
        """The verdict, every move's value and the best line. `first` names who begins in Domineering.

        >>> open_table("articulated", "4x4").query("b2-c2").winner
        'flats'
        """
        parsed = self._parse(position, first)
        with self._place.explaining_damage():
            (answer,) = answer_each(self._game, self._table.read, [parsed])
            return with_best_line(self._game, self._table.read, parsed, answer)

    def query_many(self, positions: Iterable[str], *, first: str | None = None) -> Iterator[Answer | BadInput]:
        """For each position in turn, its answer without a best line, or the error that refuses it."""
        remaining, count = iter(positions), 1
        while texts := list(itertools.islice(remaining, count)):
            parsed: list[Any] = []
            for text in texts:
                try:
                    parsed.append(self._parse(text, first))
                except BadInput as error:
                    parsed.append(error)
            with self._place.explaining_damage():
                answers = answer_each(
                    self._game, self._table.read, [one for one in parsed if not isinstance(one, BadInput)]
                )
            count = max(
                1, min(8 * count, 2000, count * _MOVES_AT_ONCE // (1 + sum(len(answer.moves) for answer in answers)))
            )
            in_order = iter(answers)
            yield from (one if isinstance(one, BadInput) else next(in_order) for one in parsed)

    def lookup(self, positions: Sequence[str]) -> Values:
        """The values alone, as arrays: the fast way to ask about many positions. A bad one raises BadInput."""
        if isinstance(positions, str):
            raise BadInput("lookup takes a list of positions, not one string.")
        with self._place.explaining_damage():
            return self._game.assess_texts(list(positions), self._table.read)

    def board(self, position: str = "", *, first: str | None = None) -> str:
        """The position drawn as text."""
        return self._game.draw(self._parse(position, first))

    def safe_pairs(self) -> list[tuple[int, int]]:
        """In Wythoff's Nim, the piles from which the player to move loses, the smaller first."""
        from gridsolve.datasets.pairs import safe_pairs

        if self.game not in WYTHOFF:
            raise BadInput(f"Only wythoff and lady have safe pairs, not {self.game}.")
        with self._place.explaining_damage():
            lower, upper = safe_pairs(self._game, self._table)
        return list(zip(lower.tolist(), upper.tolist(), strict=True))

    def plot(self, file: PathLike, *, grundy: bool = False) -> None:
        """Draw the safe squares or the Grundy values of Wythoff's Nim, or the first moves of a game on a grid."""
        path = picture_path(file)
        from gridsolve.core.size import parse_size
        from gridsolve.datasets import pictures
        from gridsolve.games.wythoff.game import Wythoff

        if grundy and not self._game.spec.grundy:
            raise NotSolved(
                f"This table has no Grundy values. Solve it with {self._place.command('solve', '--grundy')}."
            )
        if isinstance(self._game, Wythoff):
            with self._place.explaining_damage():
                figure = (pictures.grundy_values if grundy else pictures.safe_squares)(self._game, self._table)
        elif self.game in ("straight", "articulated", "domineering"):
            figure = pictures.first_moves(self._game.title, parse_size(self.size), self.query())
        else:
            raise BadInput(f"There is no picture of one size of {self.game}. Leave out the size for the winners.")
        pictures.save(figure, path)

    def _parse(self, position: str, first: str | None) -> Any:
        if len(position) > LONGEST_LINE:
            raise BadInput(f"A position may have at most {LONGEST_LINE:,} characters.")
        return self._game.parse(position, first)


def picture_path(file: PathLike) -> Path:
    if Path(file).suffix.lower() not in (".png", ".svg"):
        raise BadInput(f"A picture's name must end in .png or .svg, and {file} does not.")
    return Path(file).expanduser()


def _is_due(place: TableLocation) -> bool:
    """Whether a query may solve this table. A run that the user started is theirs to resume."""
    if place.is_sealed:
        return False
    if place.folder.exists():
        with place.explaining_damage():
            return bool(place.unfinished()[0].get("on_demand"))
    return place.game.has_table and place.game.estimate().states <= TINY_STATES


def _solve_on_demand(place: TableLocation, report: Report | None) -> None:
    from gridsolve.engine.solve import solve_table
    from gridsolve.runtime.budget import Resources

    place.data.require_local_and_writable()
    with place.data.locked(place.folder, _PATIENCE_SECONDS):
        if not place.is_sealed:
            settings = {"on_demand": True, "export": False, "file": place.game.file and str(place.game.file)}
            solve_table(place, Resources(1, ray=False), settings, report)
