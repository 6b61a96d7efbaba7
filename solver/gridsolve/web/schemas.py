"""The JSON that the explorer's routes read and write.

Fields that are unknown, or do not apply to a game, are left out. The descriptions are published in
/openapi.json, as a class's docstring would be.
"""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

from gridsolve.core.parameters import Parameter
from gridsolve.core.textfiles import LONGEST_LINE
from gridsolve.web.limits import LONGEST_BATCH

GameName = Annotated[str, Query(description="One of those in `/api/rules`.")]
Seconds = Annotated[
    float | None, Query(ge=0, description="Of search, at most the server's limit. 0 only looks up.")
]


Set = Annotated[
    list[str] | None,
    Query(alias="set", description="A parameter of the game, such as `line=5`. It may repeat."),
]


class StrictRequest(BaseModel):
    # A misspelt field would otherwise pass for its default.
    model_config = ConfigDict(extra="forbid", strict=True)


class Batch(StrictRequest):
    game: str = Field(description="One of those in `/api/rules`.")
    size: str | int = Field(description="Rows by columns, such as 4x5.")
    # A limit on its length also makes pydantic refuse a text that UTF-8 cannot hold.
    positions: list[Annotated[str, Field(max_length=LONGEST_LINE)]] = Field(
        max_length=LONGEST_BATCH,
        description=f"Up to {LONGEST_BATCH}. A label, such as a score, may follow each.",
    )
    first: str | None = Field(None, description="Who begins, where the rules leave that open.")
    misere: bool = False
    set: list[str] = Field([], description="Parameters of the game, such as `line=5`.")
    seconds: float | None = Field(
        None, ge=0, description="Of search for them all, at most the server's limit."
    )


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


class BatchAnswer(Answer):
    best_line: list[str] | None = Field(None, description="A batch leaves it out.")  # type: ignore[assignment]
    label: str | None = Field(None, description="What followed the position.")
    error: str | None = Field(
        None,
        description="Why it is bad or unsettled. Only the fields that are known stand beside it.",
    )


class BatchAnswers(BaseModel):
    answers: list[BatchAnswer] = Field(description="In the order of the positions.")


class Outcome(Verdict):
    size: str
    method: str = Field(description="What it rests on: `table`, `search`, `formula` or `cuts`.")
    certified: bool | None = Field(
        None, description="Whether a certificate has passed the independent checker."
    )
    starter: str | None = None
    winning_side: int | None = Field(None, description="An index of the game's `sides`.")
    outcome_class: str | None = Field(
        None, description="Where either may begin: `first`, `second` or who always wins."
    )


class Family(BaseModel):
    size: str = Field(description="Such as `3xN`.")
    words: str = Field(description="Who wins which lengths, as the independent checker concluded.")


class Outcomes(BaseModel):
    outcomes: list[Outcome]
    families: list[Family] = Field(description="Grids of any length that a certificate settles.")
    safe_piles: list[str] | None = Field(
        None, description="In a game of two piles: the first from which the player to move loses."
    )


class Rules(BaseModel):
    game: str
    name: str = Field(description="For a menu.")
    title: str
    summary: str = Field(description="Who starts, how to move and how to win.")
    details: str
    size: str = Field(description="A good one to begin on.")
    players: list[str] = Field(description="In turn order. Empty where both have the same moves.")
    sides: list[str] = Field(description="What the pages call each player, named or not.")
    starters: list[str] = Field(description="What `first` may be.")
    measure: str = Field(description="The field of a verdict that says most, such as `margin`.")
    example: str = Field(description="Of a position.")
    signs: str = Field(description="Of its diagrams. Empty if it has none.")
    sign_owners: list[int] = Field(description="For each of the signs, its owner in a scene.")
    diagram_needs_mover: bool = Field(description="False if the signs tell who is to move.")
    board: str | None = Field(
        None, description="A board of its own: `pile`, `piles`, `queen` or `columns`."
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
    next_mover: int = Field(description="The `mover` after it.")
    outcome: Literal["wins", "draws", "loses"] | None = Field(
        None, description="For the player who makes it. It may be known before the move is settled."
    )
    rank: int = Field(description="Its place when the moves are put best first, from 0.")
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
    last: list[int] = Field(description="The places that the last move took, if that is known.")
    deciding: list[int] = Field(description="The places that ended the game, such as a line's.")


class Position(Known):
    size: str
    position: str
    previous: str | None = Field(
        None, description="The position before the last move, if its text tells."
    )
    previous_mover: int | None = Field(None, description="The `mover` there.")
    new_game: str = Field(description="The position of a new game with the same holes, if any.")
    starter: str | None = Field(None, description="Who began, where the rules leave that open.")
    to_move: str | None = None
    mover: int = Field(description="The player to move, as an index of the game's `sides`.")
    winning_side: int | None = Field(
        None, description="Who wins with best play, or has won, as such an index."
    )
    ending: str | None = Field(None, description="Why the game is over, if it is.")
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
    explanations: list[str] = Field(description="What a newcomer needs to know to read it.")


class Preparation(BaseModel):
    doing: str | None = Field(
        description="What the server is preparing, in words. Null once it is ready."
    )


class Reply(BaseModel):
    move: str
    basis: Literal["exact", "estimate"] = Field(
        description="`exact` if it is proved to be best, or to win."
    )
