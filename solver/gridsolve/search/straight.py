"""Straight: a move knocks out the opposing segments that cross it, and its prize is that set."""

from gridsolve.compiled.bits import popcount, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.search.state import (
    DOMINANCE,
    STEEPS_MOVES,
    SWITCH_BITS,
    SWITCHES,
    Direction,
    Grid,
    State,
    add_switch,
    directions,
    ends,
    first_pick_lead,
    switch_total,
    touching,
)


@inline
def crossed(segments: int, along: Direction, others: int, across: Direction) -> int:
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
def _crowded(mine: int, along: Direction, theirs: int, across: Direction) -> tuple[int, int, int]:
    """My segments that cross at least two, at least three, and four of theirs."""
    a, b, c, d = _corners(along, theirs, across)
    one_end, both_ends = mine & (a & b | c & d), mine & (a | b) & (c | d)
    return one_end | both_ends, one_end & both_ends, mine & a & b & c & d


@inline
def strongest(mine: int, along: Direction, theirs: int, across: Direction) -> int:
    """Drops each segment whose prize lies within a neighbour's. Going by direction keeps one of equals."""
    near_up, near_down, far_up, far_down = _corners(along, theirs, across)
    near, far, up, down = near_up | near_down, far_up | far_down, near_up | far_up, near_down | far_down
    mine &= near | ~shift_right(mine, along.step)
    mine &= far | ~(mine << along.step)
    mine &= down | ~shift_right(mine, across.step)
    mine &= up | ~(mine << across.step)
    mine &= near | down | ~shift_right(shift_right(mine, across.step), along.step)
    mine &= near | up | ~shift_right(mine << across.step, along.step)
    mine &= far | down | ~(shift_right(mine, across.step) << along.step)
    return mine & (far | up | ~(mine << across.step << along.step))


@inline
def moves(grid: Grid, state: State) -> int:
    along, across = directions(grid, state.flags)
    return strongest(state.mine, along, state.theirs, across) if grid.rules & DOMINANCE else state.mine


@inline
def pot(state: State) -> int:
    return popcount(state.mine) + popcount(state.theirs) + switch_total(state.flags)


@inline
def _lift_stars(centres: int, along: Direction, rays: int, across: Direction, flags: int) -> tuple[int, int, int]:
    """Turns each centre and its rays into a switch. Returns the other rays, flags, and what each banks."""
    banked = 0
    while centres:
        star = crossed(centres & -centres, along, rays, across)
        flags, each = add_switch(flags, 1 + popcount(star))
        banked += each
        rays ^= star
        centres &= centres - 1
    return rays, flags, banked


@inline
def claim(grid: Grid, state: State, prize: int) -> tuple[State, int]:
    """The opponent's state once the prize is knocked out, and the points that the mover banks."""
    along, across = directions(grid, state.flags)
    theirs, flags = state.theirs & ~prize, state.flags ^ STEEPS_MOVES
    mine = crossed(theirs, across, state.mine, along)
    gain = popcount(prize) + popcount(state.mine ^ mine)
    if grid.rules & SWITCHES:
        # A star is a segment whose crossers cross nothing else: the first to play there takes it all.
        my_stars = mine & ~crossed(_crowded(theirs, across, mine, along)[0], across, mine, along)
        their_stars = theirs & ~crossed(_crowded(mine, along, theirs, across)[0], along, theirs, across)
        if my_stars | their_stars:
            theirs, flags, first = _lift_stars(my_stars, along, theirs, across, flags)
            their_stars &= theirs
            mine, flags, second = _lift_stars(their_stars, across, mine ^ my_stars, along, flags)
            theirs ^= their_stars
            gain += first + second
    return State(theirs, mine, 0, flags), gain


@inline
def sure_share(mine: int, along: Direction, theirs: int, across: Direction, flags: int, first: bool) -> int:
    """A share that I cannot be denied: every other one of some prizes that no opposing move spoils two of."""
    total, unpaired = switch_total(flags), flags & SWITCH_BITS
    left, choices = theirs, strongest(mine, along, theirs, across)
    while choices:
        segment = choices & -choices
        prize = crossed(segment, along, left, across)
        rivals = crossed(prize, across, mine, along)
        points = popcount(prize) + popcount(rivals & ~touching(ends(theirs ^ prize, across), along))
        total += points
        unpaired ^= 1 << points
        left ^= prize
        choices &= ~rivals
    lead = first_pick_lead(unpaired)
    return (total + (lead if first else -lead)) >> 1


@inline
def _side_features(mine: int, along: Direction, theirs: int, across: Direction) -> tuple[int, ...]:
    two, three, four = _crowded(mine, along, theirs, across)
    their_two, their_three, _ = _crowded(theirs, across, mine, along)
    by_leaf = crossed(theirs & ~their_two, across, mine, along)
    calm = mine & ~crossed(their_three, across, mine, along)
    # Playing one of these also saves the next segment in line, whose far end is not contested.
    contested = ends(theirs, across)
    saves = mine & (
        shift_right(mine & ~shift_right(contested, along.step), along.step) | (mine & ~contested) << along.step
    )
    return (
        popcount(mine),
        popcount(two),
        popcount(three),
        popcount(four),
        popcount(by_leaf),
        popcount(by_leaf & three),
        popcount(calm),
        popcount(calm & two),
        popcount(saves),
        popcount(saves & three),
        popcount(mine & shift_right(mine, along.step)),
        popcount(mine & shift_right(mine, across.step)),
        popcount(strongest(mine, along, theirs, across)),
        int(two != 0),
        int(three != 0),
        int(four != 0),
    )


@inline
def features(grid: Grid, state: State) -> tuple[int, ...]:
    """What the estimate of the mover's share looks at."""
    along, across = directions(grid, state.flags)
    mine, theirs, _, flags = state
    contested = popcount(ends(mine, along) & ends(theirs, across))
    return (
        _side_features(mine, along, theirs, across)
        + _side_features(theirs, across, mine, along)
        + (contested, flags >> 2 & 1, flags >> 3 & 1, flags >> 4 & 1, flags >> 5 & 1)
        + (popcount(flags & SWITCH_BITS) & 1, popcount(flags & 0b111000) & 1, 0)
    )
