"""Flats and Steeps as the engine sees it."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.size import Size
from gridsolve.errors import BadInput
from gridsolve.games.base import Array, Estimate, Game, Kernel, Layout, Read, Spec, Values, Words, refuse_first
from gridsolve.games.flats import drawing, literal
from gridsolve.games.flats.board import PLAYERS, STEEPS, Board
from gridsolve.games.flats.replay import replay
from gridsolve.games.flats.tables import costs
from gridsolve.games.flats.tables.articulated import Articulated
from gridsolve.games.flats.tables.encoding import SWITCH_BITS, Encoding
from gridsolve.games.flats.tables.partition import MIRRORS, Partition, bits_of, permute
from gridsolve.games.flats.tables.straight import Straight
from gridsolve.games.notation import pair_names

MOST_SEARCH_DOTS = 64


class FlatsAndSteeps(Game[Board]):
    players = PLAYERS
    layout = Layout(1, 1, (("flats_to_move", "i1"), ("steeps_to_move", "i1")), 2, SWITCH_BITS)

    def __init__(self, name: str, size: Size, beyond_limits: bool = False) -> None:
        self.spec, self.size, self.title = Spec(name, str(size)), size, f"{name.title()} Flats and Steeps"
        self.start = Board(size, name == "articulated")
        self._encoding = Articulated if self.start.articulated else Straight
        self.has_table = size.cells <= self._encoding.most_dots
        limits = f"{name.title()} has tables up to {self._encoding.most_dots} dots and search up to {MOST_SEARCH_DOTS}"
        if size.cells > MOST_SEARCH_DOTS:
            raise BadInput(f"{size} has {size.cells:,} dots. {limits}.")
        if not self.has_table and not beyond_limits:
            raise BadInput(f"{size} has {size.cells} dots. {limits}: try `gridsolve prove {name} {size}`.")

    @cached_property
    def encoding(self) -> Encoding:
        return self._encoding(self.size)

    def parse(self, text: str, first: str | None = None) -> Board:
        refuse_first(self, first)
        return self.start.play(text)

    def format(self, position: Board) -> str:
        return str(position)

    def moves(self, position: Board) -> list[tuple[str, Board]]:
        names = pair_names(self.size)
        return [(names[segment], position.after(segment)) for segment in position.legal_segments()]

    def draw(self, position: Board) -> str:
        return drawing.draw(position)

    def to_move(self, position: Board) -> str:
        return PLAYERS[position.mover]

    def assess(self, positions: Sequence[Board], read: Read) -> Values:
        facts = [(*board.dots, board.compensation_left, board.mover) for board in positions]
        return self._assess(np.array(facts, np.int64).reshape(-1, 4).T, read)

    def assess_texts(self, texts: Sequence[str], read: Read) -> Values:
        facts, doubtful = replay(self.start, texts)
        for index in np.flatnonzero(doubtful).tolist():
            board = self.parse_numbered(index, texts[index])
            facts[:, index] = *board.dots, board.compensation_left, board.mover
        return self._assess(facts, read)

    def _assess(self, facts: Words, read: Read) -> Values:
        flats_dots, steeps_dots, compensation, mover = facts
        # In parts that fit the cache, since each has all its mirror images on the way.
        parts = [slice(start, start + 8192) for start in range(0, max(len(mover), 1), 8192)]
        encoded = [self.encoding.encode(flats_dots[part], steeps_dots[part], compensation[part]) for part in parts]
        shards, classes, marks, banked, transposed = (np.concatenate(words) for words in zip(*encoded, strict=True))
        flats_first, steeps_first = read(shards, classes, marks)
        stored = np.where((mover == STEEPS) != transposed, steeps_first, flats_first)
        margin = (banked + np.where(transposed, -stored, stored)) // 2
        return Values((margin > 0) != (mover == STEEPS), margin=margin)

    def identity(self, position: Board) -> object:
        return (frozenset(position.segments[::2]), frozenset(position.segments[1::2]), position.compensation_left)

    def mirror_id(self, position: Board) -> str:
        least = min(
            [sorted(image[segment] for segment in position.segments[side::2]) for side in (0, 1)]
            for image in self._mirrored_segments
        )
        return hashlib.blake2b(repr((least, position.compensation_left)).encode(), digest_size=12).hexdigest()

    @cached_property
    def _mirrored_segments(self) -> list[dict[tuple[int, int], list[int]]]:
        grid = Partition(self.size)
        return [
            {segment: sorted(grid.mirror_dot(mirror, end) for end in segment) for segment in pair_names(self.size)}
            for mirror in MIRRORS
        ]

    def features(self, position: Board) -> dict[str, Any]:
        dots = [0] * self.size.cells
        for owner, mask in zip((1, -1), position.dots, strict=True):
            for dot in bits_of(mask):
                dots[dot] = owner
        owners = {segment: -1 if turn % 2 else 1 for turn, segment in enumerate(position.segments)}
        segments = [owners.get(segment, 0) for segment in pair_names(self.size)]
        return {"dots": dots, "segments": segments, "compensation_left": position.compensation_left}

    def literal_margin(self, position: Board) -> int | None:
        return literal.late_margin(position)

    def first_shards(self) -> list[int]:
        nothing = np.zeros(1, np.int64)
        return [int(self.encoding.encode(nothing, nothing, nothing + 1).shards[0])]

    def layer(self, shard: int) -> int:
        return self.encoding.grid.layer(shard)

    def rank(self, shard: int) -> int:
        return -shard

    def may_lead(self, parents: Words, children: Words) -> NDArray[np.bool_]:
        table = self.encoding.grid.dot_table
        if len(parents) == 1:
            return np.asarray((children & ~permute(table, parents) == 0).any(axis=0))
        return np.asarray((permute(table, children) & ~parents == 0).any(axis=0))

    def kernel(self) -> Kernel:
        return self.encoding.kernel()

    def estimate(self) -> Estimate:
        return costs.estimate(self._encoding.grid_of(self.size), self.start.articulated)

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        return self.encoding.name_keys(classes, marks)

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return self.encoding.pack_keys(columns)
