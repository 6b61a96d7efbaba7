"""The settings of a run. They are saved with its work, so that `resume` can take them up again.

A field that is None was not given. It then has the value that was saved, or else its default.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, TypeVar

from gridsolve.core.paths import PathLike
from gridsolve.core.text import quoted
from gridsolve.datasets.homes import catalog_address, home_at
from gridsolve.datasets.homes.base import Home
from gridsolve.datasets.licenses import is_license
from gridsolve.errors import BadInput
from gridsolve.runtime.budget import Resources
from gridsolve.storage.directory import DataDirectory

DEFAULT_POSITIONS = 5000
MOST_POSITIONS = 2_000_000

Part = TypeVar("Part", "ExportSettings", Resources)


@dataclass(frozen=True)
class ExportSettings:
    """Whether and how results are written to a catalog."""

    wanted: bool | None = None
    out: PathLike | None = None
    """A folder or a bucket. A path is made absolute, since a run may be resumed from elsewhere."""
    license: str | None = None
    positions: int | None = None
    """The number of rows in the `positions` dataset."""
    seed: int | None = None

    def __post_init__(self) -> None:
        if self.out is not None:
            object.__setattr__(self, "out", catalog_address(self.out))
        if not 0 <= self.sample_rows <= MOST_POSITIONS:
            raise BadInput(f"--positions must be from 0 to {MOST_POSITIONS:,}.")
        if not 0 <= self.sample_seed < 2**53:
            raise BadInput("--seed must be from 0 to 2^53 - 1.")
        if self.license is not None and not is_license(self.license):
            raise BadInput(
                "--license takes a licence's short name, such as CC-BY-4.0, "
                f"not {quoted(self.license)}."
            )

    @property
    def is_on(self) -> bool:
        return self.wanted is None or bool(self.wanted)

    @property
    def sample_rows(self) -> int:
        return DEFAULT_POSITIONS if self.positions is None else self.positions

    @property
    def sample_seed(self) -> int:
        return self.seed or 0

    def catalog(self, data: DataDirectory) -> Home:
        return home_at(self.out or data.path.absolute() / "export")


@dataclass(frozen=True)
class Settings:
    resources: Resources = field(default_factory=Resources)
    export: ExportSettings = field(default_factory=ExportSettings)
    force: bool = False
    """Whether to start even if the disk seems too small."""
    repair: bool = False
    """Whether to rebuild what is damaged in a table."""

    def overridden_by(self, given: "Settings") -> "Settings":
        """Return these settings with all that is given in the others."""
        resources, export = self.resources, self.export
        if given.resources.ray is not None or given.resources.address is not None:
            # Either way of choosing where to run drops the other.
            resources = replace(resources, ray=None, address=None)
        if given.export.out is not None:
            # Whoever names a catalog wants an export, unless they also say otherwise.
            export = replace(export, wanted=True)
        return Settings(
            _overridden(resources, given.resources),
            _overridden(export, given.export),
            force=self.force or given.force,
            repair=self.repair or given.repair,
        )

    def as_fields(self) -> dict[str, Any]:
        """Return what is saved with a table. Only an agenda also keeps `force` and `repair`."""
        return asdict(self.resources) | {
            "export": self.export.is_on,
            "out": self.export.out,
            "positions": self.export.sample_rows,
            "seed": self.export.sample_seed,
            "license": self.export.license,
        }

    @classmethod
    def from_fields(cls, saved: Mapping[str, Any]) -> "Settings":
        """Read the settings of a table, of a grid's proofs or of a plan. Any may be missing."""
        resources = Resources(**{one.name: saved.get(one.name) for one in fields(Resources)})
        export = ExportSettings(
            wanted=saved.get("export"),
            out=saved.get("out"),
            license=saved.get("license"),
            positions=saved.get("positions"),
            seed=saved.get("seed"),
        )
        return cls(resources, export)


def _overridden(saved: Part, given: Part) -> Part:
    changes = {name: value for name, value in asdict(given).items() if value is not None}
    return replace(saved, **changes)
