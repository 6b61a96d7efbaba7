"""A match: one game in the arena, as an immutable value.

Each change returns the next value, or is refused with its reason. A side is a player's index in
turn order, and a seat is who plays that side. A seat's token is the secret that lets its holder
move.
"""

import functools
import hashlib
import hmac
import time
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from gridsolve.core.game import AnyGame
from gridsolve.core.ids import Options
from gridsolve.core.notation import split_moves
from gridsolve.core.parameters import read_params
from gridsolve.errors import BadInput
from gridsolve.games.registry import open_game
from gridsolve.web.grids import GridName
from gridsolve.web.refusals import Refusal

Status = Literal["waiting", "playing", "finished", "cancelled"]
Reason = Literal["no_move", "time", "resigned"]
Basis = Literal["exact", "estimate"]

ENDINGS = {"no_move": "had no move", "time": "ran out of time", "resigned": "resigned"}
_ID_DIGITS = 12


def token_hash(token: str) -> str:
    """Return what is stored of a token. Tokens are long and random, so a plain hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


def id_from(origin: str) -> str:
    """Return the id of a new game, from its opener's token or from the id of the game before.

    The same request always gives the same id, so asking twice opens the game once.
    """
    return token_hash(f"id {origin}")[:_ID_DIGITS]


@dataclass(frozen=True, slots=True)
class Seat:
    name: str
    token_hash: str | None
    """None for a built-in player."""
    taken: bool = True
    """False while it is kept for a player who has yet to accept a rematch."""


class Turn(NamedTuple):
    """What the rules say of the moves so far."""

    position: Any
    mover: int
    legal_moves: list[str]
    compensation_left: bool


@functools.cache
def cached_game(game: str, size: str, assigned: tuple[str, ...] = ()) -> AnyGame:
    return open_game(game, size, Options(params=read_params(assigned)))


@functools.lru_cache(maxsize=2048)
def _turn_after(game: AnyGame, moves: str) -> Turn:
    position = game.rules.parse(moves)
    return Turn(
        position=position,
        mover=game.rules.mover(position),
        legal_moves=[name for name, _ in game.rules.moves(position)],
        compensation_left=game.view.features(position).get("compensation_left", False),
    )


@dataclass(frozen=True, slots=True)
class Match:
    """The state of one game.

    Its fields are the stored record: see docs/reference/formats.md before changing one.
    """

    id: str
    game: str
    size: str
    seats: tuple[Seat | None, ...]
    """In the order of the rules' players."""
    seconds_per_move: int
    opened: int
    """In Unix time."""
    listed: bool = True
    status: Status = "waiting"
    position: str = ""
    basis: tuple[Basis | None, ...] = ()
    """For each move, what a built-in player who looks ahead rested it on."""
    winner: int | None = None
    reason: Reason | None = None
    ended: int | None = None
    version: int = 0
    set: tuple[str, ...] = ()
    """The game's parameters that differ from their defaults, such as `compensation=false`."""

    @property
    def grid(self) -> GridName:
        return GridName(self.game, self.size, params=read_params(self.set))

    @property
    def opened_game(self) -> AnyGame:
        return cached_game(self.game, self.size, self.set)

    @property
    def sides(self) -> tuple[str, ...]:
        return self.opened_game.rules.players

    @property
    def turn(self) -> Turn:
        return _turn_after(self.opened_game, self.position)

    @property
    def is_open(self) -> bool:
        return self.status in ("waiting", "playing")

    @property
    def names(self) -> list[str | None]:
        return [seat.name if seat else None for seat in self.seats]

    @property
    def awaited(self) -> list[int]:
        """The sides whose seats are free, or who have yet to accept a rematch."""
        return [side for side, seat in enumerate(self.seats) if not (seat and seat.taken)]

    @property
    def loser(self) -> int | None:
        """Who was stuck, ran out of time or resigned. The player before them wins."""
        return None if self.winner is None else (self.winner + 1) % len(self.seats)

    @property
    def ending(self) -> str | None:
        """Why the game is over, in a sentence."""
        if self.loser is not None:
            return f"{self.sides[self.loser].title()} {ENDINGS[str(self.reason)]}."
        if self.status != "cancelled":
            return None
        return "Nobody joined in time." if self.reason == "time" else "A player cancelled it."

    @property
    def why_unrated(self) -> str | None:
        """Why a finished game does not count in the standings, if it does not."""
        if self.loser is None:
            return None
        moves_played = len(self.basis)
        if self.names[self.loser] == self.names[self.loser - 1]:
            cause = "its winner and its loser are the same player"
        elif self.reason == "no_move" and not moves_played:
            cause = "there was no move to play"
        elif self.reason == "time" and moves_played <= self.loser:
            cause = "the loser ran out of time before their first move"
        else:
            return None
        return f"It does not count in the standings, because {cause}."

    @property
    def built_in_to_move(self) -> str | None:
        """The name of the built-in player whose turn it is, if it is one's turn."""
        seat = self.seats[self.turn.mover] if self.status == "playing" else None
        return seat.name if seat and seat.token_hash is None else None

    @property
    def rematch_id(self) -> str:
        return id_from(self.id)

    def side_named(self, name: str) -> int:
        if name not in self.sides:
            raise BadInput(f"side: {self.game} has the sides {', '.join(self.sides)}.")
        return self.sides.index(name)

    def _side_with_hash(self, hashed: str) -> int | None:
        """Return the side whose seat has this token hash, if any."""
        for side, seat in enumerate(self.seats):
            if seat and seat.token_hash and hmac.compare_digest(seat.token_hash, hashed):
                return side
        return None

    def side_of(self, token: str) -> int:
        """Return the side that a token holds, or refuse the token."""
        if (side := self._side_with_hash(token_hash(token))) is None:
            raise Refusal(403, "That token belongs to no seat of this game.")
        return side

    def joined(self, seat: Seat, side: int | None = None) -> "Match":
        """Return the match with `seat` on `side`, or else on the first free side.

        Joining again with the same token changes nothing.
        """
        if seat.token_hash and self._side_with_hash(seat.token_hash) is not None:
            return self
        free = [
            index
            for index, other in enumerate(self.seats)
            if other is None and side in (None, index)
        ]
        if self.status != "waiting" or not free:
            raise Refusal(
                409, "This game has no free seat." if side is None else "That seat is taken."
            )
        if seat.token_hash and seat.name in self.names:
            raise Refusal(409, "Another seat has that name. Choose another.")
        return self._seated(free[0], seat)

    def rematch(self) -> "Match":
        """Return a new match of the same players, each one seat on. Built-in ones have accepted."""
        if self.status != "finished":
            raise Refusal(409, "A rematch can be offered once the game is finished.")
        moved_on = (self.seats[-1], *self.seats[:-1])
        seats = tuple(seat and replace(seat, taken=seat.token_hash is None) for seat in moved_on)
        return Match(
            id=self.rematch_id,
            game=self.game,
            size=self.size,
            seats=seats,
            seconds_per_move=self.seconds_per_move,
            opened=int(time.time()),
            listed=False,
            set=self.set,
        )

    def accepted(self, side: int) -> "Match":
        """Return this rematch with `side` having accepted it."""
        seat = self.seats[side]
        if seat is None or seat.taken:
            return self
        self._require_open()
        return self._seated(side, replace(seat, taken=True))

    def moved(self, side: int, move: str, basis: Basis | None = None) -> "Match":
        """Return the match after `side` plays `move`, which may end it."""
        self._require_open()
        if self.status == "waiting":
            raise Refusal(409, "The game has not begun: a seat is still free.")
        if side != self.turn.mover:
            raise Refusal(409, f"It is {self.sides[self.turn.mover].title()}'s turn.")
        rules = self.opened_game.rules
        position = ""
        if len(split_moves(move)) == 1:
            # Parsing explains an illegal move, and formatting gives a legal one its usual spelling.
            position = rules.format(rules.parse(f"{self.position} {move}"))
        if position.removeprefix(self.position).strip() not in self.turn.legal_moves:
            raise BadInput("Send exactly one move, such as b2-c2.")
        return self._next(position=position, basis=(*self.basis, basis))._ended_if_stuck()

    def forfeited(self, side: int, reason: Reason) -> "Match":
        """Return the match as lost by `side`. One that never began is cancelled instead."""
        self._require_open()
        if self.status == "waiting":
            return replace(self.cancelled(), reason=reason)
        return self._next()._lost_by(side, reason)

    def cancelled(self) -> "Match":
        self._require_open()
        if self.status != "waiting":
            raise Refusal(409, "The game has just begun, so it cannot be cancelled.")
        return self._next(status="cancelled")

    def _require_open(self) -> None:
        if self.loser is not None:
            raise Refusal(409, f"The game is over: {self.ending}")
        if not self.is_open:
            raise Refusal(409, "The game was cancelled.")

    def _next(self, **changes: Any) -> "Match":
        """Return the next version of the match, with these fields changed."""
        return replace(self, version=self.version + 1, **changes)

    def _seated(self, side: int, seat: Seat) -> "Match":
        """Return the match with a seat filled. It begins if that was the last one."""
        after = self._next(seats=(*self.seats[:side], seat, *self.seats[side + 1 :]))
        if after.awaited:
            return after
        return replace(after, status="playing")._ended_if_stuck()

    def _ended_if_stuck(self) -> "Match":
        return self if self.turn.legal_moves else self._lost_by(self.turn.mover, "no_move")

    def _lost_by(self, side: int, reason: Reason) -> "Match":
        winner = (side - 1) % len(self.seats)
        return replace(
            self, status="finished", winner=winner, reason=reason, ended=int(time.time())
        )
