"""The routes that answer from tables."""

import re
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

import gridsolve
from gridsolve.core.size import parse_size, parse_square
from gridsolve.core.text import plain
from gridsolve.errors import BadInput
from gridsolve.web.limits import Limits
from gridsolve.web.refusals import documented
from gridsolve.web.tables import GAMES, Grid, Tables, built_in_game, grid_of

GameName = Annotated[str, Query(description=f"One of {', '.join(GAMES)}.")]


class Move(BaseModel):
    move: str
    wins: bool = Field(description="Whether playing it wins.")
    margin: int | None = Field(None, description="Flats's segments minus Steeps's at the end, after this move.")
    plies: int | None = Field(None, description="Moves to the end, this one included.")
    grundy: int | None = Field(None, description="Of the position that it leaves.")


class Answer(BaseModel):
    """Fields that do not apply to the game are left out."""

    game: str
    size: str
    position: str
    to_move: str | None = None
    wins: bool = Field(description="For the player to move.")
    winner: str | None = None
    margin: int | None = Field(None, description="Flats's segments minus Steeps's at the end, with best play.")
    plies: int | None = Field(None, description="Moves to the end, the winner hurrying and the loser stalling.")
    grundy: int | None = None
    moves: list[Move] = Field(description="Best first. Empty when the game is over.")
    best_line: list[str] = Field(description="Best play to the end, or its first 200 moves.")


class Outcome(BaseModel):
    """Fields that are unknown, or do not apply to the game, are left out."""

    size: str
    wins: bool = Field(description="For the player who begins.")
    winner: str | None = None
    margin: int | None = None
    plies: int | None = None
    method: str = Field(description="`table` or `search`.")


class Outcomes(BaseModel):
    outcomes: list[Outcome]


def explorer_routes(tables: Tables, limits: Limits) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Tables"])

    @router.get(
        "/query",
        response_model=Answer,
        responses=documented({400: "A bad game, size or position.", 404: "Not solved. The error has the command."}),
    )
    async def query(
        game: GameName,
        size: Annotated[str, Query(description="Rows by columns, such as 4x5.")],
        position: Annotated[str, Query(description="`b2-c2 a3-a4`, `3,5` or `e6`. Empty is the start.")] = "",
        first: Annotated[str | None, Query(description="Who begins in Domineering.")] = None,
    ) -> JSONResponse:
        """The verdict and every move's value, as `gridsolve query --json` prints them. Waits for a tiny solve."""
        grid = grid_of(game, size)
        if _largest_pile(grid, position) > limits.largest_pile:
            raise BadInput(
                f"The server answers for piles of up to {limits.largest_pile:,}. `gridsolve query` has no such limit."
            )
        return await tables.ask(grid, lambda table: JSONResponse(gridsolve.to_json(table.query(position, first=first))))

    @router.get("/outcomes", response_model_exclude_none=True, responses=documented({400: "A bad game."}))
    async def outcomes(game: GameName) -> Outcomes:
        """Who wins each size, from the tables and proofs here and the results that ship with gridsolve."""
        found = await tables.outcomes(built_in_game(game))
        return Outcomes(outcomes=[Outcome.model_validate(one, from_attributes=True) for one in found])

    return router


def _largest_pile(grid: Grid, position: str) -> int:
    """It bounds the length of the answer, and is known before any table is read."""
    text = plain(position)
    at_start = text in ("", "start")
    if grid.game == "fibonacci":
        return max(_numbers(grid.size if at_start else text)[:1], default=0)
    if grid.game not in ("wythoff", "lady"):
        return 0
    size = parse_size(grid.size)
    if at_start:
        return max(size) - 1
    if grid.game == "wythoff":
        return max(_numbers(text), default=0)
    row, col = parse_square(text, size)
    return max(row, size.cols - 1 - col)


def _numbers(text: str) -> list[int]:
    # Twenty digits are past any limit, and `int` refuses thousands of them.
    return [int(digits.lstrip("0")[:20] or 0) for digits in re.findall(r"\d+", text)]
