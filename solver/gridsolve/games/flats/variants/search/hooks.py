"""The hooks that search any variant. A state's value depends on its goal, which node.py lists.

For a margin it is the halves that the mover will gain, less those of the opponent. For three
players it is 1 or -1, for whether the mover has their way: the hero wants to win, and the others
want to prevent that. An option's NOTE is the dots that it claims.

The podium rule comes down to the same question. The hero wins by it if they win after some move of
their own, or after every move of the player who likes them least. Only a mover who likes the hero
second best is different. Then the hero loses if the mover wins, or if the third player does.
"""

from gridsolve.compiled.bits import at, popcount
from gridsolve.compiled.jit import inline
from gridsolve.compiled.tuples import load_words
from gridsolve.core.arrays import Words
from gridsolve.core.search_values import SURE
from gridsolve.games.flats.definitions import FLATS, STEEPS
from gridsolve.games.flats.variants.search.node import MARGIN, MOST_PLAYERS, PLIES, PODIUM
from gridsolve.games.flats.variants.search.states import (
    ANYWHERE,
    BY_WORTH,
    COMPENSATION,
    DIRECTIONS,
    GOAL_SHIFT,
    HERO_SHIFT,
    MISERE,
    MOVER_MASK,
    PLAYERS,
    SPARE_BITS,
    STEPS,
    STRAY,
    WAITED,
    State,
    after_claim,
    attached_of,
    beside,
    own_dots,
    pairs_among,
    reach_of,
    segments_added,
    spare_moves,
    stuck_between,
    worth_of,
)
from gridsolve.search.hooks import Hooks, write_option
from gridsolve.search.stack import (
    BEST,
    KEY,
    LAST_OPTION,
    NEED,
    NOTE,
    OPEN,
    OTHER_SIDE,
    RANK,
    ROW,
    SAME_SIDE,
)

_ANY_KEY = (0, 0, 0, 0, 0)
_SPENDS = RANK
"""Until an option is made, this field says whether its claim takes the compensation."""


@inline
def _state_at(stack: Words, row: int) -> State:
    flags, spares, free, first_plane, second_plane = load_words(_ANY_KEY, stack, row + KEY)
    return State(flags, spares, free, first_plane, second_plane)


@inline
def _goal_of(state: State) -> int:
    return (state.flags >> GOAL_SHIFT) & 3


@inline
def _hero_of(state: State) -> int:
    return state.flags >> HERO_SHIFT


@inline
def _winner_if_stuck(setup: Words, player: int) -> int:
    return player if setup[MISERE] else int((player - 1) % setup[PLAYERS])


@inline
def _value_if_hero(state: State, wins: bool) -> int:
    """Return a state's value among three players, if the hero wins or if they do not."""
    mover_is_hero = (state.flags & MOVER_MASK) == _hero_of(state)
    return 1 if wins == mover_is_hero else -1


# Bounds from counting


@inline
def _static_bound(setup: Words, regions: Words, stack: Words, frame: int) -> int:
    state = _state_at(stack, frame)
    if _goal_of(state) == MARGIN:
        upper = worth_of(setup, state.free) * (1 if setup[BY_WORTH] else 2)
        lower = -upper
    elif _goal_of(state) == PLIES:
        lower, upper = _bounds_on_plies(setup, state)
    else:
        lower, upper = _bounds_on_hero(setup, state)
    if lower >= stack[at(frame + NEED)]:
        return lower
    if upper < stack[at(frame + NEED)]:
        return upper
    return OPEN


@inline
def _bounds_on_plies(setup: Words, state: State) -> tuple[int, int]:
    """Bound a misère game, which is won by whoever is stuck first."""
    mover = state.flags & MOVER_MASK
    soonest_win, latest_win = stuck_between(setup, state, mover)
    soonest_loss, latest_loss = stuck_between(setup, state, 1 - mover)
    latest_end = min(latest_win, latest_loss)
    lower = soonest_loss - SURE if soonest_loss <= latest_end else SURE - latest_end
    upper = SURE - soonest_win if soonest_win <= latest_end else latest_end - SURE
    return lower, upper


@inline
def _bounds_on_hero(setup: Words, state: State) -> tuple[int, int]:
    """Settle a game of three if the counts of moves decide the hero's fate, whatever is played."""
    latest_end = SURE
    for player in range(MOST_PLAYERS):
        latest_end = min(latest_end, stuck_between(setup, state, player)[1])
    may_win = may_lose = False
    for player in range(MOST_PLAYERS):
        if stuck_between(setup, state, player)[0] <= latest_end:
            may_win |= _winner_if_stuck(setup, player) == _hero_of(state)
            may_lose |= _winner_if_stuck(setup, player) != _hero_of(state)
    if may_win and may_lose:
        return -1, 1
    value = _value_if_hero(state, may_win)
    return value, value


# Moves


