"""What a search has a game do with one state: bound its value, or else list its children.

These functions are compiled with the game's methods written out in them, as those of entries.py
are. They also run as they stand, on checked methods, wherever the search needs Python.

Each entry returns a number with ANSWERED or LISTED. With ANSWERED, the number is a bound that
answers the question. With LISTED, the children are written, and the number is what the search takes
for the best move so far.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from gridsolve.authoring.checked import MOST_MOVES, MOST_SCORE
from gridsolve.authoring.compiler.entries import (
    Method,
    Methods,
    WriteMove,
    checked_child,
    depth_of,
    ending_of,
    mover_of,
    within,
)
from gridsolve.authoring.shortcuts import MOST_HINT, MOST_PLIES
from gridsolve.core.search_values import SOME_LOSS, SOME_WIN, SURE

ANSWERED, LISTED = 1, 0


@dataclass(frozen=True)
class SearchMethods(Methods):
    """With the shortcuts that apply, and None for each that does not."""

    bounds: Callable[[int], tuple[Any, Any]] | None
    plies_bounds: Callable[[int, int], tuple[Any, Any]] | None
    search_moves: Callable[[int], Iterable[tuple[Any, Any]]] | None
    parts: Callable[[int], Iterable[Any]] | None
    search_hint: Method | None
    search_moves_keep_plies: bool
    scores: bool
    misere: bool
    soonest_win: int
    """The fewest plies in which the mover can win a game that is not over."""
    soonest_loss: int


def open_position(
    game: SearchMethods, state: int, write_move: WriteMove, need: int
) -> tuple[int, int]:
    """Ask whether a state is worth `need` to its mover, as in core/search_values.py.

    Each child is written with 1 if the same player moves again and else -1, and with its hint.
    """
    mover = mover_of(game, state)
    if game.scores:
        lower, upper = _score_bounds(game, state, mover)
    else:
        lower, upper = _result_bounds(game, state, need)
    if lower >= need:
        return lower, ANSWERED
    if upper < need:
        return upper, ANSWERED

    # A move that is left out is no better in its result, but it may win sooner or lose later.
    keeps_values = game.scores or game.search_moves_keep_plies or not game.search_moves
    asks_for_result = SOME_LOSS < need <= SOME_WIN
    children = _children(game, state, keeps_values or asks_for_result)
    if not children:
        return _final_value(game, state, mover), ANSWERED
    if not game.scores:
        if game.soonest_loss - SURE >= need:
            return game.soonest_loss - SURE, ANSWERED
        if SURE - game.soonest_win < need:
            return SURE - game.soonest_win, ANSWERED

    depth = depth_of(game, state)
    for given in children:
        child, _ = checked_child(game, given, mover, depth)
        moves_again = game.scores and mover_of(game, child) == mover
        write_move(child, 1 if moves_again else -1, _hint(game, child))
    if asks_for_result and not keeps_values:
        # If all of these lose, one that was left out may last longer. So the loss has no length.
        return SOME_LOSS, LISTED
    return -SURE, LISTED


def open_sum(
    game: SearchMethods, state: int, write_move: WriteMove, heap: int, is_part: int
) -> tuple[int, int]:
    """Ask whether the mover wins the sum of a state and a Nim heap. The answer is 1 or -1.

    A state that is not known to be one part is written as its parts, each with its hint. For a
    part, each child is written with the number of its own parts, and those follow it.
    """
    if not is_part:
        _write_parts(game, _parts(game, state), write_move)
        return SOME_LOSS, LISTED

    # The other shortcuts speak of the game alone. A game that is lost alone has the nimber 0.
    if game.bounds:
        low, high = game.bounds(state)
        if within(high, -1, 1) < 0:
            return SOME_WIN if heap else SOME_LOSS, ANSWERED
        if within(low, -1, 1) > 0 and not heap:
            return SOME_WIN, ANSWERED
    children = _children(game, state, not heap)
    if not children and not heap:
        return SOME_WIN if game.misere else SOME_LOSS, ANSWERED

    depth = depth_of(game, state)
    for given in children:
        # Only its parts need their canonical forms.
        child = given if game.parts else int(game.canonical(given))
        if (given | child) >> game.bits or depth_of(game, child) <= depth:
            raise ValueError
        parts = _parts(game, child)
        write_move(child, len(parts), 0)
        _write_parts(game, parts, write_move)
    return SOME_LOSS, LISTED


def _score_bounds(game: SearchMethods, state: int, mover: int) -> tuple[int, int]:
    """Return bounds on the mover's lead. A game's own are on the first player's."""
    if not game.bounds:
        return -SURE, SURE
    given_low, given_high = game.bounds(state)
    low = within(given_low, -MOST_SCORE, MOST_SCORE)
    high = within(given_high, -MOST_SCORE, MOST_SCORE)
    if mover:
        return -high, -low
    return low, high


