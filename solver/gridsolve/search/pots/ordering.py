"""Orders the moves of a game of pots by the network's guesses. No answer depends on the order.

A state's rank says how costly and risky it looks to prove that its mover misses a need. It counts
doublings of the nodes, in units of 1 / POINT. The move into the state of least rank is tried first.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Words
from gridsolve.search.pots.network import (
    POINT,
    POINT_BITS,
    PRUDENCE_LANE,
    SLACK_ROW,
    Weights,
    evaluate,
)
from gridsolve.search.pots.state import Geometry, PotRules, State, load_state
from gridsolve.search.stack import GAIN, KEY, LAST_OPTION, NEED, NOTE, RANK, ROW

POT_AFTER = RANK
"""Until an option is ranked, this field holds the pot after its move."""

_RISK = 4
"""A move with less than one point of slack may fail. Each missing point counts in the order of
moves as if it doubled the move's cost this many times."""
_HOPELESS = -POINT
"""With an outlook below this, all the mover's options are likely to be searched, in any order."""
_WORTH_LOOKING_AHEAD = 11 * POINT
"""A move that costs this much is chosen with more care. That takes about as long as 50 nodes."""
_CLOSE_RANKS = 3 * POINT // 2
"""Only the moves whose ranks are this near to the best are looked at again."""
_WORST_RANK = 200 * POINT


class Guess(NamedTuple):
    """What the network expects of a state. All three are in units of 1 / POINT."""

    share: int
    cost: int
    rank: int


class Ordering(NamedTuple):
    """The inline functions that order the moves of one game."""

    guess: Callable[[Geometry, Weights, State, int, int], Guess]
    rank_options: Callable[[Geometry, Weights, Words, int], None]


@inline
def _rank_by_gain(stack: Words, frame: int) -> None:
    """Rank a hopeless mover's options by what they bank, which spares the network's time."""
    for row in range(frame + ROW, stack[at(frame + LAST_OPTION)] + ROW, ROW):
        stack[at(row + NOTE)] = POINT - stack[at(frame + NOTE)]  # The opponent leads by as much.
        stack[at(row + RANK)] = stack[at(row + POT_AFTER)] - stack[at(row + GAIN)]


@inline
def _need_after(stack: Words, frame: int, row: int) -> int:
    """Return the share with which the opponent refutes an option."""
    return int(stack[at(row + GAIN)] - stack[at(frame + NEED)] + 1)


@functools.cache
def ordering_for(rules: PotRules) -> Ordering:
    # Numba can call a function of a closure, but not one that is a field of a tuple.
    patterns = rules.patterns
    pot_of = rules.pot
    moves_of = rules.moves
    play = rules.play

    @inline
    def guess(geometry: Geometry, weights: Weights, state: State, pot: int, need: int) -> Guess:
        """Return the mover's share, and the cost and rank of proving that it misses `need`."""
        # The network speaks of leads over half the pot. The need is missed at need - 1/2.
        denied_lead = (2 * need - 1 - pot) * (POINT // 2)
        lead, cost, _ = evaluate(weights, state.flags, patterns(geometry, state), denied_lead)
        slack = denied_lead - lead
        risk = max(POINT - slack, 0) * _RISK
        comfort = (slack * weights[SLACK_ROW, PRUDENCE_LANE]) >> POINT_BITS
        return Guess(lead + pot * (POINT // 2), cost, cost + risk - comfort)

    @inline
    def rank_of_best_move(geometry: Geometry, weights: Weights, state: State, need: int) -> int:
        """Return the least rank among the moves by which the mover may reach `need`."""
        least = _WORST_RANK
        moves = moves_of(geometry, state)
        for _ in range(max(moves.flags, 1)):  # A mover with no move waits.
            child, banked, moves = play(geometry, state, moves)
            pot = pot_of(geometry, child)
            childs_need = banked + pot - need + 1
            if childs_need > 0:
                least = min(least, guess(geometry, weights, child, pot, childs_need).rank)
        return least

    @inline
    def careful_rank(
        geometry: Geometry, weights: Weights, state: State, need: int, rank: int
    ) -> int:
        """Return a better rank for a state than its own `rank`, by looking two plies ahead.

        To prove that the mover misses `need`, each move must be refuted by its best reply. The sum
        of those costs is a second opinion, in which the network's errors partly cancel.
        """
        nodes = 1.0
        moves = moves_of(geometry, state)
        for _ in range(max(moves.flags, 1)):
            child, banked, moves = play(geometry, state, moves)
            childs_need = banked + pot_of(geometry, child) - need + 1
            if childs_need > 0:
                nodes += 2.0 ** (rank_of_best_move(geometry, weights, child, childs_need) / POINT)
        return (rank + int(math.log2(nodes) * POINT)) // 2

    @inline
    def rank_best_again(
        geometry: Geometry, weights: Weights, stack: Words, frame: int, least_rank: int
    ) -> None:
        """Give the most promising options their careful ranks, and keep them ahead of the rest."""
        for row in range(frame + ROW, stack[at(frame + LAST_OPTION)] + ROW, ROW):
            rank = stack[at(row + RANK)]
            if rank <= least_rank + _CLOSE_RANKS:
                child = load_state(geometry.dots, stack, row + KEY)
                rank = careful_rank(geometry, weights, child, _need_after(stack, frame, row), rank)
                stack[at(row + RANK)] = rank - _WORST_RANK

    @inline
    def rank_options(geometry: Geometry, weights: Weights, stack: Words, frame: int) -> None:
        """Write a rank and an outlook into each open option."""
        if stack[at(frame + NOTE)] < _HOPELESS:
            _rank_by_gain(stack, frame)
            return
        least_rank = _WORST_RANK
        is_worth_care = False
        for row in range(frame + ROW, stack[at(frame + LAST_OPTION)] + ROW, ROW):
            child = load_state(geometry.dots, stack, row + KEY)
            need = _need_after(stack, frame, row)
            share, cost, rank = guess(geometry, weights, child, stack[at(row + POT_AFTER)], need)
            outlook = share - (need - 1) * POINT
            stack[at(row + NOTE)] = outlook
            stack[at(row + RANK)] = rank
            if rank < least_rank:
                least_rank = rank
                is_worth_care = outlook < POINT // 2 and cost > _WORTH_LOOKING_AHEAD
        if is_worth_care:
            rank_best_again(geometry, weights, stack, frame, least_rank)

    return Ordering(guess, rank_options)
