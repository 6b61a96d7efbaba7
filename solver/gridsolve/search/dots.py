"""From nodes, which say who owns each dot, to the states that the kernel searches."""

import functools
import operator

from gridsolve.compiled.jit import kernel
from gridsolve.errors import BadInput
from gridsolve.search import play
from gridsolve.search.estimate import estimate
from gridsolve.search.node import Node
from gridsolve.search.state import COMPENSATION, Grid, State, signed
from gridsolve.search.table import Words


@kernel
def settle(grid: Grid, weights: Words, before: State) -> tuple[State, int, int, tuple[int, int]]:
    """Passes the turn. Returns the state, the passer's gain, the pot, and the state's estimate."""
    state, gain = play.claim(grid, before, 0, 0)
    pot = play.pot(grid, state)
    return state, gain, pot, estimate(grid, weights, state, pot)


class Dots:
    """The game over owned dots, in plain Python. Only the top of a proof comes through here."""

    def __init__(self, rows: int, cols: int, articulated: bool) -> None:
        self._rows, self._cols, self._articulated = rows, cols, articulated
        self._everything = (1 << rows * cols) - 1
        flats = [3 << dot for dot in range(rows * cols) if dot % cols < cols - 1]
        steeps = [(1 | 1 << cols) << dot for dot in range((rows - 1) * cols)]
        self._segments = (flats, steeps)
        self._all_segments = flats + steeps
        self.whole_pot = len(self._all_segments) * (2 if articulated else 1)
        self.par = len(self._all_segments) if articulated else len(steeps)
        """The share of the whole pot that gives Flats a margin of 0."""

    def last_movers_view(self, node: Node) -> tuple[State, int]:
        """The state as if the player who is not on move were, and the points that they have banked."""
        if node.flats & node.steeps or (node.flats | node.steeps) & ~self._everything or node.mover not in (0, 1):
            raise BadInput(f"{node} is not a position of a {self._rows}x{self._cols} grid.")
        side = 1 - node.mover
        own, other = node[side], node[node.mover]
        if self._articulated:
            free = self._everything & ~own & ~other
            flags = side | COMPENSATION * bool(node.compensation)
            state = State(signed(self._reach(own) & free), signed(self._reach(other) & free), signed(free), flags)
            return state, sum((segment & own).bit_count() for segment in self._all_segments)
        mine = [segment for segment in self._segments[side] if not segment & other]
        theirs = [segment for segment in self._segments[node.mover] if not segment & own]
        touched = _union(mine)
        contested = [segment for segment in theirs if segment & touched]
        state = State(_first_dots(mine), _first_dots(contested), 0, side)
        return state, len(self._segments[node.mover]) - len(theirs)

    def successors(self, node: Node, dominance: bool) -> list[Node]:
        """The nodes after each claim, or the one with the turn passed if there is nothing to claim."""
        own, other = node[node.mover], node[1 - node.mover]
        drawable = [segment for segment in self._segments[node.mover] if not segment & other]
        crosswise = [segment for segment in self._segments[1 - node.mover] if not segment & own]
        strays = []
        if self._articulated:
            attached = [segment for segment in self._segments[1 - node.mover] if segment & own]
            prizes = {s & ~own: s for s in drawable + attached if not s & other}
            if node.compensation and node.mover:
                strays = [segment for segment in crosswise if not segment & other]
        else:
            prizes = {_first_dots([rival for rival in crosswise if rival & s]): s for s in drawable}
        claims = [
            (segment, node.compensation)
            for prize, segment in prizes.items()
            if prize and not (dominance and any(prize != wider and not prize & ~wider for wider in prizes))
        ]
        claims += [(segment, False) for segment in strays]
        return [
            Node(other, own | dots, left, 0) if node.mover else Node(own | dots, other, left, 1)
            for dots, left in claims or [(0, node.compensation)]
        ]

    def images(self, node: Node) -> list[Node]:
        """The node and its three mirror images."""
        return [
            node._replace(flats=flats, steeps=steeps)
            for flats, steeps in zip(self._mirrors(node.flats), self._mirrors(node.steeps), strict=True)
        ]

    def _mirrors(self, dots: int) -> list[int]:
        bits = f"{dots:0{self._rows * self._cols}b}"
        flipped = "".join(bits[start : start + self._cols][::-1] for start in range(0, len(bits), self._cols))
        return [int(image, 2) for image in (bits, bits[::-1], flipped, flipped[::-1])]

    def _reach(self, dots: int) -> int:
        return _union([segment for segment in self._all_segments if segment & dots])


def _union(masks: list[int]) -> int:
    return functools.reduce(operator.or_, masks, 0)


def _first_dots(segments: list[int]) -> int:
    return signed(_union([segment & -segment for segment in segments]))
