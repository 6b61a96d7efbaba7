"""The positions that lie a given number of moves from a start, many at once, as each player's dots."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Words
from gridsolve.core.notation import Direction, pair_directions
from gridsolve.games.flats.board import FLATS, STEEPS, Board
from gridsolve.games.flats.view import mirror_maps

Masks = NDArray[np.uint64]
MOST_DOTS = 64


class States(NamedTuple):
    """Dots are bits as in `Board.dots`."""

    flats: Masks
    steeps: Masks
    compensation: NDArray[np.bool_]


def states_of(boards: list[Board]) -> States:
    flats, steeps = np.array([board.dots for board in boards], np.uint64).reshape(-1, 2).T
    return States(flats, steeps, np.array([board.compensation_left for board in boards], bool))


class Layers:
    def __init__(self, start: Board) -> None:
        self._start, self._variant, holes = start, start.variant, start.setup.holes
        segments = {
            1 << a | 1 << b: way for (a, b), way in pair_directions(start.size, False).items()
        }
        self._segments = {ends: way for ends, way in segments.items() if not ends & holes}
        self._drawn_at_start = [
            [*start.drawn().values()].count(player) for player in (FLATS, STEEPS)
        ]
        mirrors = [image for image in mirror_maps(start.size) if _moved(holes, image) == holes]
        # For each mirror and each byte of a mask, where its 256 values go.
        bits = np.arange(256)[:, None] >> np.arange(8) & 1
        places = np.zeros((len(mirrors), MOST_DOTS), np.uint64)
        places[:, : start.size.cells] = np.uint64(1) << np.array(mirrors, np.uint64)
        self._images: Masks = places.reshape(len(mirrors), 8, 8) @ bits.T.astype(np.uint64)

    def mover(self, depth: int) -> int:
        return (self._start.mover + depth) % 2

    def least_images(self, states: States) -> States:
        """Under the mirrors that keep the holes."""
        flats, steeps = self._mirrored(states.flats), self._mirrored(states.steeps)
        least = flats.min(axis=0)
        return States(
            least, steeps.min(axis=0, where=flats == least, initial=2**64 - 1), states.compensation
        )

    def children(self, depth: int, states: States) -> tuple[Words, States]:
        """The result of every legal move, with the index of the state that it is made from."""
        mover, variant = self.mover(depth), self._variant
        own, rivals = (
            (states.flats, states.steeps) if mover == FLATS else (states.steeps, states.flats)
        )
        ends, ways = np.array([*self._segments], np.uint64), self._segments.values()
        anywhere, attached, is_flat = (
            np.array([way in allowed for way in ways], bool)
            for allowed in (variant.own[mover], variant.attached, {Direction.FLAT})
        )
        touched = own[:, None] & ends
        allowed = anywhere | attached & (touched != 0)
        stray = ~allowed & is_flat & states.compensation[:, None] & (mover == STEEPS)
        between_own = allowed & (touched == ends)
        # Which of the segments between a player's dots are drawn never matters, only whether some are left.
        has_spare = between_own.sum(axis=1) > self._drawn_at_start[mover] + depth // 2
        legal = (
            (allowed | stray) & (rivals[:, None] & ends == 0) & (~between_own | has_spare[:, None])
        )
        parents, segments = np.nonzero(legal)
        after = own[parents] | ends[segments], rivals[parents]
        flats, steeps = after if mover == FLATS else after[::-1]
        return parents, self.least_images(
            States(flats, steeps, states.compensation[parents] & ~stray[legal])
        )

    def _mirrored(self, masks: Masks) -> Masks:
        images = np.zeros((len(self._images), len(masks)), np.uint64)
        for byte in range(8):
            images |= self._images[:, byte, masks >> np.uint64(8 * byte) & np.uint64(255)]
        return images


def _moved(mask: int, image: list[int]) -> int:
    return sum(1 << place for dot, place in enumerate(image) if mask >> dot & 1)
