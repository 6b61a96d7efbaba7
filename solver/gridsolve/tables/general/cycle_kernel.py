"""Discovers and solves the shards of any game whose positions may repeat.

This deals with states and their moves. rounds.py does the analysis itself.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridsolve.authoring.expansion import Expansion
from gridsolve.authoring.states import distinct, in_key_order, to_keys
from gridsolve.authoring.valuation import PLIES_SHIFT
from gridsolve.compiled.state_map import MISSING, StateMap
from gridsolve.core.arrays import Array, Words
from gridsolve.core.cycle_kernel import CycleKernel, Kept, KeptParcels, Reply
from gridsolve.core.kernel import Keys, Parcel, Parcels, Solution, Stored, group_keys
from gridsolve.errors import BadInput
from gridsolve.storage.codecs import packing
from gridsolve.tables.general import rounds
from gridsolve.tables.general.backup import final_words
from gridsolve.tables.general.kernel import MOVES_AT_ONCE, Exits, GeneralKernel
from gridsolve.tables.general.rounds import LOST, OPEN, WON, Analysis, Linker, Parents, Schedule
from gridsolve.tables.general.routing import routes_of, shards_of

SECONDS_ALONE = 2.0
"""The only shard of a layer goes on by itself for so long, before the driver hears from it."""
_SAMPLED_MOVES = 512
_COMMON_REPEATS = 8
"""A child is common if it occurs so often among the sampled moves of a batch."""


class _States(NamedTuple):
    """The parcel `Kept.STATES`."""

    rows: Words
    newest: Words
    """One number: how many of the last rows are those that the shard found last."""
    needs: Words


class _Moves(NamedTuple):
    """The moves of one shard's open states into another shard."""

    asker: Words
    """One number, which is the shard that they come from."""
    children: Words
    parents: Array


class _OpenBatch(NamedTuple):
    """A batch of states, once all is settled that needs no other shard."""

    words: Words
    tallies: Words
    owners: Words
    """For each move, the index of its state."""
    asked: Array | slice
    """Selects the moves whose children must be asked about."""


