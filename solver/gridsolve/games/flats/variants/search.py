"""A depth-first search with a transposition table.

Its stack is in arrays, so it can pause and go on.
"""

from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import highest_bit, popcount
from gridsolve.compiled.hashing import slot_of
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words
from gridsolve.games.flats.variants.nodes import (
    KEY,
    KEY_WORDS,
    LIMIT,
    MARGIN,
    MOVE_MASK,
    MOVER,
    NODE_WORDS,
    PLIES,
    PODIUM,
    Question,
    list_moves,
    make_move,
    settle,
    stuck_between,
)

OPEN = -1
UNBOUNDED = 10_000

# After a node's own words come how many moves are left to try, the last that was tried, and the
# best result so far.
_LEFT, _TRIED, _BEST = range(NODE_WORDS, NODE_WORDS + 3)
# An entry of the transposition table is a whole key, bounds on the cost or twice the winner, and
# the best move.
_LOW, _HIGH, _MOVE = range(KEY_WORDS, KEY_WORDS + 3)
ENTRY_WORDS = KEY_WORDS + 3
_NO_MOVE = -1


class Stack(NamedTuple):
    nodes: Words
    moves: Words

    @classmethod
    def for_dots(cls, dots: int) -> "Stack":
        segments = 4 * dots + 2
        return cls(
            np.zeros((segments, _BEST + 1), np.int64),
            np.zeros((segments, segments + dots), np.int64),
        )


@kernel
def search(
    stack: Stack, depth: int, most_nodes: int, asked: Question, table: Words
) -> tuple[int, int]:
    """Go on from a new node at `depth`, which is 0 to begin.

    Return the root's result: 1 or 0 for whether the cost is within the limit, or for PODIUM the
    winner. After `most_nodes` nodes, return OPEN, with the depth to go on from.
    """
    for _ in range(most_nodes):
        result = _open(stack.nodes[depth], stack.moves[depth], asked, table)
        while result != OPEN:
            if not depth:
                return result, 0
            depth -= 1
            result = _report(stack.nodes[depth], result, asked, table)
        node = stack.nodes[depth]
        node[_TRIED] = _take_best(stack.moves[depth], node[_LEFT])
        node[_LEFT] -= 1
        depth += 1
        make_move(node, node[_TRIED], asked, stack.nodes[depth])
    return OPEN, depth


@inline
def _open(node: Words, moves: Words, asked: Question, table: Words) -> int:
    """Return the result of a new node, or else OPEN, with its moves listed."""
    at_stake = settle(node, asked)
    result = OPEN if asked.goal == MARGIN else _foregone(node, asked)
    if result != OPEN:
        return result
    low, high = (-at_stake, at_stake) if asked.goal == MARGIN else (0, UNBOUNDED)
    favourite = _NO_MOVE
    if low <= node[LIMIT] < high:
        entry = _entry_for(node, table)
        if _holds(table, entry, node):
            if asked.goal == PODIUM:
                return int(table[entry, _LOW])
            low, high, favourite = table[entry, _LOW], table[entry, _HIGH], table[entry, _MOVE]
    if not low <= node[LIMIT] < high:
        return int(high <= node[LIMIT])
    node[_LEFT], node[_BEST] = list_moves(node, favourite, asked, moves), OPEN
    if node[_LEFT]:
        return OPEN
    return int(node[LIMIT] >= 0) if asked.goal == MARGIN else _result_if_stuck(node[MOVER], asked)


@inline
def _foregone(node: Words, asked: Question) -> int:
    """Return the result if the players' counts of moves decide it whatever they play, or OPEN."""
    latest_end, results = UNBOUNDED, 0
    for player in range(asked.players):
        latest_end = min(latest_end, stuck_between(node, player, asked)[1])
    for player in range(asked.players):
        soonest = stuck_between(node, player, asked)[0]
        if soonest <= latest_end:
            result = _result_if_stuck(player, asked)
            if asked.goal == PLIES:
                results |= 1 << (result & (soonest <= node[LIMIT]))
                results |= 1 << (result & (latest_end <= node[LIMIT]))
            else:
                results |= 1 << result
    return OPEN if results & (results - 1) else highest_bit(results)


@inline
def _result_if_stuck(player: int, asked: Question) -> int:
    winner = player if asked.misere else (player + asked.players - 1) % asked.players
    return winner if asked.goal == PODIUM else int(winner == asked.hero)


@inline
def _report(node: Words, result: int, asked: Question, table: Words) -> int:
    """Take in the last move's result. Return the node's own, or OPEN if more must be tried."""
    place = _place(node[MOVER], result, asked)
    if node[_BEST] == OPEN or place < _place(node[MOVER], node[_BEST], asked):
        node[_BEST] = result
    if place and node[_LEFT]:
        return OPEN
    entry = _entry_for(node, table)
    if not _holds(table, entry, node):
        for word in range(KEY_WORDS):
            table[entry, word] = node[KEY + word]
        table[entry, _LOW] = -UNBOUNDED
        table[entry, _HIGH] = UNBOUNDED
        table[entry, _MOVE] = _NO_MOVE
    if asked.goal == PODIUM:
        table[entry, _LOW] = table[entry, _HIGH] = node[_BEST]
    elif node[_BEST]:
        table[entry, _HIGH] = node[LIMIT]
    else:
        table[entry, _LOW] = node[LIMIT] + 1
    if not place:
        table[entry, _MOVE] = node[_TRIED]
    return int(node[_BEST])


@inline
def _place(mover: int, result: int, asked: Question) -> int:
    """Return how the mover ranks a result, from 0 for the best."""
    if asked.goal != PODIUM:
        return int(result != (mover == asked.hero))
    return (asked.players + (mover - result if asked.misere else result - mover)) % asked.players


@inline
def _take_best(moves: Words, count: int) -> int:
    """Remove the most promising of the first `count` moves, and return it."""
    best = 0
    for index in range(1, count):
        if moves[index] > moves[best]:
            best = index
    move, moves[best] = moves[best], moves[count - 1]
    return int(move & MOVE_MASK)


@inline
def _entry_for(node: Words, table: Words) -> int:
    """Return which of a node's two entries holds it, or else the one with fewer free dots."""
    mixed = 0
    for word in range(KEY_WORDS):
        mixed = slot_of(mixed + node[KEY + word], 0)
    entry = slot_of(mixed, 64 - highest_bit(len(table)))
    if _holds(table, entry, node):
        return entry
    is_lesser = popcount(table[entry ^ 1, 1]) < popcount(table[entry, 1])
    return entry ^ 1 if is_lesser or _holds(table, entry ^ 1, node) else entry


@inline
def _holds(table: Words, entry: int, node: Words) -> bool:
    difference = 0
    for word in range(KEY_WORDS):
        difference |= table[entry, word] ^ node[KEY + word]
    return difference == 0
