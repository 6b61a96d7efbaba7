"""A table to a depth as the kernel of search/depth.py sees it.

It stores one number for each state, since a state's depth fixes the player to move: the margin, or
in misère play the plies.
"""

from collections.abc import Sequence

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.kinds import LOSS, WIN
from gridsolve.games.flats.appraising import Appraiser
from gridsolve.games.flats.depth.keys import DepthKeys
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.search.appraisals import Appraisal
from gridsolve.search.depth import DEPTH_SHIFT, Addresses, Layers


class FlatsLayers(Layers):
    def __init__(self, rules: FlatsRules, keys: DepthKeys) -> None:
        self.kind = rules.kind
        self.depth = keys.depth
        self._rules = rules
        self._keys = keys
        if rules.misere:
            self.column = "plies", "<i2"
        elif rules.is_special:
            self.column = "margin", "i1"
        else:  # With slopes, a margin may pass 127.
            self.column = "margin", "<i2"

    def starts(self) -> Addresses:
        return self._keys.of_boards(0, [self._keys.start])

    def moves(self, shard: int, classes: Words, marks: Words) -> tuple[Words, Addresses]:
        positions = self._keys.positions(shard, classes, marks)
        return self._keys.of_children(shard >> DEPTH_SHIFT, positions)

    def movers(self, shard: int, classes: Words, marks: Words) -> list[int]:
        return [self._keys.moves.mover(shard >> DEPTH_SHIFT)] * len(marks)

    def appraisals(self, shard: int, classes: Words, marks: Words) -> list[Appraisal]:
        keys, depth = self._keys, shard >> DEPTH_SHIFT
        mover, drawn = keys.moves.mover(depth), keys.moves.drawn(depth)
        appraiser = Appraiser(self._rules, by_own_hooks=self._rules.is_special)
        columns = (column.tolist() for column in keys.positions(shard, classes, marks))
        return [
            appraiser.of_dots(keys.start, (flats, steeps), compensation, mover, drawn)
            for flats, steeps, compensation in zip(*columns, strict=True)
        ]

    def values_of(self, stored: Sequence[Array]) -> Words:
        return self.values_with_par(stored, self._keys.start.winning_margin)

    def values_with_par(self, stored: Sequence[Array], winning_margins: Words | int) -> Words:
        """Return the values of states in which Flats needs these margins to win."""
        numbers = stored[0].astype(np.int64)
        if self._rules.misere:  # Whoever is stuck wins, which is the mover after an even number.
            return np.stack([np.where(numbers % 2, LOSS, WIN), numbers], axis=1)
        return np.stack([numbers, numbers < winning_margins], axis=1)

    def stored_of(self, values: Words) -> list[Array]:
        name, number_type = self.column
        return [values[:, self.kind.columns.index(name)].astype(number_type)]
