"""A bound for Articulated from small regions, each solved alone with a tax on moving (thermography).

A wall holds the hero's share in half points, one byte for each tax. The `first` wall is for the hero
to move, the `second` for the opponent. States here are always seen by the hero.
"""

from gridsolve.compiled.bits import at, lanes_add, lanes_max, lanes_subtract, popcount
from gridsolve.compiled.jit import inline
from gridsolve.search import articulated, play
from gridsolve.search.articulated import beside
from gridsolve.search.stack import NODES, put_state, state_at
from gridsolve.search.state import COMPENSATION, STEEPS_MOVES, SWITCH_BITS, Direction, Grid, State, directions
from gridsolve.search.table import Words, bucket_of

LARGEST_POT = 120
"""So that sums of walls fit in their bytes."""
_MOST_DOTS = 7
_TAXES = 0x08_07_06_05_04_03_02_00
_EACH = 0x01_01_01_01_01_01_01_01
_UNKNOWN = -1

# A region being solved takes one row of the stack. After its state come:
_OWN, _SINGLES, _STRAYS, _UNTRIED, _TURN, _GAIN, _FIRST, _SECOND = range(4, 12)
_HERO, _OPPONENT = range(2)


@inline
def _lanes_min(a: int, b: int) -> int:
    return a ^ b ^ lanes_max(a, b)


@inline
def _highest(wall: int) -> int:
    highest = 0
    for lane in range(8):
        highest = max(highest, wall >> 8 * lane & 255)
    return highest


@inline
def _recall(known: Words, region: State) -> tuple[int, int]:
    """An entry is a cache line: the state, then its two walls. An unused one is right for the empty state."""
    entry = bucket_of(known, region)
    held = State(known[at(entry)], known[at(entry + 1)], known[at(entry + 2)], known[at(entry + 3)])
    return (known[at(entry + 4)], known[at(entry + 5)]) if held == region else (_UNKNOWN, _UNKNOWN)


@inline
def _keep(known: Words, region: State, first: int, second: int) -> None:
    entry = bucket_of(known, region)
    known[at(entry)], known[at(entry + 1)], known[at(entry + 2)], known[at(entry + 3)] = region
    known[at(entry + 4)], known[at(entry + 5)] = first, second


@inline
def _movers_view(stack: Words, row: int) -> State:
    region = state_at(stack, row)
    return play.turned(region) if stack[at(row), _TURN] == _OPPONENT else region


@inline
def _begin_turn(grid: Grid, stack: Words, row: int, turn: int) -> None:
    stack[at(row), _TURN] = turn
    state = _movers_view(stack, row)
    moves = articulated.moves(grid, state)
    stack[at(row), _OWN], stack[at(row), _SINGLES], stack[at(row), _STRAYS] = moves
    stack[at(row), _UNTRIED] = play.count_moves(state, moves)


@inline
def _begin(grid: Grid, stack: Words, row: int, region: State) -> None:
    put_state(stack, row, region)
    # These stand if a player has no move, since the other then gets everything.
    stack[at(row), _FIRST], stack[at(row), _SECOND] = 0, 2 * articulated.pot(grid, region) * _EACH
    stack[0, NODES] += 1
    _begin_turn(grid, stack, row, _HERO)


@inline
def _try_move(grid: Grid, stack: Words, row: int) -> State:
    """Plays the row's next move. Notes the hero's gain from it, and returns what is left."""
    state = _movers_view(stack, row)
    moves = stack[at(row), _OWN], stack[at(row), _SINGLES], stack[at(row), _STRAYS]
    prize, used, moves = play.next_move(grid, state, moves)
    stack[at(row), _OWN], stack[at(row), _SINGLES], stack[at(row), _STRAYS] = moves
    stack[at(row), _UNTRIED] -= 1
    rest, gain = articulated.claim(grid, State(state.mine, state.theirs, state.free, state.flags ^ used), prize)
    gain += play.largest_switch(used)
    if stack[at(row), _TURN] == _HERO:
        stack[at(row), _GAIN] = gain
        return play.turned(rest)
    stack[at(row), _GAIN] = articulated.pot(grid, state) - gain - articulated.pot(grid, rest)
    return rest


