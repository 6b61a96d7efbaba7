"""Solves a table with cycles, from the deepest layer up. All shards of a layer go together.

1. `ask`: each shard sends the moves of its open states to the shards of their children.
2. `link` and `answer`: those shards answer for each child that has a value. An unsolved shard also
   keeps the moves to its open states.
3. `schedule`: each shard sorts those answers by the round in which they count.
4. `play_round`, again and again: each shard settles what its news decides, and tells the parents.
5. `solve`: each shard stores its values. What is still open is a draw.

Steps 1 to 3 can begin from any values that are settled so far. That is how a checkpoint is taken
up, and how the shards shed their settled states in a long run of rounds.
"""

import itertools
from collections import defaultdict
from collections.abc import Collection, Generator, Iterator, Mapping

from gridsolve.core.cycle_kernel import Kept
from gridsolve.storage.table import KEYS, VALUES
from gridsolve.tables.cycles.stages import Stage, Stages, StepKind
from gridsolve.tables.dispatch import Dispatcher, StepResult

ROUNDS_PER_ASKING = 50
"""To ask about the moves of a state takes about as long as to carry it through so many rounds."""
_FEW_STATES = 100_000
"""With fewer states than this, the steps themselves take most of the time."""

_SO_FAR = Kept.VALUES, Kept.TALLIES
_FOR_ROUNDS = Kept.TALLIES, Kept.PARENTS, Kept.SCHEDULE
_ASK = StepKind("ask", [Kept.VALUES], reads=[KEYS])
_LINK = StepKind("link", [Kept.VALUES], takes_arrivals=True, reads=[KEYS])
_ANSWER = StepKind("answer", takes_arrivals=True, reads=[KEYS, VALUES])
_SCHEDULE = StepKind("schedule", [Kept.TALLIES], takes_arrivals=True)
_PLAY_ROUND = StepKind("play_round", _FOR_ROUNDS, takes_arrivals=True)
_MERGE = StepKind("merge", _SO_FAR)
_SOLVE = StepKind("solve", _SO_FAR, reads=[KEYS], writes=[VALUES])


class RetrogradeInRounds(Stages):
    """It stands in for `tables.retrograde.Retrograde`. `todo` are the shards that are unsolved."""

    def __init__(
        self, dispatcher: Dispatcher, rows: Mapping[int, int], todo: Collection[int]
    ) -> None:
        super().__init__(dispatcher, "solve")
        self._rows_of = rows
        self._todo = set(todo)
        self._round = 0
        """The last round that the present layer has played."""
        self._open: dict[int, int] = {}
        """The open states of each of its shards."""
        self._next_rounds: dict[int, int] = {}
        """For each shard that has scheduled news, the round of the first."""
        self.states_under_way = 0

    def _stages(self) -> Iterator[Stage]:
        layers = defaultdict[int, set[int]](set)
        for shard in self._rows_of:
            layers[self._encoding.layer(shard)].add(shard)
        for layer, shards in sorted(layers.items(), reverse=True):
            if shards & self._todo:
                yield from self._solve_layer(layer, shards & self._todo, shards - self._todo)
        self._checkpoints.clear()

    def _solve_layer(self, layer: int, shards: set[int], solved: set[int]) -> Iterator[Stage]:
        self._round = 0
        self._open = {shard: self._rows_of[shard] for shard in shards}
        checkpoint = self._checkpoints.begin_layer(layer, solved)
        if checkpoint and (
            yield from self._restore(checkpoint, shards, "restore_values", Kept.VALUES)
        ):
            self._round = checkpoint.round

        while True:
            yield _ASK.on(shards)
            yield _LINK.on(shards) + _ANSWER.on(self._addressed - shards)
            yield _SCHEDULE.on(shards)
            if (yield from self._play_rounds(shards)):
                break
            # The news that is under way will come again, as that of children which have values.
            self._drop_arrivals(shards)
            self._drop_kept([Kept.PARENTS, Kept.SCHEDULE])
            yield _MERGE.on(shards)

        self._drop_kept([Kept.PARENTS, Kept.SCHEDULE])
        yield _SOLVE.on(shards)
        self._drop_kept()
        self._checkpoints.end_layer()

    def _play_rounds(self, shards: set[int]) -> Generator[Stage, None, bool]:
        """Return True after the last round, or False once it pays to ask anew."""
        open_at_first = sum(self._open.values())
        carried = 0  # The tallies of settled states that the rounds have copied for nothing.
        for played in itertools.count():
            if not self._addressed and not self._next_rounds:
                break
            if played and self._checkpoints.is_due:
                yield from self._save(self._round, shards, _SO_FAR)
            still_open = sum(self._open.values())
            carried += open_at_first - still_open
            if carried > ROUNDS_PER_ASKING * max(still_open, _FEW_STATES):
                return False

            self._round += 1
            if not self._addressed:  # The rounds before the next scheduled news would find nothing.
                self._round = max(self._round, min(self._next_rounds.values()))
            due = {shard for shard, first in self._next_rounds.items() if first <= self._round}
            is_alone = len(shards) == 1
            yield _PLAY_ROUND._replace(arguments=[self._round, is_alone]).on(self._addressed | due)
        return True

    def _note(self, result: StepResult) -> None:
        (name, shard, _), report = result.step, result.report
        if name == _ASK.name:
            self._settle(shard, self._open[shard] - report["states"])
        elif name in (_SCHEDULE.name, _PLAY_ROUND.name):
            self._settle(shard, report["states"])
            self._round = max(self._round, report["last_round"])
            self._next_rounds.pop(shard, None)
            if report["next_round"] is not None:
                self._next_rounds[shard] = report["next_round"]
        elif name == _SOLVE.name:
            self.states_under_way -= self._rows_of[shard] - self._open.pop(shard)

    def _settle(self, shard: int, states: int) -> None:
        self._open[shard] -= states
        self.states_under_way += states

    def _rows(self, shard: int) -> int:
        return self._open.get(shard) or self._rows_of.get(shard, 0)
