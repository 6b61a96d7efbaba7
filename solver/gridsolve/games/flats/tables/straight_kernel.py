"""Discovers and solves one shard of Straight.

Solving makes every move once to see where it leads, and then takes the moves into one other shard
at a time. Discovery makes only the few moves that `straight_entrances` chooses. Where a parent was
discovered by the same worker, its moves are still there, sorted by where they lead.

This is the part in Python. `straight_moves` does the work, and defines routes, runs and entries.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from gridsolve.compiled.hashing import build_index
from gridsolve.compiled.readiness import is_compiled
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import (
    KEPT_BY_DISCOVERY,
    Discovery,
    Keys,
    Solution,
    SparseKernel,
    Stored,
    class_of_each_key,
    group_keys,
)
from gridsolve.errors import MissingState
from gridsolve.games.flats.scaffold.blocks import with_room
from gridsolve.games.flats.scaffold.byte_tables import for_kernels
from gridsolve.games.flats.tables.grid import bit_count, bit_counts
from gridsolve.games.flats.tables.lanes import empty_values, first_rows, no_moves
from gridsolve.games.flats.tables.states import SWITCH_BITS
from gridsolve.games.flats.tables.straight import StraightCodec
from gridsolve.games.flats.tables.straight_batches import BATCH_ROOM, Geometry, MoveFilter
from gridsolve.games.flats.tables.straight_entrances import Entrance, Entrances
from gridsolve.games.flats.tables.straight_moves import (
    FLATS_WORD,
    LEVEL_WORD,
    MARKS_WORD,
    WORTH_WORDS,
    Parents,
    add_children,
    back_up,
    entries_of,
    find_routes,
    solve_within,
    sort_within_classes,
)

_MOST_KEYS_IN_RUN = 4096
_MOST_KEPT_KEYS = 1 << 18
"""The moves of a shard with more keys are not kept for its children's discovery."""
_NO_MOVES = np.empty(0, np.int32)
_ONLY_IDENTITY = 1


class StraightKernel(SparseKernel):
    def __init__(self, codec: StraightCodec) -> None:
        self.codec = codec
        self.entrances = Entrances(codec)
        self.geometry = Geometry(
            cols=codec.grid.cols,
            extra_shapes_mask=codec.extra_shapes_mask,
            guess_mask=codec.guess_mask,
            keys=codec.partition.keys,
            flat_table=for_kernels(codec.flat_table),
            steep_table=for_kernels(codec.steep_table),
        )

    @staticmethod
    def is_ready() -> bool:
        """Return whether this kernel can run without waiting to be compiled."""
        return is_compiled(solve_within)

    def discover(self, shard: int, parents: Sequence[Stored]) -> Discovery:
        root_shard, root_flats, root_marks = self.codec.root
        root = None
        if shard == root_shard:
            root = root_flats, root_marks, bit_count(self.codec.in_play)
        found = _FoundKeys(self.geometry, root)
        entrances = self.entrances.into(shard)
        for parent in parents:
            self._add_from_parent(found, parent, entrances)
        found.add_descendants(entrances[shard])
        flats, marks = found.sorted_keys()

        moves = _room_for_moves(flats, marks) if len(flats) <= _MOST_KEPT_KEYS else _NO_MOVES
        one_run = np.array([0, len(flats)])
        routes, (offsets, _) = self._route(flats, marks, one_run, MoveFilter(), moves)
        needs = [need for need in self.codec.partition.shards_of(routes) if need != shard]
        kept: Sequence[Array] = ()
        if len(moves):
            kept = flats, marks, routes, offsets, moves[: offsets[len(routes)]].copy()
        return group_keys(flats, marks), needs, kept

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        flats = class_of_each_key(keys)
        order, bounds = self._runs(flats, keys.marks)
        flats = flats[order]
        marks = keys.marks[order]
        moves = _room_for_moves(flats, marks)
        routes, offsets = self._route(flats, marks, bounds, MoveFilter(best_only=True), moves)
        parents = Parents(flats, marks, no_moves(len(flats), 2), bounds, moves, offsets)

        routes_into: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for route, image in enumerate(routes.tolist()):
            child, mirrors = self.entrances.shard_of(image)
            routes_into[child].append((route, mirrors))
        for need in needs:
            for route, mirrors in routes_into.pop(need.shard, ()):
                slots, entries = need.remember("index", partial(self._indexed, need))
                runs = len(bounds) - 1
                if back_up(parents, 0, runs, route, mirrors, self.geometry, slots, entries):
                    raise MissingState

        # If no move stays in the shard, the empty route that follows the last will do.
        ((route, mirrors),) = routes_into.pop(shard, [(len(routes), _ONLY_IDENTITY)])
        if routes_into:
            raise MissingState
        entries = np.empty((len(flats), WORTH_WORDS + 2), np.int64)
        entries[:, FLATS_WORD] = flats
        entries[:, MARKS_WORD] = marks
        slots = _index(entries, len(entries))
        rows = first_rows(keys.marks, SWITCH_BITS)
        values = empty_values(rows[-1])
        if solve_within(
            parents, route, mirrors, self.geometry, slots, entries, rows[order], *values
        ):
            raise MissingState
        return Solution(list(values))

    def _add_from_parent(
        self, found: "_FoundKeys", parent: Stored, entrances: dict[int, Entrance]
    ) -> None:
        """Add the keys that a parent's moves lead to, by its routed moves if they were kept."""
        kept: Sequence[Array] = parent.remember(KEPT_BY_DISCOVERY, tuple)
        if not kept:
            for entrance in self.entrances.from_parent(parent.shard, entrances):
                flats, marks = parent.remember("words", partial(_flats_and_marks, parent))
                found.add_children(entrance, flats, marks)
            return
        flats, marks, routes, offsets, moves = kept
        for route, image in enumerate(routes.tolist()):
            if image in entrances:
                routed = moves[offsets[route] : offsets[route + 1]]
                found.add_children(entrances[image], flats, marks, routed)

    def _runs(self, flats: Words, marks: Words) -> tuple[Words, Words]:
        """Return the order in which to solve some keys, and the bounds of the runs in that order.

        The keys go by their dots in play, and a run ends wherever that number changes. So the
        children of a run all come before it.
        """
        steeps = marks >> SWITCH_BITS
        in_play = (flats | (flats << 1)) & (steeps | (steeps << self.geometry.cols))
        levels = bit_counts(in_play).astype(np.uint8)
        level_ends = np.cumsum(np.bincount(levels))
        bounds = np.union1d(level_ends, np.arange(0, len(levels), _MOST_KEYS_IN_RUN))
        return np.argsort(levels, kind="stable"), bounds

    def _route(
        self, flats: Words, marks: Words, bounds: Words, wanted: MoveFilter, moves: Array
    ) -> tuple[Words, Words]:
        """Sort the keys' moves into `moves`, and return their routes and offsets.

        The offsets have one more route, with no moves, after the last.
        """
        routes = np.empty(128, np.int64)
        while True:
            offsets = np.zeros((len(bounds), len(routes) + 2), np.int64)
            count = find_routes(flats, marks, bounds, wanted, self.geometry, routes, moves, offsets)
            if 0 <= count < len(routes):
                return routes[:count], offsets
            routes = np.empty(4 * len(routes), np.int64)

    def _indexed(self, solved: Stored) -> tuple[Array, Words]:
        """Return the slots and the entries of a solved shard."""
        keys = solved.keys()
        flats_first, steeps_first = solved.values(keys)
        flats = class_of_each_key(keys)
        entries = entries_of(flats, keys.marks, flats_first, steeps_first, self.codec.guess_mask)
        return _index(entries, len(entries)), entries


