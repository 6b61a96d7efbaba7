"""The JSON that the arena reads and writes."""

import unicodedata
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from gridsolve.core.text import plain
from gridsolve.web.arena.game import Reason, Status
from gridsolve.web.arena.players import BUILT_IN, BuiltIn
from gridsolve.web.limits import LONGEST_ARENA_SIDE, LONGEST_MOVE_SECONDS, LONGEST_NAME

Side = Literal["flats", "steeps"]
Rules = Literal["straight", "articulated"]


def _checked_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not 1 <= len(name) <= LONGEST_NAME or not name.isprintable():
        raise ValueError(f"A name has 1 to {LONGEST_NAME} printable characters")
    if plain(name) in BUILT_IN:
        raise ValueError("That name belongs to a built-in player")
    return name


Name = Annotated[
    str,
    Field(description=f"1 to {LONGEST_NAME} printable characters. Standings go by it.", examples=["my-bot"]),
    AfterValidator(_checked_name),
]


class _Request(BaseModel):
    # A misspelt field would otherwise pass for its default.
    model_config = ConfigDict(extra="forbid", strict=True)


class NewGame(_Request):
    name: Name
    game: Rules = "articulated"
    size: str = Field("4x4", description=f"Rows by columns of dots, each at most {LONGEST_ARENA_SIDE}.")
    side: Side = Field("flats", description="Yours. Flats moves first.")
    opponent: BuiltIn | None = Field(None, description="Leave it out to wait for someone to join.")
    seconds_per_move: int = Field(60, ge=1, le=LONGEST_MOVE_SECONDS)


class Joining(_Request):
    name: Name


class NewMove(_Request):
    move: str = Field(description="One segment, such as `b2-c2`.")


class GameState(BaseModel):
    id: str
    game: Rules
    size: str
    status: Status
    version: int = Field(description="Grows with every change. Pass it as `after` to wait for the next.")
    flats: str | None = Field(description="The player's name, or null while the seat is free.")
    steeps: str | None
    position: str = Field(description="The moves so far, as `/api/query` takes them.")
    to_move: Side | None = Field(description="Null unless the game is being played.")
    legal_moves: list[str] = Field(description="For the side to move.")
    compensation_left: bool = Field(description="Whether Steeps may still draw an unattached flat.")
    seconds_per_move: int
    seconds_left: float | None = Field(description="For this move, or for someone to join. Null if no clock runs.")
    winner: Side | None
    reason: Reason | None = Field(description="Why the loser lost.")
    opened: int = Field(description="In Unix time.")


class SeatedGame(GameState):
    side: Side = Field(description="Yours.")
    token: str = Field(description="The seat's secret, given only here. Send it as `Authorization: Bearer TOKEN`.")


class Games(BaseModel):
    games: list[GameState]


class Opponents(BaseModel):
    opponents: list[BuiltIn]


class Standing(BaseModel):
    name: str
    wins: int
    losses: int


class Standings(BaseModel):
    standings: list[Standing]


class ReviewedMove(BaseModel):
    move: str
    side: str
    margin: int = Field(description="Flats's segments minus Steeps's at the end, with best play after this move.")
    best: bool = Field(description="Whether no move had a better margin.")
    threw_win: bool = Field(description="Whether it turned a won position into a lost one.")
    best_moves: list[str]


class Accuracy(BaseModel):
    moves: int
    best: int = Field(description="How many of them were best moves.")


class Review(BaseModel):
    moves: list[ReviewedMove]
    decisive_move: int | None = Field(description="Counted from 1: where the loser threw the win away for good.")
    flats: Accuracy
    steeps: Accuracy
