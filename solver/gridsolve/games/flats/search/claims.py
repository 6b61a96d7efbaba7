"""The game over owned dots, in plain Python. Only the top of a search comes through here."""

from collections.abc import Iterator

from gridsolve.core.size import Size
from gridsolve.errors import BadInput
from gridsolve.games.flats.search.node import MAX_DOTS, Node

FLATS, STEEPS = 0, 1


class Claims:
    """A direction is that of Flats or of Steeps, and a mask of segments holds the first dot of each."""

    def __init__(self, size: Size, articulated: bool, holes: int = 0) -> None:
        if size.cells > MAX_DOTS:
            raise BadInput(f"{size} has more than {MAX_DOTS} dots, the most that the search takes.")
        self.size, self.articulated = size, articulated
        self.dots = dots = (1 << size.cells) - 1 & ~holes
        self.steps = 1, size.cols
        last_column = sum(1 << dot for dot in range(size.cols - 1, size.cells, size.cols))
        self.starts = flats, steeps = dots & dots >> 1 & ~last_column, dots & dots >> size.cols
        self._ends = flats, flats << 1, steeps, steeps << size.cols
        degrees = [self.worth(1 << dot) for dot in range(size.cells)]
        self.degree = [
            sum(1 << dot for dot, degree in enumerate(degrees) if degree & bit) for bit in (1, 2, 4)
        ]
        segments = flats.bit_count() + steeps.bit_count()
        self.whole_pot = segments * (2 if articulated else 1)
        self.par = segments if articulated else steeps.bit_count()
        """The share of the whole pot that gives Flats a margin of 0."""
        self.symmetries = [
            mirror for mirror, image in enumerate(self._mirrors(dots)) if image == dots
        ]

    def check(self, node: Node) -> None:
        if (
            node.flats & node.steeps
            or (node.flats | node.steeps) & ~self.dots
            or node.mover not in (FLATS, STEEPS)
        ):
            raise BadInput(f"{node} is not a position of this {self.size} grid.")

    def worth(self, dots: int) -> int:
        """How many ends of segments lie on these dots."""
        return sum((dots & ends).bit_count() for ends in self._ends)

    def touching(self, dots: int, direction: int) -> int:
        return self.starts[direction] & (dots | dots >> self.steps[direction])

    def ends(self, segments: int, direction: int) -> int:
        return segments | segments << self.steps[direction]

    def reach(self, dots: int) -> int:
        """The dots of all segments that touch these."""
        return self.ends(self.touching(dots, FLATS), FLATS) | self.ends(
            self.touching(dots, STEEPS), STEEPS
        )

    def successors(self, node: Node, dominance: bool) -> list[Node]:
        """The nodes after each claim, or the one with the turn passed if there is nothing to claim."""
        mover, rival = node.mover, 1 - node.mover
        own, other = node[mover], node[rival]
        drawable = list(self._each(self.starts[mover] & ~self.touching(other, mover), mover))
        crosswise = self.starts[rival] & ~self.touching(own, rival)
        strays: list[int] = []
        if self.articulated:
            attached = self._each(self.touching(own, rival) & ~self.touching(other, rival), rival)
            prizes = {segment & ~own: segment for segment in (*drawable, *attached)}
            if node.compensation and mover == STEEPS:
                strays += self._each(crosswise & ~self.touching(other, rival), rival)
        else:
            prizes = {crosswise & self.touching(segment, rival): segment for segment in drawable}
        claims = [
            (segment, node.compensation)
            for prize, segment in prizes.items()
            if prize
            and not (dominance and any(prize != wider and not prize & ~wider for wider in prizes))
        ]
        claims += [(segment, False) for segment in strays]
        return [
            Node(other, own | dots, left, FLATS)
            if mover == STEEPS
            else Node(own | dots, other, left, STEEPS)
            for dots, left in claims or [(0, node.compensation)]
        ]

    def least_image(self, node: Node) -> Node:
        """Under the mirrors that keep the holes."""
        flats, steeps = self._mirrors(node.flats), self._mirrors(node.steeps)
        return Node(
            *min((flats[mirror], steeps[mirror]) for mirror in self.symmetries),
            node.compensation,
            node.mover,
        )

    def _mirrors(self, dots: int) -> list[int]:
        """As it is, left to right, a half turn, and upside down."""
        bits, cols = f"{dots:0{self.size.cells}b}", self.size.cols
        flipped = "".join(bits[start : start + cols][::-1] for start in range(0, len(bits), cols))
        return [int(image, 2) for image in (bits, flipped, bits[::-1], flipped[::-1])]

    def _each(self, segments: int, direction: int) -> Iterator[int]:
        """The two dots of each."""
        while segments:
            yield self.ends(segments & -segments, direction)
            segments &= segments - 1
