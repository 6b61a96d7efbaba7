"""The shuffle: carries parcels from the tasks that send them to the tasks that they are for.

Parcels wait in *boxes* until their task is ready. Small ones travel with the tasks themselves, and
the driver holds them meanwhile. Large ones go to a depot, and the driver holds only where they are.
If the workers cannot reach the depot, the driver puts them there and takes them out again.
"""

import itertools
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from gridsolve.core.kernel import Parcel, Parcels
from gridsolve.storage.codecs import heap
from gridsolve.storage.depot import Deposit, Depot

SMALL_BYTES = 1 << 16
"""A task that sends less than this never uses the depot."""
_MOST_TRAVELLING_BYTES = 1 << 27
_READS_AT_ONCE = 8
_CROWDED_SHARE = 0.25
"""While parcels take less than this share of their room, gaps in the heap do no harm."""
_GAPS_SHARE = 0.03
"""Above that, the gaps are given back each time that this share of the room has been freed."""

Posted = Parcel | Deposit


def bytes_of(parcels: Mapping[int, Posted]) -> int:
    """Return the memory that some parcels take. One in a depot takes none."""
    held = (parcel for parcel in parcels.values() if not isinstance(parcel, Deposit))
    return sum(array.nbytes for parcel in held for array in parcel)


class Mail(NamedTuple):
    """The parcels for one task, by their senders, and what it is to do with those that it sends."""

    received: Mapping[int, Posted]
    room: int
    """Parcels that take more memory than this should be made small, and deposited."""
    inbox: Depot | None
    """Where the parcels lie that it has received as deposits."""
    outbox: Depot | None
    name: str
    """The depot and the name for the parcels that the task deposits."""

    def opened(self) -> Parcels:
        """Return the parcels that were received, reading those that lie in the depot."""

        def fetch(parcel: Posted) -> Parcel:
            if not isinstance(parcel, Deposit):
                return parcel
            assert self.inbox
            return self.inbox.get(parcel)

        if not (self.inbox and self.inbox.objects.is_remote):
            return {sender: fetch(parcel) for sender, parcel in self.received.items()}
        with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
            return dict(zip(self.received, pool.map(fetch, self.received.values()), strict=True))

    def sent(self, parcels: Parcels, are_large: bool) -> Mapping[int, Posted]:
        """Return what the task gives the driver for its parcels."""
        if not (self.outbox and are_large):
            return parcels
        # A task that runs twice may order its parcels otherwise, so each attempt has its own name.
        return self.outbox.put(f"{self.name}-{secrets.token_hex(4)}", parcels)


class Post:
    """The driver's side of the shuffle."""

    def __init__(
        self, depot: Depot, workers_reach_depot: bool, run: int, tasks_at_once: Callable[[], int]
    ) -> None:
        self._depot = depot
        self._tasks_at_once = tasks_at_once
        self._workers_reach_depot = workers_reach_depot
        self._prefix = f"{run:016x}-"
        self._numbers = itertools.count()
        self._boxes: dict[Hashable, dict[int, Posted]] = defaultdict(dict)
        self._unread = Counter[str]()
        """For each object in the depot, how many of its parcels are still needed."""
        self._travelling_bytes: dict[Hashable, int] = {}
        self._has_used_depot = False
        self._held_bytes = 0
        self._gaps = heap.Gaps()
        self.room = 0
        """The memory that the driver may fill with parcels."""

    def mail_from(self, box: Hashable, *other_boxes: Hashable) -> Mail:
        """Return the mail of a task that reads these boxes. They stay full until `discard`."""
        received = dict(self._boxes.get(box, {}))
        for other in other_boxes:
            received |= self._boxes.get(other, {})
        # What a task sends mostly takes the place of what it has received.
        room = bytes_of(received) + (self.room - self._held_bytes) // max(1, self._tasks_at_once())
        mail = Mail(received, max(SMALL_BYTES, room), self._depot, self._depot, self._new_name())
        if self._workers_reach_depot:
            return mail
        parcels = mail.opened()
        self._travelling_bytes[box] = bytes_of(parcels)
        return Mail(parcels, SMALL_BYTES, None, None, "")

    @property
    def is_congested(self) -> bool:
        """Whether so much is passing through the driver that no other task should start yet."""
        return sum(self._travelling_bytes.values()) > _MOST_TRAVELLING_BYTES

    def accept(
        self, sender: int, parcels: Mapping[int, Posted], boxes: Mapping[int, Hashable]
    ) -> None:
        """Put each of a task's parcels into the box of its receiver."""
        if not self._workers_reach_depot and bytes_of(parcels) > SMALL_BYTES:
            held = {to: one for to, one in parcels.items() if not isinstance(one, Deposit)}
            parcels = self._depot.put(self._new_name(), held)
        self._held_bytes += bytes_of(parcels)
        for receiver, parcel in parcels.items():
            self._boxes[boxes[receiver]][sender] = parcel
            if isinstance(parcel, Deposit):
                self._unread[parcel.name] += 1
                self._has_used_depot = True

    def move(self, box: Hashable, empty_box: Hashable) -> None:
        if box in self._boxes:
            self._boxes[empty_box] = self._boxes.pop(box)

    def discard(self, box: Hashable) -> None:
        """Forget the parcels of a task that has finished."""
        self._travelling_bytes.pop(box, None)
        parcels = self._boxes.pop(box, {})
        self._held_bytes -= bytes_of(parcels)
        if self._held_bytes > _CROWDED_SHARE * self.room:
            self._gaps.add(bytes_of(parcels), _GAPS_SHARE * self.room)
        for parcel in parcels.values():
            if isinstance(parcel, Deposit):
                self._unread[parcel.name] -= 1
                if not self._unread[parcel.name]:
                    del self._unread[parcel.name]
                    self._depot.delete(parcel.name)

    def close(self) -> None:
        """Delete what is left of this run in the depot, such as the parcels of lost workers."""
        if self._has_used_depot:
            self._depot.clear(self._prefix)

    def _new_name(self) -> str:
        return f"{self._prefix}{next(self._numbers)}"
