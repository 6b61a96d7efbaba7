"""Refits the network's guess at the cost while a long search runs.

The shipped weights serve every grid. A long search meets the same kinds of position again and
again, so the positions in which it has refuted every move, each with the nodes that this took, are
the best guide to what its next moves will cost.
"""

import functools

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.search.pots.network import Weights
from gridsolve.search.pots.state import PotRules
from gridsolve.search.pots.training import Learner, trainers_for

_RATE = 0.04


class Refitter:
    """Changes `weights` in place.

    Threads search and study with the same weights and no lock. A lost step costs only some nodes.
    """

    def __init__(self, rules: PotRules, geometry: Words, weights: Weights) -> None:
        self._rules = rules
        self._geometry = geometry
        self._weights = weights
        self._dice = np.random.default_rng(0)

    @functools.cached_property
    def _learner(self) -> Learner:
        return Learner.continuing(self._weights)

    def study(self, frames: Words) -> None:
        """Learn from some rows of refuted frames."""
        shuffled = frames[self._dice.permutation(len(frames))].ravel()
        trainers_for(self._rules).study_costs(self._geometry, self._learner, shuffled, _RATE)
