"""The compiled rules of Articulated, as the search's `PotRules` asks for them.

A move claims one or two free dots, which are its prize. A dot is worth a point for each neighbour
that it has on the grid. A state holds the `free` dots, and in `mine` and `theirs` those of them
that each player reaches, which means that they own a neighbour.

A pair is two neighbouring free dots. `along` is the direction in which the mover may take any pair,
and `across` is the opponent's. A stray is a flat pair that Steeps takes with the compensation.
docs/internals/pruning.md argues for each rule that leaves out a move or gives a bound.
"""

from gridsolve.compiled.bits import popcount, shift_right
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
from gridsolve.games.flats.search.ownership import STEEPS, OwnershipRules
from gridsolve.games.flats.search.switches import (
    COMPENSATION,
    LARGEST_SWITCH,
    SWITCH_MASK,
    add_switch,
    switch_total,
    take_largest_switch,
)
from gridsolve.search.pots.pruning import DOMINANCE, SWITCHES
from gridsolve.search.pots.state import Moves, Patterns, State

PATTERNS = (1 << 12) + (1 << 14)
"""The number of rows of weights that the two groups of `patterns` take."""


TABLE_BYTES_PER_NODE = 64


def region_for(dots: int) -> int:
    """Return the most dots in a region. Larger ones bound better, but only repay a long search."""
    if dots < 48:
        return 7
    if dots < 56:
        return 8
    return 9


def last_movers_view(ownership: OwnershipRules, node: Node) -> tuple[State, int]:
    """Return the state as if the player who is not to move were, and their banked points."""
    side = 1 - node.mover
    own, other = node[side], node[node.mover]
    free = ownership.dots ^ own ^ other
    flags = STEEPS_MOVES if side == STEEPS else 0
    if node.compensation:
        flags |= COMPENSATION
    state = State(ownership.reach(own) & free, ownership.reach(other) & free, free, flags)
    return state, ownership.worth(own)


@inline
def worth(geometry: Geometry, dots: int) -> int:
    """Return the points of these dots."""
    ones, twos, fours = geometry.degree
    return popcount(dots & ones) + 2 * popcount(dots & twos) + 4 * popcount(dots & fours)


@inline
def pairs(dots: int, direction: Direction) -> int:
    """Return the segments that have both ends among the dots."""
    return dots & shift_right(dots, direction.step) & direction.starts


@inline
def _shifted_both_ways(dots: int, direction: Direction) -> tuple[int, int]:
    """Return the neighbours that come after these dots in a direction, and those before them."""
    after = (dots & direction.starts) << direction.step
    before = shift_right(dots, direction.step) & direction.starts
    return after, before


@inline
def beside(dots: int, direction: Direction) -> int:
    """Return the neighbours of these dots in one direction."""
    after, before = _shifted_both_ways(dots, direction)
    return after | before


@inline
def moves(geometry: Geometry, state: State) -> Moves:
    """Return the mover's own pairs, single dots and strays. The largest switch counts as well."""
    along, across = directions(geometry, state.flags)
    own = pairs(state.free, along)
    singles = state.mine & ~ends(own, along) if geometry.pruning & DOMINANCE else state.mine
    may_stray = state.flags & COMPENSATION and state.flags & STEEPS_MOVES
    strays = pairs(state.free, across) if may_stray else 0
    has_switch = (state.flags & SWITCH_MASK) != 0
    count = popcount(own) + popcount(singles) + popcount(strays) + has_switch
    return Moves(own, singles, strays, count)


@inline
def pot(geometry: Geometry, state: State) -> int:
    """Return the points of the free dots and the switches."""
    return worth(geometry, state.free) + switch_total(state.flags)


@inline
def _isolated(free: int, direction: Direction, other: Direction) -> int:
    """Return the pairs of one direction that have no other free neighbour."""
    clear_at_the_sides = pairs(free & ~beside(free, other), direction)
    all_pairs = pairs(free, direction)
    in_longer_line = (all_pairs << direction.step) | shift_right(all_pairs, direction.step)
    return clear_at_the_sides & ~in_longer_line


@inline
def _settle_pairs(
    geometry: Geometry, state: State, direction: Direction, other: Direction
) -> tuple[State, int, int]:
    """Take those of my isolated pairs off the board that go whole to one player.

    A pair that they do not reach is banked, and one that either player can win becomes a switch.
    Return the new state, what I bank, and what they bank.
    """
    mine, theirs, free, flags = state
    isolated = _isolated(free, direction, other)
    banked = ends(isolated & ~touching(theirs, direction), direction)
    # If they reach one dot and I do not reach the other, taking the one gives them both.
    by_first_dot = theirs & ~shift_right(mine, direction.step)
    by_second_dot = shift_right(theirs, direction.step) & ~mine
    disputed = isolated & (by_first_dot | by_second_dot)
    free &= ~banked & ~ends(disputed, direction)
    each_banks = 0
    while disputed:
        pair = ends(disputed & -disputed, direction)
        flags, cancelled = add_switch(flags, worth(geometry, pair))
        each_banks += cancelled
        disputed &= disputed - 1
    return State(mine, theirs, free, flags), worth(geometry, banked) + each_banks, each_banks


