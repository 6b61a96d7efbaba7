"""Runs a script of stages. No step of a stage begins until all those of the last have ended.

So whatever a step sends arrives in a later stage, and all the shards of a layer are at one round.
"""

import itertools
import logging
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gridsolve.core.cycle_kernel import Kept, is_kept
from gridsolve.runtime.scheduler import Job
from gridsolve.storage.depot import Deposit
from gridsolve.storage.table import shard_key
from gridsolve.tables.cycles.checkpoints import Checkpoint, Checkpoints
from gridsolve.tables.dispatch import Dispatcher, Step, StepResult
from gridsolve.tables.post import Mail

_log = logging.getLogger("gridsolve")


class StepKind(NamedTuple):
    """A step of tasks.py, and all that it is given, whichever shard it runs on."""

    name: str
    kept: Sequence[Kept] = ()
    takes_arrivals: bool = False
    reads: Sequence[bytes] = ()
    writes: Sequence[bytes] = ()
    """These two are kinds of the shard's records."""
    arguments: Sequence[Any] = ()
    saves: bool = False
    restores: bool = False
    """These two say whether it writes or reads the shard's part of a checkpoint."""

    def on(self, shards: Iterable[int]) -> "Stage":
        return [(self, shard) for shard in sorted(shards)]


Stage = list[tuple[StepKind, int]]


class Stages(ABC):
    def __init__(self, dispatcher: Dispatcher, phase: str) -> None:
        self._dispatcher = dispatcher
        self._encoding = dispatcher.encoding
        self._post = dispatcher.post
        self._checkpoints = Checkpoints(dispatcher.store.checkpoints(), dispatcher.context, phase)
        self._addressed: set[int] = set()
        """The shards for which parcels are waiting."""
        self._parts: dict[int, Deposit] = {}
        """Those of the checkpoint that is being saved or restored."""
        self._round_to_save = 0
        self._keeping: set[tuple[Kept, int]] = set()
        """The boxes of kept parcels."""
        self._senders = itertools.count()
        self._untaken: deque[tuple[StepKind, int]] = deque()
        self._running = 0
        self._script = self._stages()
        # Workers keep nothing else meanwhile, so threads can spare that memory for parcels.
        runtime = dispatcher.runtime
        self._post.room = runtime.worker_bytes if runtime.shares_memory else 0

    @abstractmethod
    def _stages(self) -> Iterator[Stage]:
        """Yield the stages. The script goes on once a stage has ended and is committed."""

    @abstractmethod
    def _note(self, result: StepResult) -> None:
        """Hear of a step that has ended."""

    @abstractmethod
    def _rows(self, shard: int) -> int:
        """Return about how many states a step on a shard works on."""

    @property
    def is_over(self) -> bool:
        """Whether the script has ended. Asking begins the next stage, if that is due."""
        while not self._untaken and not self._running:
            if (stage := next(self._script, None)) is None:
                return True
            for kind_of_step, shard in stage:
                if kind_of_step.takes_arrivals:  # Later parcels must not join these.
                    self._post.move(shard, Step(kind_of_step.name, shard))
                    self._addressed.discard(shard)
            self._untaken.extend(stage)
        return False

    def take(self) -> Job | None:
        if self.is_over or not self._untaken:
            return None
        kind_of_step, shard = self._untaken.popleft()
        self._running += 1
        step = Step(kind_of_step.name, shard)
        inputs = [shard_key(kind, shard) for kind in kind_of_step.reads]
        return self._dispatcher.job(
            step,
            inputs,
            kind_of_step.writes,
            rows=self._rows(shard),
            mail=self._mail(step, kind_of_step),
            arguments=kind_of_step.arguments,
        )

    def finish(self, result: StepResult) -> None:
        step, sent = result.step, result.sent
        self._running -= 1
        self._post.discard(step)
        for address in filter(is_kept, sent):
            if address == Kept.CHECKPOINT:
                part = self._checkpoints.stored(step.shard, self._round_to_save, sent[address])
                self._parts[step.shard] = part
            else:
                box = Kept(address), step.shard
                self._post.discard(box)
                self._post.accept(address, {address: sent[address]}, {address: box})
                self._keeping.add(box)
        to_shards = {shard: parcel for shard, parcel in sent.items() if not is_kept(shard)}
        # One shard may send several parcels to another before that runs.
        self._post.accept(next(self._senders), to_shards, {shard: shard for shard in to_shards})
        self._addressed.update(to_shards)
        self._note(result)

    def _mail(self, step: Step, kind_of_step: StepKind) -> Mail:
        mail = self._post.mail_from(step, *((kind, step.shard) for kind in kind_of_step.kept))
        if kind_of_step.saves:
            return self._checkpoints.mail_to_save(mail)
        if kind_of_step.restores:
            return self._checkpoints.mail_to_restore(mail, self._parts[step.shard])
        return mail

    def _drop_kept(self, kinds: Collection[Kept] = tuple(Kept)) -> None:
        for box in [box for box in self._keeping if box[0] in kinds]:
            self._post.discard(box)
            self._keeping.remove(box)

    def _drop_arrivals(self, shards: Iterable[int]) -> None:
        for shard in self._addressed.intersection(shards):
            self._post.discard(shard)
            self._addressed.remove(shard)

    def _save(self, number: int, shards: Iterable[int], kept: Sequence[Kept]) -> Iterator[Stage]:
        """Make a checkpoint of what the shards keep after a wave or a round."""
        began, self._parts, self._round_to_save = time.monotonic(), {}, number
        yield StepKind("save", kept, saves=True).on(shards)
        self._checkpoints.commit(number, self._parts, began)

    def _restore(
        self, checkpoint: Checkpoint, shards: Collection[int], name: str, kind: Kept
    ) -> Generator[Stage, None, bool]:
        """Have some shards keep what a checkpoint holds. Return False if it is damaged."""
        self._parts = dict(checkpoint.parts)
        yield StepKind(name, restores=True).on(shards)
        if all((kind, shard) in self._keeping for shard in shards):
            return True
        _log.warning("A checkpoint is damaged, so the work on its depth begins again.")
        self._drop_kept()
        return False
