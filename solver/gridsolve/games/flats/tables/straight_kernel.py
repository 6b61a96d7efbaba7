"""Discovers and solves one shard of Straight.

Solving makes every move once to see where it leads, and then takes the moves into one other shard at a time.

Discovery makes few of the moves. They can be played in any order, so every position is reached by one whose last is
the nearest to a dot of our choosing. A shard chooses a key dot that is out of play, since some move lies near that.
Where a parent was discovered by the same worker, its moves are still there, sorted by where they lead.
"""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from gridsolve.compiled.bits import at
from gridsolve.compiled.hashing import build_index
from gridsolve.compiled.jit import kernel
from gridsolve.compiled.readiness import is_compiled
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import (
    KEPT_BY_DISCOVERY,
    Discovery,
    Keys,
    Solution,
    SparseKernel,
    Stored,
    group_keys,
)
from gridsolve.errors import MissingState
from gridsolve.games.flats.tables import straight_moves as moves
from gridsolve.games.flats.tables.grid import bits_of, count, signed, size_of
from gridsolve.games.flats.tables.lanes import (
    empty_values,
    first_rows,
    for_kernels,
    no_moves,
    with_room,
)
from gridsolve.games.flats.tables.states import SWITCH_BITS
from gridsolve.games.flats.tables.straight import Straight
from gridsolve.games.flats.tables.straight_moves import (
    FLATS_WORD,
    MARKS_WORD,
    NOTE,
    SETTLING_STEPS,
    Aim,
    Parents,
)

_RUN_KEYS = 4096
_MOST_KEPT_KEYS = 1 << 18
_NO_MOVES = np.empty(0, np.int32)


