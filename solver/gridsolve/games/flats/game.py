"""The entry of every variant of Flats and Steeps."""

from collections.abc import Sequence

from gridsolve.core.encoding import Encoding
from gridsolve.core.game import Game
from gridsolve.core.ids import WHOLE, GameId, Scope
from gridsolve.core.opponent import Opponent
from gridsolve.core.size import parse_size
from gridsolve.core.source import Source
from gridsolve.errors import BadInput
from gridsolve.games.flats import openings, tables
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import ARTICULATED, STRAIGHT, VARIANTS
from gridsolve.games.flats.depth.encoding import DepthEncoding
from gridsolve.games.flats.opponent import FlatsOpponent
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search import cuts, prover
from gridsolve.games.flats.search.long_grids import LongRules, LongView, why_no_table
from gridsolve.games.flats.search.node import MAX_DOTS
from gridsolve.games.flats.search.sources import Cuts, KeptCuts, KeptProofs
from gridsolve.games.flats.source import SearchSource
from gridsolve.games.flats.variants.encoding import VariantEncoding
from gridsolve.games.flats.variants.source import VariantSource
from gridsolve.games.flats.view import FlatsView
from gridsolve.search.proving import ProofRun
from gridsolve.search.results import Proof, Request
from gridsolve.storage.directory import DataDirectory

MOST_DOTS = 64
"""The limit of the variants that `prove` does not take."""


class FlatsAndSteeps(Game[Board]):
    rules: FlatsRules
    view = FlatsView()

    def __init__(self, id: GameId) -> None:
        self.refuse_options(id, ["misere"])
        size, variant = parse_size(id.size), VARIANTS[id.name]
        self.id = id._replace(size=str(size))
        self.rules = FlatsRules(variant, size, id.options.misere)
        self.can_prove = variant in (STRAIGHT, ARTICULATED) and not id.options.misere
        most_dots = MAX_DOTS if self.can_prove else MOST_DOTS
        if size.cells <= most_dots:
            return
        # A longer grid has a winner only if it can be cut into grids that search settles.
        can_cut = self.can_prove and variant is STRAIGHT
        if not (can_cut and cuts.may_settle(self.rules)):
            longer = f", or any length if one side is at most {cuts.MOST_SIDE}" if can_cut else ""
            raise BadInput(
                f"{size} has {size.cells:,} dots, and {id.name} takes up to {most_dots}{longer}."
            )
        self.rules = LongRules(size)
        self.view = LongView()
        self.has_tables = False

    def encodings(self, scope: Scope = WHOLE) -> Sequence[Encoding[Board]]:
        if not self.has_tables:
            raise BadInput(why_no_table(self.rules.size))
        if scope.depth is not None and self.can_prove:
            return [DepthEncoding(self.rules, scope)]
        self.refuse_scope(scope, ["start"])
        if scope.start is not None and self.rules.size.cells > MOST_DOTS:
            raise BadInput(
                f"{self.rules.size} has {self.rules.size.cells:,} dots, "
                f"and --start takes up to {MOST_DOTS}."
            )
        by_margin = tables.encodings_for(self.rules, scope) if self.can_prove else []
        if not by_margin or (scope.start is not None and by_margin[0].past_limit):
            return [VariantEncoding(self.rules, scope)]
        return by_margin

    def sources(self, memory_bytes: int) -> list[Source[Board]]:
        if not self.can_prove:
            return [VariantSource(self.rules, memory_bytes)]
        by_cuts = [Cuts(self.rules.size, memory_bytes)] if cuts.may_settle(self.rules) else []
        if not self.rules.lists_moves:
            return [*by_cuts]
        return [*openings.shipped(self.rules), *by_cuts, SearchSource(self.rules, memory_bytes)]

    def proof_sources(self, data: DataDirectory) -> list[Source[Board]]:
        by_cuts = [KeptCuts(data, self)] if cuts.may_settle(self.rules) else []
        return [KeptProofs(data, self), *by_cuts] if self.rules.lists_moves else [*by_cuts]

    def check_request(self, request: Request) -> Request:
        return prover.check_request(self.rules, request)

    def prove(self, request: Request, run: ProofRun) -> Proof:
        return prover.prove(self.rules, request, run)

    def opponent(self) -> Opponent[Board]:
        return super().opponent() if self.rules.misere else FlatsOpponent(self.rules)
