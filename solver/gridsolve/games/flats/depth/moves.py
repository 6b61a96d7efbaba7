"""Makes the positions that lie a given number of moves from a start, many at once with NumPy.

Here a position is only each player's dots and the compensation. Its depth says who is to move, and
how many segments each player has drawn.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Words
from gridsolve.core.notation import Direction, pair_directions
from gridsolve.games.flats.board import FLATS, STEEPS, Board
from gridsolve.games.flats.scaffold.byte_tables import byte_table, permute
from gridsolve.games.flats.view import mirror_maps

Masks = NDArray[np.uint64]
MOST_DOTS = 64


class Positions(NamedTuple):
    """Some positions, with an entry in each array for each. Dots are bits as in `Board.dots`."""

    flats: Masks
    steeps: Masks
    compensation: NDArray[np.bool_]


def positions_of(boards: list[Board]) -> Positions:
    flats, steeps = np.array([board.dots for board in boards], np.uint64).reshape(-1, 2).T
    return Positions(flats, steeps, np.array([board.compensation_left for board in boards], bool))


class BulkMoves:
    """The moves and mirrors of the positions that follow from one start."""

    def __init__(self, start: Board) -> None:
        self._start = start
        holes = start.setup.holes
        self._directions: dict[int, Direction] = {}
        """The direction of each segment that touches no hole, by the mask of its two dots."""
        directions = pair_directions(start.size, start.variant.has_slopes)
        for (first, second), direction in directions.items():
            ends = (1 << first) | (1 << second)
            if not ends & holes:
                self._directions[ends] = direction
        self._drawn_at_start = start.segment_counts()
        mirrors = [mirror for mirror in mirror_maps(start.size) if _image(holes, mirror) == holes]
        self._mirror_table = byte_table(np.uint64(1) << np.array(mirrors, np.uint64))

    def mover(self, depth: int) -> int:
        return (self._start.mover + depth) % 2

    def drawn(self, depth: int) -> list[int]:
        """Return how many segments each player has on the board at a depth."""
        counts = list(self._drawn_at_start)
        counts[self._start.mover] += depth - depth // 2
        counts[1 - self._start.mover] += depth // 2
        return counts

    def least_images(self, positions: Positions) -> Positions:
        """Return each position's least image, in the mirrors that keep the holes."""
        flats = permute(self._mirror_table, positions.flats)
        steeps = permute(self._mirror_table, positions.steeps)
        least_flats = flats.min(axis=0)
        least_steeps = steeps.min(axis=0, where=flats == least_flats, initial=2**64 - 1)
        return Positions(least_flats, least_steeps, positions.compensation)

    def children(self, depth: int, positions: Positions) -> tuple[Words, Positions]:
        """Return, for every legal move, the index of its position and its child's least image."""
        mover = self.mover(depth)
        variant = self._start.variant
        own = positions.flats if mover == FLATS else positions.steeps
        rivals = positions.steeps if mover == FLATS else positions.flats
        ends = np.array(list(self._directions), np.uint64)

        # From here on, each array has a row for each position and a column for each segment.
        touched = own[:, None] & ends
        attached = self._going(variant.attached) & (touched != 0)
        allowed = self._going(variant.own[mover]) | attached
        may_stray = positions.compensation[:, None] & (mover == STEEPS)
        stray = may_stray & ~allowed & self._going(frozenset({Direction.FLAT}))
        unblocked = (rivals[:, None] & ends) == 0
        # It never matters which segments between a player's dots are drawn, only if some are left.
        between_own = allowed & (touched == ends)
        has_spare = between_own.sum(axis=1) > self.drawn(depth)[mover]
        legal = (allowed | stray) & unblocked & (~between_own | has_spare[:, None])

        parents, segments = np.nonzero(legal)
        own_after = own[parents] | ends[segments]
        compensation = positions.compensation[parents] & ~stray[legal]
        if mover == FLATS:
            children = Positions(own_after, rivals[parents], compensation)
        else:
            children = Positions(rivals[parents], own_after, compensation)
        return parents, self.least_images(children)

    def _going(self, directions: frozenset[Direction]) -> NDArray[np.bool_]:
        """Return, for each segment, whether it goes in one of some directions."""
        return np.array([direction in directions for direction in self._directions.values()], bool)


def _image(mask: int, mirror: list[int]) -> int:
    """Return a mask's image in a mirror, which is given as where each dot goes."""
    return sum(1 << place for dot, place in enumerate(mirror) if (mask >> dot) & 1)
