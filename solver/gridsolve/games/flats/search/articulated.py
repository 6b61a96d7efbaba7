"""Articulated: a move claims one or two free dots, and its prize is that set.

A state holds the free dots, and those of them that each side reaches. The pot has a point for each of their neighbours.
"""

from gridsolve.compiled.bits import popcount, shift_right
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
    COMPENSATION,
    LARGEST_SWITCH,
    SWITCH_MASK,
    add_switch,
    switch_total,
    take_largest_switch,
)
from gridsolve.search.pruning import DOMINANCE, SWITCHES
from gridsolve.search.state import Moves, Patterns, State

PATTERNS = (1 << 12) + (1 << 14)


def region_for(dots: int) -> int:
    """Larger regions give better bounds, but only a long search repays their solving."""
    return 7 if dots < 48 else 8 if dots < 56 else 9


def last_movers_view(claims: Claims, node: Node) -> tuple[State, int]:
    """The state as if the player who is not on move were, and the points that they have banked."""
    side = 1 - node.mover
    own, other = node[side], node[node.mover]
    free, flags = claims.dots ^ own ^ other, side | COMPENSATION * bool(node.compensation)
    return State(claims.reach(own) & free, claims.reach(other) & free, free, flags), claims.worth(
        own
    )


@inline
def worth(geometry: Geometry, dots: int) -> int:
    ones, twos, fours = geometry.degree
    return popcount(dots & ones) + 2 * popcount(dots & twos) + 4 * popcount(dots & fours)


@inline
def pairs(dots: int, way: Direction) -> int:
    """The segments with both ends among the dots."""
    return dots & shift_right(dots, way.step) & way.starts


@inline
def beside(dots: int, way: Direction) -> int:
    return (dots & way.starts) << way.step | shift_right(dots, way.step) & way.starts


@inline
def moves(geometry: Geometry, state: State) -> Moves:
    """The mover's own pairs, single dots, pairs that spend the compensation, and then the largest switch."""
    along, across = directions(geometry, state.flags)
    own = pairs(state.free, along)
    singles = state.mine & ~ends(own, along) if geometry.pruning & DOMINANCE else state.mine
    may_stray = state.flags & COMPENSATION and state.flags & STEEPS_MOVES
    strays = pairs(state.free, across) if may_stray else 0
    count = popcount(own) + popcount(singles) + popcount(strays) + (state.flags & SWITCH_MASK != 0)
    return Moves(own, singles, strays, count)


@inline
def pot(geometry: Geometry, state: State) -> int:
    return worth(geometry, state.free) + switch_total(state.flags)


@inline
def _isolated(free: int, way: Direction, other: Direction) -> int:
    """The pairs of free dots that have no other free neighbour."""
    own = pairs(free & ~beside(free, other), way)
    whole = pairs(free, way)
    return own & ~(whole << way.step) & ~shift_right(whole, way.step)


@inline
def _settle_pairs(
    geometry: Geometry, state: State, way: Direction, other: Direction
) -> tuple[State, int, int]:
    """Settles my isolated pairs that go whole to one player. Returns what I bank, and what they do."""
    mine, theirs, free, flags = state
    isolated = _isolated(free, way, other)
    banked = ends(isolated & ~touching(theirs, way), way)
    # If they reach one dot and I do not reach the other, taking the one gives them both.
    open_ended = theirs & ~shift_right(mine, way.step) | shift_right(theirs, way.step) & ~mine
    disputed, each = isolated & open_ended, 0
    free &= ~banked & ~ends(disputed, way)
    while disputed:
        flags, cancelled = add_switch(flags, worth(geometry, ends(disputed & -disputed, way)))
        each += cancelled
        disputed &= disputed - 1
    return State(mine, theirs, free, flags), worth(geometry, banked) + each, each


