"""The built-in players."""

import asyncio
import random
from typing import Any, Literal, get_args

from gridsolve.core.ruleset import Ruleset
from gridsolve.errors import NotSolved
from gridsolve.web.answers import Answers, Spot
from gridsolve.web.arena.match import Basis, Match
from gridsolve.web.grids import GridName

BuiltIn = Literal["perfect", "strong", "easy", "random"]
BUILT_IN: tuple[BuiltIn, ...] = get_args(BuiltIn)

_MOVES_CONSIDERED = 4
_SHARE_OF_CLOCK = 0.5


async def choose_move(player: str, match: Match, answers: Answers) -> tuple[str, Basis | None]:
    """Raises NotSolved if the perfect player would have to guess."""
    if player == "random":
        return random.choice(match.turn.legal_moves), None
    if player == "easy":
        return await asyncio.to_thread(_easy_move, match.entry.rules, match.turn.position), None
    grid, seconds = GridName(match.game, match.size), _SHARE_OF_CLOCK * match.seconds_per_move
    if player == "perfect" and not await answers.grids.has_table(grid):
        raise NotSolved(f"{grid} has no table.")
    choice = await answers.choice(
        Spot(await answers.grids.open(grid), match.position), match.id, seconds
    )
    return choice.move, "exact" if choice.exact else "estimate"


def _easy_move(rules: Ruleset[Any], position: Any) -> str:
    """Of a few random moves, the one that leaves it the most moves compared with the next player."""

    def lead(move: tuple[str, Any]) -> float:
        if not (replies := rules.moves(move[1])):
            return float("inf")
        return rules.move_count(random.choice(replies)[1]) * (len(rules.players) == 2) - len(
            replies
        )

    moves = rules.moves(position)
    return max(random.sample(moves, min(len(moves), _MOVES_CONSIDERED)), key=lead)[0]
