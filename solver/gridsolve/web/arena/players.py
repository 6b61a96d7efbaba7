"""The arena's built-in players.

`perfect` plays from a table, `strong` searches, `easy` counts moves, and `random` plays any move.
"""

import asyncio
import math
import random
from typing import Any, Literal, get_args

from gridsolve.core.ruleset import Ruleset
from gridsolve.errors import NotSolved
from gridsolve.web.answers import Answers
from gridsolve.web.arena.match import Basis, Match
from gridsolve.web.assessments import GridPosition

BuiltIn = Literal["perfect", "strong", "easy", "random"]
BUILT_IN: tuple[BuiltIn, ...] = get_args(BuiltIn)

_MOVES_CONSIDERED = 4
_SHARE_OF_CLOCK = 0.5


async def choose_move(player: str, match: Match, answers: Answers) -> tuple[str, Basis | None]:
    """Return a built-in player's move, and what it rests on if the player looks ahead.

    Raises NotSolved if the perfect player would have to guess.
    """
    if player == "random":
        return random.choice(match.turn.legal_moves), None
    if player == "easy":
        return await asyncio.to_thread(
            _easy_move, match.opened_game.rules, match.turn.position
        ), None
    grid = match.grid
    seconds = _SHARE_OF_CLOCK * match.seconds_per_move
    if player == "perfect" and not await answers.grids.has_table(grid):
        raise NotSolved(f"{grid} has no table.")
    asked = GridPosition(await answers.grids.open(grid), match.position)
    choice = await answers.choice(asked, match.id, seconds)
    return choice.move, "exact" if choice.exact else "estimate"


def _easy_move(rules: Ruleset[Any], position: Any) -> str:
    """Return the best of a few random moves, judged by the number of moves that each leaves."""

    def lead(after: Any) -> float:
        """Return our moves after a random reply, less the next player's replies."""
        replies = rules.moves(after)
        if not replies:
            return math.inf
        _, after_reply = random.choice(replies)
        # With three players, it is not our turn after the reply.
        own_moves = rules.move_count(after_reply) if len(rules.players) == 2 else 0
        return own_moves - len(replies)

    moves = rules.moves(position)
    considered = dict(random.sample(moves, min(len(moves), _MOVES_CONSIDERED)))
    return max(considered, key=lambda name: lead(considered[name]))
