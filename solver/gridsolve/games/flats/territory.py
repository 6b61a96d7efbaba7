"""A guess, for any variant, at how many segments each player will get to draw."""

from collections.abc import Iterable

from gridsolve.core.notation import Direction, pair_directions
from gridsolve.core.size import Size
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import STEEPS, Variant

_OWNED, _NEAR, _OPEN = 0.4, 0.3, 0.3
"""A segment counts for each that holds: both dots are the player's, are theirs or within their reach alone, are not
another's."""
_COMPENSATION = 0.5
_CAUTION = 0.5  # with three players, the weight of not being stuck against that of winning


class Territory:
    def __init__(self, variant: Variant, size: Size, holes: int) -> None:
        self._variant, self._dots = variant, (1 << size.cells) - 1 & ~holes
        # For each direction: the distance between a segment's two bits, and the lower bit of every segment.
        self._steps, self._starts = dict.fromkeys(Direction, 0), dict.fromkeys(Direction, 0)
        for (first, second), way in pair_directions(size, variant.has_slopes).items():
            self._steps[way] = abs(second - first)
            self._starts[way] |= 1 << min(first, second)
        self._ways = [own | variant.attached for own in variant.own]

    def prospects(self, board: Board) -> tuple[float, ...]:
        """Whoever moves just before the first player to be stuck wins."""
        count, taken = len(board.dots), sum(board.dots)
        free = self._dots & ~taken
        reaches = [
            self._neighbours(own, ways) & free
            for own, ways in zip(board.dots, self._ways, strict=True)
        ]
        drawn = [0] * count
        for _, player in board.setup.drawn:
            drawn[player] += 1
        lasting = []
        for player, (own, ways) in enumerate(zip(board.dots, self._ways, strict=True)):
            near = reaches[player]
            for other in range(1, count):
                near &= ~reaches[player - other]
            segments = sum(
                weight * self._between(dots, ways)
                for weight, dots in ((_OWNED, own), (_NEAR, own | near), (_OPEN, own | free))
            )
            segments += _COMPENSATION * (player == STEEPS and board.compensation_left and free > 0)
            lasting.append(segments - drawn[player] + (player - board.setup.first) % count / count)
        if count == 2:
            return lasting[0] - lasting[1], lasting[1] - lasting[0]
        return tuple(
            min(own, before) - after + _CAUTION * (own - min(before, after))
            for own, after, before in (
                (lasting[i], lasting[i - 2], lasting[i - 1]) for i in range(count)
            )
        )

    def _between(self, dots: int, ways: Iterable[Direction]) -> int:
        return sum(
            (dots & dots >> self._steps[way] & self._starts[way]).bit_count() for way in ways
        )

    def _neighbours(self, dots: int, ways: Iterable[Direction]) -> int:
        found = 0
        for way in ways:
            step, starts = self._steps[way], self._starts[way]
            found |= (dots & starts) << step | dots >> step & starts
        return found
