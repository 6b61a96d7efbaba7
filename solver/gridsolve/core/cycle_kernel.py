"""What a worker asks of an encoding in which moves may lead back to the same layer.

No order of such a layer's shards puts each after its needs. So they take many small steps together,
and send each other parcels in between. What a shard must remember from one step to the next is a
parcel too, which it *keeps*. So every step is still a pure function of what it is given.
"""

import enum
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gridsolve.core.kernel import Keys, Parcel, Parcels, ShuffleKernel, Solution, Stored


class Kept(enum.IntEnum):
    """The addresses of the parcels that a shard keeps. No shard has a negative number."""

    STATES = -1
    """The states that are discovered so far."""
    VALUES = -2
    """The values that were settled before the `TALLIES` began. The other states are open."""
    TALLIES = -3
    """For each open state, how many of its moves are not yet known to lose, or else its value."""
    PARENTS = -4
    """For each open state, the moves that lead to it."""
    SCHEDULE = -5
    """News of the children that were settled already, in the order of the rounds that it is for."""
    CHECKPOINT = -6
    """The `STATES` or the values so far, packed to be stored."""


KeptParcels = Mapping[int, Parcel]


def is_kept(address: int) -> bool:
    """Say whether a parcel's address is one of `Kept`, and not a shard or a sender."""
    return address < 0


class Reply(NamedTuple):
    parcels: Parcels
    """Those that the shard sends, and those that it keeps in place of earlier ones."""
    states: int = 0
    """A number of states. Each step says which it counts."""
    next_round: int | None = None
    """The next round for which the shard has scheduled news, if there is one."""
    last_round: int = 0
    """The last round that the step has played."""


class CycleKernel(ShuffleKernel):
    # Discovery goes in waves.

    @abstractmethod
    def spread(self, shard: int, kept: KeptParcels, arrivals: Sequence[Parcel]) -> Reply:
        """Add the new states among some children, and send theirs on. Count all states so far."""

    @abstractmethod
    def spread_again(self, shard: int, kept: KeptParcels) -> Reply:
        """Send all the children that may have been under way at a checkpoint."""

    @abstractmethod
    def discovered(self, kept: KeptParcels) -> tuple[Keys, list[int]]:
        """Return a shard's keys, and the other shards that it leads to, after the last wave."""

    # Solving goes in rounds. Round k settles the wins and the losses in k plies.

    @abstractmethod
    def send_open_moves(self, shard: int, keys: Keys, kept: KeptParcels) -> Reply:
        """Send each move of each open state to its child's shard. Count the open states."""

    @abstractmethod
    def link(self, shard: int, keys: Keys, kept: KeptParcels, moves: Sequence[Parcel]) -> Reply:
        """Keep the moves that lead to open states, and send back news of the other children."""

    @abstractmethod
    def answer_moves(self, solved: Stored, moves: Sequence[Parcel]) -> Reply:
        """Send back news of the children in a solved shard. Raises MissingState, as `link` does."""

    @abstractmethod
    def schedule(self, kept: KeptParcels, news: Sequence[Parcel]) -> Reply:
        """Put off each piece of news until the round after its child's plies."""

    @abstractmethod
    def play_round(
        self, number: int, is_alone: bool, kept: KeptParcels, news: Sequence[Parcel]
    ) -> Reply:
        """Settle the states that a round's news decides, tell their parents, and count them.

        The only unsolved shard of a layer need wait for no other, and may play further rounds.
        """

    @abstractmethod
    def merge(self, kept: KeptParcels) -> Reply:
        """Add the values that the rounds have settled to the `VALUES`."""

    @abstractmethod
    def solution(self, kept: KeptParcels) -> Solution:
        """Return the values so far, in which each open state is a draw."""

    # Checkpoints

    @abstractmethod
    def checkpoint(self, kept: KeptParcels) -> Parcel:
        """Pack the `STATES` if they are given, and otherwise the values so far."""

    @abstractmethod
    def restore_states(self, shard: int, checkpoint: Parcel) -> Reply: ...

    @abstractmethod
    def restore_values(self, checkpoint: Parcel) -> Reply: ...
