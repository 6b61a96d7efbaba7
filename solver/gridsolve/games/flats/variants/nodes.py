"""The positions of the search: who owns which dots of up to 64, and each player's spare moves.

It shares only the graph with the tables, so each checks the other.
"""

from typing import NamedTuple

from gridsolve.compiled.bits import lowest_bit, popcount
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Words
from gridsolve.games.flats.definitions import FLATS, SLOPES, STEEPS

# What a search asks of each node. All but PODIUM ask whether a cost is at most a limit. The hero
# is the player who wants that cost low.
MARGIN = 0
"""The half segments still to come, Flats minus Steeps. Steeps is the hero."""
PLIES = 1
"""The moves until the hero has won."""
FORCE = 2
"""Nothing if the hero wins, against all the others."""
PODIUM = 3
"""Who wins, if each player wants the best place."""

# The words of a node. OWNED and SPARE begin one for each player, and KEY begins those that name
# it in the transposition table.
FREE, MOVER, COMPENSATION, WAITED, LIMIT, OWNED, SPARE, KEY = 0, 1, 2, 3, 4, 5, 8, 11
KEY_WORDS = 5
NODE_WORDS = KEY + KEY_WORDS

# A move is  promise << 14 | flags | its second dot << 6 | its first.  A single dot is named twice.
_SPENDS, _QUIET = 1 << 12, 1 << 13
MOVE_MASK = (1 << 14) - 1
_FIRST_OF_ALL = 1 << 20


class Question(NamedTuple):
    goal: int
    hero: int
    players: int
    misere: bool
    by_worth: bool
    """Whether a margin is counted by what each dot is worth, in place of by segments."""
    holes: int
    attached: Words
    """For each player and dot, the dots that they may join it to from a dot of their own."""
    anywhere: Words
    stray: Words
    neighbours: Words
    """For each dot, those that anyone may join it to."""
    worth: Words
    """Of each dot. Without `by_worth`, the most that it can bring."""


@inline
def settle(node: Words, asked: Question) -> int:
    """Bank what is no longer contested, write the node's key, and return what is still at stake."""
    first_plane = second_plane = at_stake = 0
    left = node[FREE]
    while left:
        dot = lowest_bit(left)
        left &= left - 1
        flats = node[OWNED + FLATS] & asked.attached[FLATS, dot]
        steeps = node[OWNED + STEEPS] & asked.attached[STEEPS, dot]
        slopes = node[OWNED + SLOPES] & asked.attached[SLOPES, dot] if asked.players > SLOPES else 0
        is_lone = not node[FREE] & asked.neighbours[dot]
        if is_lone and not (flats and steeps if asked.by_worth else flats | steeps | slopes):
            node[FREE] ^= 1 << dot
            node[LIMIT] -= asked.worth[dot] * ((flats != 0) - (steeps != 0))
            continue
        if asked.by_worth:  # then it matters only who can attach to the dot, and not from where
            flats, steeps = (flats != 0) << dot, (steeps != 0) << dot
        first_plane, second_plane = first_plane | flats | slopes, second_plane | steeps | slopes
        at_stake += asked.worth[dot]
    rest = 1 << 2 | asked.goal
    for small in (
        asked.hero,
        node[MOVER],
        node[COMPENSATION],
        node[SPARE],
        node[SPARE + 1],
        node[SPARE + 2],
    ):
        rest = rest << 8 | small
    node[KEY], node[KEY + 1], node[KEY + 2] = rest, node[FREE], asked.holes
    node[KEY + 3], node[KEY + 4] = first_plane, second_plane
    return at_stake


@inline
def stuck_between(node: Words, player: int, asked: Question) -> tuple[int, int]:
    """Return the fewest and the most plies until a player is stuck, if nobody else is before."""
    halves, left = 0, node[FREE]
    while left:
        joined = asked.attached[player, lowest_bit(left)]
        left &= left - 1
        halves += popcount(joined & node[FREE]) + 2 * popcount(joined & node[OWNED + player])
    soonest = (
        asked.players * node[SPARE + player]
        + (asked.players + player - node[MOVER]) % asked.players
    )
    return soonest, soonest + asked.players * (halves >> 1)


@inline
def list_moves(node: Words, favourite: int, asked: Question, moves: Words) -> int:
    """Write the moves that may be best, the most promising greatest, and return their number."""
    mover, free = node[MOVER], node[FREE]
    own, count, left = node[OWNED + mover], 0, free
    while left:
        dot = lowest_bit(left)
        left &= left - 1
        pairs = asked.anywhere[mover, dot]
        # For a margin more dots never hurt, so a pair is at least as good as either of its dots.
        if own & asked.attached[mover, dot] and not (asked.goal == MARGIN and pairs & free):
            moves[count] = dot << 6 | dot
            count += 1
        partners = left & (pairs | asked.stray[dot] * (node[COMPENSATION] and mover == STEEPS))
        while partners:
            partner = lowest_bit(partners)
            partners &= partners - 1
            moves[count] = partner << 6 | dot | _SPENDS * (not pairs >> partner & 1)
            count += 1
    for index in range(count):
        promise = _promise(node, moves[index], asked)
        moves[index] |= (-promise if asked.misere else promise) << 14
    if node[SPARE + mover] or (asked.goal == MARGIN and not count and not node[WAITED]):
        moves[count] = _QUIET
        count += 1
    for index in range(count):
        if moves[index] & MOVE_MASK == favourite:
            moves[index] = _FIRST_OF_ALL << 14 | favourite
    return count


@inline
def _promise(node: Words, move: int, asked: Question) -> int:
    """Score a move by how much it gains, and by how many free dots it comes near."""
    first, second, mover = move & 63, move >> 6 & 63, node[MOVER]
    near = (asked.attached[mover, first] | asked.attached[mover, second]) & node[FREE]
    gain = asked.worth[first] + asked.worth[second] * (first != second)
    if not asked.by_worth:
        return int(gain + 4 * _new_segments(node, move, asked) + 2 * popcount(near))
    near &= ~(1 << first | 1 << second)
    return int(
        2 * gain
        + popcount(near)
        + 4 * popcount(near & ~node[KEY + 3 + mover])
        - 12 * (move & _SPENDS != 0)
    )


@inline
def _new_segments(node: Words, move: int, asked: Question) -> int:
    """Return how many segments a move adds between the mover's own dots, itself included."""
    first, second, mover = move & 63, move >> 6 & 63, node[MOVER]
    segments = popcount(node[OWNED + mover] & asked.attached[mover, first])
    if first == second:
        return segments
    return segments + 1 + popcount(node[OWNED + mover] & asked.attached[mover, second])


@inline
def make_move(node: Words, move: int, asked: Question, child: Words) -> None:
    """Write the node after a move into `child`, with its limit moved by what the move costs."""
    for word in range(KEY):
        child[word] = node[word]
    first, second, mover = move & 63, move >> 6 & 63, node[MOVER]
    child[MOVER], child[WAITED] = (mover + 1) % asked.players, move & _QUIET
    segments = 0
    if not move & _QUIET:
        segments = _new_segments(node, move, asked)
        child[OWNED + mover] |= 1 << first | 1 << second
        child[FREE] &= ~child[OWNED + mover]
        child[COMPENSATION] &= not move & _SPENDS
    if asked.goal != MARGIN:
        child[SPARE + mover] += segments - 1
        child[LIMIT] -= asked.goal == PLIES
    elif segments:
        gain = (
            asked.worth[first] + asked.worth[second] * (first != second)
            if asked.by_worth
            else 2 * segments
        )
        child[LIMIT] -= gain if mover == FLATS else -gain
