"""The states of a table, and which of them a position is.

Only the n dots that are free at the table's start are numbered, in board order. A state is

    class   the dots in play << 1 | in SPARES, whether the compensation can still be used
    marks   second plane << n + low | first plane << low | counters

There are three forms, which differ in the planes and in the `low` bits of counters:

    form      when                        the planes say                    the counters are
    SPARES    three players, or misère    owners: 1, 2 or 3 in two bits     the mover, and each player's spare moves
    OWNERS    a margin                    the same                          none
    REACH     a margin, and both players  the dots in play to which Flats,  the switches
              attach in the same ways     and Steeps, can attach

An owner is forgotten once they can draw nothing from that dot to a free one. In REACH a dot is worth a half segment
for each neighbour, and leaves play with its last free neighbour. If both players can then attach to it, it is a
switch. Equal switches cancel, so one bit for each worth says whether their number is odd.

A margin's state has values for either player to move, with and without the compensation.
"""

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.variants.graph import Holdings, as_masks, graph_of, holdings_of
from gridsolve.games.flats.view import mirror_maps

MARK_BITS = 63
MOVER_BITS = 2
_MOST_KEY_DOTS = 14


class Form(enum.IntEnum):
    SPARES = 0
    OWNERS = 1
    REACH = 2


class States(NamedTuple):
    shards: Words
    classes: Words
    marks: Words
    banked: Words
    """For a margin: half segments, Flats minus Steeps, that the table's value leaves out."""


