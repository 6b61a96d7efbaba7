"""Finished tables as sources of answers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gridsolve.core.source import Source
from gridsolve.core.values import Known
from gridsolve.errors import BadRecord, CannotAccess, Damaged, OtherMoves
from gridsolve.inventory.selection import warn_of_unused_table
from gridsolve.storage.table import Table
from gridsolve.tables.location import TableLocation


class TableSource(Source[Any]):
    method = "table"

    def __init__(self, location: TableLocation, table: Table | None = None) -> None:
        self.location, self.table = location, table or location.open()
        self.rests_on_search = location.scope.depth is not None

    def assess(
        self, positions: Sequence[Any], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        with self.location.explaining_damage():
            return self.location.encoding.known(positions, self.table.read)

    def disown(self, reason: str) -> None:
        with self.location.explaining_damage():
            raise BadRecord(reason)


class SpareTableSource(Source[Any]):
    """A table that a query can do without. One that is damaged or stale gives only a warning."""

    method = "table"

    def __init__(self, location: TableLocation) -> None:
        self._location = location
        self.rests_on_search = location.scope.depth is not None
        self._source: TableSource | None = None
        with self._passing_over():
            self._source = TableSource(location)

    def assess(
        self, positions: Sequence[Any], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        with self._passing_over():
            if source := self._source:
                return source.assess(positions, known, deadline)
        return [None] * len(positions)

    def disown(self, reason: str) -> None:
        with self._location.explaining_damage():
            raise BadRecord(reason)

    @contextmanager
    def _passing_over(self) -> Iterator[None]:
        try:
            yield
        except (Damaged, CannotAccess, OtherMoves) as error:
            self._source = None
            warn_of_unused_table(error)