@inline
def _claim(geometry: Geometry, state: State, prize: int) -> tuple[State, int]:
    """The opponent's state once the mover owns the prize, and the points that the mover banks."""
    free, flags = state.free & ~prize, state.flags ^ STEEPS_MOVES
    mine = state.mine | beside(prize, geometry.flat) | beside(prize, geometry.steep)
    lone = free & ~beside(free, geometry.flat) & ~beside(free, geometry.steep)
    gain = worth(geometry, prize | lone & ~state.theirs)
    disputed = lone & mine & state.theirs
    free ^= lone
    if not geometry.pruning & SWITCHES:
        free, disputed = free | disputed, 0
    while disputed:
        flags, each = add_switch(flags, worth(geometry, disputed & -disputed))
        gain += each
        disputed &= disputed - 1
    theirs = state.theirs
    if geometry.pruning & SWITCHES:
        along, across = directions(geometry, state.flags)
        # While the compensation is left, either player can take a flat pair.
        left, steeps = flags & COMPENSATION, state.flags & STEEPS_MOVES
        if (steeps or not left) and _isolated(free, along, across):
            rest, banked, _ = _settle_pairs(
                geometry, State(mine, theirs, free, flags), along, across
            )
            free, flags, gain = rest.free, rest.flags, gain + banked
        if not (steeps and left) and _isolated(free, across, along):
            rest, _, banked = _settle_pairs(
                geometry, State(theirs, mine, free, flags), across, along
            )
            free, flags, gain = rest.free, rest.flags, gain + banked
    if not pairs(free, geometry.flat):
        flags &= ~COMPENSATION
    return State(theirs & free, mine & free, free, flags), gain


@inline
def play(geometry: Geometry, state: State, moves: Moves) -> tuple[State, int, Moves]:
    own, singles, strays, count = moves
    prize, flags, points = own, state.flags, 0
    if own:
        prize, own = ends(own & -own, directions(geometry, flags)[0]), own & own - 1
    elif singles:
        prize, singles = singles & -singles, singles & singles - 1
    elif strays:
        prize, strays, flags = (
            ends(strays & -strays, geometry.flat),
            strays & strays - 1,
            flags ^ COMPENSATION,
        )
    elif count:
        flags, points = take_largest_switch(flags)
    child, gain = _claim(geometry, State(state.mine, state.theirs, state.free, flags), prize)
    return child, points + gain, Moves(own, singles, strays, count - 1)


@inline
def representative(geometry: Geometry, state: State, pot: int) -> State:
    return least_image(geometry, state, pot, False)


@inline
def _matching(segments: int, way: Direction) -> int:
    """As many of the segments as can be had without sharing a dot."""
    chosen = 0
    while segments:
        leading = segments & ~(segments << way.step)
        chosen |= leading
        segments &= ~ends(leading, way)
    return chosen


@inline
def _one_prize_of(points: int) -> int:
    """Prizes are tallied in one word, a byte for each worth from 1 to 8."""
    return 1 << 8 * (points - 1)


@inline
def _tally(geometry: Geometry, chosen: int, along: Direction, singles: int, flags: int) -> int:
    ones, twos, fours = geometry.degree
    tally = popcount(singles & ones & ~twos) * _one_prize_of(1) + popcount(
        singles & twos & ~ones
    ) * _one_prize_of(2)
    tally += popcount(singles & twos & ones) * _one_prize_of(3) + popcount(
        singles & fours
    ) * _one_prize_of(4)
    for points in range(1, LARGEST_SWITCH + 1):
        tally += (flags >> points & 1) * _one_prize_of(points)
    while chosen:
        tally += _one_prize_of(worth(geometry, ends(chosen & -chosen, along)))
        chosen &= chosen - 1
    return tally


