"""Discovers and solves the shards of any game that can list its moves.

The game expands arrays of states. The parts here only sort, hash and back up values, so they are
compiled once for all games.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.expansion import Expansion, by_depth, places_of
from gridsolve.authoring.probing import children_of, unrepeatable
from gridsolve.authoring.states import in_key_order, to_keys
from gridsolve.compiled.state_map import MISSING, StateMap, look_up, words_in
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys, Parcel, Parcels, ShuffleKernel, Solution, Stored, group_keys
from gridsolve.errors import MissingState
from gridsolve.runtime.worker import private_bytes
from gridsolve.storage.codecs import packing
from gridsolve.tables.general.backup import back_up
from gridsolve.tables.general.routing import numbered, routes_of, scatter, shards_of

if TYPE_CHECKING:
    from gridsolve.tables.general.encoding import GeneralEncoding

MOVES_AT_ONCE, _MOVES_PER_STATE = 1 << 17, 4
# A shard with more exits than this for each of its states has repeats among them removed as it
# goes.
_EXITS_PER_STATE = 16


class _AskedMoves(NamedTuple):
    """The parcel that a shard sends itself: all about its moves but their children."""

    needs: Array
    """The shards that it has asked."""
    counts: Array
    """The number of moves of each state."""
    movers: Array
    endings: Array
    """These two are as in an `Expansion`."""
    labels: Array
    """For each move, the place in `needs` of its child's shard."""


