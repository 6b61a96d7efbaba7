"""The settings of a run, which `resume` can take up again."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from gridsolve.core.paths import expanded
from gridsolve.core.text import quoted
from gridsolve.datasets.licenses import is_license
from gridsolve.errors import BadInput
from gridsolve.runtime.budget import Resources
from gridsolve.storage.directory import DataDirectory

POSITIONS, MOST_POSITIONS = 5000, 2_000_000

Memory = str | int | None


@dataclass(frozen=True)
class Settings:
    workers: int | None = None
    memory: str | int | None = None
    address: str | None = None
    ray: bool | None = None
    export: bool = True
    out: str | None = None
    positions: int = POSITIONS
    seed: int = 0
    license: str | None = None

    def __post_init__(self) -> None:
        self.resources  # noqa: B018 (refuses bad values)
        if not 0 <= self.positions <= MOST_POSITIONS:
            raise BadInput(f"--positions must be from 0 to {MOST_POSITIONS:,}.")
        if not 0 <= self.seed < 2**53:
            raise BadInput("--seed must be from 0 to 2^53 - 1.")
        if self.license is not None and not is_license(self.license):
            raise BadInput(
                f"--license takes a licence's short name, such as CC-BY-4.0, not {quoted(self.license)}."
            )

    @property
    def resources(self) -> Resources:
        return Resources(self.workers, self.memory, self.address, self.ray)

    @classmethod
    def saved(cls, stored: Mapping[str, Any]) -> "Settings":
        return cls(
            **{field.name: stored[field.name] for field in fields(cls) if field.name in stored}
        )

    def overridden(self, **given: Any) -> "Settings":
        """With the values that are not None. Choosing where to run drops the other way of choosing it."""
        given = {name: value for name, value in given.items() if value is not None}
        if "out" in given:
            given = {"export": True} | given | {"out": str(expanded(given["out"]).absolute())}
        if "ray" in given or "address" in given:
            given = {"ray": None, "address": None} | given
        return replace(self, **given)

    def catalog(self, data: DataDirectory) -> Path:
        return Path(self.out) if self.out else data.path / "export"
