"""The compiled rules of Straight, as the search's `PotRules` asks for them.

Two segments cross if they belong to different players and share a dot. A move spoils the opposing
segments that cross it, which are its prize. A segment is contested while it can still be drawn and
still be spoilt. A state holds each player's contested segments in `mine` and `theirs`, and the pot
has a point for each. `free` is always 0, and so serves as an empty mask of the right width.

`along` is the direction of my segments, and `across` is that of theirs. docs/internals/pruning.md
argues for each rule that leaves out a move or gives a bound.
"""

from gridsolve.compiled.bits import lowest_bit, popcount, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.games.flats.search.geometry import (
    STEEPS_MOVES,
    Direction,
    Geometry,
    directions,
    ends,
    first_of,
    least_image,
    touching,
)
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.ownership import OwnershipRules
from gridsolve.games.flats.search.switches import (
    SWITCH_MASK,
    add_switch,
    first_pick_lead,
    switch_total,
    take_largest_switch,
)
from gridsolve.search.pots.pruning import DOMINANCE, SWITCHES
from gridsolve.search.pots.state import Moves, Patterns, State

PATTERNS = 2 << 12
"""The number of rows of weights that the two groups of `patterns` take."""


TABLE_BYTES_PER_NODE = 40
"""Half of its nodes are small regions that are cheap to solve again, so its tables may fill up."""


def region_for(dots: int) -> int:
    """Return a region's most segments. Larger ones bound better, but only repay a long search."""
    if dots < 56:
        return 14
    if dots < 64:
        return 16
    if dots < 80:
        return 18
    return 22


def last_movers_view(ownership: OwnershipRules, node: Node) -> tuple[State, int]:
    """Return the state as if the player who is not to move were, and their banked points."""
    side, rival = 1 - node.mover, node.mover
    mine = ownership.starts[side] & ~ownership.touching(node[rival], side)
    spoilt = ownership.touching(node[side], rival)
    contested = ownership.touching(ownership.ends(mine, side), rival) & ~spoilt
    return State(mine, contested, 0, side), spoilt.bit_count()


@inline
def _crossed(segments: int, along: Direction, others: int, across: Direction) -> int:
    """Return those of the others that share a dot with one of the segments."""
    return others & touching(ends(segments, along), across)


@inline
def _corners(along: Direction, theirs: int, across: Direction) -> tuple[int, int, int, int]:
    """Return where a segment would be crossed at each of its four corners, here for a flat.

    near_up    |   |  far_up
               o---o
    near_down  |   |  far_down
    """
    down = theirs << across.step
    return theirs, down, shift_right(theirs, along.step), shift_right(down, along.step)


@inline
def _crowded(mine: int, along: Direction, theirs: int, across: Direction) -> int:
    """Return my segments that cross at least two of theirs."""
    near_up, near_down, far_up, far_down = _corners(along, theirs, across)
    two_at_one_end = (near_up & near_down) | (far_up & far_down)
    one_at_each_end = (near_up | near_down) & (far_up | far_down)
    return mine & (two_at_one_end | one_at_each_end)


@inline
def _undominated(mine: int, along: Direction, theirs: int, across: Direction) -> int:
    """Return my segments, without those whose prize lies within a neighbour's.

    They are dropped for one neighbour at a time, so that of two with equal prizes one stays.
    """
    near_up, near_down, far_up, far_down = _corners(along, theirs, across)
    near = near_up | near_down
    far = far_up | far_down
    up = near_up | far_up
    down = near_down | far_down
    # Each line is for one of the eight neighbours. A segment stays if that neighbour is not mine,
    # or if it has a crosser that the neighbour lacks.
    mine &= near | ~shift_right(mine, along.step)
    mine &= far | ~(mine << along.step)
    mine &= down | ~shift_right(mine, across.step)
    mine &= up | ~(mine << across.step)
    mine &= near | down | ~shift_right(shift_right(mine, across.step), along.step)
    mine &= near | up | ~shift_right(mine << across.step, along.step)
    mine &= far | down | ~(shift_right(mine, across.step) << along.step)
    return mine & (far | up | ~(mine << across.step << along.step))


@inline
def pot(geometry: Geometry, state: State) -> int:
    """Return the points of the contested segments and the switches."""
    return popcount(state.mine) + popcount(state.theirs) + switch_total(state.flags)


@inline
def moves(geometry: Geometry, state: State) -> Moves:
    """Return the segments that are worth drawing. The largest switch counts as a move as well."""
    along, across = directions(geometry, state.flags)
    segments = state.mine
    if geometry.pruning & DOMINANCE:
        segments = _undominated(segments, along, state.theirs, across)
    has_switch = (state.flags & SWITCH_MASK) != 0
    return Moves(segments, state.free, state.free, popcount(segments) + has_switch)


@inline
def _lift_stars(
    centres: int, along: Direction, rays: int, across: Direction, flags: int
) -> tuple[int, int, int]:
    """Turn each centre and its rays, the segments that cross it, into a switch.

    Return the other rays, the new flags, and what each player banks from switches that cancel.
    """
    banked = 0
    while centres:
        star = _crossed(centres & -centres, along, rays, across)
        flags, cancelled = add_switch(flags, 1 + popcount(star))
        banked += cancelled
        rays ^= star
        centres &= centres - 1
    return rays, flags, banked


