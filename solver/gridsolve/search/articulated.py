"""Articulated: a move claims one or two free dots, and its prize is that set."""

from gridsolve.compiled.bits import popcount, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.search.state import (
    COMPENSATION,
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
def worth(grid: Grid, dots: int) -> int:
    ones, twos, fours = grid.degree
    return popcount(dots & ones) + 2 * popcount(dots & twos) + 4 * popcount(dots & fours)


@inline
def pairs(dots: int, way: Direction) -> int:
    """The segments with both ends among the dots."""
    return dots & shift_right(dots, way.step) & way.starts


@inline
def beside(dots: int, way: Direction) -> int:
    return (dots & way.starts) << way.step | shift_right(dots, way.step) & way.starts


@inline
def moves(grid: Grid, state: State) -> tuple[int, int, int]:
    """The mover's own pairs, single dots, and pairs that spend the compensation."""
    along, across = directions(grid, state.flags)
    own = pairs(state.free, along)
    singles = state.mine & ~ends(own, along) if grid.rules & DOMINANCE else state.mine
    may_stray = state.flags & COMPENSATION and state.flags & STEEPS_MOVES
    return own, singles, pairs(state.free, across) if may_stray else 0


@inline
def pot(grid: Grid, state: State) -> int:
    return worth(grid, state.free) + switch_total(state.flags)


@inline
def _isolated(free: int, way: Direction, other: Direction) -> int:
    """The pairs of free dots that have no other free neighbour."""
    own = pairs(free & ~beside(free, other), way)
    whole = pairs(free, way)
    return own & ~(whole << way.step) & ~shift_right(whole, way.step)


@inline
def _settle_pairs(grid: Grid, state: State, way: Direction, other: Direction) -> tuple[State, int, int]:
    """Settles my isolated pairs that go whole to one player. Returns what I bank, and what they do."""
    mine, theirs, free, flags = state
    isolated = _isolated(free, way, other)
    banked = ends(isolated & ~touching(theirs, way), way)
    # If they reach one dot and I do not reach the other, taking the one gives them both.
    open_ended = theirs & ~shift_right(mine, way.step) | shift_right(theirs, way.step) & ~mine
    disputed, each = isolated & open_ended, 0
    free &= ~banked & ~ends(disputed, way)
    while disputed:
        flags, cancelled = add_switch(flags, worth(grid, ends(disputed & -disputed, way)))
        each += cancelled
        disputed &= disputed - 1
    return State(mine, theirs, free, flags), worth(grid, banked) + each, each


@inline
def claim(grid: Grid, state: State, prize: int) -> tuple[State, int]:
    """The opponent's state once the mover owns the prize, and the points that the mover banks."""
    free, flags = state.free & ~prize, state.flags ^ STEEPS_MOVES
    mine = state.mine | beside(prize, grid.flat) | beside(prize, grid.steep)
    lone = free & ~beside(free, grid.flat) & ~beside(free, grid.steep)
    gain = worth(grid, prize | lone & ~state.theirs)
    disputed = lone & mine & state.theirs
    free ^= lone
    if not grid.rules & SWITCHES:
        free, disputed = free | disputed, 0
    while disputed:
        flags, each = add_switch(flags, worth(grid, disputed & -disputed))
        gain += each
        disputed &= disputed - 1
    theirs = state.theirs
    if grid.rules & SWITCHES:
        along, across = directions(grid, state.flags)
        # While the compensation is left, either player can take a flat pair.
        left, steeps = flags & COMPENSATION, state.flags & STEEPS_MOVES
        if (steeps or not left) and _isolated(free, along, across):
            rest, banked, _ = _settle_pairs(grid, State(mine, theirs, free, flags), along, across)
            free, flags, gain = rest.free, rest.flags, gain + banked
        if not (steeps and left) and _isolated(free, across, along):
            rest, _, banked = _settle_pairs(grid, State(theirs, mine, free, flags), across, along)
            free, flags, gain = rest.free, rest.flags, gain + banked
    if not pairs(free, grid.flat):
        flags &= ~COMPENSATION
    return State(theirs & free, mine & free, free, flags), gain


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
def sure_share(
    grid: Grid, state: State, reach: int, along: Direction, across: Direction, strays: int, first: bool
) -> int:
    """A share that I cannot be denied, from disjoint prizes. `strays` is 1 if they hold the compensation."""
    chosen = _matching(pairs(state.free, along), along)
    singles = reach & ~ends(chosen, along)
    covered = ends(chosen, along) | singles
    # Two pairs that lie side by side can be spoilt together in two ways, but only once.
    repeats = pairs(chosen, across) << along.step
    doubles = popcount(_matching(pairs(covered, across) & ~repeats, across))
    if strays and pairs(covered, along) & ~chosen:
        doubles += 1
    # Byte n - 1 counts the prizes worth n.
    counts = 0
    while chosen:
        counts += 1 << 8 * (worth(grid, ends(chosen & -chosen, along)) - 1)
        chosen &= chosen - 1
    ones, twos, fours = grid.degree
    flags = state.flags
    counts += popcount(singles & ones & ~twos) + (flags >> 1 & 1)
    counts += popcount(singles & twos & ~ones) + (flags >> 2 & 1) << 8
    counts += popcount(singles & twos & ones) + (flags >> 3 & 1) << 16
    counts += popcount(singles & fours) + (flags >> 4 & 1) << 24
    counts += (flags >> 5 & 15) * 0x204081 << 32 & 0x01010101 << 32  # Spreads four bits over four bytes.
    share, wait = 0, 0
    if not first:
        wait, doubles = 1 + (doubles > 0), doubles - 1
    for points in range(8, 0, -1):
        count = counts >> 8 * (points - 1) & 255
        while count > wait:
            share += points
            count -= wait + 1
            wait, doubles = 1 + (doubles > 0), doubles - 1
        wait -= count
    return share


@inline
def _side_features(
    grid: Grid, free: int, mine: int, along: Direction, theirs: int, across: Direction
) -> tuple[int, ...]:
    own, inner = pairs(free, along), grid.degree[2]
    paired, exposed = ends(own, along), ends(pairs(free, across), across)
    leading = own & ~(own << along.step)
    matched = leading | own & (leading << along.step << along.step)
    sheltered = own & ~touching(exposed, along)
    private = free & ~exposed & ~theirs
    return (
        popcount(own),
        popcount(matched),
        popcount(own & pairs(inner, along)),
        popcount(sheltered),
        popcount(sheltered & matched),
        popcount(own & ~touching(exposed | theirs, along)),
        popcount(own & touching(private, along)),
        popcount(private),
        popcount(private & mine),
        popcount(mine),
        popcount(mine & inner),
        popcount(mine & ~paired),
        popcount(paired & ~exposed & inner),
        popcount(paired),
        int(own != 0),
        popcount(matched) & 1,
    )


@inline
def features(grid: Grid, state: State) -> tuple[int, ...]:
    """What the estimate of the mover's share looks at."""
    along, across = directions(grid, state.flags)
    mine, theirs, free, flags = state
    left, steeps = flags >> 9, flags & STEEPS_MOVES
    flats = pairs(free, grid.flat)
    return (
        _side_features(grid, free, mine, along, theirs, across)
        + _side_features(grid, free, theirs, across, mine, along)
        + (popcount(free), popcount(free & grid.degree[2]), left & steeps, left & ~steeps)
        + (first_pick_lead(flags & SWITCH_BITS), popcount(free) + popcount(flags & SWITCH_BITS) & 1)
        + (popcount(flats & shift_right(flats, grid.steep.step)), popcount(mine & theirs))
    )
