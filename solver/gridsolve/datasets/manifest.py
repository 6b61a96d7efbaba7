"""The manifest of a catalog. It may come from anywhere, so nothing in it is trusted."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gridsolve.answers.outcomes import Outcome, claims_of, sides_of
from gridsolve.core.ids import GRUNDY, MISERE, WHOLE, Scope, TableId, options_of
from gridsolve.core.plain_data import to_json
from gridsolve.datasets import licenses
from gridsolve.errors import Damaged
from gridsolve.version import __version__

NAME = "manifest.json"
FORMAT = 2
COLUMNS = 2
"""The version of the columns of `outcomes` and `positions`."""
MOST_BYTES = 16 << 20
MOST_FILE_BYTES = 4 << 30
DATASETS = ("outcomes", "states", "positions", "pairs")

_FILE = re.compile(
    rf"({'|'.join(DATASETS)})/game=[a-z0-9_-]+/size=[0-9x]+/part-[0-9]+-[0-9a-f]+\.parquet"
)
_ALWAYS_LISTED = "game", "size", "winner", "margin", "plies", "states", "digest", "encoding"
_SHA256 = Field(pattern="^[0-9a-f]{64}$")


class NewerManifest(Damaged):
    """A later gridsolve wrote it, so it must not be rebuilt."""


class Key(NamedTuple):
    """A table's id without what a catalog has only one of: its versions, and whether it has Grundy values."""

    game: str
    size: str
    misere: bool = False
    scope: Scope = WHOLE
    source: str | None = None

    @classmethod
    def of(cls, id: TableId) -> "Key":
        return cls(id.game, id.size, MISERE in id.options, id.scope, id.source)

    @property
    def id(self) -> TableId:
        return TableId(
            self.game, self.size, options_of(misere=self.misere), self.scope, self.source
        )

    def __str__(self) -> str:
        return str(self.id)

    def partition(self, with_source: bool) -> str:
        """Other rules and other scopes count as other games, so that a filter on `game` never mixes them."""
        id = self.id if with_source else replace(self.id, source=None)
        return f"game={self.game}{id.folder_name.removeprefix(f'{self.game}-{self.size}')}/size={self.size}"


class File(BaseModel):
    path: str
    bytes: Annotated[int, Field(ge=0, le=MOST_FILE_BYTES)]
    rows: Annotated[int, Field(ge=0)]
    sha256: Annotated[str, _SHA256]
    columns: int = 1

    @model_validator(mode="after")
    def _stays_inside(self) -> "File":
        if not is_catalog_file(self.path):
            raise ValueError(
                f"the path {self.path[:80]!r} is not that of a dataset inside the catalog"
            )
        return self

    @property
    def dataset(self) -> str:
        return self.path.partition("/")[0]

    @property
    def partition(self) -> str:
        return "/".join(self.path.split("/")[1:3])

    def moved_to(self, partition: str) -> "File":
        return self.model_copy(update={"path": self.path.replace(self.partition, partition)})

    def matches(self, path: Path) -> bool:
        return (
            path.is_file() and path.stat().st_size == self.bytes and sha256_of(path) == self.sha256
        )


class Grid(BaseModel):
    """Names an entry that has no outcome."""

    game: str
    size: str
    misere: bool = False


