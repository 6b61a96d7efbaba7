"""Gathers all that the explorer shows of one position: its values, its turn and its winner."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any

import gridsolve
from gridsolve.answers.positions import parse_position
from gridsolve.core.ruleset import Trace
from gridsolve.datasets.families import outcome_by_family
from gridsolve.errors import BadInput
from gridsolve.web.answers import Answers
from gridsolve.web.assessments import Assessment, GridPosition
from gridsolve.web.describing import described
from gridsolve.web.forecasts import Forecast, outcome_of
from gridsolve.web.turns import Turns

_PLIES_OF_A_PUBLISHED_RESULT = 2
"""It names a winning move, after which every reply loses. It says nothing of later positions."""


async def shown(
    answers: Answers, found: Assessment, mover: int | None, after: str | None
) -> dict[str, Any]:
    """Return the fields of `schemas.Position`. The route says what `mover` and `after` are."""
    asked = found.asked
    turns = await asyncio.to_thread(_turns_to, asked, mover, after)
    value_before = published = None
    if not found.is_complete:
        published = await _published_result(answers, asked, turns.trace)
    if turns.trace.moves and outcome_of(asked.rules.kind, asked.mover, found.value) is None:
        value_before = (await answers.look_up(_before(asked, turns), with_moves=False)).value
    return await asyncio.to_thread(
        lambda: described(found, turns, Forecast(found, turns, value_before, published))
    )


def _turns_to(asked: GridPosition, mover: int | None, after: str | None) -> Turns:
    rules = asked.rules
    trace = rules.retrace(asked.position)
    if after is None:
        return Turns(rules, trace, mover)
    # The earlier position may not fit this grid, if the later one needed another size.
    with suppress(BadInput):
        earlier = parse_position(asked.grid.answerer.game, after, asked.first)
        if move := rules.move_between(earlier, asked.position):
            if rules.names_positions:
                trace = Trace([earlier, asked.position], [move])
            return Turns(rules, trace, 1 - (mover or 0))
    return Turns(rules, trace, mover)


def _before(asked: GridPosition, turns: Turns) -> GridPosition:
    """Return the position before the last move. The text of the start does not say who begins."""
    rules, positions = asked.rules, turns.trace.positions
    text = rules.format(positions[-2])
    starter = rules.to_move(positions[0]) if rules.starters and not text else None
    return replace(asked, text=text, first=starter)


async def _published_result(
    answers: Answers, asked: GridPosition, trace: Trace[Any]
) -> "gridsolve.Outcome | None":
    """Return the grid's result in normal play, if the trace is a short one from its usual start."""
    rules, grid = asked.rules, asked.grid
    if grid.name.misere or len(trace.moves) > _PLIES_OF_A_PUBLISHED_RESULT:
        return None
    if rules.identity(trace.positions[0]) != rules.identity(rules.parse("")):
        return None
    outcomes = await answers.grids.outcomes(grid.name.game, grid.name.params)
    game = grid.answerer.game
    listed = next((one for one in outcomes if one.size == game.id.size), None)
    return listed or outcome_by_family(game)