class GeneralKernel(ShuffleKernel):
    def __init__(self, encoding: "GeneralEncoding") -> None:
        self._encoding = encoding
        self._rules = encoding.checked
        self._partition = encoding.partition
        self._valuation = encoding.rules.valuation
        self._words = encoding.checked.words
        self._expander = expander_of(encoding.checked)
        self._solves = itertools.count()
        self._discovered: set[int] = set()
        self._expander.report_obstacle()

    # Discovery. A parcel is one array: the rows of some children, or the bytes that pack them.

    def gather(self, shard: int, arrivals: Iterable[Parcel]) -> tuple[Keys, Parcels]:
        arrived = [self._encoding.survey.roots[self._encoding.root_shards == shard]]
        arrived += [self._unpacked(shard, children) for (children,) in arrivals]
        seen, exits = StateMap(self._words, sum(map(len, arrived)) * 2 // 3), Exits(self._words)
        fresh, rounds = [rows.take(seen.put(rows), axis=0) for rows in arrived], []
        del arrived
        while fresh:  # Only a shard that spans several depths leads to itself.
            rounds.append(in_key_order(np.concatenate(fresh)))
            fresh = []
            for target, children in self._routes(rounds[-1]):
                if target == shard:
                    fresh.append(children[seen.put(children)])
                else:
                    exits.add(target, children, seen.count)
        self._discovered.add(shard)
        rows = rounds[0] if len(rounds) == 1 else in_key_order(np.concatenate(rounds))
        return group_keys(*to_keys(rows)), exits.parcels()

    def children(self, shard: int, keys: Keys) -> Parcels:
        rows, exits = self._rows(shard, keys), Exits(self._words)
        for target, children in self._routes(rows):
            if target != shard:
                exits.add(target, children, len(rows))
        return exits.parcels()

    def packed(self, children: Parcel) -> Parcel:
        rows = in_key_order(children[0])
        is_new = np.append(True, (rows[1:] != rows[:-1]).any(axis=1))
        keys = group_keys(*to_keys(rows[is_new]))
        return [np.frombuffer(packing.pack_keys(0, keys, self._encoding.layout)[0], np.uint8)]

    def _unpacked(self, shard: int, children: Array) -> Words:
        if children.dtype != np.uint8:
            return children
        return self._rows(shard, packing.unpack_keys(0, children.data, self._encoding.layout))

    # Solving by a shuffle

    def ask(self, shard: int, keys: Keys) -> Parcels:
        """Send each move's child to its shard, and keep for each move only which shard that is."""
        questions: dict[int, list[Words]] = defaultdict(list)
        numbers: dict[int, int] = {}
        counts, movers, endings, labels = [], [], [], []
        for expansion in self._expander.each(self._rows(shard, keys), MOVES_AT_ONCE):
            targets = shards_of(self._partition, expansion)
            routes = routes_of(expansion.children, targets)
            for target, children in routes:
                questions[target].append(children)
                numbers.setdefault(target, len(numbers))
            labels.append(_narrowed(numbered(targets, {one: numbers[one] for one, _ in routes})))
            counts.append(_narrowed(np.diff(expansion.ends, prepend=0)))
            movers.append(_narrowed(expansion.movers))
            endings.append(_narrowed(np.where(counts[-1] == 0, expansion.endings, 0)))
        parcels: Parcels = {one: [np.concatenate(questions.pop(one))] for one in numbers}
        columns = map(np.concatenate, (counts, movers, endings, labels))
        return parcels | {shard: _AskedMoves(np.array([*numbers], np.int64), *columns)}

    def answer(self, solved: Stored, questions: Parcels) -> Parcels:
        slots = self._slots(solved)
        return {
            asker: [_narrowed(self._words_of_children(solved.shard, slots, children))]
            for asker, (children,) in questions.items()
        }

    def _words_of_children(self, shard: int, slots: Words, children: Words) -> Words:
        """Look up some children in the map of their shard, which must have them all."""
        words = words_in(slots, children)
        if words.min() == MISSING:
            is_games_fault = shard in self._discovered and self._rules.id.file
            raise unrepeatable(self._rules) if is_games_fault else MissingState()
        return words

    def back_up(self, shard: int, answers: Parcels) -> Solution:
        asked = _AskedMoves(*(array.astype(np.int64) for array in answers[shard]))
        needs = asked.needs.tolist()
        if not set(needs) <= answers.keys():
            raise unrepeatable(self._rules)  # A move has led to a shard that none led to before.
        children = scatter(asked.labels, [answers[need][0] for need in needs])
        ends = np.cumsum(asked.counts)
        words = back_up(self._valuation.backing, ends, asked.movers, asked.endings, children)
        return Solution(self._valuation.stored_of_words(words))

    # Solving from the needs themselves

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        rows, held = self._rows(shard, keys), dict[int, Words]()
        # The order alternates, so that each solve begins with the needs that are still unpacked.
        if next(self._solves) % 2 == 0:
            needs = needs[::-1]
        if self._partition.span == 1 or self._rules.has_cycles:
            return Solution(
                self._valuation.stored_of_words(self._solve(shard, rows, needs, held, {}))
            )
        own, words = StateMap(self._words, len(rows) + 1), np.empty(len(rows), np.int64)
        for _, level in reversed(by_depth(places_of(self._rules, rows)[0])):
            words[level] = self._solve(shard, rows[level], needs, held, {shard: own.slots})
            own.put(rows[level], words[level])
        return Solution(self._valuation.stored_of_words(words))

    def _solve(
        self,
        shard: int,
        rows: Words,
        needs: Sequence[Stored],
        held: dict[int, Words],
        own: Mapping[int, Words],
    ) -> Words:
        """Return the packed value of each of these states.

        `held` has the hash maps of as many needs as memory allows, and the others take their turns.
        `own` has the map of the shard itself, if its states lead to each other.
        """
        words, done, room = np.empty(len(rows), np.int64), 0, MOVES_AT_ONCE
        while done < len(rows):
            expansion = next(self._expander.each(rows[done:], room))
            shards = shards_of(self._partition, expansion)
            children = np.empty(len(expansion.children), np.int64)
            waiting = [need for need in needs if need.shard not in held]
            found, unsearched_own = 0, own
            while True:
                while waiting and _bytes_of(held) <= private_bytes() // 2:
                    need = waiting.pop()
                    held[need.shard] = self._slots(need)
                found += look_up({**held, **unsearched_own}, expansion.children, shards, children)
                if not waiting:
                    break
                held.clear()
                unsearched_own = {}
                # The needs must take turns, so larger expansions save unpacking them again.
                room = max(MOVES_AT_ONCE, _MOVES_PER_STATE * len(rows))
            if found != len(children):
                raise self._missing(shard, rows[done : done + len(expansion.ends)], expansion)
            words[done : done + len(expansion.ends)] = back_up(
                self._valuation.backing,
                expansion.ends,
                expansion.movers,
                expansion.endings,
                children,
            )
            done += len(expansion.ends)
        return words

    def _missing(self, shard: int, rows: Words, expansion: Expansion) -> Exception:
        """Return the error for a child that no need has. It may be the game's fault."""
        if shard in self._discovered and self._rules.id.file:
            return unrepeatable(self._rules)  # This very process has just discovered the shard.
        expanded_again = list(self._expander.each(rows, MOVES_AT_ONCE))
        if children_of(expanded_again) != children_of([expansion]):
            return unrepeatable(self._rules)
        return MissingState()

    def _routes(self, rows: Words) -> Iterator[tuple[int, Words]]:
        """Expand states, and yield their children with the shard that they fall in."""
        for expansion in self._expander.each(rows, MOVES_AT_ONCE):
            self._encoding.require_room_for(expansion.depths)
            yield from routes_of(expansion.children, shards_of(self._partition, expansion))

    def _rows(self, shard: int, keys: Keys) -> Words:
        classes = (
            np.repeat(keys.classes, np.diff(keys.starts)) if self._words == 2 else keys.classes
        )
        return self._partition.rows_of(shard, classes, keys.marks, self._words)

    def _slots(self, need: Stored) -> Words:
        return need.remember("index", lambda: [self._index(need).slots])[0]

    def _index(self, solved: Stored) -> StateMap:
        """Return a hash map from a solved shard's states to their packed values."""
        rows = self._rows(solved.shard, solved.keys())
        words = self._valuation.words_of_stored(solved.values())
        if len(rows) != len(words):
            raise MissingState
        values = StateMap(self._words, len(rows) + 1)
        values.put(rows, words)
        return values


def _narrowed(words: Words) -> Array:
    """Return some numbers in the least signed type that holds them."""
    largest = max(int(words.max(initial=0)), -int(words.min(initial=0)))
    return words.astype(np.min_scalar_type(-largest - 1))


def _bytes_of(maps: Mapping[int, Words]) -> int:
    return sum(slots.nbytes for slots in maps.values())


class Exits:
    """The children that one shard has in each of the others."""

    def __init__(self, words: int) -> None:
        self._parts: dict[int, list[Words]] = defaultdict(list)
        self._seen, self._count = StateMap(words), 0

    def add(self, shard: int, children: Words, states: int) -> None:
        self._count += len(children)
        if self._count > _EXITS_PER_STATE * states + MOVES_AT_ONCE:
            children = children[self._seen.put(children)]
        if len(children):
            self._parts[shard].append(children)

    def parcels(self) -> Parcels:
        return {shard: [np.concatenate(self._parts.pop(shard))] for shard in list(self._parts)}