@inline
def _take_walls(stack: Words, row: int, first: int, second: int) -> None:
    """Takes in the walls after the move just tried. Whoever made it pays the tax."""
    gain = 2 * stack[at(row), _GAIN] * _EACH
    if stack[at(row), _TURN] == _HERO:
        stack[at(row), _FIRST] = lanes_max(stack[at(row), _FIRST], lanes_subtract(second + gain, _TAXES))
    else:
        stack[at(row), _SECOND] = _lanes_min(stack[at(row), _SECOND], lanes_add(first + gain, _TAXES))


@inline
def _solve(grid: Grid, known: Words, stack: Words, base: int, region: State) -> tuple[int, int]:
    """A region's walls. Uses the rows of the stack after `base`."""
    row = base
    while True:
        first, second = _recall(known, region)
        if first == _UNKNOWN:
            row += 1
            _begin(grid, stack, row, region)
        while True:
            if first != _UNKNOWN:
                if row == base:
                    return first, second
                _take_walls(stack, row, first, second)
            if stack[at(row), _UNTRIED] == 0 and stack[at(row), _TURN] == _HERO:
                _begin_turn(grid, stack, row, _OPPONENT)
            if stack[at(row), _UNTRIED]:
                break
            first, second = _freeze(stack[at(row), _FIRST], stack[at(row), _SECOND])
            _keep(known, state_at(stack, row), first, second)
            row -= 1
        region = _try_move(grid, stack, row)


@inline
def _freeze(first: int, second: int) -> tuple[int, int]:
    """Under a tax so high that the walls cross, nobody moves, and the region is worth its mean."""
    mean = _highest(_lanes_min(first, second)) * _EACH
    return lanes_max(first, mean), _lanes_min(second, mean)


@inline
def _lines_through(dots: int, free: int, way: Direction) -> int:
    while beside(dots, way) & free & ~dots:
        dots |= beside(dots, way) & free
    return dots


@inline
def _next_region(free: int, along: Direction, across: Direction) -> int:
    """Joined whole lines of the opponent's direction. Only a single line can be too large to solve."""
    region = _lines_through(free & -free, free, across)
    while beside(region, along) & free & ~region:
        border = beside(region, along) & free & ~region
        line = _lines_through(border & -border, free, across)
        if popcount(region | line) <= _MOST_DOTS:
            region |= line
        else:
            free ^= line
    return region


@inline
def sure_share(grid: Grid, known: Words, stack: Words, base: int, state: State, first: bool) -> int:
    """A share that the hero cannot be denied, if the hero moves first or else second."""
    along, across = directions(grid, state.flags)
    side, compensation = state.flags & STEEPS_MOVES, state.flags & COMPENSATION
    free, flags = state.free, side | state.flags & SWITCH_BITS
    dots, border, total, initiative = 0, 0, 0, 0
    # The switches are the first region.
    while True:
        if popcount(dots) <= _MOST_DOTS:
            region = State(state.mine & dots, (state.theirs | border) & dots, dots, flags)
            first_wall, second_wall = _solve(grid, known, stack, base, region)
            total += second_wall
            initiative = lanes_max(initiative, first_wall - second_wall)
        if not free:
            break
        dots = _next_region(free, along, across)
        free ^= dots
        border = beside(state.free ^ dots, along) & dots
        if border and compensation and not side:
            return 0  # The compensation could take a dot from each side of the cut at once.
        flags = side
        if compensation and articulated.pairs(dots, grid.flat):
            # Steeps as hero may use it in one region. Against Flats it counts in all.
            flags, compensation = side | compensation, 0 if side else compensation
    # Moving second may cost one tax. The 8 keeps the bytes from going below 0.
    halves = _highest(total + initiative) if first else _highest(total + 8 * _EACH - _TAXES) - 8
    return halves + 1 >> 1