@inline
def _claim(geometry: Geometry, state: State, prize: int) -> tuple[State, int]:
    """Return the opponent's state once the mover owns the prize, and what the mover banks."""
    free = state.free & ~prize
    flags = state.flags ^ STEEPS_MOVES
    mine = state.mine | beside(prize, geometry.flat) | beside(prize, geometry.steep)
    theirs = state.theirs

    # A lone dot has no free neighbour. It is banked if only one player reaches it, and otherwise
    # it becomes a switch.
    lone = free & ~beside(free, geometry.flat) & ~beside(free, geometry.steep)
    gain = worth(geometry, prize | (lone & ~theirs))
    disputed = lone & mine & theirs
    free ^= lone
    if not geometry.pruning & SWITCHES:
        free |= disputed
        disputed = 0
    while disputed:
        flags, cancelled = add_switch(flags, worth(geometry, disputed & -disputed))
        gain += cancelled
        disputed &= disputed - 1

    # Isolated pairs are settled next, the mover's first. Flat pairs stay on the board while the
    # compensation is left, since either player can then take them.
    if geometry.pruning & SWITCHES:
        along, across = directions(geometry, state.flags)
        has_compensation = flags & COMPENSATION
        is_steeps = state.flags & STEEPS_MOVES
        if (is_steeps or not has_compensation) and _isolated(free, along, across):
            my_view = State(mine, theirs, free, flags)
            rest, banked, _ = _settle_pairs(geometry, my_view, along, across)
            free, flags = rest.free, rest.flags
            gain += banked
        if not (is_steeps and has_compensation) and _isolated(free, across, along):
            their_view = State(theirs, mine, free, flags)
            rest, _, banked = _settle_pairs(geometry, their_view, across, along)
            free, flags = rest.free, rest.flags
            gain += banked

    if not pairs(free, geometry.flat):  # The compensation is of no more use.
        flags &= ~COMPENSATION
    return State(theirs & free, mine & free, free, flags), gain


@inline
def play(geometry: Geometry, state: State, moves: Moves) -> tuple[State, int, Moves]:
    """Make the next move. Return the opponent's state, the points banked, and the other moves."""
    own, singles, strays, count = moves
    flags = state.flags
    prize = own  # This stays empty, at the right width, if the move is a switch or a wait.
    points = 0
    if own:
        along, _ = directions(geometry, flags)
        prize = ends(own & -own, along)
        own &= own - 1
    elif singles:
        prize = singles & -singles
        singles &= singles - 1
    elif strays:
        prize = ends(strays & -strays, geometry.flat)
        strays &= strays - 1
        flags ^= COMPENSATION
    elif count:
        flags, points = take_largest_switch(flags)
    child, gain = _claim(geometry, State(state.mine, state.theirs, state.free, flags), prize)
    return child, points + gain, Moves(own, singles, strays, count - 1)


@inline
def representative(geometry: Geometry, state: State, pot: int) -> State:
    """Return the state that stands for all its mirror images."""
    return least_image(geometry, state, pot, of_segments=False)


@inline
def _matching(segments: int, direction: Direction) -> int:
    """Return as many of the segments as can be had without two sharing a dot."""
    chosen = 0
    while segments:
        leading = segments & ~(segments << direction.step)
        chosen |= leading
        segments &= ~ends(leading, direction)
    return chosen


@inline
def _one_prize_of(points: int) -> int:
    """Return the tally of one prize. A tally has a byte to count each worth from 1 to 8."""
    return 1 << (8 * (points - 1))


@inline
def _tally(geometry: Geometry, chosen: int, along: Direction, singles: int, flags: int) -> int:
    """Count the prizes of each worth: the chosen pairs, the single dots and the switches."""
    ones, twos, fours = geometry.degree
    tally = popcount(singles & ones & ~twos) * _one_prize_of(1)
    tally += popcount(singles & twos & ~ones) * _one_prize_of(2)
    tally += popcount(singles & twos & ones) * _one_prize_of(3)
    tally += popcount(singles & fours) * _one_prize_of(4)
    for points in range(1, LARGEST_SWITCH + 1):
        tally += ((flags >> points) & 1) * _one_prize_of(points)
    while chosen:
        tally += _one_prize_of(worth(geometry, ends(chosen & -chosen, along)))
        chosen &= chosen - 1
    return tally


