"""How the values of any variant back up, in arrays with a row for each column of the table.

A state is offered its moves one by one, and is then concluded. Until then, its columns hold the
best of the moves seen so far, and 0 means that there was none:

    a margin        _OFFSET + the half segments that the mover gains, for each mover without the
                    compensation and then with it
    misère          _OFFSET + the worth of the move, which is more for a quick win and less for a
                    quick loss
    three players   a mask of the children's winners, and one of who can force them, NOBODY first
"""

from gridsolve.compiled.bits import at, lowest_bit
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Array
from gridsolve.core.kinds import NOBODY
from gridsolve.games.flats.definitions import FLATS, STEEPS
from gridsolve.games.flats.variants.space import PackedSpace

_OFFSET = 2000
_LONGER_THAN_ANY_GAME = 1000
_COMPENSATED = 2
"""Once concluded, a margin's two columns from here say how much the compensation takes off the
first two. That is mostly 0, and packs well."""
_PLIES = 0
_WINNER, _FORCER = range(2)


@inline
def offer_margin(
    best: Array, parent: int, values: Array, child: int, side: int, gain: int, spends: int
) -> None:
    """Offer a parent a move that banks `gain` for its side, and may spend the compensation."""
    parent = at(parent)
    child = at(child)
    sign = 1 - 2 * side  # Stored margins count for Flats.
    worth = _OFFSET + gain + sign * values[at(1 - side), child]
    if not spends:
        best[at(side), parent] = max(best[at(side), parent], worth)
    if len(best) > _COMPENSATED:
        if not spends:
            worth -= sign * values[at(_COMPENSATED + 1 - side), child]
        column = at(_COMPENSATED + side)
        best[column, parent] = max(best[column, parent], worth)


@inline
def conclude_margin(best: Array, row: int) -> None:
    """Turn a state's best moves into its stored margins."""
    row = at(row)
    flats, steeps = _margins(best[FLATS, row], best[STEEPS, row])
    best[FLATS, row] = flats
    best[STEEPS, row] = steeps
    if len(best) > _COMPENSATED:
        flats_column = _COMPENSATED + FLATS
        steeps_column = _COMPENSATED + STEEPS
        flats_if_left, steeps_if_left = _margins(best[flats_column, row], best[steeps_column, row])
        best[flats_column, row] = flats - flats_if_left
        best[steeps_column, row] = steeps - steeps_if_left


@inline
def _margins(flats_best: int, steeps_best: int) -> tuple[int, int]:
    """Return the margin with each player to move. A player who has no claim waits for the other."""
    flats_first = flats_best - _OFFSET if flats_best else 0
    steeps_first = _OFFSET - steeps_best if steeps_best else flats_first
    if not flats_best:
        flats_first = steeps_first
    return flats_first, steeps_first


@inline
def offer(best: Array, parent: int, values: Array, child: int, space: PackedSpace) -> None:
    """Offer a parent a move, in misère play or among three players."""
    parent = at(parent)
    child = at(child)
    if space.players == 2:
        # Whoever is stuck wins, so the mover wants an odd number of plies to follow.
        plies = values[_PLIES, child]
        worth = _LONGER_THAN_ANY_GAME - plies if plies & 1 else plies - _LONGER_THAN_ANY_GAME
        best[_PLIES, parent] = max(best[_PLIES, parent], _OFFSET + worth)
    else:
        best[_WINNER, parent] |= 1 << values[_WINNER, child]
        best[_FORCER, parent] |= 1 << (values[_FORCER, child] - NOBODY)


@inline
def conclude(best: Array, row: int, mover: int, space: PackedSpace) -> None:
    """Turn what a state was offered into its stored values, in misère play or among three."""
    row = at(row)
    if space.players > 2:
        winner, forcer = _podium(best[_WINNER, row], best[_FORCER, row], mover, space.misere)
        best[_WINNER, row] = winner
        best[_FORCER, row] = forcer
    elif best[_PLIES, row]:
        child_plies = _LONGER_THAN_ANY_GAME - abs(best[_PLIES, row] - _OFFSET)
        best[_PLIES, row] = child_plies + 1


@inline
def _podium(winners: int, forcers: int, mover: int, misere: bool) -> tuple[int, int]:
    """Return who wins if each wants their best place, and who can win against both others."""
    following = (mover + 1) % 3
    preceding = (mover + 2) % 3
    if not winners:  # The mover is stuck.
        winner = mover if misere else preceding
        return winner, winner

    next_best = preceding if misere else following
    if (winners >> mover) & 1:
        winner = mover
    elif (winners >> next_best) & 1:
        winner = next_best
    else:
        winner = lowest_bit(winners)

    # The mover needs one move that keeps a forced win. Anyone else needs all the moves to.
    if (forcers >> (mover - NOBODY)) & 1:
        return winner, mover
    if forcers & (forcers - 1):
        return winner, NOBODY
    return winner, lowest_bit(forcers) + NOBODY
