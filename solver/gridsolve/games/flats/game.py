"""The entry of every variant of Flats and Steeps."""

from collections.abc import Sequence

from gridsolve.core.encoding import Encoding
from gridsolve.core.game import Game
from gridsolve.core.ids import WHOLE, GameFile, GameId, Scope
from gridsolve.core.opponent import Opponent
from gridsolve.core.parameters import Parameter
from gridsolve.core.size import parse_size
from gridsolve.core.source import Source
from gridsolve.errors import BadInput
from gridsolve.games.flats import openings, tables
from gridsolve.games.flats.appraising import Appraiser
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import variant_named
from gridsolve.games.flats.depth.encoding import DepthEncoding
from gridsolve.games.flats.opponent import FlatsOpponent
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search import cuts, prover
from gridsolve.games.flats.search.long_grids import LongRules, LongView, why_no_table
from gridsolve.games.flats.search.node import MAX_DOTS
from gridsolve.games.flats.search.sources import Cuts, KeptCuts
from gridsolve.games.flats.variants.encoding import VariantEncoding
from gridsolve.games.flats.view import FlatsView
from gridsolve.search.kept import KeptProofs
from gridsolve.search.prover import Prover, refuse_certificate, with_written_position
from gridsolve.search.proving import ProofRun
from gridsolve.search.results import Proof, Request
from gridsolve.search.source import SearchSource
from gridsolve.storage.place import Place

MOST_DOTS = 64
"""The limit of the variants that have no hooks of their own."""
_BOARDS_KEPT = 2
"""Each set of holes is a board of its own. A search keeps, as a rule, the plain grid and the last
diagram."""


class FlatsAndSteeps(Game[Board]):
    rules: FlatsRules
    view = FlatsView()

    def __init__(self, id: GameId) -> None:
        self.refuse_options(id, ["misere"])
        size = parse_size(id.size)
        variant = variant_named(id.name, bool(dict(id.options.params).get("compensation", True)))
        self.id = id._replace(size=str(size))
        self.rules = FlatsRules(variant, size, id.options.misere)
        self.can_prove = len(variant.players) == 2
        self._is_special = self.rules.is_special
        self._appraiser = Appraiser(self.rules, by_own_hooks=self.rules.has_own_hooks)
        most_dots = MAX_DOTS if self._is_special else MOST_DOTS
        if size.cells <= most_dots:
            return
        # A longer grid has a winner only if it can be cut into grids that search settles.
        if not cuts.may_settle(self.rules):
            longer = ""
            if self._is_special:
                longer = f", and tries longer grids if {cuts.SIDES_IN_WORDS[variant]}"
            raise BadInput(
                f"{size} has {size.cells:,} dots, and {id.name} takes up to {most_dots}{longer}."
            )
        self.rules = LongRules(variant, size)
        self.view = LongView()
        self.has_tables = False

    @classmethod
    def parameters(cls, name: str, file: GameFile | None) -> dict[str, Parameter]:
        return {"compensation": True} if variant_named(name).compensation else {}

    def encodings(self, scope: Scope = WHOLE) -> Sequence[Encoding[Board]]:
        if not self.has_tables:
            raise BadInput(why_no_table(self.rules.variant, self.rules.size))
        if scope.depth is not None and self.can_prove:
            return [DepthEncoding(self.rules, scope)]
        self.refuse_scope(scope, ["start"])
        if scope.start is not None and self.rules.size.cells > MOST_DOTS:
            raise BadInput(
                f"{self.rules.size} has {self.rules.size.cells:,} dots, "
                f"and --start takes up to {MOST_DOTS}."
            )
        by_margin = tables.encodings_for(self.rules, scope) if self._is_special else []
        if not by_margin or (scope.start is not None and by_margin[0].past_limit):
            return [VariantEncoding(self.rules, scope)]
        return by_margin

    def sources(self, memory_bytes: int) -> list[Source[Board]]:
        by_search = SearchSource(self.rules, self._appraiser.of, memory_bytes, _BOARDS_KEPT)
        if not self._is_special:
            return [by_search]
        by_cuts = [Cuts(self.rules, memory_bytes)] if cuts.may_settle(self.rules) else []
        if not self.rules.lists_moves:
            return [*by_cuts]
        return [*openings.shipped(self.rules), *by_cuts, by_search]

    def proof_sources(self, place: Place) -> list[Source[Board]]:
        sources: list[Source[Board]] = []
        if self.rules.lists_moves:
            sources.append(KeptProofs(place, self, self._appraiser.of))
        if cuts.may_settle(self.rules):
            sources.append(KeptCuts(place, self))
        return sources

    def check_request(self, request: Request) -> Request:
        if self._is_special:
            return prover.check_request(self.rules, request)
        refuse_certificate(request)
        return with_written_position(self.rules, request)

    def prove(self, request: Request, run: ProofRun) -> Proof:
        if self._is_special:
            return prover.prove(self, self._appraiser.of, request, run)
        return Prover(self, self._appraiser.of, request, run).answer()

    def certify(self, request: Request, proof: Proof, run: ProofRun) -> None:
        from gridsolve.games.flats.certificates.certifying import certify

        certify(self.rules, request, proof, run)

    def opponent(self) -> Opponent[Board]:
        return super().opponent() if self.rules.misere else FlatsOpponent(self.rules)
