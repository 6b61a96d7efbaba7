"""How values back up, in arrays with a row for each column of the table.

Until a state is concluded, its columns hold the best of the moves seen so far, and 0 means none:

    a margin        _OFFSET + the half segments that the mover gains: each mover without, then with the compensation
    misère          _OFFSET + the worth of the move, which is more for a quick win and less for a quick loss
    three players   a mask of the children's winners, and one of who can force them, NOBODY first
"""

from gridsolve.compiled.bits import at, lowest_bit
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Array
from gridsolve.core.kinds import NOBODY
from gridsolve.games.flats.definitions import FLATS, STEEPS
from gridsolve.games.flats.variants.space import Space

_OFFSET, _LONGER_THAN_ANY_GAME = 2000, 1000
# A margin's next two columns say how much the compensation takes off the first two. That is mostly 0, and packs well.
_COMPENSATED = 2


@inline
def offer_margin(
    best: Array, parent: int, values: Array, child: int, side: int, gain: int, spends: int
) -> None:
    parent, child, sign = at(parent), at(child), 1 - 2 * side
    worth = _OFFSET + gain + sign * values[at(1 - side), child]
    if not spends:
        best[at(side), parent] = max(best[at(side), parent], worth)
    if len(best) > _COMPENSATED:
        worth -= 0 if spends else sign * values[at(_COMPENSATED + 1 - side), child]
        best[at(_COMPENSATED + side), parent] = max(best[at(_COMPENSATED + side), parent], worth)


@inline
def conclude_margin(best: Array, row: int) -> None:
    row = at(row)
    flats, steeps = _margins(best[FLATS, row], best[STEEPS, row])
    best[FLATS, row], best[STEEPS, row] = flats, steeps
    if len(best) > _COMPENSATED:
        if_flats, if_steeps = _margins(
            best[_COMPENSATED + FLATS, row], best[_COMPENSATED + STEEPS, row]
        )
        best[_COMPENSATED + FLATS, row], best[_COMPENSATED + STEEPS, row] = (
            flats - if_flats,
            steeps - if_steeps,
        )


@inline
def _margins(flats_best: int, steeps_best: int) -> tuple[int, int]:
    """With each player to move. One who has no claim waits."""
    flats = flats_best - _OFFSET if flats_best else _OFFSET - steeps_best if steeps_best else 0
    return flats, _OFFSET - steeps_best if steeps_best else flats


@inline
def offer(best: Array, parent: int, values: Array, child: int, space: Space) -> None:
    parent, child = at(parent), at(child)
    if space.players == 2:
        plies = values[0, child]
        worth = _LONGER_THAN_ANY_GAME - plies if plies & 1 else plies - _LONGER_THAN_ANY_GAME
        best[0, parent] = max(best[0, parent], _OFFSET + worth)
    else:
        best[0, parent] |= 1 << values[0, child]
        best[1, parent] |= 1 << (values[1, child] - NOBODY)


@inline
def conclude(best: Array, row: int, mover: int, space: Space) -> None:
    row = at(row)
    if space.players == 2:
        best[0, row] = (
            _LONGER_THAN_ANY_GAME - abs(best[0, row] - _OFFSET) + 1 if best[0, row] else 0
        )
    else:
        best[0, row], best[1, row] = _podium(best[0, row], best[1, row], mover, space.misere)


@inline
def _podium(winners: int, forcers: int, mover: int, misere: bool) -> tuple[int, int]:
    following, preceding = (mover + 1) % 3, (mover + 2) % 3
    if not winners:
        winner = mover if misere else preceding
        return winner, winner
    next_best = preceding if misere else following
    winner = (
        mover
        if winners >> mover & 1
        else next_best
        if winners >> next_best & 1
        else lowest_bit(winners)
    )
    if forcers >> (mover - NOBODY) & 1:
        return winner, mover
    return winner, NOBODY if forcers & (forcers - 1) else lowest_bit(forcers) + NOBODY
