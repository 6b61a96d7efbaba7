"""The explorer's routes, which answer about games and positions.

A route's docstring is published as its description in /openapi.json.
"""

import asyncio
import functools
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse

from gridsolve.core.parameters import read_params
from gridsolve.core.plain_data import to_json
from gridsolve.errors import BadInput
from gridsolve.games.guides import IN_ARENA
from gridsolve.games.registry import default_params, formula_of, open_game
from gridsolve.web import schemas
from gridsolve.web.answers import Answers, GridPosition
from gridsolve.web.connections import address_of, while_connected
from gridsolve.web.describing import described, with_outcome
from gridsolve.web.grids import GridName
from gridsolve.web.refusals import documented
from gridsolve.web.schemas import Seconds, Set
from gridsolve.web.served import ServedGame, ServedGames

GameName = Annotated[str, Query(description="One of those in `/api/rules`.")]
Size = Annotated[str, Query(description="Rows by columns, such as 4x5.")]
Position = Annotated[
    str, Query(description="`b2-c2 a3-a4`, a diagram, `3,5` or `e6`. Empty is the start.")
]
First = Annotated[str | None, Query(description="Who begins, where the rules leave that open.")]

_BAD = {400: "A bad game, size or position."}
_BUSY = {
    429: "This address has too many searches waiting.",
    503: "The server has too many searches waiting.",
}


def explorer_routes(answers: Answers, served: ServedGames) -> APIRouter:
    router = APIRouter(prefix="/api", tags=["Positions"])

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

    @functools.cache
    def all_rules() -> schemas.AllRules:
        return schemas.AllRules(games=[_rules_of(game) for game in served.by_name.values()])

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
    ) -> JSONResponse:
        """The board, the moves, and whatever is known of them.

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
        shown = await asyncio.to_thread(described, found)
        is_usual_start = not shown["position"] and not first
        if is_usual_start and not shown["settled"]:
            for outcome in await answers.grids.outcomes(chosen.source, read_params(assigned)):
                if outcome.size == shown["size"]:
                    shown = with_outcome(shown, outcome)
        return JSONResponse(shown)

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

    @router.get(
        "/outcomes", response_model_exclude_none=True, responses=documented({400: "A bad game."})
    )
    async def outcomes(game: GameName, assigned: Set = None) -> schemas.Outcomes:
        """Who wins each size, from the tables and proofs here and the results that ship with
        gridsolve.
        """
        found = await answers.grids.outcomes(served.find(game).source, read_params(assigned))
        return schemas.Outcomes(
            outcomes=[schemas.Outcome.model_validate(to_json(one)) for one in found]
        )

    @router.get("/rules", response_model_exclude_none=True, responses=documented({}))
    def rules() -> schemas.AllRules:
        """The games that this server has, and how each is played."""
        return all_rules()

    return router


def _rules_of(game: ServedGame) -> schemas.Rules:
    guide = game.guide
    rules = open_game(game.source, game.guide.size).rules
    return schemas.Rules(
        **{name: value for name, value in vars(guide).items() if name != "start"},
        game=game.name,
        title=rules.title,
        players=list(rules.players),
        starters=list(rules.starters),
        measure=rules.kind.shown[0],
        arena=game.name in IN_ARENA,
        params=default_params(game.source),
    )
