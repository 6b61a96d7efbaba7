"""Holds a table against the plain rules, which share nothing with the kernels that filled it."""

from random import Random
from typing import Any

from gridsolve.engine.answers import answer_each
from gridsolve.games.base import Game, Read
from gridsolve.storage.blocks import BadRecord


class _TooDeep(Exception):
    pass


class BruteForce:
    """Plies to the end by trying every move, within a budget of moves for each question."""

    def __init__(self, game: Game[Any], budget: int) -> None:
        self._game, self._budget, self._left = game, budget, 0
        self._known: dict[object, int] = {}

    def plies(self, position: Any) -> int | None:
        self._left = self._budget
        try:
            return self._search(position)
        except (_TooDeep, RecursionError):
            return None

    def _search(self, position: Any) -> int:
        identity = self._game.identity(position)
        if identity not in self._known:
            moves = self._game.moves(position)
            self._left -= len(moves)
            if self._left < 0:
                raise _TooDeep
            replies = [self._search(child) for _, child in moves]
            lost = [plies for plies in replies if plies % 2 == 0]
            self._known[identity] = 1 + (min(lost) if lost else max(replies, default=-1))
        return self._known[identity]


def check_games(game: Game[Any], read: Read, seed: int, games: int, budget: int) -> tuple[list[Any], int]:
    """Play random games, and check each position against its moves and each late one by brute force.

    Returns the positions, and how many of them brute force reached.
    """
    random, brute_force = Random(seed), BruteForce(game, budget)
    seen: list[Any] = []
    reached, moves_left = 0, 200 * budget
    for _ in range(games):
        positions = list(game.playout(random))[::-1]
        within_reach = True
        for position in positions:
            (answer,) = answer_each(game, read, [position])
            seen.append(position)
            moves_left -= len(answer.moves)
            if within_reach:
                plies, margin = brute_force.plies(position), game.literal_margin(position)
                within_reach = plies is not None
                reached += within_reach
                wins_differ = plies is not None and (answer.wins != plies % 2 or answer.plies not in (None, plies))
                if wins_differ or margin not in (None, answer.margin):
                    raise BadRecord(f"the value of {answer.position or 'the start'} disagrees with the literal rules")
            if moves_left < 0:
                return seen, reached
    return seen, reached
