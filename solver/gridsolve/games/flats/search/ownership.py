"""Straight and Articulated as games about who owns which dots, in plain Python.

Drawing a segment claims its dots, and the final margin depends only on their owners. The kernels
play the same game much faster, so only the top of a search comes through here.

A direction is that of Flats or of Steeps. A mask of segments holds the first dot of each, which is
its left or lower one.
"""

from collections.abc import Iterator

from gridsolve.core.size import Size
from gridsolve.errors import BadInput
from gridsolve.games.flats.search.node import MAX_DOTS, Node

FLATS, STEEPS = 0, 1


class OwnershipRules:
    """The dots, segments, moves and mirrors of one game on one grid."""

    def __init__(self, size: Size, articulated: bool, holes: int = 0) -> None:
        if size.cells > MAX_DOTS:
            raise BadInput(f"{size} has more than {MAX_DOTS} dots, the most that the search takes.")
        self.size = size
        self.articulated = articulated
        dots = ((1 << size.cells) - 1) & ~holes
        self.dots = dots

        last_column = sum(1 << dot for dot in range(size.cols - 1, size.cells, size.cols))
        flats = dots & (dots >> 1) & ~last_column
        steeps = dots & (dots >> size.cols)
        self.steps = (1, size.cols)
        """For each direction, how many bits apart the two dots of a segment are."""
        self.starts = (flats, steeps)
        """For each direction, the mask of all segments."""
        self._ends = (flats, flats << 1, steeps, steeps << size.cols)

        degrees = [self.worth(1 << dot) for dot in range(size.cells)]
        self.degree = [
            sum(1 << dot for dot, degree in enumerate(degrees) if degree & bit) for bit in (1, 2, 4)
        ]
        """Three masks, which hold the binary digits of each dot's number of neighbours."""

        segments = flats.bit_count() + steeps.bit_count()
        self.whole_pot = 2 * segments if articulated else segments
        self.par = segments if articulated else steeps.bit_count()
        """The share of the whole pot that gives Flats a margin of 0."""
        self.symmetries = [
            mirror for mirror, image in enumerate(self._mirrors(dots)) if image == dots
        ]
        """The mirrors that leave the holes where they are, numbered as in `_mirrors`."""

    def check(self, node: Node) -> None:
        """Raise BadInput if a dot has two owners or does not exist, or the mover is no player."""
        shared = node.flats & node.steeps
        outside = (node.flats | node.steeps) & ~self.dots
        if shared or outside or node.mover not in (FLATS, STEEPS):
            raise BadInput(f"{node} is not a position of this {self.size} grid.")

    def worth(self, dots: int) -> int:
        """Return how many ends of segments lie on these dots."""
        return sum((dots & ends).bit_count() for ends in self._ends)

    def touching(self, dots: int, direction: int) -> int:
        """Return the segments that have an end among these dots."""
        return self.starts[direction] & (dots | (dots >> self.steps[direction]))

    def ends(self, segments: int, direction: int) -> int:
        """Return the dots at both ends of these segments."""
        return segments | (segments << self.steps[direction])

    def reach(self, dots: int) -> int:
        """Return the dots of all segments that touch these dots."""
        by_flats = self.ends(self.touching(dots, FLATS), FLATS)
        by_steeps = self.ends(self.touching(dots, STEEPS), STEEPS)
        return by_flats | by_steeps

    def successors(self, node: Node, dominance: bool) -> list[Node]:
        """Return the node after each move that gains something, or after a wait if none does.

        With `dominance`, a move is left out if another gains all that it does.
        """
        moves = self._moves_by_prize(node)

        def is_dominated(prize: int) -> bool:
            return any(prize != other and (prize & other) == prize for other in moves)

        children = [
            _after_claiming(node, dots, node.compensation)
            for prize, dots in moves.items()
            if prize and not (dominance and is_dominated(prize))
        ]
        if self.articulated and node.compensation and node.mover == STEEPS:
            unattached = self.starts[FLATS] & ~self.touching(node.flats | node.steeps, FLATS)
            for dots in self._dots_of_each(unattached, FLATS):
                children.append(_after_claiming(node, dots, compensation=False))
        return children or [_after_claiming(node, 0, node.compensation)]

    def least_image(self, node: Node) -> Node:
        """Return the least of a node's images under the mirrors that keep the holes."""
        flats, steeps = self._mirrors(node.flats), self._mirrors(node.steeps)
        least = min((flats[mirror], steeps[mirror]) for mirror in self.symmetries)
        return Node(*least, node.compensation, node.mover)

    def _moves_by_prize(self, node: Node) -> dict[int, int]:
        """Map each prize to the two dots of a move that wins it without the compensation.

        A prize is the dots gained in Articulated, and the rival's segments spoilt in Straight.
        """
        mover, rival = node.mover, 1 - node.mover
        own, other = node[mover], node[rival]
        drawable = self._dots_of_each(self.starts[mover] & ~self.touching(other, mover), mover)
        if self.articulated:
            crosswise = self.touching(own, rival) & ~self.touching(other, rival)
            attached = self._dots_of_each(crosswise, rival)
            return {dots & ~own: dots for dots in (*drawable, *attached)}
        unspoilt = self.starts[rival] & ~self.touching(own, rival)
        return {unspoilt & self.touching(dots, rival): dots for dots in drawable}

    def _mirrors(self, dots: int) -> list[int]:
        """Return a mask as it is, flipped from left to right, turned by half, and upside down."""
        cols = self.size.cols
        bits = f"{dots:0{self.size.cells}b}"
        flipped = "".join(bits[start : start + cols][::-1] for start in range(0, len(bits), cols))
        return [int(image, 2) for image in (bits, flipped, bits[::-1], flipped[::-1])]

    def _dots_of_each(self, segments: int, direction: int) -> Iterator[int]:
        """Yield the two dots of each segment."""
        while segments:
            yield self.ends(segments & -segments, direction)
            segments &= segments - 1


def _after_claiming(node: Node, dots: int, compensation: bool) -> Node:
    """Return the node in which the mover owns these dots too, and the turn has passed."""
    if node.mover == FLATS:
        return Node(node.flats | dots, node.steeps, compensation, STEEPS)
    return Node(node.flats, node.steeps | dots, compensation, FLATS)
