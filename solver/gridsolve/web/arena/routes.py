"""The arena's HTTP routes.

A route's docstring is published as its description in /openapi.json.
"""

import asyncio
import secrets
import time
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from gridsolve.core.parameters import assignments, read_params
from gridsolve.core.size import parse_size
from gridsolve.core.text import counted, plain, quoted
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.guides import IN_ARENA
from gridsolve.games.registry import params_of
from gridsolve.web.answers import Answers
from gridsolve.web.arena import schemas
from gridsolve.web.arena.history import ListFilter, Order
from gridsolve.web.arena.match import Match, Seat, cached_game, id_from, token_hash
from gridsolve.web.arena.players import BUILT_IN
from gridsolve.web.arena.referee import Referee
from gridsolve.web.arena.review import review_of
from gridsolve.web.connections import address_of, while_connected
from gridsolve.web.grids import GridName
from gridsolve.web.limits import LONGEST_ARENA_SIDE, LONGEST_LIST, LONGEST_POLL_SECONDS
from gridsolve.web.refusals import Refusal, documented
from gridsolve.web.schemas import Seconds, Set

_bearer = HTTPBearer(
    auto_error=False, scheme_name="SeatToken", description="The `token` that came with your seat."
)
_NO_GAME = {404: "No such game."}
_NO_SEAT = {401: "No token.", 403: "Not a token of this game.", **_NO_GAME}
_TOKEN_BYTES = 24
# The fields of `schemas.GameState` that a match has under the same name.
_COPIED_FIELDS = (
    "id",
    "game",
    "size",
    "set",
    "status",
    "version",
    "position",
    "seconds_per_move",
    "ending",
    "why_unrated",
    "opened",
    "ended",
    "sides",
    "basis",
    "listed",
)