@inline
def _list_options(setup: Words, table: Words, regions: Words, stack: Words, frame: int) -> int:
    state = _state_at(stack, frame)
    goal, mover = _goal_of(state), state.flags & MOVER_MASK
    stack[at(frame + BEST)] = -SURE
    second_best = (mover - 1 if setup[MISERE] else mover + 1) % MOST_PLAYERS
    if goal == PODIUM and _hero_of(state) == second_best:
        _list_other_heroes(table, stack, frame, state)
        return OPEN

    last = _list_claims(setup, stack, frame, state)
    if goal == MARGIN:  # A stuck player waits, and the game ends when both have.
        has_quiet_move = last == frame and not state.flags & WAITED
    else:
        has_quiet_move = spare_moves(state, mover) > 0
    if has_quiet_move:
        last = _note_claim(stack, last, 0, False)
    if last == frame:
        return _final_value(setup, state)
    for row in range(frame + ROW, last + ROW, ROW):
        _make_option(setup, table, stack, row, state)
    stack[at(frame + LAST_OPTION)] = last
    return OPEN


@inline
def _final_value(setup: Words, state: State) -> int:
    if _goal_of(state) == MARGIN:
        return 0
    if _goal_of(state) == PLIES:
        return SURE
    winner = _winner_if_stuck(setup, state.flags & MOVER_MASK)
    return _value_if_hero(state, winner == _hero_of(state))


@inline
def _list_other_heroes(table: Words, stack: Words, frame: int, state: State) -> None:
    """Write the two options of a mover who likes the hero second best. Neither is a move."""
    mover = state.flags & MOVER_MASK
    third_player = MOST_PLAYERS - mover - _hero_of(state)  # The three numbers add up to 3.
    without_hero = state.flags & ((1 << HERO_SHIFT) - 1)
    row = frame
    for hero in (mover, third_player):
        row += ROW
        _, spares, free, first_plane, second_plane = state
        key = without_hero | (hero << HERO_SHIFT), spares, free, first_plane, second_plane
        # With the third player as the hero, the value is 1 if they do not win.
        write_option(table, stack, row, key, 0, SAME_SIDE if hero == mover else OTHER_SIDE)
        stack[at(row + RANK)] = 0
    stack[at(frame + LAST_OPTION)] = row


@inline
def _note_claim(stack: Words, last: int, dots: int, spends: bool) -> int:
    """Note a claim in the row after the last, and return that row."""
    row = last + ROW
    stack[at(row + NOTE)] = dots
    stack[at(row + _SPENDS)] = spends
    return row


@inline
def _list_claims(setup: Words, stack: Words, frame: int, state: State) -> int:
    """Note each claim that may be best in a row of its own, and return the last row."""
    mover = state.flags & MOVER_MASK
    anywhere = ANYWHERE + mover * DIRECTIONS
    may_stray = mover == STEEPS and (state.flags & COMPENSATION) != 0
    last = frame
    for direction in range(DIRECTIONS):
        own_pairs = pairs_among(setup, anywhere, direction, state.free)
        pairs = own_pairs | (pairs_among(setup, STRAY, direction, state.free) if may_stray else 0)
        while pairs:
            dot = pairs & -pairs
            pairs ^= dot
            dots = dot | (dot << setup[STEPS + direction])
            last = _note_claim(stack, last, dots, not dot & own_pairs)

    singles = reach_of(setup, state, mover)
    if _goal_of(state) == MARGIN:  # More dots never hurt, so a pair is as good as either of them.
        singles &= ~beside(setup, anywhere, state.free)
    while singles:
        last = _note_claim(stack, last, singles & -singles, False)
        singles &= singles - 1
    return last


@inline
def _make_option(setup: Words, table: Words, stack: Words, row: int, state: State) -> None:
    """Make the claim that is noted in a row, and write its option there."""
    dots, spends = stack[at(row + NOTE)], stack[at(row + _SPENDS)]
    goal, mover = _goal_of(state), state.flags & MOVER_MASK
    next_mover = mover + 1 if mover + 1 < setup[PLAYERS] else 0
    child, banked = after_claim(setup, state, dots)
    flags = (state.flags & ~(MOVER_MASK | WAITED)) | next_mover
    if spends:
        flags ^= COMPENSATION

    # A move looks good if it gains much, and if it comes near many free dots.
    worth = worth_of(setup, dots)
    near = beside(setup, attached_of(mover), dots) & state.free & ~dots
    if setup[BY_WORTH]:
        segments = 0
        newly_reached = near & ~reach_of(setup, state, mover)
        promise = 2 * worth + popcount(near) + 4 * popcount(newly_reached) - 12 * spends
    else:
        segments = segments_added(setup, mover, own_dots(state, mover), dots)
        promise = 2 * worth + 4 * segments + 2 * popcount(near)

    gain, spares, sign = 0, state.spares, OTHER_SIDE
    if goal == MARGIN:
        gain = worth if setup[BY_WORTH] else 2 * segments
        gain += banked if mover == FLATS else -banked
        if not dots:
            flags |= WAITED
    else:  # The move draws one of the segments that are now the mover's.
        spares += (segments - 1) << (SPARE_BITS * mover)
        if goal != PLIES and mover != _hero_of(state) and next_mover != _hero_of(state):
            sign = SAME_SIDE
    key = flags, spares, child.free, child.first_plane, child.second_plane
    write_option(table, stack, row, key, gain, sign)
    stack[at(row + RANK)] = promise if setup[MISERE] else -promise


VARIANT_HOOKS = Hooks(len(_ANY_KEY), _list_options, _static_bound, bytes_per_node=32)
