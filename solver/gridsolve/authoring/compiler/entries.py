"""What compiled code does with one state of a table.

This is compiled too, with the game's methods written out in it.

It checks all that `expansion.expand_plainly` does, but only gives up. Python then names the
mistake.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from gridsolve.authoring.checked import GROUPS, MOST_MOVES
from gridsolve.authoring.states import NARROW_BITS

_DEEPEST = (1 << NARROW_BITS) - 1

Method = Callable[[int], Any]
WriteMove = Callable[[int, int, int], None]


@dataclass(frozen=True)
class Methods:
    """A game's methods, with None for each that does not apply, and limits on what they give."""

    moves: Callable[[int], Iterable[tuple[Any, Any]]]
    depth: Method
    canonical: Method
    to_move: Method | None
    ending: Method | None
    shard_group: Method | None
    bits: int
    players: int
    passes_turn: bool
    has_cycles: bool
    canonical_keeps_mover: bool
    ending_range: tuple[int, int]


def expand_for_table(game: Methods, state: int, write_move: WriteMove) -> tuple[int, int]:
    """Write each child with its depth and its group. Return the player to move, and any ending."""
    mover, depth, moves = mover_of(game, state), depth_of(game, state), _moves(game, state)
    for _, given in moves:
        child, child_depth = checked_child(game, int(given), mover, depth)
        group = within(game.shard_group(child), 0, GROUPS - 1) if game.shard_group else 0
        write_move(child, child_depth, group)
    return mover, ending_of(game, state, len(moves))


def _moves(game: Methods, state: int) -> list[tuple[Any, Any]]:
    moves = [move for move in game.moves(state)]  # noqa: C416 (only a loop takes lists and iterators alike)
    within(len(moves), 0, MOST_MOVES)
    return moves


def checked_child(game: Methods, given: int, mover: int, depth: int) -> tuple[int, int]:
    """Return the canonical form of a child, and its depth."""
    if given >> game.bits:
        raise ValueError
    if game.passes_turn and mover_of(game, given) != (mover + 1) % game.players:
        raise ValueError
    child = int(game.canonical(given))
    if child >> game.bits or (
        game.canonical_keeps_mover and mover_of(game, child) != mover_of(game, given)
    ):
        raise ValueError
    child_depth = depth_of(game, child)
    if child_depth < depth or (child_depth == depth and not game.has_cycles):
        raise ValueError
    return child, child_depth


def mover_of(game: Methods, state: int) -> int:
    return within(game.to_move(state), 0, game.players - 1) if game.to_move else 0


def depth_of(game: Methods, state: int) -> int:
    return within(game.depth(state), 0, _DEEPEST)


def ending_of(game: Methods, state: int, moves: int) -> int:
    return within(game.ending(state), *game.ending_range) if game.ending and not moves else -1


def within(value: Any, least: int, most: int) -> int:
    number = int(value)
    if not least <= number <= most:
        raise ValueError
    return number
