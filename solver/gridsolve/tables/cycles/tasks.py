"""What workers do for a table with cycles, through its `CycleKernel`."""

from collections.abc import Callable

from gridsolve.core.cycle_kernel import CycleKernel, Kept, KeptParcels, Reply, is_kept
from gridsolve.core.kernel import Parcel
from gridsolve.storage.depot import LostParcel
from gridsolve.tables.post import Posted, bytes_of
from gridsolve.tables.shuffle_tasks import Outcome, ShuffleTask
from gridsolve.tables.tasks import solved_records


class CycleTask(ShuffleTask):
    """The steps on one shard. Each public method is one step, which the kernel describes."""

    _kernel: CycleKernel

    # Discovery

    def spread(self) -> Outcome:
        return self._replying(self._kernel.spread(self._shard, *self._opened()), are_children=True)

    def spread_again(self) -> Outcome:
        kept, _ = self._opened()
        return self._replying(self._kernel.spread_again(self._shard, kept), are_children=True)

    def discover(self) -> Outcome:
        kept, _ = self._opened()
        return Outcome({}, *self._discovered_records(*self._kernel.discovered(kept)))

    def rediscover(self) -> Outcome:
        kept, _ = self._opened()
        keys, needs = self._kernel.discovered(kept)
        self._require_stored(keys)
        return Outcome({}, {"needs": needs})

    # Solving

    def ask(self) -> Outcome:
        kept, _ = self._opened()
        return self._replying(self._kernel.send_open_moves(self._shard, self._own.keys(), kept))

    def link(self) -> Outcome:
        with self._explaining_missing_states():
            return self._replying(self._kernel.link(self._shard, self._own.keys(), *self._opened()))

    def answer(self) -> Outcome:
        _, moves = self._opened()
        with self._explaining_missing_states():
            return self._replying(self._kernel.answer_moves(self._own, moves))

    def schedule(self) -> Outcome:
        return self._replying(self._kernel.schedule(*self._opened()))

    def play_round(self, number: int, is_alone: bool) -> Outcome:
        return self._replying(self._kernel.play_round(number, is_alone, *self._opened()))

    def merge(self) -> Outcome:
        kept, _ = self._opened()
        return self._replying(self._kernel.merge(kept))

    def solve(self) -> Outcome:
        kept, _ = self._opened()
        solution = self._kernel.solution(kept)
        return Outcome({}, *solved_records(self._encoding, self._own, self._own.keys(), solution))

    # Checkpoints. The mail of these steps leads to or from their depot.

    def save(self) -> Outcome:
        kept, _ = self._opened()
        parcels = {int(Kept.CHECKPOINT): self._kernel.checkpoint(kept)}
        return Outcome(dict(self._mail.sent(parcels, are_large=True)))

    def restore_states(self) -> Outcome:
        return self._restoring(lambda parcel: self._kernel.restore_states(self._shard, parcel))

    def restore_values(self) -> Outcome:
        return self._restoring(self._kernel.restore_values)

    def _restoring(self, restore: Callable[[Parcel], Reply]) -> Outcome:
        """A checkpoint that is damaged costs only time. The shard then keeps nothing."""
        try:
            kept, _ = self._opened()
        except LostParcel:
            return Outcome({})
        return self._replying(restore(kept[Kept.CHECKPOINT])) if kept else Outcome({})

    def _opened(self) -> tuple[KeptParcels, list[Parcel]]:
        """Return the parcels that the shard has kept, and those that have arrived."""
        opened = self._mail.opened()
        kept = {address: parcel for address, parcel in opened.items() if is_kept(address)}
        return kept, [parcel for address, parcel in opened.items() if not is_kept(address)]

    def _replying(self, reply: Reply, are_children: bool = False) -> Outcome:
        """Send a step's parcels. A kept one outlives the rest, so it goes first and by itself."""
        parcels = reply.parcels
        sent: dict[int, Posted] = {}
        for address in list(filter(is_kept, parcels)):
            posted = self._send({address: parcels.pop(address)})
            self._mail = self._mail._replace(room=max(0, self._mail.room - bytes_of(posted)))
            sent |= posted
        if parcels:
            sent |= self._send_children(parcels) if are_children else self._send(parcels)
        report = reply._asdict()
        del report["parcels"]
        return Outcome(sent, report=report)
