"""The JSON that the arena reads and writes.

The descriptions, and the docstrings of the classes, are published in /openapi.json.
"""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, create_model

from gridsolve.core.text import plain
from gridsolve.games.guides import ARENA_SIDES, IN_ARENA
from gridsolve.web.arena.match import Basis, Reason, Status
from gridsolve.web.arena.players import BUILT_IN, BuiltIn
from gridsolve.web.limits import LONGEST_ARENA_SIDE, LONGEST_MOVE_SECONDS, LONGEST_NAME
from gridsolve.web.schemas import StrictRequest

# Joiners shape Persian and Indic words and emoji, and tags make flags. Other invisible characters
# only mislead.
_SHAPING = re.compile("[\u200c\u200d\U000e0020-\U000e007f]")
_UNPRINTABLE = "Cc", "Cf", "Cs", "Co"


def _checked_name(text: str) -> str:
    """Return a player's name in its normal form, or raise ValueError if it is not allowed."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    visible = _SHAPING.sub("", name).strip()
    is_printable = all(unicodedata.category(letter) not in _UNPRINTABLE for letter in visible)
    if not visible or len(name) > LONGEST_NAME or not is_printable:
        raise ValueError(f"A name has 1 to {LONGEST_NAME} printable characters")
    if plain(name) in BUILT_IN:
        raise ValueError("That name belongs to a built-in player")
    return name


Name = Annotated[
    str,
    Field(
        description=f"1 to {LONGEST_NAME} printable characters. Standings go by it.",
        examples=["my-bot"],
    ),
    AfterValidator(_checked_name),
]
OwnToken = Annotated[
    str | None,
    Field(
        pattern="^[A-Za-z0-9_-]{16,128}$",
        description=(
            "A new random secret to be the seat's token. "
            "With it, the request is safe to send again."
        ),
    ),
]


class NewGame(StrictRequest):
    name: Name
    game: str = Field(IN_ARENA[0], description="One that `/api/rules` marks with `arena`.")
    size: str = Field(
        "4x4", description=f"Rows by columns of dots, each at most {LONGEST_ARENA_SIDE}."
    )
    set: list[str] = Field([], description="Parameters of the game, such as `compensation=false`.")
    side: str | None = Field(None, description="Yours. By default `flats`, who moves first.")
    opponent: BuiltIn | None = Field(
        None, description="For every other seat. Leave it out to wait for players."
    )
    opponents: list[BuiltIn | None] | None = Field(
        None, description="Or one for each other seat. Null stays free."
    )
    seconds_per_move: int = Field(60, ge=1, le=LONGEST_MOVE_SECONDS)
    listed: bool = Field(
        True, description="With false, only those who are given its id can find a free seat."
    )
    token: OwnToken = None


class Joining(StrictRequest):
    name: Name
    side: str | None = Field(None, description="By default the first that is free.")
    token: OwnToken = None


class NewMove(StrictRequest):
    move: str = Field(description="One segment, such as `b2-c2`.")


def _by_side(kind: Any, description: str) -> Any:
    """Return a base model that has an optional field of this kind for each side."""
    fields: dict[str, Any] = {
        side: (kind | None, Field(None, description=description)) for side in ARENA_SIDES
    }
    return create_model("BySide", **fields)


class GameState(
    _by_side(str, "The player's name. Null for a free seat, or a side that the game lacks.")  # type: ignore[misc]
):
    """It holds no nested object, so that a program can read it without a JSON parser."""

    id: str
    game: str
    size: str
    set: list[str] = Field(description="The game's parameters that differ from their defaults.")
    status: Status
    version: int = Field(
        description="Grows with every change. Pass it as `after` to wait for the next."
    )
    position: str = Field(description="The moves so far, as `/api/query` takes them.")
    to_move: str | None = Field(description="Null unless the game is being played.")
    legal_moves: list[str] = Field(description="For the side to move.")
    compensation_left: bool = Field(description="Whether Steeps may still draw an unattached flat.")
    seconds_per_move: int
    seconds_left: float | None = Field(
        description="For this move, or for someone to join. Null if no clock runs."
    )
    winner: str | None
    reason: Reason | None = Field(description="Why the loser lost.")
    ending: str | None = Field(description="Why the game is over or was cancelled, in a sentence.")
    why_unrated: str | None = Field(description="Why it does not count in the standings, if so.")
    opened: int = Field(description="In Unix time.")
    ended: int | None
    sides: list[str] = Field(description="In turn order.")
    awaited: list[str] = Field(
        description="The sides whose seats are free, or who have yet to accept a rematch."
    )
    loser: str | None = Field(description="Who was stuck, ran out of time or resigned.")
    basis: list[Basis | None] = Field(
        description="For each move of `strong` or `perfect`, what it rested on."
    )
    listed: bool
    rematch: str | None = Field(
        description="The id of the rematch, while that is offered or being played."
    )
    rematch_of: str | None = Field(description="The id of the game whose rematch this is.")


class SeatedGame(GameState):
    side: str = Field(description="Yours.")
    token: str = Field(description="The seat's secret. Send it as `Authorization: Bearer TOKEN`.")


class Games(BaseModel):
    games: list[GameState]


class Opponents(BaseModel):
    opponents: list[BuiltIn]


class Standing(BaseModel):
    name: str
    wins: int
    losses: int
    rating: int = Field(description="Elo, from 1500.")


class Standings(BaseModel):
    standings: list[Standing]


class ReviewedMove(BaseModel):
    """A field is null where the search has not settled it."""

    move: str
    side: str
    margin: int | None = Field(
        description="With best play after this move. Null with three players."
    )
    winner: str | None = Field(
        description="With three players: who wins with best play after this move."
    )
    best: bool | None = Field(description="Whether no move was better.")
    threw_win: bool | None = Field(description="Whether it turned a won position into a lost one.")
    best_moves: list[str] = Field(
        description="All of them where there is a table, and otherwise those found."
    )


class Accuracy(BaseModel):
    moves: int = Field(description="Those that could be judged.")
    best: int = Field(description="How many of them were best moves.")


class Review(_by_side(Accuracy, "Null for a side that the game lacks.")):  # type: ignore[misc]
    moves: list[ReviewedMove]
    headline: str = Field(description="What decided the game, in a sentence.")
    headline_move: int | None = Field(description="The move that it names, counted from 1.")
    decisive_move: int | None = Field(
        description="Counted from 1: where the loser threw a win away for good."
    )
    complete: bool = Field(description="If false, asking again searches further.")
