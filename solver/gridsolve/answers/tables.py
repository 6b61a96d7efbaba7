"""Finished tables as sources of answers."""

from collections.abc import Sequence
from typing import Any

from gridsolve.core.encoding import AnyEncoding, Coverage
from gridsolve.core.source import Source
from gridsolve.core.values import Known
from gridsolve.engine.location import TableLocation
from gridsolve.errors import BadRecord, MissingState
from gridsolve.storage.table import SealedTable


class TableSource(Source[Any]):
    method = "table"

    def __init__(self, location: TableLocation, table: SealedTable | None = None) -> None:
        self.location, self.table = location, table or location.open()

    def assess(self, positions: Sequence[Any], known: Sequence[Known], deadline: float) -> list[Known]:
        encoding: AnyEncoding = self.location.encoding
        coverage = [*map(encoding.coverage, positions)]
        with self.location.explaining_damage():
            asked = {
                wanted: [position for position, covered in zip(positions, coverage, strict=True) if covered is wanted]
                for wanted in Coverage
            }
            found = {
                Coverage.CERTAIN: iter(self._values(asked[Coverage.CERTAIN])),
                Coverage.POSSIBLE: iter(self._those_present(asked[Coverage.POSSIBLE])),
            }
        return [None if covered is Coverage.NONE else next(found[covered]) for covered in coverage]

    def disown(self, reason: str) -> None:
        with self.location.explaining_damage():
            raise BadRecord(reason)

    def _values(self, positions: Sequence[Any]) -> list[Known]:
        return [*map(tuple, self.location.encoding.values(positions, self.table.read).tolist())] if positions else []

    def _those_present(self, positions: Sequence[Any]) -> list[Known]:
        try:
            return self._values(positions)
        except MissingState:
            if len(positions) == 1:
                return [None]
            half = len(positions) // 2
            return self._those_present(positions[:half]) + self._those_present(positions[half:])
