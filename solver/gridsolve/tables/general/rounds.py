"""Retrograde analysis of a graph with cycles, on states that are only numbers.

An *open* state has no value yet. Its *tally* counts its moves that are not yet known to lose. When
a child is settled, each of its parents gets *news* of that in the next round. News of a lost child
settles the parent as a win. News of a won child lowers its tally, and the last settles it as a
loss. So round k finds the wins and the losses in k plies, and whatever stays open is a draw.

Values are words, as in `authoring.valuation`. An open state has the word of a draw.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gridsolve.authoring.valuation import PLIES_SHIFT, RESULT_MASK
from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kinds import DRAW, LOSS, WIN

LOST, OPEN, WON = LOSS + 1, DRAW + 1, WIN + 1
"""The words of the three results, with no plies."""

# An *entry* is the number of an open state, with something else above it in one word. A piece of
# news is twice such a number, plus 1 if the child is lost.
_STATE_BITS = 30
MOST_STATES = 1 << _STATE_BITS
_STATE_MASK = MOST_STATES - 1


class Parents(NamedTuple):
    """The moves in reverse. Those into state i are `entries[starts[i]:starts[i + 1]]`."""

    starts: Array
    entries: Words
    """Each is a parent, with the label of its shard above it."""


class Schedule(NamedTuple):
    """News that is known before the rounds begin, in the order in which it is due."""

    rounds: Array
    news: Array


class Round(NamedTuple):
    """What a round has found."""

    number: int
    settled: int
    news: Words
    labels: Words
    """The label of the shard that each piece of news is for."""


def codes_of(words: Array) -> Words:
    """Return each state's *code*, which is its word. Open states get -1, -2 and so on instead."""
    is_open = words == OPEN
    return np.where(is_open, -np.cumsum(is_open), words)


class Linker:
    """Reverses the moves that lead into one shard."""

    def __init__(self, open_states: int) -> None:
        self._counts = np.zeros(open_states + 1, np.int64)
        self._parts: list[tuple[Array, Words]] = []

    def add(self, label: int, parents: Array, codes: Words) -> Words:
        """Add the moves from one shard, each with the code of its child.

        Return the *early news*: an entry for each move to a win or a loss, with the child's word.
        """
        children = np.empty(len(codes), np.int32)
        entries, early_news = np.empty((2, len(codes)), np.int64)
        links, pieces = _split(label, parents, codes, children, entries, early_news)
        if links:
            _count(children[:links], self._counts)
            self._parts.append((children[:links].copy(), entries[:links].copy()))
        return early_news[:pieces].copy()

    def parents(self) -> Parents:
        # Each state's range is filled from its end, which leaves the start of each range behind.
        places = np.cumsum(self._counts)
        entries = np.empty(places[-1], np.int64)
        places = places.astype(np.int32 if len(entries) < 1 << 31 else np.int64)
        while self._parts:
            _fill(*self._parts.pop(), places, entries)
        return Parents(places, entries)


@kernel
def _split(
    label: int, parents: Array, codes: Words, children: Array, entries: Words, early_news: Words
) -> tuple[int, int]:
    """To avoid branches, each move is written to both lists, but counted in one at most."""
    links = pieces = 0
    for move in range(len(codes)):
        code = codes[move]
        children[at(links)] = ~code
        entries[at(links)] = (label << _STATE_BITS) | parents[move]
        early_news[at(pieces)] = (code << _STATE_BITS) | parents[move]
        links += code < 0
        pieces += (code >= 0) & (code != OPEN)
    return links, pieces


@kernel
def _count(children: Array, counts: Words) -> None:
    for child in children:
        counts[at(child)] += 1


@kernel
def _fill(children: Array, moves: Words, places: Array, entries: Words) -> None:
    for move in range(len(children)):
        child = at(children[move])
        places[child] -= 1
        entries[at(places[child])] = moves[move]


def schedule_of(tallies: Array, early_news: Sequence[Words]) -> Schedule:
    """Reduce early news to one piece for each state, and lower the tallies for the rest.

    That piece is of the state's quickest win, or else of its slowest way to lose.
    """
    quickest_win, slowest_loss = np.zeros((2, len(tallies)), np.int32)
    for entries in early_news:
        _reduce(entries, tallies, quickest_win, slowest_loss)
    tallies += slowest_loss > 0  # That one move is counted off when its news is due.
    rounds = np.where(quickest_win, quickest_win, slowest_loss)
    states = np.flatnonzero(rounds)
    # NumPy sorts short integers by radix.
    short = np.min_scalar_type(rounds.max(initial=0))
    states = states[np.argsort(rounds[states].astype(short), kind="stable")]
    return Schedule(rounds[states], (2 * states + (quickest_win[states] > 0)).astype(np.int32))


