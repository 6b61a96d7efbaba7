"""One game in the arena, as a value. Each change returns the next value, or is refused with its reason."""

import functools
import hashlib
import hmac
import time
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from gridsolve.core.game import AnyGame
from gridsolve.core.notation import split_moves
from gridsolve.errors import BadInput
from gridsolve.games.registry import open_game
from gridsolve.web.refusals import Refusal

Status = Literal["waiting", "playing", "finished", "cancelled"]
Reason = Literal["no_move", "time", "resigned"]
Basis = Literal["exact", "estimate"]

_ENDINGS = {"no_move": "had no move", "time": "ran out of time", "resigned": "resigned"}
_ID_DIGITS = 12


def token_hash(token: str) -> str:
    """Tokens are long and random, so a plain hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


def id_from(origin: str) -> str:
    """A game's id follows from its opener's token or from the game before, so asking twice opens it once."""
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


entry_of = functools.cache(open_game)


@functools.lru_cache(maxsize=2048)
def _turn_after(entry: AnyGame, moves: str) -> Turn:
    position = entry.rules.parse(moves)
    compensation_left = entry.view.features(position).get("compensation_left", False)
    return Turn(
        position,
        entry.rules.mover(position),
        [n for n, _ in entry.rules.moves(position)],
        compensation_left,
    )


@dataclass(frozen=True, slots=True)
class Match:
    """Its fields are the stored record: see docs/guides/arena.md before changing one."""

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

    @property
    def entry(self) -> AnyGame:
        return entry_of(self.game, self.size)

    @property
    def sides(self) -> tuple[str, ...]:
        return self.entry.rules.players

    @property
    def turn(self) -> Turn:
        return _turn_after(self.entry, self.position)

    @property
    def is_open(self) -> bool:
        return self.status in ("waiting", "playing")

    @property
    def names(self) -> list[str | None]:
        return [seat.name if seat else None for seat in self.seats]

    @property
    def awaited(self) -> list[int]:
        return [side for side, seat in enumerate(self.seats) if not (seat and seat.taken)]

    @property
    def loser(self) -> int | None:
        """Who was stuck, ran out of time or resigned. The player before them wins."""
        return None if self.winner is None else (self.winner + 1) % len(self.seats)

    @property
    def counts(self) -> bool:
        """Not if there was nothing to play, nor if the loser never came to the board."""
        if self.loser is None or self.names[self.loser] == self.names[self.loser - 1]:
            return False
        return (
            len(self.basis) > {"no_move": 0, "time": self.loser, "resigned": -1}[str(self.reason)]
        )

    @property
    def built_in_to_move(self) -> str | None:
        seat = self.seats[self.turn.mover] if self.status == "playing" else None
        return seat.name if seat and seat.token_hash is None else None

    @property
    def rematch_id(self) -> str:
        return id_from(self.id)

    def side_named(self, name: str) -> int:
        if name not in self.sides:
            raise BadInput(f"side: {self.game} has the sides {', '.join(self.sides)}.")
        return self.sides.index(name)

    def holder(self, hashed: str) -> int | None:
        held = (
            seat and seat.token_hash and hmac.compare_digest(seat.token_hash, hashed)
            for seat in self.seats
        )
        return next((side for side, is_held in enumerate(held) if is_held), None)

    def side_of(self, token: str) -> int:
        if (side := self.holder(token_hash(token))) is None:
            raise Refusal(403, "That token belongs to no seat of this game.")
        return side

    def joined(self, seat: Seat, side: int | None = None) -> "Match":
        """In the first free seat, unless a side is given. Joining again with the same token changes nothing."""
        if seat.token_hash and self.holder(seat.token_hash) is not None:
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
        """The same players, each one seat on. Built-in players accept at once."""
        if self.status != "finished":
            raise Refusal(409, "A rematch can be offered once the game is finished.")
        moved_on = (self.seats[-1], *self.seats[:-1])
        seats = tuple(seat and replace(seat, taken=seat.token_hash is None) for seat in moved_on)
        return Match(
            self.rematch_id,
            self.game,
            self.size,
            seats,
            self.seconds_per_move,
            int(time.time()),
            False,
        )

    def accepted(self, side: int) -> "Match":
        seat = self.seats[side]
        if seat is None or seat.taken:
            return self
        self._require_open()
        return self._seated(side, replace(seat, taken=True))

    def moved(self, side: int, move: str, basis: Basis | None = None) -> "Match":
        self._require_open()
        if self.status == "waiting":
            raise Refusal(409, "The game has not begun: a seat is still free.")
        if side != self.turn.mover:
            raise Refusal(409, f"It is {self.sides[self.turn.mover].title()}'s turn.")
        rules = self.entry.rules
        position = (
            rules.format(rules.parse(f"{self.position} {move}"))
            if len(split_moves(move)) == 1
            else ""
        )
        if position.removeprefix(self.position).strip() not in self.turn.legal_moves:
            raise BadInput("Send exactly one move, such as b2-c2.")
        return self._next(position=position, basis=(*self.basis, basis))._ended_if_stuck()

    def forfeited(self, side: int, reason: Reason) -> "Match":
        """A game that never began is cancelled, and nobody loses it."""
        self._require_open()
        return self.cancelled() if self.status == "waiting" else self._next()._lost_by(side, reason)

    def cancelled(self) -> "Match":
        self._require_open()
        if self.status != "waiting":
            raise Refusal(409, "The game has just begun, so it cannot be cancelled.")
        return self._next(status="cancelled")

    def _require_open(self) -> None:
        if self.loser is not None:
            raise Refusal(
                409,
                f"The game is over: {self.sides[self.loser].title()} {_ENDINGS[str(self.reason)]}.",
            )
        if not self.is_open:
            raise Refusal(409, "The game was cancelled.")

    def _next(self, **changes: Any) -> "Match":
        return replace(self, version=self.version + 1, **changes)

    def _seated(self, side: int, seat: Seat) -> "Match":
        after = self._next(seats=(*self.seats[:side], seat, *self.seats[side + 1 :]))
        return after if after.awaited else replace(after, status="playing")._ended_if_stuck()

    def _ended_if_stuck(self) -> "Match":
        return self if self.turn.legal_moves else self._lost_by(self.turn.mover, "no_move")

    def _lost_by(self, side: int, reason: Reason) -> "Match":
        winner = (side - 1) % len(self.seats)
        return replace(
            self, status="finished", winner=winner, reason=reason, ended=int(time.time())
        )
