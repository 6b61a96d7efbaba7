"""What names a game, and what names one of its tables."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gridsolve.errors import BadInput

GRUNDY, MISERE = OPTIONS = "grundy", "misere"

_FOLDER = re.compile(
    r"(?P<game>[a-z0-9_]+(?:-[a-z]+)?)-(?P<size>[0-9]+(?:x[0-9]+)?)(?P<grundy>-grundy)?(?P<misere>-misere)?"
    r"(?:-depth(?P<depth>[0-9]+))?(?:-from(?P<start>[0-9a-f]{8}))?(?:-(?P<source>[0-9a-f]{8}))?"
)


def options_of(grundy: bool = False, misere: bool = False) -> tuple[str, ...]:
    return (GRUNDY,) * grundy + (MISERE,) * misere


class GameFile(Protocol):
    """A user's game. It is hashable, and holds all that a node with no shared disk needs to run it."""

    @property
    def path(self) -> Path: ...

    @property
    def digest(self) -> str:
        """The SHA-256 of all that its results are known to depend on."""

    @property
    def digest_of_files(self) -> str:
        """The same, leaving out the environment variables that it reads."""

    @property
    def outdated_digests(self) -> set[str]:
        """Those under which earlier versions of gridsolve stored this game, and which said too little."""

    @property
    def fingerprint(self) -> str | None:
        """A hash of the moves in some seeded games, which shows a change that the digest misses."""

    def may_be(self, digest: str) -> bool:
        """Say whether the game with this digest had the same text."""


class GameId(NamedTuple):
    """All that another process needs to build the same game."""

    name: str
    size: str
    options: tuple[str, ...] = ()
    file: GameFile | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.size}"


@dataclass(frozen=True)
class Scope:
    """Which positions a table holds. By default, all that play can reach."""

    start: str | None = None
    """Only what follows from this position, as its game writes it."""
    depth: int | None = None
    """Only the positions within this many moves."""

    def __post_init__(self) -> None:
        if self.depth is not None and self.depth < 0:
            raise BadInput(f"--depth is a number of moves, from 0 up, not {self.depth}.")


WHOLE = Scope()


@dataclass(frozen=True)
class TableId:
    """Two tables with the same id have the same rows."""

    game: str
    size: str
    options: tuple[str, ...] = ()
    scope: Scope = WHOLE
    source: str | None = None
    """The digest of a user's game."""
    rules: int = 1
    encoding: int = 1

    def __str__(self) -> str:
        start, depth = self.scope.start, self.scope.depth
        parts = self.game, self.size, MISERE * (MISERE in self.options), start and f"from {start}"
        return " ".join(filter(None, parts)) + ("" if depth is None else f" to depth {depth}")

    @property
    def folder_name(self) -> str:
        """It leaves out the versions: a data directory has one table of a grid, in whichever encoding."""
        start, depth = self.scope.start, self.scope.depth
        parts = [self.game, self.size, *self.options]
        parts += [] if depth is None else [f"depth{depth}"]
        parts += [] if start is None else [f"from{hashlib.sha256(start.encode()).hexdigest()[:8]}"]
        return "-".join([*parts, *([self.source[:8]] if self.source else [])])

    def header_fields(self) -> dict[str, Any]:
        scope = {name: value for name, value in vars(self.scope).items() if value is not None}
        named = {"game": self.game, "size": self.size, "options": dict.fromkeys(self.options, True)}
        return (
            named | scope | {"source": self.source, "rules": self.rules, "encoding": self.encoding}
        )

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> "TableId":
        """Also of the header of a grid's proofs, which has fewer fields."""
        options, scope = (
            tuple(header.get("options", ())),
            Scope(header.get("start"), header.get("depth")),
        )
        versions = header["rules"], header.get("encoding", 1)
        return cls(header["game"], header["size"], options, scope, header.get("source"), *versions)

    @classmethod
    def from_folder_name(cls, name: str) -> "TableId | None":
        """For a table whose header cannot be read. Its start and its source are known only by their hashes."""
        if not (parts := _FOLDER.fullmatch(name)):
            return None
        scope = Scope(parts["start"], None if parts["depth"] is None else int(parts["depth"]))
        options = options_of(bool(parts["grundy"]), bool(parts["misere"]))
        return cls(parts["game"], parts["size"], options, scope, parts["source"])
