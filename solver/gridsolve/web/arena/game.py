"""One arena game as a value. Each change returns the next value, or is refused with its reason."""

import hashlib
import hmac
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from gridsolve.errors import BadInput
from gridsolve.games.flats.board import PLAYERS, Board
from gridsolve.games.notation import pair_names, split_moves
from gridsolve.web.refusals import Refusal
from gridsolve.web.tables import Grid

Status = Literal["waiting", "playing", "finished", "cancelled"]
Reason = Literal["no_move", "time", "resigned"]


def token_hash(token: str) -> str:
    """Tokens are long and random, so a plain hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


@dataclass(frozen=True)
class Seat:
    name: str
    token_hash: str | None
    """None for a built-in player."""


@dataclass(frozen=True)
class Game:
    id: str
    board: Board
    seats: tuple[Seat | None, Seat | None]
    """Flats's, then Steeps's."""
    seconds_per_move: int
    opened: int
    """In Unix time."""
    status: Status
    winner: int | None = None
    reason: Reason | None = None
    version: int = 0

    @property
    def grid(self) -> Grid:
        return Grid("articulated" if self.board.articulated else "straight", str(self.board.size))

    @property
    def is_open(self) -> bool:
        return self.status in ("waiting", "playing")

    @property
    def names(self) -> list[str | None]:
        return [seat.name if seat else None for seat in self.seats]

    @property
    def built_in_to_move(self) -> str | None:
        seat = self.seats[self.board.mover]
        return seat.name if self.status == "playing" and seat and seat.token_hash is None else None

    @cached_property
    def legal_moves(self) -> list[str]:
        names = pair_names(self.board.size)
        return [names[segment] for segment in self.board.legal_segments()] if self.status == "playing" else []

    def side_of(self, token: str) -> int:
        for side, seat in enumerate(self.seats):
            if seat and seat.token_hash and hmac.compare_digest(seat.token_hash, token_hash(token)):
                return side
        raise Refusal(403, "That token belongs to neither seat of this game.")

    def joined(self, seat: Seat) -> "Game":
        if self.status != "waiting":
            raise Refusal(409, "This game has no free seat.")
        if seat.name in self.names:
            raise Refusal(409, "The other seat has that name. Choose another.")
        flats, steeps = self.seats
        return self._next(seats=(flats or seat, steeps or seat), status="playing")._ended_if_stuck()

    def moved(self, side: int, move: str) -> "Game":
        self._require_open()
        if self.status == "waiting":
            raise Refusal(409, "The game has not begun: nobody has joined yet.")
        if side != self.board.mover:
            raise Refusal(409, f"It is {PLAYERS[self.board.mover].title()}'s turn.")
        if len(split_moves(move)) != 1:
            raise BadInput("Send exactly one move, such as b2-c2.")
        return self._next(board=self.board.play(move))._ended_if_stuck()

    def forfeited(self, side: int, reason: Reason) -> "Game":
        """A game that never began is cancelled, and nobody loses it."""
        self._require_open()
        if self.status == "waiting":
            return self._next(status="cancelled")
        return self._next(status="finished", winner=1 - side, reason=reason)

    def _require_open(self) -> None:
        if self.winner is not None:
            how = {"no_move": "had no move", "time": "ran out of time", "resigned": "resigned"}[str(self.reason)]
            raise Refusal(409, f"The game is over: {PLAYERS[1 - self.winner].title()} {how}.")
        if not self.is_open:
            raise Refusal(409, "The game was cancelled.")

    def _next(self, **changes: Any) -> "Game":
        return replace(self, version=self.version + 1, **changes)

    def _ended_if_stuck(self) -> "Game":
        if self.legal_moves:
            return self
        return replace(self, status="finished", winner=1 - self.board.mover, reason="no_move")
