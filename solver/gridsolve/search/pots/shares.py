"""Asks the search about a game of pots, in that game's terms: states, and shares of their pots."""

import math
from typing import NamedTuple

import numpy as np

from gridsolve.compiled.wide import to_words
from gridsolve.core.arrays import Array, Words
from gridsolve.search.null_window import NullWindowSearch, Problem
from gridsolve.search.pots.hooks import glance_kernel_for, root_kernel_for
from gridsolve.search.pots.network import POINT
from gridsolve.search.pots.state import PotRules, State
from gridsolve.search.tables import Tables


class Root(NamedTuple):
    """A state that is ready to be searched."""

    key: list[int]
    gain: int
    """What the other player banked on the way to it."""
    pot: int
    share: int
    """The mover's estimated share, in units of 1 / POINT."""
    rank: int
    """Among the successors of one position, the one of least rank is best searched first."""


class Glances(NamedTuple):
    """What is known and guessed of many states without a search. Each array has a row for each."""

    keys: Words
    pots: Words
    needs: Words
    """What the mover needs."""
    lowers: Words
    uppers: Words
    """These two are bounds on the mover's share."""
    shares: Words
    ranks: Words
    """These two are as in a `Root`."""

    @property
    def succeed(self) -> Array:
        """Whether each mover is known to reach their need."""
        return self.lowers >= self.needs

    @property
    def fail(self) -> Array:
        """Whether each mover is known to miss it."""
        return self.uppers < self.needs

    def root(self, index: int) -> Root:
        pot, share, rank = (column.item(index) for column in (self.pots, self.shares, self.ranks))
        return Root(self.keys[index].tolist(), 0, pot, share, rank)


class ShareSearch(NullWindowSearch):
    def __init__(self, rules: PotRules, problem: Problem, tables: Tables) -> None:
        super().__init__(problem, tables)
        self.rules = rules
        self._prepare_root = root_kernel_for(rules)

    def root_after(self, before: State, need: int = 0) -> Root:
        """Return the state after the mover of `before` waits, which banks all that needs no move.

        Its rank is for that player's taking `need` points.
        """
        numbers = [before.flags]
        for mask in (before.mine, before.theirs, before.free):
            numbers += to_words(mask, self.rules.mask_words)
        words = np.array(numbers, np.int64)
        gain, pot, share, rank = self._prepare_root(self.problem.setup, words, need)
        return Root(words.tolist(), gain, pot, share, rank)

    def glance(self, keys: Words, needs: Words, are_movers: bool) -> Glances:
        """Look at the states whose keys are these rows. `needs` are theirs, or their opponents'."""
        found = np.empty((len(Glances._fields) - 1, len(keys)), np.int64)
        table = self.tables.arrays.transpositions
        glance = glance_kernel_for(self.rules)
        glance(self.problem.setup, table, keys.ravel(), needs, are_movers, found)
        return Glances(keys, *found)

    def share_bound(
        self, root: Root, need: int, node_limit: float = math.inf, deadline: float = math.inf
    ) -> int | None:
        """Return a bound on the mover's share, as `bound` does for a key."""
        if need <= 0:
            return 0
        if need > root.pot:
            return root.pot
        outlook = root.share - (need - 1) * POINT
        return self.bound(root.key, need, node_limit, deadline, note=outlook)
