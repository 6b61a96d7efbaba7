"""The steps of a range or a plan. Each solves or proves one grid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gridsolve.api import catalogs, proving
from gridsolve.core.ids import Scope, options_of
from gridsolve.inventory.selection import table_to_solve
from gridsolve.jobs import runs
from gridsolve.jobs.runs import Solved
from gridsolve.jobs.settings import Settings
from gridsolve.runtime.progress import Report
from gridsolve.search.results import Proof
from gridsolve.storage.directory import DataDirectory
from gridsolve.tables.location import TableLocation

Work = Callable[[Report | None], Solved | Proof]


@dataclass(frozen=True)
class Step:
    verb: str
    """`solve`, `prove`, or `batch` for a file of positions to prove."""
    game: str
    """A name, or the path of a game file."""
    size: str
    options: dict[str, Any]

    def table(self, data: DataDirectory) -> TableLocation:
        given = self.options.get
        options = options_of(given("grundy", False), given("misere", False))
        scope = Scope(given("start"), given("depth"))
        return table_to_solve(data, self.game, self.size, options, scope, given("encoding"))

    def prepared(self, data: DataDirectory, settings: Settings, force: bool, repair: bool) -> Work:
        """Refuse the step if it would fail, and otherwise return the function that does it."""
        if self.verb == "solve":
            location = self.table(data)
            runs.check_solve(location, settings, force)
            return lambda report: runs.run_solve(location, settings, force, repair, report)

        game = proving.provable(self.game, self.size)
        proving.checked_request(game, self.options)
        runs.check_export(data, settings)

        def prove(report: Report | None) -> Proof:
            proof = proving.run_proof(data, game, self.options, settings, report)
            if settings.export:
                catalogs.export_proved(data, game.id.name, game.id.size, settings)
            return proof

        return prove