@inline
def sure_share(geometry: Geometry, state: State, moves_first: bool) -> int:
    """Return a share that the state's player cannot be denied.

    They list disjoint prizes, and always take the largest that is left. An opposing move spoils one
    prize, or a known number of times two.
    """
    along, across = directions(geometry, state.flags)
    chosen = _matching(pairs(state.free, along), along)
    singles = state.mine & ~ends(chosen, along)
    covered = ends(chosen, along) | singles

    # Two pairs that lie side by side can be spoilt together in two ways, but only once.
    repeats = pairs(chosen, across) << along.step
    double_spoils = popcount(_matching(pairs(covered, across) & ~repeats, across))
    they_may_stray = (state.flags & (COMPENSATION | STEEPS_MOVES)) == COMPENSATION
    if they_may_stray and pairs(covered, along) & ~chosen:
        double_spoils += 1

    tally = _tally(geometry, chosen, along, singles, state.flags)
    share = 0
    spoilt = 0  # How many of the next prizes are gone before the player's turn.
    if not moves_first:
        spoilt = 2 if double_spoils > 0 else 1
        double_spoils -= 1
    for points in range(LARGEST_SWITCH, 0, -1):
        count = (tally >> (8 * (points - 1))) & 255
        while count > spoilt:
            share += points
            count -= spoilt + 1
            spoilt = 2 if double_spoils > 0 else 1
            double_spoils -= 1
        spoilt -= count
    return share


@inline
def _lines_through(dots: int, free: int, direction: Direction) -> int:
    """Return the dots, extended both ways along a direction as far as free dots go."""
    while beside(dots, direction) & free & ~dots:
        dots |= beside(dots, direction) & free
    return dots


@inline
def _next_region(
    free: int, along: Direction, across: Direction, most_dots: int, backwards: bool
) -> int:
    """Grow a region from the first free dot, by whole lines of the opponent's direction.

    It has more than `most_dots` only if its first line does.
    """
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
    """Return the next region and the new rest. The first region is the switches, if there are any.

    Cuts go only through my own pairs, and the opponent is granted reach on both sides of each.
    """
    along, across = directions(geometry, whole.flags)
    side = rest.flags & STEEPS_MOVES
    compensation = rest.flags & COMPENSATION
    nothing = rest.free ^ rest.free  # An empty mask of the right width.
    if rest.flags & SWITCH_MASK:
        switches = State(nothing, nothing, nothing, rest.flags ^ compensation)
        return switches, State(nothing, nothing, rest.free, side | compensation)

    dots = _next_region(rest.free, along, across, geometry.region, backwards)
    free = rest.free ^ dots
    border = beside(whole.free ^ dots, along) & dots
    # Steeps's compensation could take a dot from each side of the cut at once, so Flats concedes
    # all that is left.
    if border and compensation and not side:
        empty = State(nothing, nothing, nothing, side)
        return empty, empty
    if popcount(dots) > geometry.region:  # A line that is too long to solve is conceded.
        dots = nothing

    # For Steeps the compensation counts in one region only. Against Flats it counts in all.
    compensation_here = compensation if pairs(dots, geometry.flat) else 0
    if side:
        compensation ^= compensation_here
    region = State(
        whole.mine & dots, (whole.theirs | border) & dots, dots, side | compensation_here
    )
    return region, State(nothing, nothing, free, side | compensation)


@inline
def shifted(region: State) -> State:
    """Leave a region where it is, since a dot's worth depends on its place."""
    return region


@inline
def _sides(dots: int, along: Direction, across: Direction) -> tuple[int, int, int, int]:
    """Return four masks of the places that have one of these dots as a neighbour, side by side."""
    return _shifted_both_ways(dots, along) + _shifted_both_ways(dots, across)


@inline
def patterns(geometry: Geometry, state: State) -> Patterns:
    """Return two patterns for each free dot: the free dots around it, and who reaches them."""
    along, across = directions(geometry, state.flags)
    mine, theirs, free, _ = state
    degree = geometry.degree[0], geometry.degree[2]  # These tell corners, edges and centre apart.
    sides = _sides(free, along, across)
    _, _, before_below, before_above = _sides(sides[0], along, across)
    _, _, after_below, after_above = _sides(sides[1], along, across)
    corners = (before_below, before_above, after_below, after_above)
    own = (mine, theirs)
    shape = sides + corners + own + degree
    reach = sides + _sides(mine, along, across) + _sides(theirs, along, across) + own
    return (free, shape), (free, reach)
