"""The arena's HTTP routes."""

import secrets
import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from gridsolve.core.size import Size, parse_size
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.flats.board import PLAYERS, Board
from gridsolve.web.arena import schemas
from gridsolve.web.arena.game import Game, Seat, token_hash
from gridsolve.web.arena.players import BUILT_IN
from gridsolve.web.arena.referee import Referee
from gridsolve.web.arena.review import review_of
from gridsolve.web.limits import LONGEST_ARENA_SIDE, LONGEST_LIST, LONGEST_POLL_SECONDS
from gridsolve.web.refusals import Refusal, documented
from gridsolve.web.tables import Grid, Tables

_bearer = HTTPBearer(auto_error=False, scheme_name="SeatToken", description="The `token` that came with your seat.")
_NO_GAME = {404: "No such game."}
_NO_SEAT = {401: "No token.", 403: "Not a token of this game.", **_NO_GAME}


async def _token(credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]) -> str:
    if credentials is None:
        raise Refusal(401, "Send your seat's token in the header `Authorization: Bearer TOKEN`.")
    return credentials.credentials


Token = Annotated[str, Depends(_token)]
Count = Annotated[int, Query(ge=1, le=LONGEST_LIST, description="How many to list, at most.")]


def arena_routes(running: Referee | None, tables: Tables) -> APIRouter:
    """Without a referee, the routes say that the arena is unavailable."""
    router = APIRouter(prefix="/api", tags=["Arena"])

    def referee() -> Referee:
        if running is None:
            raise Refusal(503, "The arena is unavailable, because the server cannot write in its data directory.")
        return running

    def state(game: Game) -> schemas.GameState:
        return schemas.GameState(**_fields(game), seconds_left=referee().seconds_left(game))

    def seated(game: Game, token: str) -> schemas.SeatedGame:
        seat = {"side": PLAYERS[game.side_of(token)], "token": token}
        return schemas.SeatedGame.model_validate(state(game).model_dump() | seat)

    @router.post(
        "/games",
        status_code=201,
        responses=documented({404: "The perfect player has no table for this grid.", 429: "Too many open games."}),
    )
    async def open_game(new: schemas.NewGame) -> schemas.SeatedGame:
        """Open a game and take a seat. Against a built-in player it begins at once."""
        board, token = Board(_arena_size(new.size), new.game == "articulated"), secrets.token_urlsafe(24)
        seat = Seat(new.name, token_hash(token))
        seats = (seat, None) if new.side == "flats" else (None, seat)
        game = Game(secrets.token_hex(6), board, seats, new.seconds_per_move, int(time.time()), "waiting")
        if new.opponent == "perfect":
            try:
                await tables.open(game.grid)
            except NotSolved as error:
                raise NotSolved(f"The perfect player needs a table; easy and random do not. {error}") from None
        if new.opponent:
            game = game.joined(Seat(new.opponent, None))
        return seated(await referee().open(game), token)

    @router.get("/games", responses=documented({}))
    async def list_games(
        status: Literal["waiting", "playing", "finished"] = "waiting", limit: Count = 50
    ) -> schemas.Games:
        """Games to join, to watch or to replay, the newest first."""
        return schemas.Games(games=[state(game) for game in await referee().games(status, limit)])

    @router.get("/games/{id}", responses=documented(_NO_GAME))
    async def read_game(
        id: str,
        after: Annotated[int | None, Query(description="Wait until the game's `version` is past this.")] = None,
        wait: Annotated[
            float, Query(ge=0, le=LONGEST_POLL_SECONDS, description="Seconds until the answer comes regardless.")
        ] = LONGEST_POLL_SECONDS,
    ) -> schemas.GameState:
        """A game as it stands, or after its next change. Anyone may watch."""
        return state(await (referee().find(id) if after is None else referee().poll(id, after, wait)))

    @router.post("/games/{id}/join", responses=documented({**_NO_GAME, 409: "No free seat, or the name is taken."}))
    async def join_game(id: str, joining: schemas.Joining) -> schemas.SeatedGame:
        """Take the free seat. The game begins."""
        token = secrets.token_urlsafe(24)
        return seated(
            await referee().change(id, lambda game: game.joined(Seat(joining.name, token_hash(token)))), token
        )

    @router.post(
        "/games/{id}/moves",
        responses=documented({400: "An illegal move.", **_NO_SEAT, 409: "Not your turn, or the game is over."}),
    )
    async def make_move(id: str, new: schemas.NewMove, token: Token) -> schemas.GameState:
        """Draw a segment. It is on disk before the answer is sent. A refused move costs only time."""
        return state(await referee().change(id, lambda game: game.moved(game.side_of(token), new.move)))

    @router.post("/games/{id}/resign", responses=documented({**_NO_SEAT, 409: "The game is over."}))
    async def resign(id: str, token: Token) -> schemas.GameState:
        """Give up the game, or cancel it if nobody has joined."""
        return state(await referee().change(id, lambda game: game.forfeited(game.side_of(token), "resigned")))

    @router.get(
        "/games/{id}/review", responses=documented({404: "No such game, or no table.", 409: "It is not finished."})
    )
    async def review_game(id: str) -> schemas.Review:
        """A finished game's moves, each held against the best."""
        game = await referee().find(id)
        if game.status != "finished":
            raise Refusal(409, "A game can be reviewed once it is finished.")
        return await tables.ask(game.grid, lambda table: review_of(game, table))

    @router.get("/opponents", responses=documented({}))
    async def list_opponents(game: schemas.Rules, size: str) -> schemas.Opponents:
        """The built-in players for a grid. `perfect` is among them only where there is a table."""
        has_table = await tables.can_open(Grid(game, str(_arena_size(size))))
        return schemas.Opponents(opponents=[name for name in BUILT_IN if has_table or name != "perfect"])

    @router.get("/standings", responses=documented({}))
    async def standings(
        limit: Count = 50, name: Annotated[str | None, Query(description="Only this player.")] = None
    ) -> schemas.Standings:
        """Wins and losses by name: the most wins first, then the fewest losses."""
        rows = [row for row in referee().standings() if name in (None, row[0])][:limit]
        return schemas.Standings(standings=[schemas.Standing(name=row[0], wins=row[1], losses=row[2]) for row in rows])

    return router


def _arena_size(text: str) -> Size:
    size = parse_size(text)
    if max(size) > LONGEST_ARENA_SIDE:
        raise BadInput(f"The arena has grids of up to {LONGEST_ARENA_SIDE} dots a side, and {size} is past that.")
    return size


def _fields(game: Game) -> dict[str, Any]:
    return {
        "id": game.id,
        **game.grid._asdict(),
        "status": game.status,
        "version": game.version,
        **dict(zip(PLAYERS, game.names, strict=True)),
        "position": str(game.board),
        "to_move": PLAYERS[game.board.mover] if game.status == "playing" else None,
        "legal_moves": game.legal_moves,
        "compensation_left": game.board.compensation_left,
        "seconds_per_move": game.seconds_per_move,
        "winner": None if game.winner is None else PLAYERS[game.winner],
        "reason": game.reason,
        "opened": game.opened,
    }