class StateSpace:
    """Of all that follows from `start`."""

    def __init__(self, start: Board, scoring: bool) -> None:
        self.start, self.players = start, len(start.dots)
        self._whole = whole = graph_of(start.variant, start.size)
        self.form = Form.SPARES if not scoring else Form.REACH if whole.is_shared else Form.OWNERS
        held = holdings_of(whole, [start])
        self.dots = dots = np.flatnonzero(held.free[0])
        self.graph = whole.among(dots)
        self.touching_at_start = held.touching[:, 0, dots]
        self.worth = (held.free[0] + held.owned[:, 0].sum(axis=0)) @ whole.attached[0]
        """Of each dot of the grid."""
        self.switch_worths = (
            np.setdiff1d(self.worth[dots], [0]) if self.form is Form.REACH else dots[:0]
        )
        self.spare_bits = self._spare_bits(held.spare[:, 0]) if self.form is Form.SPARES else []
        self.spare_shifts = MOVER_BITS + np.cumsum([0, *self.spare_bits])
        self.low_bits = (
            int(self.spare_shifts[-1]) if self.form is Form.SPARES else len(self.switch_worths)
        )
        self.mirrors = self._mirrors()
        """For each mirror that keeps the start as it is, where each dot goes. The first is the identity."""
        self.key_dots = self._key_dots()

    @property
    def mark_bits(self) -> int:
        return 2 * len(self.dots) + self.low_bits

    def may_hold(self, board: Board) -> bool:
        """Whether `encode` can say this position. One that follows from the start always fits."""
        start = self.start
        fixed = sum(start.dots) | start.setup.holes
        if any(
            dots & fixed != at_start for dots, at_start in zip(board.dots, start.dots, strict=True)
        ):
            return False
        if board.compensation_left > start.compensation_left:
            return False
        # A hole is as good as a forgotten dot, except that it changes what its neighbours are worth.
        if board.setup.holes & (-1 if self.form is Form.REACH else fixed) != start.setup.holes:
            return False
        spares = holdings_of(self._whole, [board]).spare[:, 0]
        return all(spare < 1 << bits for spare, bits in zip(spares, self.spare_bits, strict=False))

    def encode(self, boards: Sequence[Board], every_switch: bool = False) -> States:
        """With `every_switch`, equal switches count as one in place of none."""
        held = holdings_of(self._whole, boards)
        if self.form is Form.REACH:
            in_play, planes, counters, banked = self._by_reach(held, every_switch)
        else:
            in_play, planes, banked = (
                held.free[:, self.dots],
                self._owners(held),
                2 * (held.inner[0] - held.inner[1]),
            )
            counters = np.zeros(len(boards), np.int64)
        if self.form is Form.SPARES:
            counters = (1 << self.spare_shifts[:-1]) @ held.spare + np.array(
                [one.mover for one in boards], np.int64
            )
        left = np.array(
            [board.compensation_left and self.form is Form.SPARES for board in boards], bool
        )
        usable = left & (in_play @ self.graph.stray * in_play).any(axis=1)
        images, first, second = (bits @ (1 << self.mirrors.T) for bits in (in_play, *planes))
        marks = (second << len(self.dots) | first) << self.low_bits | counters[:, None]
        words = images & self.key_dots, images << 1 | usable[:, None], marks
        least = np.lexsort(words[::-1], axis=1)[:, 0]
        shards, classes, marks = (word[np.arange(len(boards)), least] for word in words)
        return States(shards, classes, marks, banked)

    def images(self, masks: Words) -> Words:
        """A row for each set of dots, with its image in each mirror."""
        images: Words = (masks[:, None] >> np.arange(len(self.dots)) & 1) @ (1 << self.mirrors.T)
        return images

    def _owners(self, held: Holdings) -> Words:
        useful = held.owned[..., self.dots] * (held.free[:, self.dots] @ self.graph.attached > 0)
        codes = np.tensordot(np.arange(1, self.players + 1), useful, 1)
        return np.array([codes & 1, codes >> 1])

    def _by_reach(self, held: Holdings, every_switch: bool) -> tuple[Words, Words, Words, Words]:
        free, worth = held.free[:, self.dots], self.worth[self.dots]
        reach = (held.touching[..., self.dots] > 0).astype(np.int64)
        in_play = free * (free @ self.graph.attached[0] > 0)
        flats, steeps = reach * (free - in_play)
        banked = (held.owned[0] - held.owned[1]) @ self.worth + (flats - steeps) @ worth
        switches = flats * steeps @ (worth[:, None] == self.switch_worths)
        return (
            in_play,
            reach * in_play,
            as_masks(np.minimum(switches, 1) if every_switch else switches & 1),
            banked,
        )

    def _spare_bits(self, at_start: Words) -> list[int]:
        # A dot brings its segments to the start's dots and half of its others, and costs at least half a move.
        halves = np.maximum(2 * self.touching_at_start + self.graph.attached.sum(axis=2) - 1, 0)
        return [int(most).bit_length() for most in at_start + halves.sum(axis=1) // 2]

    def _mirrors(self) -> Words:
        def facts(order: Words) -> list[Words]:
            return [
                *self.graph.among(order),
                self.touching_at_start[:, order],
                self.worth[self.dots[order]],
            ]

        images = [np.array(image)[self.dots] for image in mirror_maps(self.start.size)]
        orders = [
            np.searchsorted(self.dots, image) for image in images if set(image) == set(self.dots)
        ]
        return np.array(
            [order for order in orders if all(map(np.array_equal, facts(order), facts(orders[0])))]
        )

    def _key_dots(self) -> int:
        """A shard has the states with the same key dots in play. They lie near the corners, where few go at once."""
        rows, cols = self.start.size
        row, col = np.divmod(self.dots, cols)
        up, across = np.minimum(row, rows - 1 - row), np.minimum(col, cols - 1 - col)
        # Each dot past a few, which would fill one small shard, is a key dot.
        few = 16 if not self.start.variant.attached else 8 if self.form is Form.SPARES else 12
        wanted, chosen = (
            min(max(len(self.dots) - few, 4 * (len(self.dots) > 8)), _MOST_KEY_DOTS),
            set[int](),
        )
        for dot in np.lexsort((np.minimum(up, across), up + across)):
            if len(more := chosen.union(self.mirrors[:, dot].tolist())) > wanted:
                break
            chosen = more
        return sum(1 << dot for dot in chosen)
