"""The states of a variant's table, and which of them a position is.

Only the n dots that are free at the table's start are numbered, in board order. A plane is n bits,
one for each of them. A state is

    class   the dots in play << 1 | in SPARES, whether the compensation can still be used
    marks   second plane << n + low | first plane << low | counters

There are three forms, which differ in the planes and in the `low` bits of counters:

    form     when                      the planes say               the counters are
    SPARES   three players, or misère  owners: 1, 2 or 3 in binary  the mover, and each
                                                                    player's spare moves
    OWNERS   a margin                  the same                     none
    REACH    a margin, where both      the dots in play that Flats  the switches
             attach in the same ways   and Steeps can attach to

An owner is forgotten once they can draw nothing from that dot to a free one. In REACH a dot is
worth a half segment for each neighbour, and leaves play with its last free neighbour. If both
players can then attach to it, it is a switch. Equal switches cancel, so one bit for each worth says
whether their number is odd.

A margin's state has values for either player to move, with and without the compensation.
"""

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.games.flats.board import FLATS, STEEPS, Board
from gridsolve.games.flats.variants.graph import Holdings, as_masks, graph_of, holdings_of
from gridsolve.games.flats.view import mirror_maps

MARK_BITS = 63
MOVER_BITS = 2
_MOST_KEY_DOTS = 14


class Form(enum.IntEnum):
    SPARES = 0
    OWNERS = 1
    REACH = 2


class EncodedBoards(NamedTuple):
    """Where some positions are in a table."""

    shards: Words
    classes: Words
    marks: Words
    banked: Words
    """For a margin: half segments, Flats minus Steeps, that the table's value leaves out."""


class _Parts(NamedTuple):
    """The parts of some states before they are mirrored and packed, with an entry for each dot."""

    in_play: Words
    planes: Words
    counters: Words
    banked: Words


