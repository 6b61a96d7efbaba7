"""The table of a game that gives only its moves: its own states as keys, in shards by depth."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Estimate, Layout, Read, SparseEncoding
from gridsolve.core.kernel import SparseKernel
from gridsolve.core.kinds import LOSS, WIN
from gridsolve.errors import BadInput
from gridsolve.games.general import sampling
from gridsolve.games.general.loading import blaming
from gridsolve.games.general.rules import Rules
from gridsolve.games.general.ruleset import GeneralRuleset, Played

_SCRAMBLE = 0x2545F4914F6CDD1D


class GeneralEncoding(SparseEncoding[Played]):
    rules: GeneralRuleset
    layout = Layout((("plies", "<i4"),), 1)

    def __init__(self, rules: GeneralRuleset) -> None:
        self.rules, self._parts, self._span = rules, rules.user.shards_per_depth, rules.user.depths_per_shard
        if min(self._parts, self._span) != 1:
            raise BadInput(f"{rules.name} may raise shards_per_depth or depths_per_shard above 1, but not both.")

    def values(self, positions: Sequence[Played], read: Read) -> Words:
        states = self.rules.canonical([position.state for position in positions])
        (plies,) = read(self.shards_of(states, self.depths(states)), np.zeros_like(states), states)
        return np.stack([np.where(plies % 2, WIN, LOSS), plies], axis=1)

    def check_fast_paths(self, positions: Sequence[Played]) -> None:
        states = np.unique(self.rules.canonical([position.state for position in positions]))
        with blaming(self.rules.name):
            fast, slow = (
                sorted(zip(*moves, strict=True))
                for moves in (self.rules.user.expand(states), Rules.expand(self.rules.user, states))
            )
            problems = {
                "`expand` disagrees with `moves` and `canonical`": fast != slow,
                "`depths` disagrees with `depth`": (self.depths(states) != Rules.depths(self.rules.user, states)).any(),
                "`canonical` changes a state that it gave": (self.rules.canonical(states.tolist()) != states).any(),
            }
        for problem, found in problems.items():
            if found:
                raise BadInput(f"In {self.rules.name}, {problem}.")

    @cached_property
    def roots(self) -> Words:
        with blaming(self.rules.name):
            return self.rules.canonical(self.rules.user.roots())

    def expand(self, states: Words) -> tuple[Words, Words, Words]:
        """Each move's parent index, child and child's depth."""
        with blaming(self.rules.name):
            parents, children = (np.ascontiguousarray(words, np.int64) for words in self.rules.user.expand(states))
            depths = self.depths(children)
            wrong = (depths <= self.depths(states)[parents]) | (children < 0)
        if wrong.any():
            parent, child = states[parents[wrong]][0], children[wrong][0]
            reason = "is negative" if child < 0 else "is no deeper. Every move must increase `depth`"
            raise BadInput(f"In {self.rules.name}, a move leads from state {parent} to {child}, which {reason}.")
        return parents, children, depths

    def depths(self, states: Words) -> Words:
        with blaming(self.rules.name):
            return np.asarray(self.rules.user.depths(states), np.int64)

    def shards_of(self, states: Words, depths: Words) -> Words:
        if self._parts == 1:
            return depths // self._span
        return depths * self._parts + ((states * _SCRAMBLE >> 32 & 0x7FFFFFFF) * self._parts >> 31)

    def first_shards(self) -> list[int]:
        depths = self.depths(self.roots)
        if not len(depths) or min(depths.min(), self.roots.min()) < 0:
            raise BadInput(f"{self.rules.name} needs at least one root, and no state or depth may be negative.")
        shards: list[int] = np.unique(self.shards_of(self.roots, depths)).tolist()
        return shards

    def layer(self, shard: int) -> int:
        return shard // self._parts

    def may_lead(self, parents: Words, children: Words) -> NDArray[np.bool_]:
        return parents // self._parts < children // self._parts

    def kernel(self) -> SparseKernel:
        from gridsolve.games.general.kernel import GeneralKernel

        return GeneralKernel(self)

    def estimate(self) -> Estimate:
        return self._estimate

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        return {"state": marks}

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return np.zeros_like(columns["state"]), columns["state"]

    @cached_property
    def _estimate(self) -> Estimate:
        self.first_shards()
        return sampling.estimate(self, self.rules.overrides("expand"))
