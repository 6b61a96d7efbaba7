"""The entry of every variant of Flats and Steeps."""

from collections.abc import Sequence

from gridsolve.core.encoding import Encoding
from gridsolve.core.game import Game
from gridsolve.core.ids import MISERE, WHOLE, GameId, Scope
from gridsolve.core.opponent import Opponent
from gridsolve.core.size import parse_size
from gridsolve.core.source import Source
from gridsolve.errors import BadInput
from gridsolve.games.flats import openings, tables
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.counting.encoding import CountingEncoding
from gridsolve.games.flats.counting.source import CountingSource
from gridsolve.games.flats.depth.encoding import DepthEncoding
from gridsolve.games.flats.opponent import FlatsOpponent
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.source import SearchSource
from gridsolve.games.flats.variants import ARTICULATED, STRAIGHT, VARIANTS
from gridsolve.games.flats.view import FlatsView

MOST_DOTS = 64


class FlatsAndSteeps(Game[Board]):
    rules: FlatsRules
    view = FlatsView()

    def __init__(self, id: GameId) -> None:
        self.refuse_options(id, [MISERE])
        size, variant = parse_size(id.size), VARIANTS[id.name]
        if size.cells > MOST_DOTS:
            raise BadInput(f"{size} has {size.cells:,} dots, and {id.name} takes up to {MOST_DOTS}.")
        self.id, self.rules = id._replace(size=str(size)), FlatsRules(variant, size, MISERE in id.options)
        self.can_prove = variant in (STRAIGHT, ARTICULATED) and not self.rules.misere

    def encodings(self, scope: Scope = WHOLE) -> Sequence[Encoding[Board]]:
        if scope.depth is not None and self.can_prove:
            return [DepthEncoding(self.rules, scope)]
        self.refuse_scope(scope, ["start"])
        if scope.start is not None or not self.can_prove:
            return [CountingEncoding(self.rules, scope)]
        return tables.encodings_for(self.rules, scope)

    def sources(self, memory_bytes: int) -> list[Source[Board]]:
        if not self.can_prove:
            return [CountingSource(self.rules, memory_bytes)]
        return [*openings.shipped(self.rules), SearchSource(self.rules, memory_bytes)]

    def opponent(self) -> Opponent[Board]:
        return super().opponent() if self.rules.misere else FlatsOpponent(self.rules)