class Entry(BaseModel):
    """One table, one proved outcome, or the positions of a grid whose start is not solved.

    It never changes, and caches what a listing needs, since a range lists it again for each new grid.
    """

    model_config = ConfigDict(frozen=True)

    outcome: Outcome | None = None
    checksum: str | None = None
    """Of what the outcome claims."""
    grid: Grid | None = None
    grundy: bool = False
    source: Annotated[str, _SHA256] | None = None
    """The digest of a user's game."""
    sample: tuple[int, int] | None = None
    """The count and the seed that `positions` was drawn with."""
    min_ply: int = 0
    files: list[File]

    @classmethod
    def of(cls, key: Key, outcome: Outcome | None, **others: Any) -> "Entry":
        if outcome is None:
            return cls(
                grid=Grid(game=key.game, size=key.size, misere=key.misere),
                source=key.source,
                **others,
            )
        return cls(outcome=outcome, checksum=_checksum(outcome), source=key.source, **others)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Pydantic's own would copy the cached properties too."""
        fields = {name: getattr(self, name) for name in Entry.model_fields}
        return self.model_construct(**{**fields, **(update or {})})

    @model_validator(mode="after")
    def _is_consistent(self) -> "Entry":
        if (self.outcome is None) == (self.grid is None):
            raise ValueError("an entry has either an outcome or a grid")
        key, outcome = self.key, self.outcome
        if not re.fullmatch("[a-z0-9_-]{1,64}", key.game) or not re.fullmatch(
            "[0-9]{1,12}(x[0-9]{1,12})?", key.size
        ):
            raise ValueError("a game or a size is malformed")
        # A user's game may give its players and its moves any names.
        if not self.source and not all(word.isprintable() for word in _words_of(outcome)):
            raise ValueError(f"the outcome of {key.game} {key.size} has control characters")
        if (
            not {key.partition(False), key.partition(True)}
            >= {self.partition}
            >= {f.partition for f in self.files}
        ):
            raise ValueError(f"a file of {key} lies in another grid's folder")
        if (
            not len(self.files)
            == len({file.path for file in self.files})
            == len({file.sha256 for file in self.files})
        ):
            raise ValueError(f"a file of {key} is listed twice")
        if self.datasets - {"outcomes", "positions"} and (
            not outcome or None in (outcome.digest, outcome.states)
        ):
            raise ValueError(f"the table of {key} lacks its digest or its count of states")
        if outcome and self.checksum not in (None, _checksum(outcome)):
            raise ValueError(f"the outcome of {key} was changed after it was computed")
        return self

    @cached_property
    def key(self) -> Key:
        if outcome := self.outcome:
            scope = Scope(outcome.start, outcome.depth)
            return Key(outcome.game, outcome.size, bool(outcome.misere), scope, self.source)
        assert self.grid
        return Key(self.grid.game, self.grid.size, self.grid.misere, WHOLE, self.source)

    @property
    def options(self) -> tuple[str, ...]:
        return (GRUNDY,) * self.grundy + self.key.id.options

    @cached_property
    def partition(self) -> str:
        return self.files[0].partition if self.files else self.key.partition(False)

    @cached_property
    def datasets(self) -> set[str]:
        return {file.dataset for file in self.files}

    @property
    def digest(self) -> str | None:
        return self.outcome.digest if self.outcome else None

    @cached_property
    def needs_format_2(self) -> bool:
        is_plain = (
            self.partition == f"game={self.key.game}/size={self.key.size}"
            and "-" not in self.key.game
        )
        samples_without_table = self.digest is None and "positions" in self.datasets
        # Format 1 has Grundy values only for games of two piles.
        return (
            not is_plain or samples_without_table or (self.grundy and "pairs" not in self.datasets)
        )

    @cached_property
    def order(self) -> tuple[str, tuple[int, ...], str]:
        return self.key.game, sides_of(self.key.size), self.partition

    @cached_property
    def line(self) -> str:
        """As JSON. Fields that do not apply are left out, but for those that gridsolve 1.0 requires."""
        fields = self.model_dump(exclude={"outcome"} | ({"grid"} if self.outcome else set()))
        if self.outcome:
            outcome = dict.fromkeys(_ALWAYS_LISTED) | to_json(self.outcome)
            fields = {
                "outcome": {name: value for name, value in outcome.items() if name != "published"}
            } | fields
        return json.dumps(fields)

    def files_of(self, dataset: str) -> list[File]:
        return [file for file in self.files if file.dataset == dataset]


class Manifest(BaseModel):
    format: Literal[1, 2]
    software: str
    license: str = licenses.OURS
    license_chosen: bool = False
    """Whether the publisher named the licence. Otherwise it follows from the games."""
    tables: list[Entry]

    @classmethod
    def of(cls, entries: list[Entry], chosen_license: str | None = None) -> "Manifest":
        """In the oldest format that can hold them, so that gridsolve 1.0 reads all that it can."""
        is_new = any(entry.needs_format_2 for entry in entries)
        has_users_game = any(entry.source for entry in entries)
        # Each entry was checked when it was made, and a catalog of hundreds is listed anew for each that is added.
        return cls.model_construct(
            format=2 if is_new else 1,
            software=__version__,
            license=chosen_license or (licenses.UNKNOWN if has_users_game else licenses.OURS),
            license_chosen=chosen_license is not None,
            tables=sorted(entries, key=lambda entry: entry.order),
        )

    @property
    def chosen_license(self) -> str | None:
        """A licence that gridsolve would not have written by itself counts as chosen."""
        if not self.license_chosen and self.license in (licenses.OURS, licenses.UNKNOWN):
            return None
        return self.license if licenses.is_license(self.license) else "other"

    @model_validator(mode="after")
    def _lists_grids_once(self) -> "Manifest":
        if (
            not len(self.tables)
            == len({e.key for e in self.tables})
            == len({e.partition for e in self.tables})
        ):
            raise ValueError("a grid is listed twice")
        return self

    def find(self, key: Key) -> Entry | None:
        return next((entry for entry in self.tables if entry.key == key), None)

    def text(self) -> str:
        """One entry a line."""
        head = json.dumps(self.model_dump(exclude={"tables"})).removesuffix("}")
        return head + ', "tables": [\n' + ",\n".join(entry.line for entry in self.tables) + "\n]}\n"


def _words_of(outcome: Outcome | None) -> list[str]:
    if outcome is None:
        return []
    verdicts = outcome, *(outcome.by_starter or ())
    return [
        *outcome.winning_moves,
        *(word for one in verdicts for word in vars(one).values() if isinstance(word, str)),
    ]


def _checksum(outcome: Outcome) -> str:
    return hashlib.sha256(json.dumps(claims_of(outcome), sort_keys=True).encode()).hexdigest()[:16]


def is_catalog_file(path: str) -> bool:
    return _FILE.fullmatch(path) is not None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def parse_manifest(text: bytes, origin: object) -> Manifest:
    if len(text) > MOST_BYTES:
        raise Damaged(f"The manifest of {origin} is over {MOST_BYTES >> 20} MiB, the limit.")
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        raise Damaged(f"The manifest of {origin} is not JSON.") from None
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise NewerManifest(
            f"The catalog {origin} has format {version}, and this gridsolve reads up to {FORMAT}. Upgrade gridsolve."
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top"
        raise Damaged(
            f"The manifest of {origin} is malformed at {where}: {first['msg'].removeprefix('Value error, ')}."
        ) from None
