"""Adapts a `Rules` to the engine."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput
from gridsolve.games.base import Array, Estimate, Game, Kernel, Layout, Read, Spec, Values, Words, refuse_first
from gridsolve.games.general import sampling
from gridsolve.games.general.loading import blaming, load_rules
from gridsolve.games.general.rules import Rules
from gridsolve.games.notation import illegal_move, split_moves

_SCRAMBLE = 0x2545F4914F6CDD1D


class Played(NamedTuple):
    state: int
    moves: str = ""
    """The moves so far, where they are the notation."""


class GeneralGame(Game[Played]):
    def __init__(self, spec: Spec) -> None:
        self.rules, size = load_rules(spec)
        self.spec, self.players = spec._replace(size=size), tuple(self.rules.players)
        self.title = spec.name if spec.source else getattr(self.rules, "title", spec.name.title())
        self.layout = Layout(self.rules.version, 1, (("plies", "<i4"),), 1)
        self._names_states = self._overrides("parse")
        self._parts, self._span = self.rules.shards_per_depth, self.rules.depths_per_shard
        if min(self._parts, self._span) != 1:
            raise BadInput(f"{spec.name} may raise shards_per_depth or depths_per_shard above 1, but not both.")
        if len(self.players) not in (0, 2):
            raise BadInput(f"{spec.name} must name two players, or none.")

    def parse(self, text: str, first: str | None = None) -> Played:
        with blaming(self.spec.name):
            if not self._names_states or plain(text) in ("", "start"):
                return self._replay(split_moves(text), first)
            refuse_first(self, first)
            try:
                return Played(self.rules.parse(plain(text)))
            except ValueError as error:
                raise BadInput(f"{quoted(text)} is not a position: {error}") from None

    def format(self, position: Played) -> str:
        with blaming(self.spec.name):
            return self.rules.format(position.state) if self._names_states else position.moves

    def moves(self, position: Played) -> list[tuple[str, Played]]:
        with blaming(self.spec.name):
            moves = list(self.rules.moves(position.state))
        if self._names_states:
            return [(name, Played(child)) for name, child in moves]
        return [(name, Played(child, f"{position.moves} {name}".lstrip())) for name, child in moves]

    def draw(self, position: Played) -> str:
        with blaming(self.spec.name):
            return self.rules.draw(position.state)

    def to_move(self, position: Played) -> str | None:
        with blaming(self.spec.name):
            return self.players[self.rules.to_move(position.state)] if self.players else None

    def assess(self, positions: Sequence[Played], read: Read) -> Values:
        states = self._canonical([position.state for position in positions])
        (plies,) = read(self.shards_of(states, self.depths(states)), np.zeros_like(states), states)
        return Values(plies % 2 == 1, plies=plies)

    def identity(self, position: Played) -> object:
        return position.state

    def mirror_id(self, position: Played) -> str:
        return f"{self._canonical([position.state])[0]:x}"

    def features(self, position: Played) -> dict[str, int]:
        return {"state": position.state}

    def check_fast_paths(self, positions: Sequence[Played]) -> None:
        states = np.unique(self._canonical([position.state for position in positions]))
        with blaming(self.spec.name):
            fast, slow = (
                sorted(zip(*moves, strict=True))
                for moves in (self.rules.expand(states), Rules.expand(self.rules, states))
            )
            problems = {
                "`expand` disagrees with `moves` and `canonical`": fast != slow,
                "`depths` disagrees with `depth`": (self.depths(states) != Rules.depths(self.rules, states)).any(),
                "`canonical` changes a state that it gave": (self._canonical(states.tolist()) != states).any(),
            }
        for problem, found in problems.items():
            if found:
                raise BadInput(f"In {self.spec.name}, {problem}.")

    @cached_property
    def roots(self) -> Words:
        with blaming(self.spec.name):
            return self._canonical(self.rules.roots())

    def expand(self, states: Words) -> tuple[Words, Words, Words]:
        """Each move's parent index, child and child's depth."""
        with blaming(self.spec.name):
            parents, children = (np.ascontiguousarray(words, np.int64) for words in self.rules.expand(states))
            depths = self.depths(children)
            wrong = (depths <= self.depths(states)[parents]) | (children < 0)
        if wrong.any():
            parent, child = states[parents[wrong]][0], children[wrong][0]
            reason = "is negative" if child < 0 else "is no deeper. Every move must increase `depth`"
            raise BadInput(f"In {self.spec.name}, a move leads from state {parent} to {child}, which {reason}.")
        return parents, children, depths

    def depths(self, states: Words) -> Words:
        with blaming(self.spec.name):
            return np.asarray(self.rules.depths(states), np.int64)

    def shards_of(self, states: Words, depths: Words) -> Words:
        if self._parts == 1:
            return depths // self._span
        return depths * self._parts + ((states * _SCRAMBLE >> 32 & 0x7FFFFFFF) * self._parts >> 31)

    def first_shards(self) -> list[int]:
        depths = self.depths(self.roots)
        if not len(depths) or min(depths.min(), self.roots.min()) < 0:
            raise BadInput(f"{self.spec.name} needs at least one root, and no state or depth may be negative.")
        shards: list[int] = np.unique(self.shards_of(self.roots, depths)).tolist()
        return shards

    def layer(self, shard: int) -> int:
        return shard // self._parts

    def may_lead(self, parents: Words, children: Words) -> NDArray[np.bool_]:
        return parents // self._parts < children // self._parts

    def kernel(self) -> Kernel:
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
        return sampling.estimate(self, self._overrides("expand"))

    def _overrides(self, method: str) -> bool:
        return getattr(type(self.rules), method) is not getattr(Rules, method)

    def _canonical(self, states: Sequence[int] | Words) -> Words:
        with blaming(self.spec.name):
            if self._overrides("canonical"):
                states = [self.rules.canonical(int(state)) for state in states]
            return np.array(states, np.int64)

    @cached_property
    def _starts(self) -> list[int]:
        return [int(root) for root in self.rules.roots()[: len(self.players) or 1]]

    def _replay(self, words: list[str], first: str | None) -> Played:
        starts = [Played(state) for state in self._starts]
        if first is not None:
            starts = [start for start in starts if self.to_move(start) == plain(first)]
            if not starts:
                allowed = " or ".join(filter(None, map(self.to_move, map(Played, self._starts))))
                raise BadInput(f"--first must be {allowed}." if allowed else f"--first does not apply to {self.title}.")
        # The first move says who began.
        position = next((start for start in starts if words and self._can_play(start, words[0])), starts[0])
        for number, word in enumerate(words, 1):
            try:
                position = self._play(position, word)
            except ValueError as error:
                raise illegal_move(number, word, error) from None
        return position

    def _can_play(self, position: Played, word: str) -> bool:
        try:
            self._play(position, word)
        except ValueError:
            return False
        return True

    def _play(self, position: Played, word: str) -> Played:
        moves = dict(self.moves(position))
        if not moves:
            raise ValueError("comes after the end of the game")
        if (name := self.rules.read_move(position.state, word)) not in moves:
            raise ValueError("is not a legal move here")
        return moves[name]