@kernel
def _reduce(entries: Words, tallies: Array, quickest_win: Array, slowest_loss: Array) -> None:
    for entry in entries:
        state, word = at(entry & _STATE_MASK), entry >> _STATE_BITS
        plies = (word >> PLIES_SHIFT) + 1
        if word & RESULT_MASK == WON:
            tallies[state] -= 1
            slowest_loss[state] = max(slowest_loss[state], plies)
        elif quickest_win[state] == 0 or plies < quickest_win[state]:
            quickest_win[state] = plies


@dataclass
class Analysis:
    """One shard's part of the rounds. The tally of a settled state becomes minus its word."""

    tallies: Array
    parents: Parents
    schedule: Schedule
    taken: int = 0
    """How many pieces of the scheduled news it has heard."""

    @property
    def next_round(self) -> int | None:
        """The next round for which news is scheduled."""
        rounds = self.schedule.rounds
        return int(rounds[self.taken]) if self.taken < len(rounds) else None

    def play(self, number: int, news: Sequence[Array]) -> Round:
        """Hear this news, and all that is scheduled up to this round."""
        first, self.taken = (
            self.taken,
            int(self.schedule.rounds.searchsorted(np.int32(number), "right")),
        )
        heard = np.concatenate([*news, self.schedule.news[first : self.taken]], dtype=np.int64)
        settled = np.empty(len(heard), np.int64)
        settled = settled[: _hear(number, heard, self.tallies, settled)]
        settled.sort()  # Their parents then lie in order in memory.
        starts = self.parents.starts
        told, labels = np.empty((2, (starts[settled + 1] - starts[settled]).sum()), np.int64)
        _tell_parents(settled, self.tallies, *self.parents, told, labels)
        return Round(number, len(settled), told, labels)

    def play_alone(self, number: int, news: Sequence[Array], deadline: float) -> Round:
        """Play round after round, where all parents are in this shard. Return the last of them."""
        last = self.play(number, news)
        settled = last.settled
        while time.monotonic() < deadline:
            following = last.number + 1 if len(last.news) else self.next_round
            if following is None:
                break
            last = self.play(following, [last.news])
            settled += last.settled
        return last._replace(settled=settled)


@kernel
def _hear(number: int, news: Words, tallies: Array, settled: Words) -> int:
    count = 0
    for piece in news:
        state, is_win = piece >> 1, piece & 1
        tally = tallies[at(state)]
        if tally > 1 and not is_win:
            tallies[at(state)] = tally - 1
        elif tally > 0:
            tallies[at(state)] = -((number << PLIES_SHIFT) | (WON if is_win else LOST))
            settled[at(count)] = state
            count += 1
    return count


@kernel
def _tell_parents(
    settled: Words, tallies: Array, starts: Array, entries: Words, news: Words, labels: Words
) -> None:
    count = 0
    for state in settled:
        is_lost = -tallies[at(state)] & RESULT_MASK == LOST
        for move in range(starts[at(state)], starts[at(state + 1)]):
            entry = entries[at(move)]
            news[at(count)] = 2 * (entry & _STATE_MASK) + is_lost
            labels[at(count)] = entry >> _STATE_BITS
            count += 1


def merged(words: Array, tallies: Array) -> Array:
    """Return the words, with those of the open states that the rounds have settled."""
    words = words.copy()
    words[words == OPEN] = np.where(tallies < 0, -tallies, OPEN)
    return words


def solve_alone(words: Words, counts: Words, codes: Words) -> Words:
    """Solve a graph that no move leaves. `words` has the values of its finished games.

    `counts` has the number of moves of each state, and `codes` the code of each move's child.
    """
    tallies = np.maximum(counts[words == OPEN], 1).astype(np.int32)
    parents = np.repeat(np.cumsum(words == OPEN, dtype=np.int32) - 1, counts)
    linker = Linker(len(tallies))
    schedule = schedule_of(tallies, [linker.add(0, parents, codes)])
    Analysis(tallies, linker.parents(), schedule).play_alone(1, [], math.inf)
    return merged(words, tallies)
