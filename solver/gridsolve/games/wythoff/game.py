"""The entries of Wythoff's Nim and Corner the Lady."""

from collections.abc import Sequence

from gridsolve.core.encoding import TableReader
from gridsolve.core.game import Game, SafeSquares
from gridsolve.core.ids import GRUNDY, WHOLE, GameId, Scope
from gridsolve.core.size import Size, parse_size
from gridsolve.core.source import Source
from gridsolve.errors import BadInput
from gridsolve.games.wythoff import golden
from gridsolve.games.wythoff.encoding import TileEncoding
from gridsolve.games.wythoff.formula import Formula
from gridsolve.games.wythoff.golden import Piles
from gridsolve.games.wythoff.rules import LadyRules, WythoffRules
from gridsolve.games.wythoff.safe_squares import TableSafeSquares
from gridsolve.games.wythoff.view import PilesView, QueenView
from gridsolve.storage.table import Table

LONGEST_SIDE = 500_000
LONGEST_GRUNDY_SIDE = 20_000


class Wythoff(Game[Piles]):
    rules: WythoffRules
    _rules_class, _view_class = WythoffRules, PilesView

    def __init__(self, id: GameId) -> None:
        self.refuse_options(id, [GRUNDY])
        size, grundy = parse_size(id.size), GRUNDY in id.options
        longest = LONGEST_GRUNDY_SIDE if grundy else LONGEST_SIDE
        if max(size) > longest:
            raise BadInput(
                f"A side may be at most {longest:,}{' with --grundy' if grundy else ''}, and {size} is past that. "
                "`gridsolve prove wythoff A,B` answers for any piles."
            )
        self.id, self.rules = id._replace(size=str(size)), self._rules_class(size, grundy)
        self.view = self._view_class(self.rules)

    def encodings(self, scope: Scope = WHOLE) -> Sequence[TileEncoding]:
        self.refuse_scope(scope)
        return [TileEncoding(self.rules)]

    def sources(self, memory_bytes: int) -> list[Source[Piles]]:
        return [] if self.rules.grundy else [Formula(self.rules)]

    @classmethod
    def table_name(cls, name: str) -> str:
        return "wythoff"

    @classmethod
    def size_for(cls, text: str) -> str | None:
        try:
            return str(Size(*(pile + 1 for pile in golden.parse_piles(text))))
        except BadInput:
            return None

    @classmethod
    def size_for_pairs(cls, count: int) -> str:
        side = golden.safe_pair(max(count - 1, 0))[1] + 1
        return str(Size(side, side))

    def safe_squares(self, table: TableReader) -> SafeSquares:
        assert isinstance(table, Table)
        return TableSafeSquares(self.id, TileEncoding(self.rules), table)


class Lady(Wythoff):
    _rules_class, _view_class = LadyRules, QueenView

    @classmethod
    def size_for(cls, text: str) -> None:
        return None
