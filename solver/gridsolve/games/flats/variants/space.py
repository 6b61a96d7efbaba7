"""A state space as the kernels take it. It is all data, so one compiled kernel serves every variant and grid."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Words
from gridsolve.games.flats.definitions import STEEPS
from gridsolve.games.flats.variants.graph import as_masks
from gridsolve.games.flats.variants.states import MOVER_BITS, Form, StateSpace

SPARES, OWNERS, REACH = map(int, Form)
MOVER = (1 << MOVER_BITS) - 1

# A claim is a move that takes free dots. Its words: those one or two dots, a mask of the players who may make it,
# and whether it spends the compensation.
TAKEN, SIDES, SPENDS = range(3)
# The words for each player and dot: the dots that it may be joined to from their own, and how many of their dots of
# the start are such.
ATTACHED, AT_START = range(2)

_DOT_BYTES = 4


class Space(NamedTuple):
    form: int
    players: int
    misere: bool
    dot_count: int
    low_bits: int
    key_dots: int
    claims: Words
    joins: Words
    reach_at_start: Words
    """For each player, the dots that they can attach to from their dots of the start."""
    worth: Words
    switch_of: Words
    """For each dot, the bit of the counters that it flips as a switch."""
    switch_worths: Words
    spare_shifts: Words
    """Where each player's counter begins, and where the last ends."""
    neighbours: Words
    """For `spread`: what each player may attach to some dots, and last what the compensation may join them to."""
    partners: Words
    """For `spread`: what each player may join to some free dots."""
    dot_mirrors: Words
    """For `spread`."""
    mark_mirrors: Words


def space_of(states: StateSpace, misere: bool) -> Space:
    graph, count, low = states.graph, len(states.dots), states.low_bits
    worth, mirrors = states.worth[states.dots], states.mirrors
    unmoved = np.broadcast_to(np.arange(low), (len(mirrors), low))
    return Space(
        int(states.form),
        states.players,
        misere,
        count,
        low,
        states.key_dots,
        _claims(states),
        np.stack([as_masks(graph.attached), states.touching_at_start], axis=2),
        as_masks(np.minimum(states.touching_at_start, 1)),
        worth,
        as_masks((worth[:, None] == states.switch_worths).astype(np.int64)),
        states.switch_worths,
        states.spare_shifts,
        _by_bytes(as_masks(np.array([*graph.attached, graph.stray])), _DOT_BYTES),
        _by_bytes(as_masks(graph.anywhere), _DOT_BYTES),
        _by_bytes(1 << mirrors, _DOT_BYTES),
        _by_bytes(1 << np.hstack([unmoved, low + mirrors, low + count + mirrors]), 8),
    )


def _claims(states: StateSpace) -> Words:
    graph = states.graph
    sides: dict[tuple[int, bool], list[int]] = defaultdict(list)
    for player in range(states.players):
        for dot in range(len(states.dots)):
            sides[1 << dot, False].append(player)
        for first, second in np.argwhere(np.triu(graph.anywhere[player])).tolist():
            sides[1 << first | 1 << second, False].append(player)
    for first, second in np.argwhere(
        np.triu(graph.stray > graph.anywhere[STEEPS]) * states.start.compensation_left
    ).tolist():
        sides[1 << first | 1 << second, True].append(STEEPS)
    # A state of SPARES knows its mover. The others have a value for each, so each player's claim is another.
    claims = [
        (taken, sum(1 << player for player in group), spends)
        for (taken, spends), players in sides.items()
        for group in ([players] if states.form is Form.SPARES else [[player] for player in players])
    ]
    return np.array(claims, np.int64).reshape(-1, 3)


def _by_bytes(images: Words, length: int) -> Words:
    """From rows with a mask for each bit: for each byte of a word and each value of it, the union of those masks."""
    padded = np.zeros((len(images), 8 * length), np.int64)
    padded[:, : images.shape[1]] = images
    bits_of_byte = np.arange(256)[:, None] >> np.arange(8) & 1
    table: Words = np.bitwise_or.reduce(padded.reshape(-1, length, 1, 8) * bits_of_byte, axis=3)
    return table


@inline
def owned_by(player: int, first_plane: int, second_plane: int) -> int:
    """A dot's two bits are its owner's index plus one. Bits past the dots are for the caller to drop."""
    return (first_plane ^ ((player + 1) & 1) - 1) & (second_plane ^ ((player + 1) >> 1) - 1)


@inline
def spread(table: Words, row: int, dots: int) -> int:
    """The union of what a row of the table gives for each of some dots."""
    union = 0
    for byte in range(_DOT_BYTES):
        union |= table[at(row), byte, at(dots >> 8 * byte & 255)]
    return union


@inline
def mirror_marks(table: Words, mirror: int, marks: int) -> int:
    image = 0
    for byte in range(8):
        image |= table[at(mirror), byte, at(marks >> 8 * byte & 255)]
    return image