async def _token(
    credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> str:
    if credentials is None:
        raise Refusal(401, "Send your seat's token in the header `Authorization: Bearer TOKEN`.")
    return credentials.credentials


Token = Annotated[str, Depends(_token)]
Count = Annotated[int, Query(ge=1, le=LONGEST_LIST, description="How many to list, at most.")]
Offset = Annotated[int, Query(ge=0, le=10**9, description="How many to pass over first.")]
ExactName = Annotated[str | None, Query(description="Only this player.")]
PartOfName = Annotated[
    str | None, Query(description="Only names that contain this, whatever their case and accents.")
]
AfterVersion = Annotated[
    int | None, Query(description="Wait until the game's `version` is past this.")
]
WaitSeconds = Annotated[
    float,
    Query(ge=0, le=LONGEST_POLL_SECONDS, description="Seconds until the answer comes regardless."),
]


def arena_routes(running: Referee | None, answers: Answers) -> APIRouter:
    """Return the arena's routes. Without a referee, they say that the arena is unavailable."""
    router = APIRouter(prefix="/api", tags=["Arena"])

    def referee() -> Referee:
        if running is None:
            raise Refusal(
                503,
                "The arena is unavailable: "
                "the server's data directory is read-only or on a network.",
            )
        return running

    def fields(match: Match) -> dict[str, Any]:
        history = referee().history
        rematch = history.last_of_series(match).rematch_id
        return _state_fields(match) | {
            "seconds_left": referee().seconds_left(match),
            "rematch": rematch if referee().is_open(rematch) else None,
            "rematch_of": history.before_rematch.get(match.id),
        }

    def state(match: Match) -> schemas.GameState:
        return schemas.GameState(**fields(match))

    def seated(match: Match, token: str) -> schemas.SeatedGame:
        return schemas.SeatedGame(
            **fields(match), side=match.sides[match.side_of(token)], token=token
        )

    @router.post(
        "/games",
        status_code=201,
        responses=documented(
            {404: "The perfect player has no table for this grid.", 429: "Too many open games."}
        ),
    )
    async def open_game(new: schemas.NewGame) -> schemas.SeatedGame:
        """Open a game and take a seat. It begins once every seat is taken."""
        grid = _arena_grid(new.game, new.size, new.set)
        token = new.token or _new_token()
        match = _new_match(new, grid, token)
        if "perfect" in match.names and not await answers.grids.has_table(grid):
            raise NotSolved(
                f"The perfect player needs a table, and this server has none for {grid}. "
                "Strong plays on every grid."
            )
        return seated(await referee().open(match), token)

    @router.get("/games", responses=documented({}))
    async def list_games(
        status: Literal["waiting", "playing", "finished"] = "waiting",
        limit: Count = 50,
        offset: Offset = 0,
        name: ExactName = None,
        search: PartOfName = None,
        game: str | None = None,
        size: str | None = None,
    ) -> schemas.Games:
        """Games to join, to watch or to replay, the newest first."""
        wanted = ListFilter(
            limit,
            offset,
            name,
            search,
            _arena_game(game) if game else None,
            _arena_size(size) if size else None,
        )
        matches = await referee().matches(status, wanted)
        return schemas.Games(
            games=await asyncio.to_thread(lambda: [state(match) for match in matches])
        )

    @router.get("/games/{id}", responses=documented(_NO_GAME))
    async def read_game(
        request: Request,
        id: str,
        after: AfterVersion = None,
        wait: WaitSeconds = LONGEST_POLL_SECONDS,
    ) -> schemas.GameState:
        """A game as it stands, or after its next change. Anyone may watch."""
        if after is None:
            return state(referee().read(id))
        return state(await while_connected(request, referee().poll(id, after, wait)))

    @router.post(
        "/games/{id}/join",
        responses=documented({**_NO_GAME, 409: "No free seat, or the name is taken."}),
    )
    async def join_game(id: str, joining: schemas.Joining) -> schemas.SeatedGame:
        """Take a free seat. With the last one, the game begins."""
        token = joining.token or _new_token()
        seat = Seat(joining.name, token_hash(token))
        side = None if joining.side is None else referee().find(id).side_named(joining.side)
        return seated(await referee().change(id, lambda match: match.joined(seat, side)), token)

    @router.get("/seat", responses=documented({401: "No token.", **_NO_GAME}))
    async def read_opened_seat(token: Token) -> schemas.SeatedGame:
        """The game that was opened with a token, for one whose answer was lost."""
        return seated(referee().find(id_from(token)), token)

    @router.get("/games/{id}/seat", responses=documented(_NO_SEAT))
    async def read_seat(id: str, token: Token) -> schemas.SeatedGame:
        """The game, with the side that a token holds."""
        return seated(referee().find(id), token)

    @router.post(
        "/games/{id}/moves",
        responses=documented(
            {400: "An illegal move.", **_NO_SEAT, 409: "Not your turn, or the game is over."}
        ),
    )
    async def make_move(id: str, new: schemas.NewMove, token: Token) -> schemas.GameState:
        """Draw a segment.

        It is on disk before the answer is sent. A refused move costs only time.
        """
        after = await referee().change(
            id, lambda match: match.moved(match.side_of(token), new.move)
        )
        return state(after)

    @router.post("/games/{id}/resign", responses=documented({**_NO_SEAT, 409: "The game is over."}))
    async def resign(id: str, token: Token) -> schemas.GameState:
        """Give up the game, or cancel it if it has not begun."""
        after = await referee().change(
            id, lambda match: match.forfeited(match.side_of(token), "resigned")
        )
        return state(after)

    @router.post(
        "/games/{id}/cancel", responses=documented({**_NO_SEAT, 409: "The game has begun."})
    )
    async def cancel(id: str, token: Token) -> schemas.GameState:
        """Cancel a game that has not begun. It never resigns."""
        referee().find(id).side_of(token)  # refuses a token that holds no seat
        return state(await referee().change(id, Match.cancelled))

    @router.post(
        "/games/{id}/rematch", responses=documented({**_NO_SEAT, 409: "It is not finished."})
    )
    async def rematch(id: str, token: Token) -> schemas.SeatedGame:
        """Offer or accept a new game with the sides moved on by one.

        Your token holds your seat there too. If that game has ended too, this is its rematch.
        """
        offered = referee().history.last_of_series(referee().find(id)).rematch()
        side = offered.side_of(token)
        await referee().open(offered.accepted(side))
        return seated(await referee().change(offered.id, lambda match: match.accepted(side)), token)

    @router.get(
        "/games/{id}/review", responses=documented({**_NO_GAME, 409: "It is not finished."})
    )
    async def review_game(request: Request, id: str, seconds: Seconds = None) -> schemas.Review:
        """A finished game's moves, each held against the best."""
        match = referee().find(id)
        if match.status != "finished":
            raise Refusal(409, "A game can be reviewed once it is finished.")
        reviewing = review_of(match, answers, address_of(request), answers.allowed(seconds))
        return await while_connected(request, reviewing)

    @router.get("/opponents", responses=documented({}))
    async def list_opponents(game: str, size: str, assigned: Set = None) -> schemas.Opponents:
        """The built-in players for a grid. `perfect` is among them only where there is a table."""
        has_table = await answers.grids.has_table(_arena_grid(game, size, assigned))
        return schemas.Opponents(
            opponents=[name for name in BUILT_IN if has_table or name != "perfect"]
        )

    @router.get("/standings", responses=documented({}))
    async def standings(
        limit: Count = 50,
        offset: Offset = 0,
        name: ExactName = None,
        search: PartOfName = None,
        order: Order = "wins",
    ) -> schemas.Standings:
        """Wins, losses and ratings by name, the best first."""
        records = ListFilter(limit, offset, name, search).records(
            referee().history.standings(order)
        )
        rows = [
            schemas.Standing.model_validate(vars(one) | {"rating": round(one.rating)})
            for one in records
        ]
        return schemas.Standings(standings=rows)

    return router


def _new_token() -> str:
    return secrets.token_urlsafe(_TOKEN_BYTES)


def _arena_game(text: str) -> str:
    """Return the name of the game that a client means, if the arena has it."""
    game = plain(text)
    if game not in IN_ARENA:
        raise BadInput(f"game: the arena has {', '.join(IN_ARENA)}, and not {quoted(text)}.")
    return game


def _arena_size(text: str) -> str:
    """Return a size in its usual spelling, if the arena allows it."""
    size = parse_size(text)
    if max(size) > LONGEST_ARENA_SIDE:
        raise BadInput(
            f"The arena has grids of up to {LONGEST_ARENA_SIDE} dots a side, "
            f"and {size} is past that."
        )
    return str(size)


def _arena_grid(game: str, size: str, assigned: list[str] | None) -> GridName:
    name = _arena_game(game)
    return GridName(name, _arena_size(size), params=params_of(name, read_params(assigned)))


def _new_match(new: schemas.NewGame, grid: GridName, token: str) -> Match:
    """Return the match that a request opens, with its opener and any built-in players seated."""
    sides = cached_game(grid.game, grid.size).rules.players
    opponents = [new.opponent] * (len(sides) - 1) if new.opponents is None else new.opponents
    if len(opponents) != len(sides) - 1 or (new.opponent and new.opponents):
        raise BadInput(
            f"Give `opponent`, or `opponents` for the {counted(len(sides) - 1, 'other seat')}."
        )
    seats: list[Seat | None] = [name and Seat(name, None) for name in opponents]
    match = Match(
        id=id_from(token),
        game=grid.game,
        size=grid.size,
        seats=(),
        seconds_per_move=new.seconds_per_move,
        opened=int(time.time()),
        listed=new.listed,
        set=tuple(assignments(grid.params)),
    )
    side = 0 if new.side is None else match.side_named(new.side)
    seats.insert(side, None)
    seated = replace(match, seats=tuple(seats)).joined(Seat(new.name, token_hash(token)), side)
    return seated if seated.status != "waiting" else replace(seated, version=0)


def _state_fields(match: Match) -> dict[str, Any]:
    """Return the fields of `schemas.GameState` that follow from the match alone."""
    sides = match.sides
    turn = match.turn
    is_playing = match.status == "playing"
    return {
        **{name: getattr(match, name) for name in _COPIED_FIELDS},
        **dict(zip(sides, match.names, strict=True)),
        "to_move": sides[turn.mover] if is_playing else None,
        "legal_moves": turn.legal_moves if is_playing else [],
        "compensation_left": turn.compensation_left,
        "reason": None if match.loser is None else match.reason,
        "winner": None if match.winner is None else sides[match.winner],
        "loser": None if match.loser is None else sides[match.loser],
        "awaited": [sides[side] for side in match.awaited],
    }