def _result_bounds(game: SearchMethods, state: int, need: int) -> tuple[int, int]:
    """Return bounds on a result with its length."""
    worst, best = -1, 1
    if game.bounds:
        given_worst, given_best = game.bounds(state)
        worst, best = within(given_worst, -1, 1), within(given_best, -1, 1)
    lower = _by_result(worst, -SURE, SOME_WIN)
    upper = _by_result(best, SOME_LOSS, SURE)
    if not game.plies_bounds:
        return lower, upper

    # The length of a result matters if that result is sure, or if the question is about it.
    # A result that no length fits is impossible, and then the bound on its side is a draw.
    if best > 0 and (worst > 0 or need > SOME_WIN):
        fewest, most = _plies_bounds(game, state, 1)
        if worst > 0:
            lower = SURE - most
        upper = SURE - fewest if fewest <= most else 0
    elif worst < 0 and (best < 0 or need <= SOME_LOSS):
        fewest, most = _plies_bounds(game, state, -1)
        if best < 0:
            upper = most - SURE
        lower = fewest - SURE if fewest <= most else 0
    return lower, upper


def _plies_bounds(game: SearchMethods, state: int, result: int) -> tuple[int, int]:
    assert game.plies_bounds
    fewest, most = game.plies_bounds(state, result)
    return within(fewest, 0, MOST_PLIES), within(most, 0, MOST_PLIES)


def _by_result(result: int, if_lost: int, if_won: int) -> int:
    if result < 0:
        return if_lost
    if result > 0:
        return if_won
    return 0


def _children(game: SearchMethods, state: int, may_leave_out: bool) -> list[int]:
    """Return the states after the moves that must be tried. There are none only at the end."""
    if game.search_moves and may_leave_out:
        children = [int(child) for _, child in game.search_moves(state)]
        if not children and _count_moves(game, state):
            raise ValueError
    else:
        children = [int(child) for _, child in game.moves(state)]
    within(len(children), 0, MOST_MOVES)
    return children


def _final_value(game: SearchMethods, state: int, mover: int) -> int:
    ending = ending_of(game, state, 0)
    if game.scores:
        return -ending if mover else ending
    return -ending * SURE if game.misere else ending * SURE


def _parts(game: SearchMethods, state: int) -> list[int]:
    if game.parts:
        return [int(part) for part in game.parts(state)]
    return [state]


def _write_parts(game: SearchMethods, parts: list[int], write_move: WriteMove) -> None:
    for given in parts:
        part = int(game.canonical(given)) if game.parts else given
        if (given | part) >> game.bits:
            raise ValueError
        write_move(part, 0, _hint(game, part))


def _hint(game: SearchMethods, state: int) -> int:
    if game.search_hint:
        return max(-MOST_HINT, min(int(game.search_hint(state)), MOST_HINT))
    return _count_moves(game, state)


def _count_moves(game: SearchMethods, state: int) -> int:
    moves = 0
    for _ in game.moves(state):
        moves += 1
    return moves