@inline
def sure_share(geometry: Geometry, state: State, first: bool) -> int:
    """From disjoint prizes, of which an opposing move spoils one, or a few times two."""
    along, across = directions(geometry, state.flags)
    chosen = _matching(pairs(state.free, along), along)
    singles = state.mine & ~ends(chosen, along)
    covered = ends(chosen, along) | singles
    # Two pairs that lie side by side can be spoilt together in two ways, but only once.
    repeats = pairs(chosen, across) << along.step
    doubles = popcount(_matching(pairs(covered, across) & ~repeats, across))
    they_may_stray = state.flags & (COMPENSATION | STEEPS_MOVES) == COMPENSATION
    if they_may_stray and pairs(covered, along) & ~chosen:
        doubles += 1
    tally = _tally(geometry, chosen, along, singles, state.flags)
    share, spoilt = 0, 0  # how many of the next prizes are gone before my turn
    if not first:
        spoilt, doubles = 1 + (doubles > 0), doubles - 1
    for points in range(LARGEST_SWITCH, 0, -1):
        count = tally >> 8 * (points - 1) & 255
        while count > spoilt:
            share += points
            count -= spoilt + 1
            spoilt, doubles = 1 + (doubles > 0), doubles - 1
        spoilt -= count
    return share


@inline
def _lines_through(dots: int, free: int, way: Direction) -> int:
    while beside(dots, way) & free & ~dots:
        dots |= beside(dots, way) & free
    return dots


@inline
def _next_region(
    free: int, along: Direction, across: Direction, most_dots: int, backwards: bool
) -> int:
    """Joined whole lines of the opponent's direction. Only a single line can be too large to solve."""
    region = _lines_through(first_of(free, backwards), free, across)
    while beside(region, along) & free & ~region:
        border = beside(region, along) & free & ~region
        line = _lines_through(first_of(border, backwards), free, across)
        if popcount(region | line) <= most_dots:
            region |= line
        else:
            free ^= line
    return region


@inline
def split_off(
    geometry: Geometry, whole: State, rest: State, backwards: bool
) -> tuple[State, State]:
    """The switches, and after them regions parted only through my own pairs. They reach both sides of each cut."""
    along, across = directions(geometry, whole.flags)
    side, compensation, nothing = (
        rest.flags & STEEPS_MOVES,
        rest.flags & COMPENSATION,
        rest.free ^ rest.free,
    )
    if rest.flags & SWITCH_MASK:
        switches = State(nothing, nothing, nothing, rest.flags ^ compensation)
        return switches, State(nothing, nothing, rest.free, side | compensation)
    dots = _next_region(rest.free, along, across, geometry.region, backwards)
    free, border = rest.free ^ dots, beside(whole.free ^ dots, along) & dots
    # The compensation could take a dot from each side of the cut at once, so all that is left is conceded.
    if border and compensation and not side:
        return State(nothing, nothing, nothing, side), State(nothing, nothing, nothing, side)
    if popcount(dots) > geometry.region:
        dots = nothing
    # Steeps may use the compensation in one region. Against Flats it counts in all.
    here = compensation if pairs(dots, geometry.flat) else 0
    region = State(whole.mine & dots, (whole.theirs | border) & dots, dots, side | here)
    return region, State(
        nothing, nothing, free, side | (compensation ^ here if side else compensation)
    )


@inline
def shifted(region: State) -> State:
    """A dot's worth depends on its place."""
    return region


@inline
def _sides(dots: int, along: Direction, across: Direction) -> tuple[int, int, int, int]:
    """For each of a dot's four neighbours, whether it is one of these."""
    before, after = (
        (dots & along.starts) << along.step,
        shift_right(dots, along.step) & along.starts,
    )
    return (
        before,
        after,
        (dots & across.starts) << across.step,
        shift_right(dots, across.step) & across.starts,
    )


@inline
def patterns(geometry: Geometry, state: State) -> Patterns:
    """For each free dot: the shape of the free dots around it, and who reaches it and its neighbours."""
    along, across = directions(geometry, state.flags)
    mine, theirs, free, _ = state
    degree = geometry.degree[0], geometry.degree[2]
    sides = _sides(free, along, across)
    _, _, before_below, before_above = _sides(sides[0], along, across)
    _, _, after_below, after_above = _sides(sides[1], along, across)
    corners, own = (before_below, before_above, after_below, after_above), (mine, theirs)
    shape = sides + corners + own + degree
    reach = sides + _sides(mine, along, across) + _sides(theirs, along, across) + own
    return (free, shape), (free, reach)
