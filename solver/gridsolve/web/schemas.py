"""The JSON that the explorer's routes write.

Fields that are unknown, or do not apply to a game, are left out. The descriptions are published in
/openapi.json, as a class's docstring would be.
"""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field

from gridsolve.core.parameters import Parameter

Seconds = Annotated[
    float | None, Query(ge=0, description="Of search, at most the server's limit. 0 only looks up.")
]


Set = Annotated[
    list[str] | None,
    Query(alias="set", description="A parameter of the game, such as `line=5`. It may repeat."),
]


class Verdict(BaseModel):
    wins: bool | None = Field(
        None, description="For the player to move. In a move, for the player who makes it."
    )
    winner: str | None = None
    margin: int | None = Field(
        None, description="Flats's segments minus Steeps's, spare moves included."
    )
    plies: int | None = Field(None, description="Moves to the end. A move counts itself.")
    grundy: int | None = Field(None, description="In a move, of the position that it leaves.")
    result: str | None = Field(None, description="`win`, `draw` or `loss`, in games with draws.")
    score: int | None = Field(None, description="For the first player, in a scoring game.")
    can_force: str | None = Field(
        None, description="With three players: who wins against both others, or `nobody`."
    )


class Move(Verdict):
    move: str


class Answer(Verdict):
    game: str
    size: str
    params: dict[str, Parameter] | None = Field(
        None, description="The game's parameters that differ from their defaults."
    )
    position: str
    to_move: str | None = None
    method: str = Field(description="`table`, `formula`, `cuts` or `search`.")
    moves: list[Move] = Field(description="Best first. Empty when the game is over.")
    open_moves: list[str] | None = Field(
        None, description="Where positions repeat: the moves that search has left open in a win."
    )
    best_line: list[str] = Field(
        description="Best play to the end, for 200 moves or while the time lasts."
    )
    rests_on: str | None = Field(
        None, description="`search` if search filled the table that answered."
    )
    best_is_open: bool | None = Field(
        None, description="True if search has not settled which move is best."
    )


class Outcome(Verdict):
    size: str
    method: str = Field(description="What it rests on: `table`, `search`, `formula` or `cuts`.")
    certified: bool | None = Field(
        None, description="Whether a certificate has passed the independent checker."
    )
    starter: str | None = None
    outcome_class: str | None = Field(
        None, description="Where either may begin: `first`, `second` or who always wins."
    )


class Outcomes(BaseModel):
    outcomes: list[Outcome]


class Rules(BaseModel):
    game: str
    name: str = Field(description="For a menu.")
    title: str
    summary: str = Field(description="Who starts, how to move and how to win.")
    details: str
    size: str = Field(description="A good one to begin on.")
    players: list[str] = Field(description="In turn order. Empty where both have the same moves.")
    starters: list[str] = Field(description="What `first` may be.")
    measure: str = Field(description="The field of a verdict that says most, such as `margin`.")
    example: str = Field(description="Of a position.")
    signs: str = Field(description="Of its diagrams. Empty if it has none.")
    board: str | None = Field(
        None, description="A board of its own: `piles`, `queen` or `columns`."
    )
    arena: bool
    params: dict[str, Parameter] = Field(description="What `set` may change, with the defaults.")


class AllRules(BaseModel):
    games: list[Rules]


class Known(Verdict):
    settled: bool
    bounds: list[int] | None = Field(
        None, description="On a margin or a score that is not settled."
    )


class Option(Known):
    move: str
    position: str = Field(description="After it.")
    places: list[int] | None = Field(None, description="Those that it takes.")
    drop: str | None = Field(None, description="The letter of a piece that it takes from the hand.")


class Scene(BaseModel):
    places: Literal["dots", "cells"] = Field(description="Place `row * cols + col` counts from a1.")
    rows: int
    cols: int
    owners: list[int] = Field(
        description="For each place a player's index, -1 if it is free, or -2 if blocked."
    )
    links: list[list[int]] = Field(
        description="Each segment or domino: its two places and its player."
    )
    moves_pieces: bool | None = Field(
        None, description="True if a move carries a piece from its first place to its second."
    )
    letters: list[str] | None = Field(
        None, description="For each place the kind of its piece, if there are several kinds."
    )
    hands: list[str] | None = Field(
        None, description="For each player the letters of the pieces that they hold."
    )


class Position(Known):
    size: str
    position: str
    previous: str | None = Field(
        None, description="The position before the last move, if its text tells."
    )
    to_move: str | None = None
    complete: bool = Field(
        description="Whether it and all its moves are settled. If not, ask again."
    )
    move_count: int | None = Field(
        None, description="Left out on a grid so vast that only its winner is known."
    )
    moves: list[Option] = Field(
        description="In board order. Past the server's limit, only the likeliest."
    )
    scene: Scene | None = None
    text: str | None = Field(None, description="A drawing, for a game with no scene.")
    notes: list[str]


class Reply(BaseModel):
    move: str
    basis: Literal["exact", "estimate"] = Field(
        description="`exact` if it is proved to be best, or to win."
    )
