"""A guess, for any variant, at how many segments each player will get to draw.

The `strong` opponent uses it in the games that have no learned estimate.
"""

from collections.abc import Iterable

from gridsolve.core.notation import Direction, pair_directions
from gridsolve.core.size import Size
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import FLATS, STEEPS, Variant

# A segment counts for the sum of those of these weights that apply to both its dots.
_OWNED = 0.4
"""The dots are the player's."""
_NEAR = 0.3
"""The dots are the player's, or are within their reach alone."""
_OPEN = 0.3
"""The dots are no other player's."""
_COMPENSATION = 0.5
"""What the compensation is worth while it is left, in segments."""
_CAUTION = 0.5
"""With three players, the weight of not being stuck against that of winning."""


class Territory:
    def __init__(self, variant: Variant, size: Size, holes: int) -> None:
        self._dots = ((1 << size.cells) - 1) & ~holes
        self._directions = [own | variant.attached for own in variant.own]
        """The directions in which each player may ever draw."""
        self._steps = dict.fromkeys(Direction, 0)
        """For each direction, the distance between a segment's two bits."""
        self._starts = dict.fromkeys(Direction, 0)
        """For each direction, a mask with the lower bit of every segment."""
        for (first, second), direction in pair_directions(size, variant.has_slopes).items():
            self._steps[direction] = abs(second - first)
            self._starts[direction] |= 1 << min(first, second)

    def prospects(self, board: Board) -> tuple[float, ...]:
        """Return roughly by how many segments each player is ahead.

        The winner is whoever moves just before the first player to be stuck.
        """
        rounds = self._rounds_until_stuck(board)
        if len(rounds) == 2:
            lead = rounds[FLATS] - rounds[STEEPS]
            return lead, -lead
        prospects = []
        for player, own in enumerate(rounds):
            following = rounds[(player + 1) % 3]
            preceding = rounds[(player + 2) % 3]
            winning = min(own, preceding) - following
            not_stuck = own - min(preceding, following)
            prospects.append(winning + _CAUTION * not_stuck)
        return tuple(prospects)

    def _rounds_until_stuck(self, board: Board) -> list[float]:
        """Guess how long each player can keep drawing, in rounds since the board's setup."""
        players = len(board.dots)
        free = self._dots & ~sum(board.dots)
        reaches = [
            self._neighbours(own, directions) & free
            for own, directions in zip(board.dots, self._directions, strict=True)
        ]
        drawn_in_setup = [0] * players
        for _, player in board.setup.drawn:
            drawn_in_setup[player] += 1

        rounds = []
        for player, (own, directions) in enumerate(zip(board.dots, self._directions, strict=True)):
            near = reaches[player]
            for other in range(players):
                if other != player:
                    near &= ~reaches[other]
            weighted = (_OWNED, own), (_NEAR, own | near), (_OPEN, own | free)
            segments = sum(weight * self._between(dots, directions) for weight, dots in weighted)
            if player == STEEPS and board.compensation_left and free:
                segments += _COMPENSATION
            place_in_round = (player - board.setup.first) % players
            rounds.append(segments - drawn_in_setup[player] + place_in_round / players)
        return rounds

    def _between(self, dots: int, directions: Iterable[Direction]) -> int:
        """Return how many segments in these directions have both ends among some dots."""
        return sum(
            (dots & (dots >> self._steps[direction]) & self._starts[direction]).bit_count()
            for direction in directions
        )

    def _neighbours(self, dots: int, directions: Iterable[Direction]) -> int:
        """Return the dots that a segment in one of these directions joins to some dots."""
        neighbours = 0
        for direction in directions:
            step = self._steps[direction]
            starts = self._starts[direction]
            neighbours |= ((dots & starts) << step) | ((dots >> step) & starts)
        return neighbours
