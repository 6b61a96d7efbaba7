"""Finds the values of states from those of their children, for each kind of value.

A value is packed into one word, as `authoring.valuation` describes. A result is stored plus 1, so
that a loss is 0, a draw 1 and a win 2.
"""

import numpy as np

from gridsolve.authoring.expansion import Expansion
from gridsolve.authoring.valuation import (
    BY_MEX,
    BY_PODIUM,
    BY_SCORE,
    FORCER_SHIFT,
    GRUNDY_SHIFT,
    PLIES_MASK,
    PLIES_SHIFT,
    RESULT_MASK,
    WINNER_MASK,
    Backing,
)
from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words
from gridsolve.core.kinds import DRAW, LOSS, NOBODY, WIN

_AT_ONCE = PLIES_MASK + 1


def back_up(backing: Backing, ends: Words, movers: Words, endings: Words, children: Words) -> Words:
    """Return the word of each state, given the word of each of its children.

    `ends`, `movers` and `endings` are as in an `Expansion`.
    """
    words = np.empty(len(ends), np.int64)
    most_moves = int(np.diff(ends, prepend=0).max(initial=0)) if backing.rule == BY_MEX else 0
    reached_from = np.full(most_moves + 2, -1, np.int64)
    _back_up(backing, ends, movers, endings, children, reached_from, words)
    return words


def final_words(backing: Backing, expansion: Expansion, otherwise: int) -> Words:
    """Return the word of each state that has no moves, and `otherwise` for the rest."""
    has_ended = np.diff(expansion.ends, prepend=0) == 0
    no_moves = np.zeros(np.count_nonzero(has_ended), np.int64)
    words = np.full(len(has_ended), otherwise, np.int64)
    movers, endings = expansion.movers[has_ended], expansion.endings[has_ended]
    words[has_ended] = back_up(backing, no_moves, movers, endings, no_moves)
    return words


@kernel
def _back_up(
    backing: Backing,
    ends: Words,
    movers: Words,
    endings: Words,
    children: Words,
    reached_from: Words,
    words: Words,
) -> None:
    start = 0
    for state in range(len(ends)):
        end = ends[state]
        if start == end:
            word = _final(backing, movers[state], endings[state])
        elif backing.rule == BY_SCORE:
            word = _best_score(children, start, end, movers[state])
        elif backing.rule == BY_PODIUM:
            word = _best_place(backing, children, start, end, movers[state])
        else:
            word = _best_result(children, start, end)
            if backing.rule == BY_MEX:
                word |= _mex(children, start, end, reached_from) << GRUNDY_SHIFT
        words[state], start = word, end


@inline
def _final(backing: Backing, mover: int, ending: int) -> int:
    """Return the word of a state that has no moves, from what its game says of the ending."""
    if backing.rule == BY_SCORE:
        return ending
    if backing.rule == BY_PODIUM:
        if backing.names_winner:
            winner = ending
        elif backing.misere:
            winner = mover
        else:  # Whoever moved last wins.
            winner = mover - 1 if mover else backing.players - 1
        return ((winner + 1) << FORCER_SHIFT) | winner
    if backing.misere:
        grundy = 1 if backing.rule == BY_MEX else 0
        return (grundy << GRUNDY_SHIFT) | (1 - ending)
    return ending + 1


@inline
def _best_result(children: Words, start: int, end: int) -> int:
    """Return the word of a win, a loss or a draw. A quick win is best, and a quick loss worst."""
    best = -_AT_ONCE
    for move in range(start, end):
        child = children[at(move)]
        movers_result = 1 - (child & RESULT_MASK)
        quickness = _AT_ONCE - 1 - ((child >> PLIES_SHIFT) & PLIES_MASK)
        best = max(best, movers_result * quickness)
    if best == 0:
        return DRAW + 1
    plies = _AT_ONCE - abs(best)
    return (plies << PLIES_SHIFT) | (WIN + 1 if best > 0 else LOSS + 1)


@inline
def _mex(children: Words, start: int, end: int, reached_from: Words) -> int:
    """Return the least number that is the Grundy value of no child.

    Each value that occurs is marked with the state's first move, so the marks never need clearing.
    """
    for move in range(start, end):
        reached_from[at(min(children[at(move)] >> GRUNDY_SHIFT, end - start + 1))] = start
    least = 0
    while reached_from[at(least)] == start:
        least += 1
    return least


@inline
def _best_score(children: Words, start: int, end: int, mover: int) -> int:
    best: int = children[at(start)]
    for move in range(start + 1, end):
        best = min(best, children[at(move)]) if mover else max(best, children[at(move)])
    return best


@inline
def _best_place(backing: Backing, children: Words, start: int, end: int, mover: int) -> int:
    """Return the word of a position of three or more players, as `core.kinds.Podium` defines it.

    The mover picks the winner that gives them the best place, counted round the table from
    themselves. The mover can force a win if any move lets them, and anyone else only if every move
    does.
    """
    best_place, best_winner = backing.players, 0
    forcer: int = (children[at(start)] >> FORCER_SHIFT) - 1
    for move in range(start, end):
        child = children[at(move)]
        winner = child & WINNER_MASK
        its_forcer = (child >> FORCER_SHIFT) - 1
        place = (mover - winner if backing.misere else winner - mover) % backing.players
        if place < best_place:
            best_place, best_winner = place, winner
        if its_forcer != forcer and forcer != mover:
            forcer = mover if its_forcer == mover else NOBODY
    return ((forcer + 1) << FORCER_SHIFT) | best_winner
