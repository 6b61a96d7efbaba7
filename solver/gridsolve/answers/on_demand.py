"""Tables so small that a query solves them, and keeps them if it may."""

import threading
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from gridsolve.answers.tables import TableSource
from gridsolve.core.encoding import Coverage
from gridsolve.core.source import Source
from gridsolve.core.values import Known
from gridsolve.runtime.progress import Report
from gridsolve.storage.lmdb_store import LmdbStore
from gridsolve.tables.location import TableLocation

TINY_STATES = 200_000

_PATIENCE_SECONDS = 300


def is_due(location: TableLocation) -> bool:
    """Say whether a query may solve this table. A run that a user began is theirs to resume."""
    if location.is_sealed:
        return False
    if location.store.exists:
        with location.explaining_damage():
            return bool(location.unfinished()[0].get("on_demand"))
    return not location.encoding.past_limit and location.encoding.rough_states() <= TINY_STATES


def solved_on_demand(location: TableLocation, report: Report | None) -> TableSource:
    """Solve a tiny table into the data directory, and open it.

    If that directory cannot be written, the table is kept only for as long as the result.
    """
    from gridsolve.runtime.budget import Resources
    from gridsolve.tables.solve import solve_table

    with ExitStack() as stack:
        location = location.within(stack.enter_context(location.data.or_temporary()))
        location.data.require_local_and_writable()
        with LmdbStore(location.data, location.store.name).locked(_PATIENCE_SECONDS):
            if not location.is_sealed:
                settings = {"on_demand": True, "export": False} | location.game.file_fields
                solve_table(location, Resources(1, ray=False), settings, report)
        source = TableSource(location)
        weakref.finalize(source, stack.pop_all().close)
    return source


def open_or_solve(location: TableLocation, solve_tiny: bool, report: Report | None) -> TableSource:
    if solve_tiny and is_due(location):
        return solved_on_demand(location, report)
    return TableSource(location)


class OnDemandSource(Source[Any]):
    """Solves its table when first asked about a position that the table may have."""

    method = "table"

    def __init__(self, location: TableLocation, report: Report | None) -> None:
        self._location, self._report = location, report
        self._solved: TableSource | None = None
        self._solving = threading.Lock()

    def assess(
        self, positions: Sequence[Any], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        if all(
            self._location.encoding.coverage(position) is Coverage.NONE for position in positions
        ):
            return [None] * len(positions)
        with self._solving:
            self._solved = self._solved or solved_on_demand(self._location, self._report)
        return self._solved.assess(positions, known, deadline)

    def disown(self, reason: str) -> None:
        assert self._solved
        self._solved.disown(reason)
