"""The explorer's routes, which answer about positions.

A route's docstring is published as its description in /openapi.json.
"""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse

import gridsolve
from gridsolve.core.parameters import read_params
from gridsolve.core.plain_data import to_json
from gridsolve.errors import BadInput, GridsolveError, OutOfTime
from gridsolve.games.registry import formula_of
from gridsolve.web import schemas
from gridsolve.web.answers import Answers
from gridsolve.web.assessments import GridPosition
from gridsolve.web.connections import address_of, while_connected
from gridsolve.web.exploring import shown
from gridsolve.web.grids import GridName
from gridsolve.web.limits import LONGEST_POLL_SECONDS
from gridsolve.web.preparing import Preparations
from gridsolve.web.private_paths import PrivatePaths
from gridsolve.web.refusals import documented, reason_for
from gridsolve.web.schemas import GameName, Seconds, Set
from gridsolve.web.served import ServedGame, ServedGames

Size = Annotated[str, Query(description="Rows by columns, such as 4x5.")]
Position = Annotated[
    str, Query(description="`b2-c2 a3-a4`, a diagram, `3,5` or `e6`. Empty is the start.")
]
First = Annotated[str | None, Query(description="Who begins, where the rules leave that open.")]
Mover = Annotated[
    int | None,
    Query(ge=0, le=1, description="Who is to move, 0 or 1, where the position does not say."),
]
After = Annotated[
    str | None,
    Query(
        description="An earlier position, or `start`, in which `mover` was to move. "
        "If a move leads from there to `position`, the turn has passed."
    ),
]
Wait = Annotated[
    float, Query(ge=0, le=LONGEST_POLL_SECONDS, description="Seconds to wait for each step.")
]

_BAD = {400: "A bad game, size or position."}
_BUSY = {
    429: "This address has too many searches waiting.",
    503: "The server has too many searches waiting.",
}


def explorer_routes(answers: Answers, served: ServedGames, private: PrivatePaths) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Positions"])
    preparations = Preparations(answers)

    async def position_on(
        game: ServedGame,
        size: str,
        position: str,
        first: str | None,
        assigned: Set,
        misere: bool = False,
    ) -> GridPosition:
        return GridPosition(
            await answers.grids.open(GridName(game.source, size, misere, read_params(assigned))),
            position,
            first,
        )

    def batch_fields(result: "gridsolve.Answer | GridsolveError") -> Any:
        if not isinstance(result, GridsolveError):
            return to_json(result)
        known = result.known if isinstance(result, OutOfTime) else {}
        return to_json(known) | {"error": reason_for(result, private)}

    @router.get(
        "/query",
        response_model=schemas.Answer,
        responses=documented(
            {**_BAD, 404: "Not settled in time. The error says what would settle it.", **_BUSY}
        ),
    )
    async def query(
        request: Request,
        game: GameName,
        size: Size,
        position: Position = "",
        first: First = None,
        misere: bool = False,
        assigned: Set = None,
        seconds: Seconds = None,
    ) -> JSONResponse:
        """The verdict and every move's value, as `gridsolve query --json` prints them."""
        asked = await position_on(served.find(game), size, position, first, assigned, misere)
        answering = answers.query(asked, address_of(request), answers.allowed(seconds))
        answer = await while_connected(request, answering)
        return JSONResponse(to_json(answer))

    @router.post(
        "/query",
        response_model=schemas.BatchAnswers,
        responses=documented({400: "A bad game or size, or too many positions.", **_BUSY}),
    )
    async def query_many(request: Request, batch: schemas.Batch) -> JSONResponse:
        """The answers for many positions of one grid. One that fails does not stop the rest."""
        source, params = served.find(batch.game).source, read_params(batch.set)
        grid = await answers.grids.open(GridName(source, str(batch.size), batch.misere, params))
        answering = answers.query_many(
            grid, batch.positions, batch.first, address_of(request), answers.allowed(batch.seconds)
        )
        results = await while_connected(request, answering)
        return await asyncio.to_thread(
            lambda: JSONResponse({"answers": [batch_fields(result) for result in results]})
        )

    @router.get(
        "/position", response_model=schemas.Position, responses=documented({**_BAD, **_BUSY})
    )
    async def read_position(
        request: Request,
        game: GameName,
        size: Size = "",
        position: Position = "",
        first: First = None,
        assigned: Set = None,
        seconds: Seconds = 0,
        mover: Mover = None,
        after: After = None,
    ) -> JSONResponse:
        """The board, whose turn it is, the moves, and whatever is known of them.

        Each request searches on from the last.
        """
        chosen = served.find(game)
        size = size or chosen.guide.size
        asked = await position_on(
            chosen, size, position or chosen.guide.start(size), first, assigned
        )
        try:
            await asyncio.to_thread(lambda: asked.position)
        except BadInput:
            # A game with a formula moves to a larger size if the position needs one.
            formula = formula_of(chosen.source)
            if not formula or not (roomier := formula.least_size_for(position)):
                raise
            asked = await position_on(chosen, roomier, position, first, assigned)
        assessing = answers.assess([asked], address_of(request), answers.allowed(seconds))
        (found,) = await while_connected(request, assessing)
        return JSONResponse(await shown(answers, found, mover, after))

    @router.get("/reply", responses=documented({**_BAD, **_BUSY}))
    async def reply(
        request: Request,
        game: GameName,
        size: Size,
        position: Position = "",
        first: First = None,
        assigned: Set = None,
    ) -> schemas.Reply:
        """The move that `strong` would play."""
        asked = await position_on(served.find(game), size, position, first, assigned)
        choosing = answers.choice(asked, address_of(request), answers.allowed(None))
        choice = await while_connected(request, choosing)
        return schemas.Reply(move=choice.move, basis="exact" if choice.exact else "estimate")

    @router.get("/preparation", responses=documented({**_BAD, **_BUSY}))
    async def preparation(
        request: Request,
        game: GameName,
        size: Size,
        position: Position = "",
        first: First = None,
        assigned: Set = None,
        wait: Wait = 1,
    ) -> schemas.Preparation:
        """Solve or compile what a position needs, and say what is still being done.

        The other routes do that too, but in silence. Ask until `doing` is null.
        """
        asked = await position_on(served.find(game), size, position, first, assigned)
        return schemas.Preparation(doing=await preparations.doing(asked, address_of(request), wait))

    return router