class _FoundKeys:
    """The entries of the keys of a shard that have been found so far, with their index."""

    def __init__(self, geometry: Geometry, root: tuple[int, int, int] | None) -> None:
        self._geometry = geometry
        self._entries: Words = np.empty((1 << 15, LEVEL_WORD + 1), np.int64)
        self._used = 0
        if root is not None:
            self._entries[0] = root
            self._used = 1
        self._slots = _index(self._entries, self._used)

    def add_children(
        self, entrance: Entrance, flats: Words, marks: Words, routed: Array = _NO_MOVES
    ) -> None:
        """Add what some keys lead to by an entrance, trying only the `routed` moves if given."""
        place = 0
        while place < (len(routed) or len(flats)):
            if self._used + BATCH_ROOM > len(self._entries):
                self._entries = with_room(self._entries, self._used, len(self._entries) + 1)
                self._slots = _index(self._entries, self._used)
            place, self._used = add_children(
                flats,
                marks,
                routed,
                place,
                entrance.moves,
                entrance.mirrors,
                self._geometry,
                self._slots,
                self._entries,
                self._used,
            )

    def add_descendants(self, entrance: Entrance) -> None:
        """Add all that follows by moves that stay in the shard.

        This goes from the most dots in play to the fewest, so that a key has all its sizes of
        switch before its own moves are made.
        """
        levels = np.empty(0, np.int8)  # A compact copy, which is quicker to scan than the entries.
        for level in range(self._entries[: self._used, LEVEL_WORD].max(initial=0), 0, -1):
            new_levels = self._entries[len(levels) : self._used, LEVEL_WORD]
            levels = np.concatenate([levels, new_levels], dtype=np.int8, casting="unsafe")
            keys = np.flatnonzero(levels == level)
            if len(keys):
                flats = self._entries[keys, FLATS_WORD]
                marks = self._entries[keys, MARKS_WORD]
                self.add_children(entrance, flats, marks)

    def sorted_keys(self) -> tuple[Words, Words]:
        """Return the flats and the marks of every key, in order."""
        order = np.argsort(self._entries[: self._used, FLATS_WORD])
        flats = self._entries[order, FLATS_WORD]
        marks = self._entries[order, MARKS_WORD]
        sort_within_classes(flats, marks)
        return flats, marks


def _flats_and_marks(stored: Stored) -> tuple[Words, Words]:
    keys = stored.keys()
    return class_of_each_key(keys), keys.marks


def _room_for_moves(flats: Words, marks: Words) -> Array:
    """Return an array with room for a move for every contested segment of some keys."""
    most = int(np.bitwise_count(flats).sum() + np.bitwise_count(marks).sum())
    return np.empty(most + 1, np.int32)


def _index(entries: Words, used: int) -> Array:
    """Return slots for the entries in use, with room for all the others."""
    return build_index(entries, used, len(entries), SWITCH_BITS)
