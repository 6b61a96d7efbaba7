"""The steps of a range or a plan. Each solves or proves one grid."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gridsolve.core.ids import Target
from gridsolve.inventory.selection import table_to_solve
from gridsolve.jobs import exporting, proving, solving
from gridsolve.jobs.settings import Settings
from gridsolve.jobs.solving import Solved
from gridsolve.runtime.progress import Report
from gridsolve.search.results import Proof, Request
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import Proofs

Work = Callable[[Report | None], Solved | Proof]
"""Does one step, and tells of its progress."""


@dataclass(frozen=True)
class Step:
    verb: Literal["solve", "prove", "batch"]
    """A batch proves a file of positions."""
    target: Target
    request: Request = field(default_factory=Request)
    """What a proof is asked, or each proof of a batch."""
    batch_file: str = ""

    def as_fields(self) -> dict[str, Any]:
        return {
            "verb": self.verb,
            "target": self.target.as_fields(),
            "request": self.request._asdict(),
            "batch_file": self.batch_file,
        }

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> "Step":
        target, request = Target.from_fields(fields["target"]), Request(**fields["request"])
        return cls(fields["verb"], target, request, fields["batch_file"])

    def prepared(self, place: Place, settings: Settings) -> Work:
        """Refuse the step if it would fail, and otherwise return the function that does it."""
        if self.verb == "solve":
            location = table_to_solve(place, self.target)
            solving.check_solve(location, settings)
            return lambda report: solving.run_solve(location, settings, report)

        game = proving.provable_game(self.target)
        proving.checked_request(game, self.request)
        exporting.check_catalog(place.data, settings.export)

        def prove(report: Report | None) -> Proof:
            proof = proving.run_proof(place, game, self.request, settings.resources, report)
            if settings.export.is_on:
                proofs = [Proofs.of(place, game)]
                exporting.export_proofs(place.data, proofs, self.target.game, settings.export)
            return proof

        return prove
