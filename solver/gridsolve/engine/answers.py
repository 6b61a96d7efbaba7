"""From a typed position to its verdict, every move's value and the best line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from gridsolve.games.base import Game, Read, Values
from gridsolve.storage.blocks import BadRecord

LONGEST_LINE = 200
_EXACT_IN_JAVASCRIPT = 2**53


def to_json(value: Any) -> Any:
    """A result as plain data, as `--json` prints it: no empty fields, and integers past 2^53 as strings."""
    if isinstance(value, str | float | None):
        return value
    if isinstance(value, int):
        return str(value) if abs(value) > _EXACT_IN_JAVASCRIPT else value
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        value = {field.name: getattr(value, field.name) for field in fields(value) if field.repr}
    if isinstance(value, dict):
        return {name: to_json(item) for name, item in value.items() if item is not None}
    return str(value)


@dataclass(frozen=True, slots=True)
class Move:
    """A legal move. `wins` is for the player who makes it, and `plies` counts the move itself."""

    move: str
    wins: bool
    margin: int | None = None
    plies: int | None = None
    grundy: int | None = None
    """Of the position that the move leaves."""


@dataclass(frozen=True)
class Answer:
    """`wins` is for the player to move. `margin` is Flats's segments minus Steeps's, drawn ones included."""

    game: str
    size: str
    position: str
    to_move: str | None
    wins: bool
    winner: str | None
    margin: int | None
    plies: int | None
    grundy: int | None
    moves: tuple[Move, ...]
    """Best first, and equal ones in board order. Empty when the game is over."""
    best_line: tuple[str, ...] | None = None
    """Best play to the end, or its first 200 moves."""


def answer_each(game: Game[Any], read: Read, positions: Sequence[Any]) -> list[Answer]:
    """One lookup serves them all."""
    moves = [game.moves(position) for position in positions]
    values = _as_moves(game.assess([*positions, *(child for some in moves for _, child in some)], read))
    own = [next(values) for _ in positions]
    answers = []
    for position, (loses, margin, plies, grundy), some in zip(positions, own, moves, strict=True):
        to_move = game.to_move(position)
        ranked = _ranked(game, to_move, [Move(name, *next(values)) for name, _ in some])
        winner = to_move and (game.players[1 - game.players.index(to_move)] if loses else to_move)
        plies = plies if plies is None else plies - 1
        named = game.spec.name, game.spec.size, game.format(position)
        answers.append(_checked(Answer(*named, to_move, not loses, winner, margin, plies, grundy, ranked)))
    return answers


def with_best_line(game: Game[Any], read: Read, position: Any, answer: Answer) -> Answer:
    line: list[str] = []
    moves = game.moves(position)
    best = answer.moves[0] if moves else None
    while best and len(line) < LONGEST_LINE:
        line.append(best.move)
        position, before = dict(moves)[best.move], best
        for listing in (game.likely_moves, game.moves):
            moves = listing(position)
            values = _as_moves(game.assess([child for _, child in moves], read))
            ranked = _ranked(game, game.to_move(position), [Move(name, *next(values)) for name, _ in moves])
            best = ranked[0] if ranked else None
            if before.plies is None or before.plies - 1 == (best.plies if best else 0):
                break
    return replace(answer, best_line=tuple(line))


def _as_moves(values: Values) -> Iterator[tuple[bool, int | None, int | None, int | None]]:
    """Each position as seen by the player who moved there."""
    columns = ~values.wins, values.margin, None if values.plies is None else values.plies + 1, values.grundy
    return zip(*([None] * len(values.wins) if column is None else column.tolist() for column in columns), strict=True)


def _ranked(game: Game[Any], to_move: str | None, moves: list[Move]) -> tuple[Move, ...]:
    def badness(move: Move) -> tuple[bool, int]:
        if move.margin is not None:
            return not move.wins, -move.margin if to_move == game.players[0] else move.margin
        return not move.wins, (move.plies or 0) * (1 if move.wins else -1)

    return tuple(sorted(moves, key=badness))


def _checked(answer: Answer) -> Answer:
    """A position is worth its best move. Both are at hand, so a table that says otherwise never gets to answer."""
    best = answer.moves[0] if answer.moves else Move("", False, answer.margin, None if answer.plies is None else 0)
    agrees = (answer.wins, answer.margin, answer.plies) == (best.wins, best.margin, best.plies)
    if answer.grundy is not None:
        reached = {move.grundy for move in answer.moves}
        agrees &= answer.grundy not in reached and reached.issuperset(range(answer.grundy))
    if not agrees:
        raise BadRecord(f"the value of {answer.position or 'the start'} disagrees with its moves")
    return answer
