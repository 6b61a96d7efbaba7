"""The entry of any game that is written against the public `Rules`, built in or a user's."""

from collections.abc import Sequence

from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.loading import load_rules, parameters_of
from gridsolve.authoring.probing import check_expansions, probe
from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.shortcut_checks import check_shortcuts
from gridsolve.authoring.states import to_ints
from gridsolve.authoring.view import GeneralView
from gridsolve.core.encoding import Encoding
from gridsolve.core.game import Game
from gridsolve.core.ids import WHOLE, GameFile, GameId, Scope
from gridsolve.core.parameters import Parameter
from gridsolve.core.source import Source
from gridsolve.errors import BadInput
from gridsolve.search.appraisals import Appraisal
from gridsolve.search.general import depth
from gridsolve.search.general.draws import note_if_few_follow
from gridsolve.search.general.exhaustive_source import ExhaustiveSource
from gridsolve.search.general.game import Appraiser
from gridsolve.search.kept import KeptProofs
from gridsolve.search.prover import Prover, refuse_certificate, with_written_position
from gridsolve.search.proving import ProofRun
from gridsolve.search.results import Proof, Request
from gridsolve.search.source import SearchSource
from gridsolve.storage.place import Place
from gridsolve.tables.general.encoding import best_of, encodings_of

_SHARE_TO_SEE_ALL = 0.3
"""Where positions repeat, a query first spends this share of its time on all that can follow."""


class GeneralGame(Game[Played]):
    rules: GeneralRuleset

    def __init__(self, id: GameId) -> None:
        checked = load_rules(id)
        self.id = checked.id._replace(options=id.options)
        self.rules = GeneralRuleset(checked, id.options)
        self.view = GeneralView(self.rules)
        self.can_prove = len(checked.players) <= 2
        self._appraiser = Appraiser(self.rules)

    @classmethod
    def parameters(cls, name: str, file: GameFile | None) -> dict[str, Parameter]:
        return parameters_of(name, file)

    def encodings(self, scope: Scope = WHOLE) -> Sequence[Encoding[Played]]:
        self._refuse_depth_with_cycles(scope)
        if scope.depth is not None and self.can_prove:
            return depth.encodings_of(self.rules, scope)
        self.refuse_scope(scope, ["start"])
        return encodings_of(self.rules, scope)

    def new_encoding(self, scope: Scope = WHOLE) -> Encoding[Played]:
        self._refuse_depth_with_cycles(scope)
        if scope.depth is not None:
            return depth.best_of(depth.encodings_of(self.rules, scope))
        return best_of(encodings_of(self.rules, scope))

    def sources(self, memory_bytes: int) -> list[Source[Played]]:
        if not self.can_prove:
            return [ExhaustiveSource(self.rules, memory_bytes)]
        if self.rules.has_cycles:
            return [
                ExhaustiveSource(self.rules, memory_bytes // 2, _SHARE_TO_SEE_ALL),
                SearchSource(self.rules, self._appraise, memory_bytes // 2),
            ]
        return [SearchSource(self.rules, self._appraise, memory_bytes)]

    def proof_sources(self, place: Place) -> list[Source[Played]]:
        return [KeptProofs(place, self, self._appraise)]

    def check_request(self, request: Request) -> Request:
        refuse_certificate(request)
        checked = self.rules.checked
        if checked.id.file:
            probe(checked, checked.starts)
        check_shortcuts(checked, self.id.options)
        return with_written_position(self.rules, request)

    def prove(self, request: Request, run: ProofRun) -> Proof:
        if self.rules.has_cycles:
            note_if_few_follow(self.rules, self._appraise, request, run)
        return Prover(self, self._appraise, request, run).answer()

    def check_fast_paths(self, positions: Sequence[Played]) -> str | None:
        from gridsolve.search.general.whole_check import check_every_state

        checked = self.rules.checked
        probe(checked, checked.starts)
        states = sorted(
            {*to_ints(checked.canonical_rows([position.state for position in positions]))}
        )
        check_expansions(checked, states)
        expander = expander_of(checked)
        expander.program()
        check_every_state(checked, self.id.options)
        return expander.obstacle

    def _refuse_depth_with_cycles(self, scope: Scope) -> None:
        if scope.depth is not None and self.rules.has_cycles:
            raise BadInput(
                f"--depth does not apply to {self.id.name}. Its positions repeat, "
                "so a search may never settle those at the last depth."
            )

    def _appraise(self, position: Played) -> Appraisal:
        check_shortcuts(self.rules.checked, self.id.options)
        return self._appraiser.of(position.state)
