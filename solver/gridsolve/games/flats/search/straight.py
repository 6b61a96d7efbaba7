"""Straight: a move knocks out the opposing segments that cross it, and its prize is that set.

A state holds each side's contested segments, and the pot has a point for each. `free` is always 0.
"""

from gridsolve.compiled.bits import lowest_bit, popcount, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.games.flats.search.claims import Claims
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
from gridsolve.games.flats.search.switches import (
    SWITCH_MASK,
    add_switch,
    first_pick_lead,
    switch_total,
    take_largest_switch,
)
from gridsolve.search.pruning import DOMINANCE, SWITCHES
from gridsolve.search.state import Moves, Patterns, State

PATTERNS = 2 << 12


def region_for(dots: int) -> int:
    """Larger regions give better bounds, but only a long search repays their solving."""
    return 14 if dots < 56 else 16 if dots < 64 else 18 if dots < 80 else 22


def last_movers_view(claims: Claims, node: Node) -> tuple[State, int]:
    """The state as if the player who is not on move were, and the points that they have banked."""
    side, rival = 1 - node.mover, node.mover
    mine = claims.starts[side] & ~claims.touching(node[rival], side)
    spoilt = claims.touching(node[side], rival)
    contested = claims.touching(claims.ends(mine, side), rival) & ~spoilt
    return State(mine, contested, 0, side), spoilt.bit_count()


@inline
def _crossed(segments: int, along: Direction, others: int, across: Direction) -> int:
    """Those of the others that share a dot with one of the segments."""
    return others & touching(ends(segments, along), across)


@inline
def _corners(along: Direction, theirs: int, across: Direction) -> tuple[int, int, int, int]:
    """Where a segment would be crossed at each of its four corners, drawn here for a flat.

    near_up    |   |  far_up
               o---o
    near_down  |   |  far_down
    """
    down = theirs << across.step
    return theirs, down, shift_right(theirs, along.step), shift_right(down, along.step)


@inline
def _crowded(mine: int, along: Direction, theirs: int, across: Direction) -> int:
    """My segments that cross at least two of theirs."""
    near_up, near_down, far_up, far_down = _corners(along, theirs, across)
    return mine & (
        near_up & near_down | far_up & far_down | (near_up | near_down) & (far_up | far_down)
    )


@inline
def _strongest(mine: int, along: Direction, theirs: int, across: Direction) -> int:
    """Drops each segment whose prize lies within a neighbour's. Going by direction keeps one of equals."""
    near_up, near_down, far_up, far_down = _corners(along, theirs, across)
    near, far, up, down = (
        near_up | near_down,
        far_up | far_down,
        near_up | far_up,
        near_down | far_down,
    )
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
    return popcount(state.mine) + popcount(state.theirs) + switch_total(state.flags)


@inline
def moves(geometry: Geometry, state: State) -> Moves:
    """Segments, and then the largest switch."""
    along, across = directions(geometry, state.flags)
    own = (
        _strongest(state.mine, along, state.theirs, across)
        if geometry.pruning & DOMINANCE
        else state.mine
    )
    return Moves(own, state.free, state.free, popcount(own) + (state.flags & SWITCH_MASK != 0))


@inline
def _lift_stars(
    centres: int, along: Direction, rays: int, across: Direction, flags: int
) -> tuple[int, int, int]:
    """Turns each centre and its rays into a switch. Returns the other rays, flags, and what each banks."""
    banked = 0
    while centres:
        star = _crossed(centres & -centres, along, rays, across)
        flags, each = add_switch(flags, 1 + popcount(star))
        banked += each
        rays ^= star
        centres &= centres - 1
    return rays, flags, banked


@inline
def _settled(geometry: Geometry, state: State) -> tuple[State, int]:
    """Banks the mover's segments that nothing crosses, and lifts the switches. Returns the mover's points too."""
    along, across = directions(geometry, state.flags)
    mine, theirs, flags = (
        _crossed(state.theirs, across, state.mine, along),
        state.theirs,
        state.flags,
    )
    gain = popcount(state.mine ^ mine)
    if geometry.pruning & SWITCHES:
        # A star is a segment whose crossers cross nothing else: the first to play there takes it all.
        my_stars = mine & ~_crossed(_crowded(theirs, across, mine, along), across, mine, along)
        their_stars = theirs & ~_crossed(
            _crowded(mine, along, theirs, across), along, theirs, across
        )
        if my_stars | their_stars:
            theirs, flags, first = _lift_stars(my_stars, along, theirs, across, flags)
            their_stars &= theirs
            mine, flags, second = _lift_stars(their_stars, across, mine ^ my_stars, along, flags)
            theirs ^= their_stars
            gain += first + second
    return State(mine, theirs, state.free, flags), gain


