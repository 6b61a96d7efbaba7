"""How the positions of a game become the rows of a table.

Positions that play alike share a state, and a table has one row for each state. The rows are
divided into shards, each of which one task solves. A sparse table stores a key for each row, which
is two words: a class and marks. A dense table has a row for every number, and stores no keys.
"""

import enum
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.ids import WHOLE, Scope
from gridsolve.core.kernel import Kernel
from gridsolve.core.labels import parse_alone
from gridsolve.core.ruleset import Position, Ruleset
from gridsolve.core.values import Known
from gridsolve.errors import BadInput, MissingState, NotSolved

Read = Callable[[Words, Words, Words], list[Array]]
"""Takes the shard, class and marks of some states, and gives their stored columns.

Raises MissingState.
"""


class TableReader(Protocol):
    """A finished table."""

    def read(self, shards: Words, classes: Words, marks: Words) -> list[Array]: ...


@dataclass(frozen=True)
class Layout:
    """The shape of a table's rows."""

    columns: tuple[tuple[str, str], ...]
    """The name and NumPy type of each stored column."""
    key_words: int
    """2 for a class and marks, 1 for marks alone, 0 for a dense table, whose marks are row numbers.
    """
    subset_bits: int = 0
    """A key stands for one state for each subset of this many low bits of its marks."""
    format: int = 1
    """The table's format.

    Format 2 is smaller, and takes two columns of bytes, with up to four subset bits.
    """


@dataclass(frozen=True)
class Estimate:
    """What a table will cost, from a model or a sample."""

    states: float
    task_bytes: float
    """The memory that the largest shard takes to solve."""
    cpu_seconds: float
    table_bytes: float
    export_bytes: float
    parallel_tasks: float
    """How many workers the shards can keep busy."""
    kept_bytes_per_state: float = 4
    """What is worth keeping between tasks.

    A fifth of the unpacked table holds most of what they read again.
    """
    uncertainty: float = 2
    """The true figures may be this many times larger, or smaller."""
    usual_task_bytes: float | None = None
    """The memory of most tasks, if the encoding has `task_bytes`.

    Then just one worker needs room for the largest.
    """
    shards: float = 0
    """The number of shards, if they are so many that they cost the driver time and memory."""
    parcel_bytes: float = 0
    """The most that waits in parcels at once, on a disk if it does not fit in memory."""
    prefers_threads: bool = False
    """Whether one machine solves it best on threads, which share what they keep, however long it
    takes.
    """


class Forecast(NamedTuple):
    """What the shards that are discovered so far tell of the whole table."""

    states: float
    uncertainty: float
    discovered_share: float
    """The share of the work of discovery that is done."""


class Coverage(enum.Enum):
    """Whether a table has a position."""

    CERTAIN = enum.auto()
    """Then a state that is missing is damage."""
    POSSIBLE = enum.auto()
    """Only a lookup can tell, as with a diagram. A state that is there has the right value."""
    NONE = enum.auto()


