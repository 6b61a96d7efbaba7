"""A user's `Rules` as a ruleset and a view."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.kinds import LOSS, WinLoss
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.text import plain, quoted
from gridsolve.core.values import Value
from gridsolve.core.view import BoardView
from gridsolve.errors import BadInput
from gridsolve.games.general.loading import blaming
from gridsolve.games.general.rules import Rules
from gridsolve.games.notation import illegal_move, split_moves


class Played(NamedTuple):
    state: int
    moves: str = ""
    """The moves so far, where they are the notation."""


class GeneralRuleset(Ruleset[Played]):
    def __init__(self, name: str, title: str, user: Rules) -> None:
        self.name, self.title, self.user, self.version = name, title, user, user.version
        self.kind = WinLoss(tuple(user.players))
        self._names_states = self.overrides("parse")
        if len(self.players) not in (0, 2):
            raise BadInput(f"{name} must name two players, or none.")

    def parse(self, text: str, first: str | None = None) -> Played:
        with blaming(self.name):
            if not self._names_states or plain(text) in ("", "start"):
                return self._replay(split_moves(text), first)
            self.refuse_first(first)
            try:
                return Played(self.user.parse(plain(text)))
            except ValueError as error:
                raise BadInput(f"{quoted(text)} is not a position: {error}") from None

    def format(self, position: Played) -> str:
        with blaming(self.name):
            return self.user.format(position.state) if self._names_states else position.moves

    def moves(self, position: Played) -> list[tuple[str, Played]]:
        with blaming(self.name):
            moves = list(self.user.moves(position.state))
        if self._names_states:
            return [(name, Played(child)) for name, child in moves]
        return [(name, Played(child, f"{position.moves} {name}".lstrip())) for name, child in moves]

    def mover(self, position: Played) -> int:
        with blaming(self.name):
            return self.user.to_move(position.state) if self.players else 0

    def final_value(self, position: Played) -> Value:
        return LOSS, 0

    def identity(self, position: Played) -> Hashable:
        return position.state

    def overrides(self, method: str) -> bool:
        return getattr(type(self.user), method) is not getattr(Rules, method)

    def canonical(self, states: Sequence[int] | Words) -> Words:
        with blaming(self.name):
            if self.overrides("canonical"):
                states = [self.user.canonical(int(state)) for state in states]
            return np.array(states, np.int64)

    @cached_property
    def _starts(self) -> list[int]:
        return [int(root) for root in self.user.roots()[: len(self.players) or 1]]

    def _replay(self, words: list[str], first: str | None) -> Played:
        starts = [Played(state) for state in self._starts]
        if first is not None:
            starts = [start for start in starts if self.to_move(start) == plain(first)]
            if not starts:
                allowed = " or ".join(filter(None, map(self.to_move, map(Played, self._starts))))
                raise BadInput(f"--first must be {allowed}." if allowed else f"--first does not apply to {self.title}.")
        # The first move says who began.
        position = next((start for start in starts if words and self._can_play(start, words[0])), starts[0])
        for number, word in enumerate(words, 1):
            try:
                position = self._play(position, word)
            except ValueError as error:
                raise illegal_move(number, word, error) from None
        return position

    def _can_play(self, position: Played, word: str) -> bool:
        try:
            self._play(position, word)
        except ValueError:
            return False
        return True

    def _play(self, position: Played, word: str) -> Played:
        moves = dict(self.moves(position))
        if not moves:
            raise ValueError("comes after the end of the game")
        if (name := self.user.read_move(position.state, word)) not in moves:
            raise ValueError("is not a legal move here")
        return moves[name]


class GeneralView(BoardView[Played]):
    def __init__(self, rules: GeneralRuleset) -> None:
        self._rules = rules

    def draw(self, position: Played) -> str:
        with blaming(self._rules.name):
            return self._rules.user.draw(position.state)

    def mirror_id(self, position: Played) -> str:
        return f"{self._rules.canonical([position.state])[0]:x}"

    def features(self, position: Played) -> dict[str, int]:
        return {"state": position.state}
