"""The values that say which game, and which of its tables or proofs, is meant.

A user's words become a `Target`. Opening its game gives a `GameId`, from which any process can
build the same game. What is stored for that game has a `SolutionId`.
"""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from gridsolve.core.parameters import Parameter, Params, as_params, as_stored, assignments
from gridsolve.errors import BadInput

GameName = str | os.PathLike[str]
"""The name of a built-in game, or the file that defines a user's: `FILE.py` or `FILE.py:Class`."""

Kind = Literal["table", "proof"]

_PROOFS = "gridsolve proofs"


@dataclass(frozen=True)
class Options:
    """The choices, beside its size, that change a game or what is computed of it."""

    grundy: bool = False
    """Whether Grundy values are computed too."""
    misere: bool = False
    """Whether the player who cannot move wins."""
    params: Params = ()
    """The game's own parameters. In a `Target` they are as the user gave them. In an id they are
    checked, and only those that differ from their defaults are left."""

    def __post_init__(self) -> None:
        # A caller may give 1 or one of NumPy's truth values, which could not be stored.
        object.__setattr__(self, "grundy", bool(self.grundy))
        object.__setattr__(self, "misere", bool(self.misere))
        object.__setattr__(self, "params", as_params(self.params))

    @property
    def names(self) -> list[str]:
        """The options that are on, as flags and folder names spell them."""
        return [name for name in ("grundy", "misere") if getattr(self, name)]

    @property
    def flags(self) -> list[str]:
        """The words that choose these options in a command."""
        settings = [f"--set={one}" for one in assignments(self.params)]
        return [*(f"--{name}" for name in self.names), *settings]

    @property
    def of_play(self) -> "Options":
        """These options without `grundy`, which changes what is computed but not the game."""
        return replace(self, grundy=False)

    @property
    def shown_params(self) -> dict[str, Parameter] | None:
        """The parameters as a result has them."""
        return dict(self.params) or None

    @property
    def stored_params(self) -> dict[str, Any]:
        """The field of a header for the parameters. A game with its defaults has no such field."""
        return {"params": as_stored(self.params)} if self.params else {}


NO_OPTIONS = Options()


@dataclass(frozen=True)
class Scope:
    """Which positions a table holds. By default it holds all that play can reach."""

    start: str | None = None
    """If given, the table holds only what follows from this position."""
    depth: int | None = None
    """If given, the table holds only the positions within this many moves."""

    def __post_init__(self) -> None:
        if self.depth is not None and self.depth < 0:
            raise BadInput(f"--depth is a number of moves, from 0 up, not {self.depth}.")

    @property
    def given(self) -> dict[str, Any]:
        """The limits that are set, by name."""
        return {name: value for name, value in vars(self).items() if value is not None}


WHOLE = Scope()


@dataclass(frozen=True)
class Target:
    """A table or a grid as a user names it. Nothing in it has been checked against the game yet."""

    game: GameName
    size: str | int
    """It is empty in a target that stands for several sizes, until each is filled in."""
    options: Options = NO_OPTIONS
    scope: Scope = WHOLE
    encoding: int | None = None
    """The version of the encoding, if the user asks for a particular one."""

    def as_fields(self) -> dict[str, Any]:
        return asdict(replace(self, game=os.fspath(self.game)))

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> "Target":
        return cls(
            fields["game"],
            fields["size"],
            Options(**fields["options"]),
            Scope(**fields["scope"]),
            fields["encoding"],
        )


class GameFile(Protocol):
    """A user's game. It is hashable, and holds all that a node needs to run it without the file."""

    @property
    def path(self) -> Path: ...

    @property
    def game(self) -> str:
        """What a command takes as GAME in order to open it."""

    @property
    def digest(self) -> str:
        """The SHA-256 of all that its results are known to depend on."""

    @property
    def digest_of_files(self) -> str:
        """The same as `digest`, but without the environment variables that the game reads."""

    @property
    def outdated_digests(self) -> set[str]:
        """The digests that earlier versions of gridsolve gave this game. They covered less."""

    @property
    def fingerprint(self) -> str | None:
        """A hash of the moves in some seeded games, which shows a change that the digest misses."""

    def may_be(self, digest: str) -> bool:
        """Say whether the game with this digest had the same text."""


class GameId(NamedTuple):
    """All that another process needs to build the same game."""

    name: str
    size: str
    options: Options = NO_OPTIONS
    file: GameFile | None = None

    def __str__(self) -> str:
        return " ".join([self.name, self.size, *assignments(self.options.params)])


@dataclass(frozen=True)
class SolutionId:
    """Names a table, or the proofs of a grid. Two tables with the same id have the same rows."""

    game: str
    size: str
    options: Options = NO_OPTIONS
    scope: Scope = WHOLE
    source: str | None = None
    """The digest of a user's game."""
    rules: int = 1
    """The version of the rules."""
    encoding: int = 1
    """The version of a table's encoding."""
    kind: Kind = "table"

    def __str__(self) -> str:
        words = [self.game, self.size, *assignments(self.options.params)]
        if self.options.misere:
            words.append("misere")
        if self.scope.start:
            words.append(f"from {self.scope.start}")
        if self.scope.depth is not None:
            words.append(f"to depth {self.scope.depth}")
        return " ".join(words)

    @property
    def qualifiers(self) -> list[str]:
        """The parts of a folder's name that tell apart the tables of one game and size."""
        parts = self.options.names
        if self.options.params:
            parts.append(f"set{_short_hash(ascii(self.options.params))}")
        if self.scope.depth is not None:
            parts.append(f"depth{self.scope.depth}")
        if self.scope.start is not None:
            parts.append(f"from{_short_hash(self.scope.start)}")
        if self.source:
            parts.append(self.source[:8])
        return parts

    @property
    def folder_name(self) -> str:
        """The name that it is stored under.

        The versions are left out, because a place keeps one table of a grid, in whichever encoding.
        """
        return "-".join([self.game, self.size, *self.qualifiers])

    def header(self) -> dict[str, Any]:
        """Return the fields by which a store's header says what it holds.

        They must never change, since a hash of the header seeds every checksum.
        """
        if self.kind == "proof":
            header = {"kind": _PROOFS, "game": self.game, "size": self.size, "rules": self.rules}
            if self.options.names:
                header["options"] = dict.fromkeys(self.options.names, True)
            if self.source:
                header["source"] = self.source
            return header | self.options.stored_params
        return {"kind": "gridsolve table", **self.header_fields()}

    def header_fields(self) -> dict[str, Any]:
        """Return the fields that tell a table from every other."""
        return {
            "game": self.game,
            "size": self.size,
            "options": dict.fromkeys(self.options.names, True),
            **self.options.stored_params,
            **self.scope.given,
            "source": self.source,
            "rules": self.rules,
            "encoding": self.encoding,
        }

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> "SolutionId":
        names = header.get("options", ())
        return cls(
            header["game"],
            header["size"],
            Options("grundy" in names, "misere" in names, header.get("params", ())),
            Scope(header.get("start"), header.get("depth")),
            header.get("source"),
            header["rules"],
            header.get("encoding", 1),
            "proof" if header.get("kind") == _PROOFS else "table",
        )


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
