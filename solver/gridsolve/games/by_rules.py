"""The entry of any game that is written against the public `Rules`, built in or a user's."""

from collections.abc import Sequence

from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.loading import load_rules
from gridsolve.authoring.probing import check_expansions, probe
from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.states import to_ints
from gridsolve.authoring.view import GeneralView
from gridsolve.core.game import Game
from gridsolve.core.ids import WHOLE, GameId, Scope
from gridsolve.core.source import Source
from gridsolve.search.general.source import GeneralSearch
from gridsolve.tables.general.encoding import GeneralEncoding, best_of, encodings_of


class GeneralGame(Game[Played]):
    rules: GeneralRuleset

    def __init__(self, id: GameId) -> None:
        checked = load_rules(id)
        self.id = checked.id._replace(options=id.options)
        self.rules = GeneralRuleset(checked, id.options)
        self.view = GeneralView(self.rules)

    def encodings(self, scope: Scope = WHOLE) -> Sequence[GeneralEncoding]:
        self.refuse_scope(scope, ["start"])
        return encodings_of(self.rules, scope)

    def new_encoding(self, scope: Scope = WHOLE) -> GeneralEncoding:
        return best_of(self.encodings(scope))

    def sources(self, memory_bytes: int) -> list[Source[Played]]:
        return [GeneralSearch(self.rules, memory_bytes)]

    def check_fast_paths(self, positions: Sequence[Played]) -> str | None:
        checked = self.rules.checked
        probe(checked, checked.starts)
        states = sorted(
            {*to_ints(checked.canonical_rows([position.state for position in positions]))}
        )
        check_expansions(checked, states)
        expander = expander_of(checked)
        expander.program()
        return expander.obstacle