class GeneralCycleKernel(GeneralKernel, CycleKernel):
    # Discovery

    def spread(self, shard: int, kept: KeptParcels, arrivals: Sequence[Parcel]) -> Reply:
        arrived = [self._unpacked(shard, children) for (children,) in arrivals]
        roots = self._encoding.survey.roots
        if Kept.STATES in kept:
            earlier = _States(*kept[Kept.STATES])
        else:
            earlier = _States(roots[:0], np.array([0]), np.empty(0, np.int64))
            arrived.append(roots[self._encoding.root_shards == shard])
        new = self._new_among(np.concatenate([roots[:0], *arrived]), earlier.rows)
        if not len(new) and Kept.STATES in kept:
            return Reply({}, len(earlier.rows))
        self._discovered.add(shard)
        exits, waves = Exits(self._words), [earlier.rows, new]
        if self._partition.per_layer == 1:
            self._spread_alone(shard, waves, exits)
        rows = np.concatenate(waves)
        parcels = self._children_of(waves[-1], len(rows), exits)
        needs = np.union1d(earlier.needs, np.array([*parcels.keys() - {shard}], np.int64))
        states = _States(rows, np.array([len(waves[-1])]), needs)
        return Reply(parcels | {Kept.STATES: states}, len(rows))

    def _spread_alone(self, shard: int, waves: list[Words], exits: Exits) -> None:
        """Add further waves, in a layer that has no other shard. The last is left unexpanded."""
        deadline = time.monotonic() + SECONDS_ALONE
        seen = StateMap(self._words, sum(map(len, waves)))
        for rows in waves:
            seen.put(rows)
        while len(waves[-1]) and time.monotonic() < deadline:
            new = [waves[-1][:0]]
            for target, children in self._routes(waves[-1]):
                if target == shard:
                    new.append(children[seen.put(children)])
                else:
                    exits.add(target, children, seen.count)
            waves.append(np.concatenate(new))

    def spread_again(self, shard: int, kept: KeptParcels) -> Reply:
        rows, (newest,), needs = kept[Kept.STATES]
        # Children in later layers wait in parcels until this layer ends, so all of them were lost.
        layer = self._encoding.layer
        leaves_layer = any(layer(need) != layer(shard) for need in needs.tolist())
        senders = rows if leaves_layer else rows[len(rows) - newest :]
        return Reply(self._children_of(senders, len(rows), Exits(self._words)), len(rows))

    def discovered(self, kept: KeptParcels) -> tuple[Keys, list[int]]:
        rows, _, needs = kept[Kept.STATES]
        return group_keys(*to_keys(in_key_order(rows))), sorted(needs.tolist())

    def _new_among(self, arrived: Words, earlier: Words) -> Words:
        """Return the distinct states that have arrived, without those that are known.

        Most waves bring few states, so it is those that go into a hash map.
        """
        places = StateMap(self._words, len(arrived) // 2)
        places.put(arrived, np.arange(len(arrived)))
        is_new = np.zeros(len(arrived), np.bool_)
        is_new[places.words()] = True
        for start in range(0, len(earlier), MOVES_AT_ONCE):
            found = places.get(earlier[start : start + MOVES_AT_ONCE])
            is_new[found[found != MISSING]] = False
        return arrived.compress(is_new, axis=0)

    def _children_of(self, rows: Words, states_in_shard: int, exits: Exits) -> Parcels:
        for target, children in self._routes(rows):
            exits.add(target, children, states_in_shard)
        return exits.parcels()

    # Preparing the rounds

    def send_open_moves(self, shard: int, keys: Keys, kept: KeptParcels) -> Reply:
        rows = self._rows(shard, keys)
        if len(rows) > rounds.MOST_STATES:
            raise BadInput(
                f"A shard of {self._rules.name} has more than {rounds.MOST_STATES:,} states. "
                "Remove the table, and solve it with a higher --encoding."
            )
        if Kept.VALUES in kept:
            words = kept[Kept.VALUES][0].copy()
        else:
            words = np.full(len(rows), OPEN, np.int32)
        unexpanded = np.flatnonzero(words == OPEN)
        children, parents = defaultdict[int, list[Array]](list), defaultdict[int, list[Array]](list)
        tallies, open_states = [np.empty(0, np.int32)], 0
        for expansion in self._expander.each(rows[unexpanded], MOVES_AT_ONCE):
            batch = self._open_batch(expansion)
            words[unexpanded[: len(batch.words)]] = batch.words
            unexpanded = unexpanded[len(batch.words) :]
            is_open = batch.words == OPEN
            tallies.append(batch.tallies[is_open].astype(np.int32))
            numbers = open_states + np.cumsum(is_open) - 1
            open_states += len(tallies[-1])

            targets = shards_of(self._partition, expansion)[batch.asked]
            for target, some in routes_of(expansion.children[batch.asked], targets):
                children[target].append(some)
            for target, some in routes_of(numbers[batch.owners[batch.asked], None], targets):
                parents[target].append(some[:, 0].astype(np.int32))
        parcels: Parcels = {
            target: _Moves(
                np.array([shard]),
                np.concatenate(children.pop(target)),
                np.concatenate(parents.pop(target)),
            )
            for target in list(children)
        }
        parcels[Kept.VALUES] = [words]
        parcels[Kept.TALLIES] = [np.concatenate(tallies), np.array([0])]
        return Reply(parcels, open_states)

    def _open_batch(self, expansion: Expansion) -> _OpenBatch:
        """Settle the finished games of a batch, and the states that a common ending decides.

        A game may give all its finished positions one canonical state. If every move to it were
        sent, one shard would get a large part of all the moves.
        """
        counts = np.diff(expansion.ends, prepend=0)
        words = final_words(self._valuation.backing, expansion, OPEN)
        owners = np.repeat(np.arange(len(counts)), counts)
        tallies = np.maximum(counts, 1)  # A game that has ended in a draw stays open for good.
        if not (endings := self._common_endings(expansion.children)):
            return _OpenBatch(words, tallies, owners, slice(None))
        endings_of_moves = endings.get(expansion.children)
        tallies -= np.bincount(owners[endings_of_moves == WON], minlength=len(counts))
        words[tallies == 0] = (1 << PLIES_SHIFT) | LOST
        words[owners[endings_of_moves == LOST]] = (1 << PLIES_SHIFT) | WON
        asked = np.flatnonzero((endings_of_moves == MISSING) & (words == OPEN)[owners])
        return _OpenBatch(words, tallies, owners, asked)

    def _common_endings(self, children: Words) -> StateMap | None:
        """Return the words of the finished games that many of these moves lead to, if any do."""
        sampled, repeats = distinct(children[:: 1 + len(children) // _SAMPLED_MOVES])
        common = sampled[repeats >= _COMMON_REPEATS]
        endings = StateMap(self._words)
        for expansion in self._expander.each(common, _SAMPLED_MOVES):
            words = final_words(self._valuation.backing, expansion, MISSING)
            endings.put(common[: len(words)][words != MISSING], words[words != MISSING])
            common = common[len(words) :]
        return endings if endings.count else None

    def link(self, shard: int, keys: Keys, kept: KeptParcels, moves: Sequence[Parcel]) -> Reply:
        rows, (words,) = self._rows(shard, keys), kept[Kept.VALUES]
        codes = StateMap(self._words, len(rows) + 1)
        codes.put(rows, rounds.codes_of(words))
        linker = Linker(int(np.count_nonzero(words == OPEN)))
        parcels = self._early_news(shard, codes, linker, moves)
        askers = np.array([_Moves(*parcel).asker[0] for parcel in moves], np.int64)
        return Reply(parcels | {Kept.PARENTS: [*linker.parents(), askers]})

    def answer_moves(self, solved: Stored, moves: Sequence[Parcel]) -> Reply:
        return Reply(self._early_news(solved.shard, self._index(solved), Linker(0), moves))

    def _early_news(
        self, shard: int, codes: StateMap, linker: Linker, moves: Sequence[Parcel]
    ) -> Parcels:
        """Give the moves to a linker, which labels each shard by its place among the askers."""
        parcels: Parcels = {}
        for label, (asker, children, parents) in enumerate(moves):
            its_codes = self._words_of_children(shard, codes.slots, children)
            if len(news := linker.add(label, parents, its_codes)):
                parcels[int(asker[0])] = [news]
        return parcels

    def schedule(self, kept: KeptParcels, news: Sequence[Parcel]) -> Reply:
        tallies, taken = kept[Kept.TALLIES]
        tallies = tallies.copy()
        schedule = rounds.schedule_of(tallies, [entries for (entries,) in news])
        parcels: Parcels = {Kept.TALLIES: [tallies, taken], Kept.SCHEDULE: schedule}
        return Reply(parcels, next_round=int(schedule.rounds[0]) if len(schedule.rounds) else None)

    # The rounds. `Kept.TALLIES` also has the number of scheduled pieces of news that are taken.

    def play_round(
        self, number: int, is_alone: bool, kept: KeptParcels, news: Sequence[Parcel]
    ) -> Reply:
        tallies, (taken,) = kept[Kept.TALLIES]
        starts, entries, askers = kept[Kept.PARENTS]
        schedule = Schedule(*kept[Kept.SCHEDULE])
        analysis = Analysis(tallies.copy(), Parents(starts, entries), schedule, int(taken))
        heard = [pieces for (pieces,) in news]
        if is_alone:
            found = analysis.play_alone(number, heard, time.monotonic() + SECONDS_ALONE)
        else:
            found = analysis.play(number, heard)
        parcels: Parcels = {
            int(askers[label]): [pieces[:, 0].astype(np.int32)]
            for label, pieces in routes_of(found.news[:, None], found.labels)
        }
        parcels[Kept.TALLIES] = [analysis.tallies, np.array([analysis.taken])]
        return Reply(parcels, found.settled, analysis.next_round, found.number)

    def merge(self, kept: KeptParcels) -> Reply:
        return Reply({Kept.VALUES: [self._words_so_far(kept)]})

    def solution(self, kept: KeptParcels) -> Solution:
        return Solution(self._valuation.stored_of_words(self._words_so_far(kept)))

    def _words_so_far(self, kept: KeptParcels) -> Array:
        return rounds.merged(kept[Kept.VALUES][0], kept[Kept.TALLIES][0])

    # Checkpoints

    def checkpoint(self, kept: KeptParcels) -> Parcel:
        if Kept.STATES not in kept:
            record = packing.pack_values(0, self.solution(kept).values, self._encoding.layout, None)
            return [np.frombuffer(record, np.uint8)]
        rows, (newest,), needs = kept[Kept.STATES]
        older, newer = (
            self.packed([part])[0] if len(part) else part
            for part in np.split(rows, [len(rows) - newest])
        )
        return [older, newer, needs]

    def restore_states(self, shard: int, checkpoint: Parcel) -> Reply:
        older, newer = (self._unpacked(shard, part) for part in checkpoint[:2])
        states = _States(np.concatenate([older, newer]), np.array([len(newer)]), checkpoint[2])
        return Reply({Kept.STATES: states})

    def restore_values(self, checkpoint: Parcel) -> Reply:
        stored = packing.unpack_values(0, checkpoint[0].data, self._encoding.layout, None)
        return Reply({Kept.VALUES: [self._valuation.words_of_stored(stored).astype(np.int32)]})
