"""A state space as the kernels take it.

It is all data, so one compiled kernel serves every variant and grid.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Words
from gridsolve.games.flats.definitions import STEEPS
from gridsolve.games.flats.scaffold.byte_tables import byte_table, for_kernels
from gridsolve.games.flats.scaffold.lookups import byte_lookup
from gridsolve.games.flats.variants.graph import as_masks
from gridsolve.games.flats.variants.states import MOVER_BITS, Form, StateSpace

SPARES, OWNERS, REACH = map(int, Form)
MOVER = (1 << MOVER_BITS) - 1

# The words of a claim: the one or two free dots that it takes, a mask of the players who may make
# it, and whether it spends the compensation.
TAKEN, SIDES, SPENDS = range(3)
# The words of `joins`, for each player and dot: a mask of the numbered dots from which they could
# attach it, and how many of their dots of the start they can attach it from.
ATTACHED, AT_START = range(2)

_DOT_BYTES = 4
"""Two planes fit the marks, so a mask of dots fits half a word."""
_look_up_dot_bytes = byte_lookup(_DOT_BYTES)


class PackedSpace(NamedTuple):
    """A `StateSpace` as plain numbers and arrays."""

    form: int
    players: int
    misere: bool
    dot_count: int
    low_bits: int
    key_dots: int
    mirror_count: int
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
    """A byte table with a row for what each player may attach to some dots, and a last row for what
    the compensation may join them to."""
    partners: Words
    """A byte table with a row for what each player may join to some free dots."""
    dot_mirrors: Words
    """A byte table that mirrors a mask of dots."""
    mark_mirrors: Words
    """A byte table that mirrors marks."""


def pack_space(states: StateSpace, misere: bool) -> PackedSpace:
    graph = states.graph
    mirrors = states.mirrors
    dot_count = len(states.dots)
    low_bits = states.low_bits
    worth = states.worth[states.dots]
    # A mirror leaves the counters where they are, and moves the dots of both planes.
    counter_places = np.broadcast_to(np.arange(low_bits), (len(mirrors), low_bits))
    mark_places = np.hstack([counter_places, low_bits + mirrors, low_bits + dot_count + mirrors])
    return PackedSpace(
        form=int(states.form),
        players=states.players,
        misere=misere,
        dot_count=dot_count,
        low_bits=low_bits,
        key_dots=states.key_dots,
        mirror_count=len(mirrors),
        claims=_claims(states),
        joins=np.stack([as_masks(graph.attached), states.touching_at_start], axis=2),
        reach_at_start=as_masks(np.minimum(states.touching_at_start, 1)),
        worth=worth,
        switch_of=as_masks((worth[:, None] == states.switch_worths).astype(np.int64)),
        switch_worths=states.switch_worths,
        spare_shifts=states.spare_shifts,
        neighbours=_dot_table(as_masks(np.array([*graph.attached, graph.stray]))),
        partners=_dot_table(as_masks(graph.anywhere)),
        dot_mirrors=_dot_table(1 << mirrors),
        mark_mirrors=for_kernels(byte_table(1 << mark_places)),
    )


def _dot_table(images: Words) -> Words:
    return for_kernels(byte_table(images, _DOT_BYTES))


def _claims(states: StateSpace) -> Words:
    """Return a row for every claim that any state could allow."""
    graph = states.graph
    players_of: dict[tuple[int, bool], list[int]] = defaultdict(list)
    for player in range(states.players):
        single_dots = [1 << dot for dot in range(len(states.dots))]
        for taken in single_dots + _pairs(graph.anywhere[player]):
            players_of[taken, False].append(player)
    if states.start.compensation_left:
        for taken in _pairs(graph.stray > graph.anywhere[STEEPS]):
            players_of[taken, True].append(STEEPS)

    # A state of SPARES knows its mover, so one claim serves all its players. The other forms have a
    # value for each mover, so there each player has a claim of their own.
    claims = []
    for (taken, spends), players in players_of.items():
        sides = [1 << player for player in players]
        if states.form is Form.SPARES:
            sides = [sum(sides)]
        claims += [(taken, mask, spends) for mask in sides]
    return np.array(claims, np.int64).reshape(-1, 3)


def _pairs(adjacency: Words) -> list[int]:
    """Return the mask of every two dots that a matrix joins."""
    edges = np.argwhere(np.triu(adjacency)).tolist()
    return [(1 << first) | (1 << second) for first, second in edges]


@inline
def owned_by(player: int, first_plane: int, second_plane: int) -> int:
    """Return a player's dots. Bits past the dots are for the caller to drop."""
    # A dot's two bits are its owner's index plus one. Where a bit must be 0, its plane is inverted.
    owner = player + 1
    invert_first = (owner & 1) - 1
    invert_second = (owner >> 1) - 1
    return (first_plane ^ invert_first) & (second_plane ^ invert_second)


@inline
def look_up_dots(table: Words, row: int, dots: int) -> int:
    """Return the union of what a row of a byte table gives for each of some dots."""
    return _look_up_dot_bytes(table, row * _DOT_BYTES, dots)
