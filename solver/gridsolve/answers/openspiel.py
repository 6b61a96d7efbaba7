"""Boards as the games and states of OpenSpiel, and perfect play as one of its bots.

OpenSpiel saves a game as a text of its parameters, such as `gridsolve(game=cram,size=4x5)`. So
importing this module registers the one name `gridsolve`, under which any such text opens again.
"""

import re
from random import Random
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pyspiel

from gridsolve.answers.answerer import Answerer
from gridsolve.answers.board import (
    Board,
    rules_of,
    side_to_move,
    sides_of,
    starter_of,
    target_of,
    winning_side,
)
from gridsolve.answers.evaluation import best_of, ranked_moves
from gridsolve.answers.positions import parse_position
from gridsolve.authoring.checked import MOST_PLAYERS
from gridsolve.core.ids import Options
from gridsolve.core.parameters import assignments, read_params
from gridsolve.games.names import NAMES
from gridsolve.games.registry import open_game

_DEFAULTS = {
    "game": NAMES[0],
    "size": "4x4",
    "position": "",
    "first": "",
    "misere": False,
    "set": "",
}
_TYPE = pyspiel.GameType(
    short_name="gridsolve",
    long_name="A game of gridsolve",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.DETERMINISTIC,
    information=pyspiel.GameType.Information.PERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MOST_PLAYERS,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_DEFAULTS,
)


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    """The winner gets 1, and the losers share -1. A draw gives everyone 0."""

    def __init__(self, start: Board) -> None:
        information = pyspiel.GameInfo(
            num_distinct_actions=len(start.actions),
            max_chance_outcomes=0,
            num_players=sides_of(start),
            min_utility=-1 / (sides_of(start) - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=rules_of(start).most_plies,
        )
        super().__init__(_TYPE, information, _parameters_of(start))
        self.start = start

    def __reduce__(self) -> tuple[Any, ...]:
        return SpielGame, (self.start,)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "_Observer":
        return _Observer(self.start, recalls_moves=bool(kind and kind.perfect_recall))


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.board = game.start
        self._plies = 0

    def current_player(self) -> Any:
        if self.is_terminal():
            return pyspiel.PlayerId.TERMINAL
        return side_to_move(self.board, self._plies)

    def is_terminal(self) -> bool:
        """OpenSpiel needs an end, so a game that could be endless is a draw at its limit."""
        rules = rules_of(self.board)
        return self.board.is_over or (rules.has_cycles and self._plies >= rules.most_plies)

    def returns(self) -> list[float]:
        sides = sides_of(self.board)
        winner = winning_side(self.board, self._plies) if self.board.is_over else None
        if winner is None:
            return [0.0] * sides
        return [1.0 if side == winner else -1 / (sides - 1) for side in range(sides)]

    def __str__(self) -> str:
        return str(self.board) or self.board.position

    # OpenSpiel calls these three by name.

    def _legal_actions(self, player: int) -> list[int]:
        return sorted(rules_of(self.board).action_numbers(self.board.legal_moves))

    def _apply_action(self, action: int) -> None:
        self.board = self.board.play(action)
        self._plies += 1

    def _action_to_string(self, player: int, action: int) -> str:
        return self.board.actions[action]


class _Observer:
    """Shows a state as OpenSpiel's learners read it. Every player sees all of it."""

    def __init__(self, start: Board, recalls_moves: bool) -> None:
        self._recalls_moves = recalls_moves
        self._planes = np.zeros_like(start.planes())
        self.tensor = self._planes.reshape(-1)
        self.dict = {"observation": self._planes}

    def set_from(self, state: SpielState, player: int) -> None:
        self._planes[:] = state.board.planes()

    def string_from(self, state: SpielState, player: int) -> str:
        return str(state.history_str()) if self._recalls_moves else state.board.position


class PerfectBot(pyspiel.Bot):  # type: ignore[misc]
    def __init__(self, answerer: Answerer, seed: int, seconds: float) -> None:
        super().__init__()
        self._answerer = answerer
        self._chance = Random(int(seed))
        self._seconds = seconds

    def restart_at(self, state: SpielState) -> None:
        """Do nothing, since this bot remembers nothing of a game."""

    def step(self, state: SpielState) -> int:
        best = best_of(ranked_moves(self._answerer, state.board, self._seconds))
        return state.board.actions.index(self._chance.choice(best))


def _parameters_of(start: Board) -> dict[str, str | bool]:
    target = target_of(start)
    texts = {
        "game": str(target.game),
        "size": start.size,
        "position": start.position,
        "first": starter_of(start) or "",
        "set": "\n".join(assignments(start.params)),
    }
    parameters: dict[str, str | bool] = {
        name: _escaped(text) for name, text in texts.items() if text
    }
    return parameters | {"misere": True} if target.options.misere else parameters


def _escaped(text: str) -> str:
    """Escape a text as in a URL, so that OpenSpiel takes it for no number, truth value or list."""
    if re.fullmatch("[-+.0-9]+|true|false", text, re.IGNORECASE):
        return f"%{ord(text[0]):02X}{quote(text[1:])}"
    return quote(text)


class _LoadedGame(SpielGame):
    """What `pyspiel.load_game` makes.

    A function would not do: OpenSpiel would free it after Python has shut down, and so crash.
    """

    def __init__(self, parameters: dict[str, Any] | None = None) -> None:
        given = _DEFAULTS | (parameters or {})
        texts = {name: unquote(str(value)) for name, value in given.items()}
        params = read_params(texts["set"].splitlines())
        options = Options(misere=bool(given["misere"]), params=params)
        game, first = open_game(texts["game"], texts["size"], options), texts["first"] or None
        super().__init__(Board(game, parse_position(game, texts["position"], first), first))


pyspiel.register_game(_TYPE, _LoadedGame)
