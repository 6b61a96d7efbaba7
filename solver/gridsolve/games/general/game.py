"""The entry of any game that is written against the public `Rules`, built in or a user's."""

from collections.abc import Sequence

from gridsolve.core.game import Game
from gridsolve.core.ids import WHOLE, GameId, Scope
from gridsolve.games.general.encoding import GeneralEncoding
from gridsolve.games.general.loading import load_rules
from gridsolve.games.general.ruleset import GeneralRuleset, GeneralView, Played


class GeneralGame(Game[Played]):
    rules: GeneralRuleset

    def __init__(self, id: GameId) -> None:
        self.refuse_options(id)
        user, size = load_rules(id)
        title = id.name if id.file else getattr(user, "title", id.name.title())
        self.id, self.rules = id._replace(size=size), GeneralRuleset(id.name, title, user)
        self.view, self._encoding = GeneralView(self.rules), GeneralEncoding(self.rules)

    def encodings(self, scope: Scope = WHOLE) -> Sequence[GeneralEncoding]:
        self.refuse_scope(scope)
        return [self._encoding]

    def check_fast_paths(self, positions: Sequence[Played]) -> None:
        self._encoding.check_fast_paths(positions)