class StraightKernel(SparseKernel):
    def __init__(self, codec: Straight) -> None:
        self.codec, self.grid, self.partition = codec, codec.grid, codec.partition
        tables = for_kernels(codec.flat_table), for_kernels(codec.steep_table)
        self.board = moves.Board(self.grid.cols, codec.newer, self.partition.keys, *tables)
        self._within = functools.lru_cache(maxsize=1 << 12)(self.grid.within)
        self._least = functools.lru_cache(maxsize=1 << 16)(self._find_least)
        self._last_moves = functools.cache(self._find_last_moves)
        self._images = functools.lru_cache(maxsize=1 << 8)(self.grid.images)

    @staticmethod
    def is_ready() -> bool:
        return is_compiled(moves.solve_within)

    def discover(self, shard: int, parents: Sequence[Stored]) -> Discovery:
        root_shard, *root = self.codec.root
        entries: Words = np.empty((1 << 15, NOTE + 1), np.int64)
        entries[0], used = (*root, size_of(self.codec.in_play)), int(shard == root_shard)
        slots = build_index(entries, used, len(entries), SWITCH_BITS)

        def add_children(
            aim: Aim, mirrors: int, flats: Words, marks: Words, routed: Array = _NO_MOVES
        ) -> None:
            nonlocal entries, used, slots
            place = 0
            while place < (len(routed) or len(flats)):
                if used + moves.BATCH_ROOM > len(entries):
                    entries = with_room(entries, used, len(entries) + 1)
                    slots = build_index(entries, used, len(entries), SWITCH_BITS)
                found = self.board, slots, entries, used
                place, used = moves.add_children(flats, marks, routed, place, aim, mirrors, *found)

        aims = self._aims(shard)
        for parent in parents:
            kept: Sequence[Array] = parent.remember(KEPT_BY_DISCOVERY, tuple)
            if kept:
                flats, marks, routes, offsets, routed = kept
                for route, image in enumerate(routes.tolist()):
                    if image in aims:
                        add_children(
                            *aims[image], flats, marks, routed[offsets[route] : offsets[route + 1]]
                        )
                continue
            for aim, mirrors in self._approaches(parent.shard, aims):
                add_children(
                    aim,
                    mirrors,
                    *parent.remember("words", functools.partial(_stored_words, parent)),
                )
        levels = np.empty(0, np.int8)
        for in_play in range(entries[:used, NOTE].max(initial=0), 0, -1):
            levels = np.concatenate(
                [levels, entries[len(levels) : used, NOTE]], dtype=np.int8, casting="unsafe"
            )
            if len(level := np.flatnonzero(levels == in_play)):
                add_children(*aims[shard], entries[level, FLATS_WORD], entries[level, MARKS_WORD])

        order = np.argsort(entries[:used, FLATS_WORD])
        flats, marks = entries[order, FLATS_WORD], entries[order, MARKS_WORD]
        _sort_within_classes(flats, marks)
        room = _room_for_moves(flats, marks) if used <= _MOST_KEPT_KEYS else _NO_MOVES
        routes, (offsets, _) = self._route(flats, marks, np.array([0, used]), Aim(), room)
        needs = [need for need in self.partition.shards_of(routes) if need != shard]
        kept = (
            (flats, marks, routes, offsets, room[: offsets[len(routes)]].copy())
            if len(room)
            else ()
        )
        return group_keys(flats, marks), needs, kept

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        # In order of the dots in play, and cut into runs where that changes, each run's children come before it.
        flats, marks = _both_words(keys)
        steeps = marks >> SWITCH_BITS
        levels = count((flats | flats << 1) & (steeps | steeps << self.grid.cols)).astype(np.uint8)
        order = np.argsort(levels, kind="stable")
        bounds = np.union1d(np.cumsum(np.bincount(levels)), np.arange(0, len(order), _RUN_KEYS))
        room = _room_for_moves(flats, marks)
        flats, marks, rows = flats[order], marks[order], first_rows(marks, SWITCH_BITS)
        routes, offsets = self._route(flats, marks, bounds, Aim(best_only=True), room)
        parents = Parents(flats, marks, no_moves(len(order), 2), bounds, room, offsets)

        ways: dict[int, list[tuple[int, int]]] = {}
        for route, image in enumerate(routes.tolist()):
            child, mirrors = self._least(image)
            ways.setdefault(child, []).append((route, mirrors))
        for need in needs:
            for route, mirrors in ways.pop(need.shard, ()):
                index = need.remember("index", functools.partial(self._indexed, need))
                if moves.back_up(parents, 0, len(bounds) - 1, route, mirrors, self.board, *index):
                    raise MissingState
        ((route, mirrors),) = ways.pop(shard, [(len(routes), 1)])
        entries, values = np.empty((len(order), NOTE + 2), np.int64), empty_values(rows[-1])
        entries[:, FLATS_WORD], entries[:, MARKS_WORD] = flats, marks
        if (
            moves.solve_within(
                parents, route, mirrors, self.board, *_index(entries), rows[order], *values
            )
            or ways
        ):
            raise MissingState
        return Solution(list(values))

    def _route(
        self, flats: Words, marks: Words, bounds: Words, aim: Aim, room: Array
    ) -> tuple[Words, Words]:
        """The routes, and the offsets of their moves in `room`. One more route, with no moves, follows the last."""
        routes = np.empty(128, np.int64)
        while True:
            offsets = np.zeros((len(bounds), len(routes) + 2), np.int64)
            found = moves.route(flats, marks, bounds, aim, self.board, routes, room, offsets)
            if 0 <= found < len(routes):
                return routes[:found], offsets
            routes = np.empty(4 * len(routes), np.int64)

    def _find_least(self, image: int) -> tuple[int, int]:
        """The shard of which this is an image, and the mirrors that take it there, as a mask."""
        images = self.partition.images(image)
        shard = min(images)
        return shard, sum(
            [
                1 << mirror
                for mirror, one in zip(self.partition.mirrors, images, strict=True)
                if one == shard
            ]
        )

    def _aims(self, shard: int) -> dict[int, tuple[Aim, int]]:
        """For each image of a shard: the moves that are enough to reach it, and the mirrors that take it home."""
        keys, in_play = self.partition.keys, self.codec.in_play
        gone = (keys.dots & ~shard | self._within(1, keys.corners & ~shard)) & in_play
        choices = [dots for dot in bits_of(gone) for dots in self._last_moves(dot)]
        near = self._images(
            min(choices, key=lambda dots: size_of(dots & in_play & ~shard), default=self.grid.dots)
        )
        united: dict[int, int] = {}
        for mirror, image in zip(self.partition.mirrors, self.partition.images(shard), strict=True):
            united[image] = united.get(image, 0) | near[mirror]
        aims = {}
        for image, dots in united.items():
            (flats, steeps), (no_flats, no_steeps) = map(
                self._touching, (dots, image & keys.dots & ~keys.corners)
            )
            aims[image] = (
                Aim(False, flats & ~no_flats, steeps & ~no_steeps, image),
                self._least(image)[1],
            )
        return aims

    def _find_last_moves(self, dot: int) -> list[int]:
        """Sets of dots. If this dot has left play, some move has taken a dot of each set."""
        grid, beside = self.grid, self._within(1, 1 << dot)
        if not self.codec.is_whole:
            return [self._within(SETTLING_STEPS, 1 << dot)]
        # If nothing beside it is taken, it has all its segments, and its neighbours cannot keep all of theirs.
        neighbours = [
            self._within(1, signed(1 << other))
            for other in bits_of(beside & ~grid.corners & ~(1 << dot))
        ]
        alike = [beside | dots for dots in neighbours if size_of(dots) <= size_of(beside)]
        return alike or [self._within(2, 1 << dot)]

    def _touching(self, dots: int) -> tuple[int, int]:
        return (dots | dots >> 1) & self.grid.flats, (
            dots | dots >> self.grid.cols
        ) & self.grid.steeps

    def _approaches(
        self, parent: int, aims: dict[int, tuple[Aim, int]]
    ) -> Iterator[tuple[Aim, int]]:
        keys = self.partition.keys
        for image, (aim, mirrors) in aims.items():
            if image & parent != image:
                continue
            flats, steeps, going = aim.flats, aim.steeps, []
            for dot in bits_of(parent & ~image & keys.dots):
                dots = self._within(keys.corners >> dot & 1, 1 << dot)
                # Beside a dot that stays in play, a dot is never settled: it must be taken, or lose a crossing.
                held = (
                    dots == 1 << dot and self._within(1, dots) & image & keys.dots & ~keys.corners
                )
                going.append((1 if held else SETTLING_STEPS, dots))
            going += [(SETTLING_STEPS, keys.group)] * bool(parent & ~image & keys.group)
            for steps, dots in going:
                near_flats, near_steeps = self._touching(self._within(steps, dots))
                flats, steeps = flats & near_flats, steeps & near_steeps
            if flats or steeps:
                yield Aim(False, flats, steeps, image), mirrors

    def _indexed(self, stored: Stored) -> tuple[Array, Words]:
        keys = stored.keys()
        flats_first, steeps_first = stored.values(keys)
        return _index(
            moves.entries_of(*_both_words(keys), flats_first, steeps_first, self.codec.newer)
        )


def _both_words(keys: Keys) -> tuple[Words, Words]:
    return np.repeat(keys.classes, np.diff(keys.starts)), keys.marks


def _stored_words(stored: Stored) -> tuple[Words, Words]:
    return _both_words(stored.keys())


def _room_for_moves(flats: Words, marks: Words) -> Array:
    return np.empty(
        int(np.bitwise_count(flats).sum() + np.bitwise_count(marks).sum()) + 1, np.int32
    )


def _index(entries: Words) -> tuple[Array, Words]:
    return build_index(entries, len(entries), len(entries), SWITCH_BITS), entries


@kernel
def _sort_within_classes(flats: Words, marks: Words) -> None:
    """Classes are short, so insertion with shrinking gaps beats a call to a sort for each."""
    start = 0
    for end in range(1, len(flats) + 1):
        if end < len(flats) and flats[end] == flats[start]:
            continue
        gap = end - start
        while gap > 1:
            gap = gap // 3 + 1 if gap > 8 else 1
            for key in range(start + gap, end):
                held, place = marks[at(key)], key
                while place - gap >= start and marks[at(place - gap)] > held:
                    marks[at(place)] = marks[at(place - gap)]
                    place -= gap
                marks[at(place)] = held
        start = end