@inline
def play(geometry: Geometry, state: State, moves: Moves) -> tuple[State, int, Moves]:
    along, across = directions(geometry, state.flags)
    segment, flags = moves.mine & -moves.mine, state.flags
    prize = _crossed(segment, along, state.theirs, across)
    points = popcount(prize)
    if moves.flags and not segment:
        flags, points = take_largest_switch(flags)
    rest, gain = _settled(geometry, State(state.mine, state.theirs ^ prize, state.free, flags))
    others = Moves(moves.mine ^ segment, state.free, state.free, moves.flags - 1)
    return (
        State(rest.theirs, rest.mine, state.free, rest.flags ^ STEEPS_MOVES),
        points + gain,
        others,
    )


@inline
def representative(geometry: Geometry, state: State, pot: int) -> State:
    return least_image(geometry, state, pot, True)


@inline
def sure_share(geometry: Geometry, state: State, first: bool) -> int:
    """Every other one of some prizes that no opposing move spoils two of."""
    along, across = directions(geometry, state.flags)
    mine, theirs, _, flags = state
    total, unpaired = switch_total(flags), flags & SWITCH_MASK
    left, choices = theirs, _strongest(mine, along, theirs, across)
    while choices:
        segment = choices & -choices
        prize = _crossed(segment, along, left, across)
        rivals = _crossed(prize, across, mine, along)
        points = popcount(prize) + popcount(rivals & ~touching(ends(theirs ^ prize, across), along))
        total += points
        unpaired ^= 1 << points
        left ^= prize
        choices &= ~rivals
    lead = first_pick_lead(unpaired)
    return (total + (lead if first else -lead)) >> 1


@inline
def split_off(
    geometry: Geometry, whole: State, rest: State, backwards: bool
) -> tuple[State, State]:
    """The switches, and after them a region grown from the first segment. My segments that would join it to the
    rest are conceded."""
    along, across = directions(geometry, whole.flags)
    side, nothing = whole.flags & STEEPS_MOVES, whole.free
    if rest.flags != side:
        return State(nothing, nothing, nothing, rest.flags), State(
            rest.mine, rest.theirs, nothing, side
        )
    mine, theirs, conceded = nothing, nothing, nothing
    border = first_of(rest.mine, backwards)
    while border:
        segment = first_of(border, backwards)
        wider = theirs | _crossed(segment, along, rest.theirs, across)
        if popcount(wider) + popcount(mine) < geometry.region:
            mine, theirs = mine | segment, wider
        else:
            conceded |= segment
        border = _crossed(theirs, across, rest.mine ^ mine ^ conceded, along)
    left = rest.mine ^ mine ^ conceded
    return State(mine, theirs, nothing, side), State(
        left, _crossed(left, along, rest.theirs, across), nothing, side
    )


@inline
def shifted(region: State) -> State:
    """Which segments cross depends only on how far apart their bits are."""
    segments = region.mine | region.theirs
    by = lowest_bit(segments) if segments else 0
    return State(
        shift_right(region.mine, by), shift_right(region.theirs, by), region.free, region.flags
    )


@inline
def _surroundings(mine: int, along: Direction, theirs: int, across: Direction) -> tuple[int, ...]:
    """A segment's four crossers, and the eight segments of its own kind that those cross."""
    near_up, near_down, far_up, far_down = _corners(along, theirs, across)
    above, below = shift_right(mine, across.step), mine << across.step
    return (
        near_up,
        near_down,
        far_up,
        far_down,
        mine << along.step & (near_up | near_down),
        shift_right(mine, along.step) & (far_up | far_down),
        above & (near_up | far_up),
        below & (near_down | far_down),
        above << along.step & near_up,
        below << along.step & near_down,
        shift_right(above, along.step) & far_up,
        shift_right(below, along.step) & far_down,
    )


@inline
def patterns(geometry: Geometry, state: State) -> Patterns:
    along, across = directions(geometry, state.flags)
    mine, theirs = state.mine, state.theirs
    return (mine, _surroundings(mine, along, theirs, across)), (
        theirs,
        _surroundings(theirs, across, mine, along),
    )
