"""Finished tables as sources of answers."""

from collections.abc import Sequence
from typing import Any

from gridsolve.core.source import Source
from gridsolve.core.values import Known
from gridsolve.engine.location import TableLocation
from gridsolve.errors import BadRecord
from gridsolve.storage.table import Table


class TableSource(Source[Any]):
    method = "table"

    def __init__(self, location: TableLocation, table: Table | None = None) -> None:
        self.location, self.table = location, table or location.open()

    def assess(self, positions: Sequence[Any], known: Sequence[Known], deadline: float) -> list[Known]:
        with self.location.explaining_damage():
            return self.location.encoding.known(positions, self.table.read)

    def disown(self, reason: str) -> None:
        with self.location.explaining_damage():
            raise BadRecord(reason)