class Encoding(ABC, Generic[Position]):
    """One way to store a game. Making one is cheap even past its limit, for the sake of `plan`."""

    rules: Ruleset[Position]
    layout: Layout
    version = 1
    """A change of keys, shards or columns needs a new one, and the old must stay readable."""
    scope: Scope = WHOLE
    past_limit: str | None = None
    """Why this table cannot be built, if it cannot."""
    has_cycles = False
    """Whether moves may lead to any shard of the same layer. Its kernel is then a `CycleKernel`."""

    # Reading

    @abstractmethod
    def values(self, positions: Sequence[Position], read: Read) -> Words:
        """Return a row for each position, with the columns of the game's value kind."""

    def values_of_texts(self, texts: Sequence[str], read: Read) -> tuple[Words, Words]:
        """Return the `values` of some texts, and each position's player to move.

        An encoding that can parse many positions at once overrides this.
        """
        positions = [self.parse_covered(index, text) for index, text in enumerate(texts)]
        return self.values(positions, read), np.array([*map(self.rules.mover, positions)], np.int64)

    def coverage(self, position: Position) -> Coverage:
        return Coverage.CERTAIN

    def known(self, positions: Sequence[Position], read: Read) -> list[Known]:
        """Return the value of each position that the table has, and None for the others."""
        results: list[Known] = [None] * len(positions)
        coverages = [self.coverage(position) for position in positions]
        for coverage in (Coverage.CERTAIN, Coverage.POSSIBLE):
            indices = [index for index, its in enumerate(coverages) if its is coverage]
            found = self._present([positions[index] for index in indices], coverage, read)
            for index, value in zip(indices, found, strict=True):
                results[index] = value
        return results

    def _present(self, positions: list[Position], coverage: Coverage, read: Read) -> list[Known]:
        """Look up positions together. If one may be missing and is, halve the list to find it."""
        if not positions:
            return []
        try:
            return [tuple(row) for row in self.values(positions, read).tolist()]
        except MissingState:
            if coverage is Coverage.CERTAIN:
                raise
        if len(positions) == 1:
            return [None]
        half = len(positions) // 2
        first_half = self._present(positions[:half], coverage, read)
        return first_half + self._present(positions[half:], coverage, read)

    def parse_covered(self, index: int, text: str) -> Position:
        """Parse one of many positions for `values`. An error gives its number."""
        try:
            position = parse_alone(self.rules, text)
        except BadInput as error:
            raise BadInput(f"position {index + 1}: {error}") from None
        if self.coverage(position) is Coverage.NONE:
            raise NotSolved(f"position {index + 1} is not in this table.")
        return position

    # Solving

    @abstractmethod
    def first_shards(self) -> list[int]:
        """Return the shards of the starting positions. A dense encoding lists them all."""

    @abstractmethod
    def layer(self, shard: int) -> int:
        """Return a shard's layer. Moves lead to a higher one, to the same shard, or in a cycle."""

    def rank(self, shard: int) -> int:
        """Order shards so that moves lead upward, and those with the same needs lie close."""
        return shard

    @abstractmethod
    def kernel(self) -> Kernel:
        """Return the code that fills the table. The first call loads Numba."""

    @abstractmethod
    def estimate(self) -> Estimate: ...

    def closest_estimate(self) -> Estimate:
        """Estimate for `plan`, which can wait a few seconds longer than a solve should."""
        return self.estimate()

    def rough_states(self) -> float:
        """Estimate the states for a query, which cannot wait for a careful estimate."""
        return self.estimate().states

    def task_bytes(self, shard: int, rows: int | None, rows_read: int) -> float:
        """Return the memory that one task takes, so that it starts only where it fits.

        `rows` is the shard's own, and None while it is being discovered. `rows_read` is that of its
        parents or its needs. The driver asks this for every task.
        """
        return 0

    # The `states` dataset

    @abstractmethod
    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        """Return the key columns of the `states` dataset."""

    @abstractmethod
    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        """Turn the columns of `name_keys` back into classes and marks."""


class SparseEncoding(Encoding[Position]):
    """Its states are discovered by playing forward, and stored as keys."""

    is_shuffled = False
    """Whether its kernel is a `ShuffleKernel`. Otherwise it is a `SparseKernel`."""
    can_forecast = False
    """Whether it overrides `forecast`, whose arguments take the driver some time to make."""

    def forecast(self, rows: Mapping[int, int], pending: Collection[int]) -> Forecast | None:
        """Improve on the `estimate`, from the rows of each discovered shard, if that is possible.

        `pending` are the other shards that some move is known to reach.
        """
        return None

    def gains_by_shuffle(self, rows: int, needed_rows: int, rows_to_read: int, room: int) -> bool:
        """Say whether a layer should ask for its children's values, and not read all its needs.

        Each worker has `room` bytes to keep the needs. If they fit, the workers together would
        still have to read `rows_to_read`, since they have some of them from the layer before.
        """
        return False

    def shard_parts(self) -> Words | None:
        """Say which shards may lead to which. By default any may lead to any of a later layer.

        Otherwise a shard is a set of parts, and moves only take parts away. Each row is a part, as
        a mask in each of the mirrors, the identity first. A shard's number is the least mask that
        its parts have together in any mirror.
        """
        return None


class DenseEncoding(Encoding[Position]):
    """Every row number is a state, so there is nothing to discover and no key to store."""

    @abstractmethod
    def needs(self, shard: int) -> list[int]:
        """Return the shards whose carry a shard needs."""

    @abstractmethod
    def rows(self, shard: int) -> int: ...


AnyEncoding = Encoding[Any]
