"""One face for both games: moves, claims and the static bound."""

from gridsolve.compiled.bits import popcount
from gridsolve.compiled.jit import inline
from gridsolve.search import articulated, straight
from gridsolve.search.state import COMPENSATION, STEEPS_MOVES, SWITCH_BITS, Grid, State, directions, ends

Moves = tuple[int, int, int]
"""Segments in the mover's direction, single dots, and segments that spend the compensation."""


@inline
def pot(grid: Grid, state: State) -> int:
    return articulated.pot(grid, state) if grid.articulated else straight.pot(state)


@inline
def turned(state: State) -> State:
    """The same position with the other player to move."""
    return State(state.theirs, state.mine, state.free, state.flags ^ STEEPS_MOVES)


@inline
def largest_switch(flags: int) -> int:
    """Its points, or 0."""
    below = (flags & SWITCH_BITS) >> 1
    below |= below >> 1
    below |= below >> 2
    return popcount(below | below >> 4)


@inline
def moves(grid: Grid, state: State) -> Moves:
    return articulated.moves(grid, state) if grid.articulated else (straight.moves(grid, state), 0, 0)


@inline
def count_moves(state: State, moves: Moves) -> int:
    """Taking the largest switch counts as one."""
    return popcount(moves[0]) + popcount(moves[1]) + popcount(moves[2]) + (state.flags & SWITCH_BITS != 0)


@inline
def next_move(grid: Grid, state: State, moves: Moves) -> tuple[int, int, Moves]:
    """A prize, the flag that it uses up, and the other moves. When none is left: the largest switch."""
    own, singles, strays = moves
    if own:
        along, across = directions(grid, state.flags)
        segment = own & -own
        prize = ends(segment, along) if grid.articulated else straight.crossed(segment, along, state.theirs, across)
        return prize, 0, (own ^ segment, singles, strays)
    if singles:
        return singles & -singles, 0, (0, singles & singles - 1, strays)
    if strays:
        return ends(strays & -strays, grid.flat), COMPENSATION, (0, 0, strays & strays - 1)
    return 0, 1 << largest_switch(state.flags) & SWITCH_BITS, moves


@inline
def claim(grid: Grid, state: State, prize: int, used: int) -> tuple[State, int]:
    """The opponent's state and the mover's gain. `used` is the flag that the move uses up, if any."""
    rest = State(state.mine, state.theirs, state.free, state.flags ^ used)
    child, gain = articulated.claim(grid, rest, prize) if grid.articulated else straight.claim(grid, rest, prize)
    return child, gain + largest_switch(used)


@inline
def sure_share(grid: Grid, state: State, first: bool) -> int:
    """A share that the state's mover cannot be denied, moving first or else second."""
    along, across = directions(grid, state.flags)
    if not grid.articulated:
        return straight.sure_share(state.mine, along, state.theirs, across, state.flags, first)
    strays = state.flags & (COMPENSATION | STEEPS_MOVES) == COMPENSATION
    return articulated.sure_share(grid, state, state.mine, along, across, strays, first)
