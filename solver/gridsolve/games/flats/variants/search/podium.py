"""The appraisal of a position of three players, by asking about one hero after another."""

import math

from gridsolve.core.kinds import NOBODY
from gridsolve.core.values import Bounds, Known, Value
from gridsolve.games.flats.variants.search.game import VariantGame
from gridsolve.games.flats.variants.search.node import FORCE, PODIUM, VariantNode
from gridsolve.search.appraisals import Appraisal, Ask
from gridsolve.search.narrowing import Window


class PodiumAppraisal(Appraisal):
    """A `Podium`. It has no bounds: it is known in full or not at all."""

    winner_is_an_answer = True
    has_one_node = False
    game: VariantGame
    node: VariantNode

    def __init__(self, game: VariantGame, node: VariantNode) -> None:
        super().__init__(game, node, Window())
        self._value: Value | None = None

    @property
    def known(self) -> Known:
        return self._value

    def value_at(self, number: int) -> Value:
        assert self._value
        return self._value

    def find_winner(self, ask: Ask, wants_value: bool) -> bool:
        winner = self._podium_winner(ask)
        if winner is None:
            return False
        # Whoever can force a win also wins by the podium rule, so nobody else need be tried.
        is_forced = self._hero_wins(ask, FORCE, winner)
        if is_forced is None:
            return False
        self._value = winner, winner if is_forced else NOBODY
        return True

    def find_value(self, ask: Ask) -> bool:
        return self._value is not None or self.find_winner(ask, wants_value=True)

    def recall(self, known: Bounds) -> None:
        """No source gives bounds on a podium."""

    def _podium_winner(self, ask: Ask) -> int | None:
        """Ask about the mover's first and last choice, which cost less than their second."""
        turn = -1 if self.game.misere else 1
        best, second, worst = ((self.node.mover + place * turn) % 3 for place in range(3))
        for hero in (best, worst):
            wins = self._hero_wins(ask, PODIUM, hero)
            if wins is None:
                return None
            if wins:
                return hero
        return second

    def _hero_wins(self, ask: Ask, goal: int, hero: int) -> bool | None:
        bound = ask(self.node._replace(goal=goal, hero=hero), 1, math.inf)
        return None if bound is None else bound >= 1