@inline
def _settled(geometry: Geometry, state: State) -> tuple[State, int]:
    """Bank the mover's segments that nothing crosses, and turn stars into switches.

    Return the new state, and the points that the mover banks.
    """
    along, across = directions(geometry, state.flags)
    mine = _crossed(state.theirs, across, state.mine, along)
    theirs = state.theirs
    flags = state.flags
    gain = popcount(state.mine ^ mine)
    if geometry.pruning & SWITCHES:
        # A star is a segment whose crossers cross nothing else. The first to play there takes all.
        my_crowded = _crowded(mine, along, theirs, across)
        their_crowded = _crowded(theirs, across, mine, along)
        my_stars = mine & ~_crossed(their_crowded, across, mine, along)
        their_stars = theirs & ~_crossed(my_crowded, along, theirs, across)
        if my_stars | their_stars:
            theirs, flags, banked = _lift_stars(my_stars, along, theirs, across, flags)
            mine ^= my_stars
            gain += banked
            their_stars &= theirs  # Two segments that cross only each other are one star, not two.
            mine, flags, banked = _lift_stars(their_stars, across, mine, along, flags)
            theirs ^= their_stars
            gain += banked
    return State(mine, theirs, state.free, flags), gain


@inline
def play(geometry: Geometry, state: State, moves: Moves) -> tuple[State, int, Moves]:
    """Make the next move. Return the opponent's state, the points banked, and the other moves."""
    along, across = directions(geometry, state.flags)
    segment = moves.mine & -moves.mine  # It is empty if the move is a switch or a wait.
    prize = _crossed(segment, along, state.theirs, across)
    points = popcount(prize)
    flags = state.flags
    if moves.flags and not segment:
        flags, points = take_largest_switch(flags)
    rest, gain = _settled(geometry, State(state.mine, state.theirs ^ prize, state.free, flags))
    child = State(rest.theirs, rest.mine, state.free, rest.flags ^ STEEPS_MOVES)
    other_moves = Moves(moves.mine ^ segment, state.free, state.free, moves.flags - 1)
    return child, points + gain, other_moves


@inline
def representative(geometry: Geometry, state: State, pot: int) -> State:
    """Return the state that stands for all its mirror images."""
    return least_image(geometry, state, pot, of_segments=True)


@inline
def sure_share(geometry: Geometry, state: State, moves_first: bool) -> int:
    """Return a share that the state's player cannot be denied.

    They list prizes of which no opposing move spoils two, and so get every other one by size.
    """
    along, across = directions(geometry, state.flags)
    mine, theirs, _, flags = state
    total = switch_total(flags)
    # Equal prizes go one to each player, so bit n says whether one of n points is left over.
    unpaired = flags & SWITCH_MASK
    unlisted = theirs
    candidates = _undominated(mine, along, theirs, across)
    while candidates:
        segment = candidates & -candidates
        spoilt = _crossed(segment, along, unlisted, across)
        sharing_a_crosser = _crossed(spoilt, across, mine, along)
        made_safe = sharing_a_crosser & ~touching(ends(theirs ^ spoilt, across), along)
        points = popcount(spoilt) + popcount(made_safe)
        total += points
        unpaired ^= 1 << points
        unlisted ^= spoilt
        candidates &= ~sharing_a_crosser
    lead = first_pick_lead(unpaired)
    if moves_first:
        return (total + lead) >> 1
    return (total - lead) >> 1


@inline
def split_off(
    geometry: Geometry, whole: State, rest: State, backwards: bool
) -> tuple[State, State]:
    """Return the next region and the new rest. The first region is the switches, if there are any.

    A region grows from my first segment. Each of mine brings all its crossers, and one that would
    make the region too large is conceded, so that nothing joins the region to the rest.
    """
    along, across = directions(geometry, whole.flags)
    side = whole.flags & STEEPS_MOVES
    nothing = whole.free
    if rest.flags != side:
        switches = State(nothing, nothing, nothing, rest.flags)
        return switches, State(rest.mine, rest.theirs, nothing, side)

    mine = theirs = conceded = nothing
    border = first_of(rest.mine, backwards)
    while border:
        segment = first_of(border, backwards)
        wider = theirs | _crossed(segment, along, rest.theirs, across)
        if popcount(wider) + popcount(mine) < geometry.region:
            mine |= segment
            theirs = wider
        else:
            conceded |= segment
        border = _crossed(theirs, across, rest.mine ^ mine ^ conceded, along)

    my_rest = rest.mine ^ mine ^ conceded
    their_rest = _crossed(my_rest, along, rest.theirs, across)
    return State(mine, theirs, nothing, side), State(my_rest, their_rest, nothing, side)


@inline
def shifted(region: State) -> State:
    """Move a region down to bit 0. Which segments cross depends only on how far apart they are."""
    segments = region.mine | region.theirs
    distance = lowest_bit(segments) if segments else 0
    mine = shift_right(region.mine, distance)
    theirs = shift_right(region.theirs, distance)
    return State(mine, theirs, region.free, region.flags)


@inline
def _surroundings(mine: int, along: Direction, theirs: int, across: Direction) -> tuple[int, ...]:
    """Return planes for a segment's four crossers, and for the eight segments that those cross."""
    near_up, near_down, far_up, far_down = _corners(along, theirs, across)
    above, below = shift_right(mine, across.step), mine << across.step
    return (
        near_up,
        near_down,
        far_up,
        far_down,
        (mine << along.step) & (near_up | near_down),
        shift_right(mine, along.step) & (far_up | far_down),
        above & (near_up | far_up),
        below & (near_down | far_down),
        (above << along.step) & near_up,
        (below << along.step) & near_down,
        shift_right(above, along.step) & far_up,
        shift_right(below, along.step) & far_down,
    )


@inline
def patterns(geometry: Geometry, state: State) -> Patterns:
    """Return the surroundings of each of my segments, and of each of theirs."""
    along, across = directions(geometry, state.flags)
    mine, theirs = state.mine, state.theirs
    around_mine = _surroundings(mine, along, theirs, across)
    around_theirs = _surroundings(theirs, across, mine, along)
    return (mine, around_mine), (theirs, around_theirs)
