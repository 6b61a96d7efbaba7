"""The general kernel: it discovers and solves the shards of any game that can list its moves.

The game expands arrays of states. The parts here only sort, hash and back up, so they are compiled once for all games.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.kernel import Keys, Solution, SparseKernel, Stored, group_keys
from gridsolve.errors import MissingState
from gridsolve.games.general.backup import back_up
from gridsolve.games.general.expander import expander_of
from gridsolve.games.general.expansion import Expansion, by_depth, places_of
from gridsolve.games.general.probing import children_of, unrepeatable
from gridsolve.games.general.routing import Handover, Route, routes_of
from gridsolve.games.general.state_map import StateMap, look_up
from gridsolve.games.general.states import in_key_order, to_keys
from gridsolve.runtime.worker import kept_bytes

if TYPE_CHECKING:
    from gridsolve.games.general.encoding import GeneralEncoding

_MOVES_AT_ONCE = 1 << 18
# A shard with more exits than this for each of its states has repeats among them removed as it goes.
_EXITS_PER_STATE = 16


class GeneralKernel(SparseKernel):
    def __init__(self, encoding: "GeneralEncoding") -> None:
        self._encoding, self._rules, self._partition = encoding, encoding.checked, encoding.partition
        self._valuation, self._words = encoding.rules.valuation, encoding.checked.words
        self._expander, self._handover = expander_of(encoding.checked), Handover()
        self._passes = itertools.count()
        self._discovered: set[int] = set()
        self._expander.mention_obstacle()

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        handed = self._handover.take(shard, shard - shard % self._partition.per_layer)
        arrivals = [self._encoding.contents.roots[self._encoding.root_shards == shard]]
        arrivals += [handed.pop(one.shard) if one.shard in handed else self._again(one, shard) for one in parents]
        seen, exits = StateMap(self._words, sum(map(len, arrivals)) // 2), _Exits(self._words)
        fresh, rounds = [rows[seen.put(rows)] for rows in arrivals], []
        del arrivals
        while fresh:  # only a shard that spans several depths leads to itself
            rounds.append(in_key_order(np.concatenate(fresh)))
            fresh = []
            for route in self._routes(rounds[-1]):
                if route.shard == shard:
                    fresh.append(route.children[seen.put(route.children)])
                else:
                    exits.add(route, seen.count)
        by_shard = exits.by_shard()
        self._handover.give(shard, by_shard, kept_bytes())
        self._discovered.add(shard)
        rows = rounds[0] if len(rounds) == 1 else in_key_order(np.concatenate(rounds))
        return group_keys(*to_keys(rows)), sorted(by_shard)

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        self._handover.clear()
        rows, stored = self._rows(shard, keys), {need.shard: need for need in needs}
        if self._partition.span == 1:
            return Solution(self._valuation.stored_of_words(self._solve(shard, rows, stored, None)))
        own, words = StateMap(self._words, len(rows)), np.empty(len(rows), np.int64)
        for _, level in reversed(by_depth(places_of(self._rules, rows)[0])):
            words[level] = self._solve(shard, rows[level], stored, own)
            own.put(rows[level], words[level])
        return Solution(self._valuation.stored_of_words(words))

    def _solve(self, shard: int, rows: Words, stored: Mapping[int, Stored], own: StateMap | None) -> Words:
        words, done = np.empty(len(rows), np.int64), 0
        # Each batch may have to unpack every needed shard again, so a large shard takes large batches.
        for expansion in self._expander.each(rows, max(_MOVES_AT_ONCE, 2 * len(rows))):
            children, routes = np.empty(len(expansion.children), np.int64), routes_of(self._partition, expansion)
            # To and fro, so that if they do not all stay unpacked, those used last still are.
            for route in routes[:: 1 if next(self._passes) % 2 else -1]:
                slots = own.slots if own and route.shard == shard else self._slots(stored.get(route.shard))
                if look_up(slots, route.children, route.moves, children):
                    raise self._missing(shard, rows[done : done + len(expansion.ends)], expansion)
            words[done : done + len(expansion.ends)] = back_up(self._valuation.backing, expansion, children)
            done += len(expansion.ends)
        return words

    def _missing(self, shard: int, rows: Words, expansion: Expansion) -> Exception:
        """A child that its own discovery did not find is the game's doing, and not damage."""
        is_fresh = shard in self._discovered and self._rules.id.file
        if is_fresh or children_of(list(self._expander.each(rows, _MOVES_AT_ONCE))) != children_of([expansion]):
            return unrepeatable(self._rules)
        return MissingState()

    def _routes(self, rows: Words) -> Iterator[Route]:
        for expansion in self._expander.each(rows, _MOVES_AT_ONCE):
            self._encoding.require_room_for(expansion.depths)
            yield from routes_of(self._partition, expansion)

    def _again(self, parent: Stored, shard: int) -> Words:
        """The children that a parent has in a shard, when this process does not hold them."""
        rows, exits = self._rows(parent.shard, parent.keys()), _Exits(self._words)
        for route in self._routes(rows):
            if route.shard >= shard:
                exits.add(route, len(rows))
        by_shard = exits.by_shard()
        if (children := by_shard.pop(shard, None)) is None:
            raise unrepeatable(self._rules)
        self._handover.give(parent.shard, by_shard, kept_bytes())
        return children

    def _rows(self, shard: int, keys: Keys) -> Words:
        classes = np.repeat(keys.classes, np.diff(keys.starts)) if self._words == 2 else keys.classes
        return self._partition.rows_of(shard, classes, keys.marks, self._words)

    def _slots(self, need: Stored | None) -> Words:
        if need is None:
            return StateMap(self._words).slots

        def index() -> list[Words]:
            rows, words = self._rows(need.shard, need.keys()), self._valuation.words_of_stored(need.values())
            if len(rows) != len(words):
                raise MissingState
            values = StateMap(self._words, len(rows))
            values.put(rows, words)
            return [values.slots]

        return need.remember("index", index)[0]


class _Exits:
    """The children that one shard has in each of the others."""

    def __init__(self, words: int) -> None:
        self._parts: dict[int, list[Words]] = defaultdict(list)
        self._seen, self._count = StateMap(words), 0

    def add(self, route: Route, states: int) -> None:
        children, self._count = route.children, self._count + len(route.children)
        if self._count > _EXITS_PER_STATE * states + _MOVES_AT_ONCE:
            children = children[self._seen.put(children)]
        if len(children):
            self._parts[route.shard].append(children)

    def by_shard(self) -> dict[int, Words]:
        return {shard: np.concatenate(self._parts.pop(shard)) for shard in list(self._parts)}