class StateSpace:
    """The states of all that follows from `start`. With `scoring`, their values are margins."""

    def __init__(self, start: Board, scoring: bool) -> None:
        self.start = start
        self.players = len(start.dots)
        self._whole_graph = graph_of(start.variant, start.size)
        if not scoring:
            self.form = Form.SPARES
        elif self._whole_graph.is_shared:
            self.form = Form.REACH
        else:
            self.form = Form.OWNERS

        held = holdings_of(self._whole_graph, [start])
        self.dots = np.flatnonzero(held.free[0])
        """The place on the grid of each numbered dot."""
        self.graph = self._whole_graph.among(self.dots)
        self.touching_at_start = held.touching[:, 0, self.dots]
        is_no_hole = held.free[0] + held.owned[:, 0].sum(axis=0)
        self.worth = is_no_hole @ self._whole_graph.attached[0]
        """The half segments that each dot of the grid is worth in REACH."""

        self.switch_worths = np.empty(0, np.int64)
        if self.form is Form.REACH:
            self.switch_worths = np.setdiff1d(self.worth[self.dots], [0])
        self.spare_bits = self._spare_bits(held.spare[:, 0]) if self.form is Form.SPARES else []
        self.spare_shifts = MOVER_BITS + np.cumsum([0, *self.spare_bits])
        """Where each player's counter of spare moves begins, and where the last ends."""
        if self.form is Form.SPARES:
            self.low_bits = int(self.spare_shifts[-1])
        else:
            self.low_bits = len(self.switch_worths)

        self.mirrors = self._mirrors()
        """Where each dot goes, in each mirror that keeps the start. The first is the identity."""
        self.key_dots = self._key_dots()
        """A shard has the states in which the same ones of these are in play."""

    @property
    def mark_bits(self) -> int:
        return 2 * len(self.dots) + self.low_bits

    def may_hold(self, board: Board) -> bool:
        """Return whether `encode` can express a position, as it can all that follow the start."""
        start = self.start
        fixed = sum(start.dots) | start.setup.holes
        if tuple(dots & fixed for dots in board.dots) != start.dots:
            return False
        if board.compensation_left and not start.compensation_left:
            return False
        # A new hole is as good as a forgotten dot, except that it changes its neighbours' worth.
        holes = board.setup.holes if self.form is Form.REACH else board.setup.holes & fixed
        if holes != start.setup.holes:
            return False
        spares = holdings_of(self._whole_graph, [board]).spare[:, 0]
        return all(
            spare < (1 << bits) for spare, bits in zip(spares, self.spare_bits, strict=False)
        )

    def encode(self, boards: Sequence[Board], every_switch: bool = False) -> EncodedBoards:
        """Return the least image of each position, by shard, class and marks.

        With `every_switch`, equal switches count as one and do not cancel.
        """
        held = holdings_of(self._whole_graph, boards)
        by_reach = self.form is Form.REACH
        parts = self._by_reach(held, every_switch) if by_reach else self._by_owners(held, boards)
        usable = np.zeros(len(boards), bool)
        if self.form is Form.SPARES:
            has_stray = ((parts.in_play @ self.graph.stray) * parts.in_play).any(axis=1)
            usable = has_stray & np.array([board.compensation_left for board in boards], bool)

        # From here on, each array has a column for each mirror.
        in_play = self._mirrored_masks(parts.in_play)
        first_plane, second_plane = self._mirrored_masks(parts.planes)
        planes = (second_plane << len(self.dots)) | first_plane
        shards = in_play & self.key_dots
        classes = (in_play << 1) | usable[:, None]
        marks = (planes << self.low_bits) | parts.counters[:, None]
        least = np.arange(len(boards)), np.lexsort((marks, classes, shards), axis=1)[:, 0]
        return EncodedBoards(shards[least], classes[least], marks[least], parts.banked)

    def images(self, masks: Words) -> Words:
        """Return a row for each mask of dots, with its image in each mirror."""
        return self._mirrored_masks((masks[:, None] >> np.arange(len(self.dots))) & 1)

    def _mirrored_masks(self, bits: Words) -> Words:
        """Turn a last axis with a 0 or 1 for each dot into one with a mask for each mirror."""
        masks: Words = bits @ (1 << self.mirrors.T)
        return masks

    def _by_owners(self, held: Holdings, boards: Sequence[Board]) -> _Parts:
        free = held.free[:, self.dots]
        can_attach = (free @ self.graph.attached) > 0
        remembered = held.owned[..., self.dots] * can_attach
        owners = np.tensordot(np.arange(1, self.players + 1), remembered, 1)
        counters = np.zeros(len(boards), np.int64)
        if self.form is Form.SPARES:
            movers = np.array([board.mover for board in boards], np.int64)
            counters = (1 << self.spare_shifts[:-1]) @ held.spare + movers
        banked = 2 * (held.inner[FLATS] - held.inner[STEEPS])
        return _Parts(free, np.array([owners & 1, owners >> 1]), counters, banked)

    def _by_reach(self, held: Holdings, every_switch: bool) -> _Parts:
        free = held.free[:, self.dots]
        worth = self.worth[self.dots]
        reach = (held.touching[..., self.dots] > 0).astype(np.int64)
        in_play = free * ((free @ self.graph.attached[0]) > 0)
        # A lone dot goes to whoever can attach to it. If both can, it cancels here and is a switch.
        flats_lone, steeps_lone = reach * (free - in_play)
        banked = (held.owned[FLATS] - held.owned[STEEPS]) @ self.worth
        banked += (flats_lone - steeps_lone) @ worth
        switch_counts = (flats_lone * steeps_lone) @ (worth[:, None] == self.switch_worths)
        switches = np.minimum(switch_counts, 1) if every_switch else switch_counts & 1
        return _Parts(in_play, reach * in_play, as_masks(switches), banked)

    def _spare_bits(self, at_start: Words) -> list[int]:
        """Return the bits that each player needs to count the most spare moves they can have."""
        # A dot brings its segments to the start's dots and half of its others, and costs at least
        # half a move.
        halves = np.maximum(2 * self.touching_at_start + self.graph.attached.sum(axis=2) - 1, 0)
        return [int(most).bit_length() for most in at_start + halves.sum(axis=1) // 2]

    def _mirrors(self) -> Words:
        """Return the mirrors that keep the free dots, and all that the rules say about each."""

        def facts(order: Words) -> list[Words]:
            worth = self.worth[self.dots[order]]
            return [*self.graph.among(order), self.touching_at_start[:, order], worth]

        unmirrored = facts(np.arange(len(self.dots)))
        orders = []
        for mirror in mirror_maps(self.start.size):
            image = np.array(mirror)[self.dots]
            if set(image) != set(self.dots):
                continue
            order = np.searchsorted(self.dots, image)
            if all(map(np.array_equal, facts(order), unmirrored)):
                orders.append(order)
        return np.array(orders)

    def _key_dots(self) -> int:
        """Choose the key dots. They lie near the corners, where few leave play at once."""
        rows, cols = self.start.size
        row, col = np.divmod(self.dots, cols)
        up = np.minimum(row, rows - 1 - row)
        across = np.minimum(col, cols - 1 - col)
        wanted = self._key_dot_count()
        chosen: set[int] = set()
        for dot in np.lexsort((np.minimum(up, across), up + across)):
            with_images = chosen.union(self.mirrors[:, dot].tolist())
            if len(with_images) > wanted:
                break
            chosen = with_images
        return sum(1 << dot for dot in chosen)

    def _key_dot_count(self) -> int:
        """Return how many key dots to have: one for each dot past those that fill a small shard."""
        if not self.start.variant.attached:
            in_small_shard = 16
        elif self.form is Form.SPARES:
            in_small_shard = 8
        else:
            in_small_shard = 12
        fewest = 4 if len(self.dots) > 8 else 0
        return min(max(len(self.dots) - in_small_shard, fewest), _MOST_KEY_DOTS)
