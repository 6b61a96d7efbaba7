"""The entries of Wythoff's Nim and Corner the Lady, which is the same game on a chessboard."""

from collections.abc import Sequence

from gridsolve.core.game import Game
from gridsolve.core.ids import WHOLE, GameId, Scope
from gridsolve.core.size import Size, parse_size
from gridsolve.core.source import Source
from gridsolve.errors import BadInput
from gridsolve.games.abilities import PilesFormula, SafeSquares, TwoPiles
from gridsolve.games.wythoff import golden
from gridsolve.games.wythoff.encoding import TileEncoding
from gridsolve.games.wythoff.formula import Formula
from gridsolve.games.wythoff.golden import Piles
from gridsolve.games.wythoff.proof import prove_wythoff
from gridsolve.games.wythoff.rules import LadyRules, WythoffRules
from gridsolve.games.wythoff.safe_squares import TableSafeSquares
from gridsolve.games.wythoff.view import PilesView, QueenView
from gridsolve.search.results import Proof
from gridsolve.storage.table import Table

LONGEST_SIDE = 500_000
LONGEST_GRUNDY_SIDE = 20_000


class _OnWythoffsTables(Game[Piles], TwoPiles):
    """What the two games share. They differ only in how they write and draw a position."""

    rules: WythoffRules
    _rules_class = WythoffRules
    _view_class = PilesView

    def __init__(self, id: GameId) -> None:
        self.refuse_options(id, ["grundy"])
        size, grundy = parse_size(id.size), id.options.grundy
        longest = LONGEST_GRUNDY_SIDE if grundy else LONGEST_SIDE
        if max(size) > longest:
            condition = " with --grundy" if grundy else ""
            raise BadInput(
                f"A side may be at most {longest:,}{condition}, and {size} is past that. "
                "`gridsolve prove wythoff A,B` answers for any piles."
            )
        self.id = id._replace(size=str(size))
        self.rules = self._rules_class(size, grundy)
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
    def size_for_pairs(cls, count: int) -> str:
        _, larger_pile = golden.safe_pair(max(count - 1, 0))
        return str(Size(larger_pile + 1, larger_pile + 1))

    def safe_squares(self, table: Table) -> SafeSquares:
        return TableSafeSquares(self.id, TileEncoding(self.rules), table)


class Wythoff(_OnWythoffsTables, PilesFormula):
    @classmethod
    def least_size_for(cls, text: str) -> str | None:
        try:
            return str(Size(*(pile + 1 for pile in golden.parse_piles(text))))
        except BadInput:
            return None

    @classmethod
    def rules_of_any_size(cls) -> WythoffRules:
        side = 10**golden.MOST_DIGITS
        return WythoffRules(Size(side, side), grundy=False)

    @classmethod
    def first_safe_pairs(cls, count: int) -> list[Piles]:
        return [golden.safe_pair(index) for index in range(count)]

    @classmethod
    def prove_piles(cls, piles: str | tuple[int, int]) -> Proof:
        return prove_wythoff(piles)


class Lady(_OnWythoffsTables):
    _rules_class = LadyRules
    _view_class = QueenView
