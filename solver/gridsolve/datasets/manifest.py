"""The manifest of a catalog: the JSON file that lists its outcomes and all its files.

It has one entry for each grid. An entry's files lie at DATASET/PARTITION/NAME, where the partition
is two folders, `game=GAME/size=SIZE`. A manifest may come from anywhere, so nothing in it is
trusted.
"""

import hashlib
import json
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from gridsolve.answers.outcomes import Outcome, claims_of, sides_of
from gridsolve.core.ids import Options, Scope, SolutionId
from gridsolve.core.parameters import Parameter, as_params
from gridsolve.core.plain_data import to_json
from gridsolve.datasets import licenses
from gridsolve.errors import Damaged
from gridsolve.version import __version__

NAME = "manifest.json"
FORMAT = 2
COLUMNS = {"outcomes": 3, "positions": 2}
"""The version of the columns of each dataset that all games share."""
MOST_BYTES = 16 << 20
MOST_FILE_BYTES = 4 << 30
DATASETS = ("outcomes", "states", "positions", "pairs")

_FILE = re.compile(
    rf"({'|'.join(DATASETS)})/game=[a-z0-9_-]+/size=[0-9x]+/part-[0-9]+-[0-9a-f]+\.parquet"
)
_GAME = re.compile("[a-z0-9_-]{1,64}")
_SIZE = re.compile("[0-9]{1,12}(x[0-9]{1,12})?")
_ALWAYS_LISTED = "game", "size", "winner", "margin", "plies", "states", "digest", "encoding"
_SHA256 = Field(pattern="^[0-9a-f]{64}$")


class NewerManifest(Damaged):
    """A later gridsolve wrote the manifest, so it must not be rebuilt."""


def key_of(id: SolutionId) -> SolutionId:
    """Return the key under which a catalog lists a table or a proof.

    A catalog has one entry for a grid, whatever its kind, its versions and its Grundy values.
    """
    return SolutionId(id.game, id.size, id.options.of_play, id.scope, id.source)


def key_of_outcome(outcome: Outcome, source: str | None = None) -> SolutionId:
    scope = Scope(outcome.start, outcome.depth)
    return SolutionId(outcome.game, outcome.size, outcome.options(), scope, source)


def partition_of(key: SolutionId, with_source: bool) -> str:
    """Return the folder that an entry has within each dataset.

    Other rules and other scopes count as other games, so that a filter on `game` never mixes them.
    """
    named = key if with_source else replace(key, source=None)
    return f"game={'-'.join([key.game, *named.qualifiers])}/size={key.size}"


def game_folder_of(partition: str) -> str:
    """Return the first part of a partition, `game=NAME`."""
    return partition.split("/")[0]


class File(BaseModel):
    """One Parquet file, with its path in the catalog."""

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
        """Return the listing that this file would have in another partition."""
        return self.model_copy(update={"path": self.path.replace(self.partition, partition)})

    def matches(self, path: Path) -> bool:
        """Return whether the file at `path` has exactly the listed contents."""
        return (
            path.is_file() and path.stat().st_size == self.bytes and sha256_of(path) == self.sha256
        )


class Grid(BaseModel):
    """The game and the size of an entry that has no outcome."""

    game: str
    size: str
    misere: bool = False
    params: dict[str, Parameter] | None = None


class Entry(BaseModel):
    """One table, one proved outcome, or the positions of a grid whose start is not solved.

    It never changes, and caches what a listing needs, since a range lists it again for each new
    grid.
    """

    model_config = ConfigDict(frozen=True)

    outcome: Outcome | None = None
    checksum: str | None = None
    """A hash of what the outcome claims, by which an edit to it is noticed."""
    grid: Grid | None = None
    grundy: bool = False
    source: Annotated[str, _SHA256] | None = None
    """The digest of a user's game."""
    sample: tuple[int, int] | None = None
    """The count and the seed that `positions` was drawn with."""
    min_ply: int = 0
    files: list[File]

    @classmethod
    def of(cls, key: SolutionId, outcome: Outcome | None, **others: Any) -> "Entry":
        """Make a new entry. `others` are its remaining fields."""
        if outcome is None:
            grid = Grid(
                game=key.game,
                size=key.size,
                misere=key.options.misere,
                params=key.options.shown_params,
            )
            return cls(grid=grid, source=key.source, **others)
        return cls(outcome=outcome, checksum=_checksum(outcome), source=key.source, **others)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Copy the fields alone. Pydantic's own method would copy the cached properties too."""
        fields = {name: getattr(self, name) for name in Entry.model_fields}
        return self.model_construct(**{**fields, **(update or {})})

    @model_validator(mode="after")
    def _is_consistent(self) -> "Entry":
        if (self.outcome is None) == (self.grid is None):
            raise ValueError("an entry has either an outcome or a grid")
        self._check_names()
        self._check_files()
        key, outcome = self.key, self.outcome
        has_table_datasets = bool(self.datasets - {"outcomes", "positions"})
        if has_table_datasets and (not outcome or None in (outcome.digest, outcome.states)):
            raise ValueError(f"the table of {key} lacks its digest or its count of states")
        if outcome and self.checksum not in (None, _checksum(outcome)):
            raise ValueError(f"the outcome of {key} was changed after it was computed")
        return self

    def _check_names(self) -> None:
        """Refuse names that are unsafe in a path or on a terminal."""
        key = self.key
        if not (_GAME.fullmatch(key.game) and _SIZE.fullmatch(key.size)):
            raise ValueError("a game or a size is malformed")
        # A user's game may give its players and its moves any names.
        if not self.source and not all(word.isprintable() for word in _words_of(self.outcome)):
            raise ValueError(f"the outcome of {key.game} {key.size} has control characters")

    def _check_files(self) -> None:
        """Require distinct files, all in one partition that belongs to this entry."""
        key = self.key
        allowed = partition_of(key, with_source=False), partition_of(key, with_source=True)
        is_scattered = any(file.partition != self.partition for file in self.files)
        if self.partition not in allowed or is_scattered:
            raise ValueError(f"a file of {key} lies in another grid's folder")
        paths = [file.path for file in self.files]
        hashes = [file.sha256 for file in self.files]
        if _has_repeats(paths) or _has_repeats(hashes):
            raise ValueError(f"a file of {key} is listed twice")

    @cached_property
    def key(self) -> SolutionId:
        if self.outcome:
            return key_of_outcome(self.outcome, self.source)
        assert self.grid
        options = Options(misere=self.grid.misere, params=as_params(self.grid.params))
        return SolutionId(self.grid.game, self.grid.size, options, source=self.source)

    @property
    def options(self) -> Options:
        return replace(self.key.options, grundy=self.grundy)

    @cached_property
    def partition(self) -> str:
        return self.files[0].partition if self.files else partition_of(self.key, with_source=False)

    @cached_property
    def datasets(self) -> set[str]:
        return {file.dataset for file in self.files}

    @property
    def digest(self) -> str | None:
        return self.outcome.digest if self.outcome else None

    @cached_property
    def order(self) -> tuple[str, tuple[int, ...], str]:
        """The key by which a manifest sorts its entries."""
        return self.key.game, sides_of(self.key.size), self.partition

    @cached_property
    def line(self) -> str:
        """The entry as JSON. The fields of its outcome that do not apply are left out."""
        left_out = {"outcome", "grid"} if self.outcome else {"outcome"}
        fields = self.model_dump(exclude=left_out)
        if self.outcome:
            outcome = dict.fromkeys(_ALWAYS_LISTED) | to_json(self.outcome)
            del outcome["published"]
            fields = {"outcome": outcome, **fields}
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
        """List some entries, under the licence that was chosen or else that suits their games."""
        has_users_game = any(entry.source for entry in entries)
        # Each entry was checked when it was made, and a range lists them all anew for each grid.
        return cls.model_construct(
            format=FORMAT,
            software=__version__,
            license=chosen_license or (licenses.UNKNOWN if has_users_game else licenses.OURS),
            license_chosen=chosen_license is not None,
            tables=sorted(entries, key=lambda entry: entry.order),
        )

    @property
    def chosen_license(self) -> str | None:
        """The licence that the publisher chose, if any.

        One that gridsolve would not have written by itself counts as chosen.
        """
        if not self.license_chosen and self.license in (licenses.OURS, licenses.UNKNOWN):
            return None
        return self.license if licenses.is_license(self.license) else "other"

    @model_validator(mode="after")
    def _lists_grids_once(self) -> "Manifest":
        keys = [entry.key for entry in self.tables]
        partitions = [entry.partition for entry in self.tables]
        if _has_repeats(keys) or _has_repeats(partitions):
            raise ValueError("a grid is listed twice")
        return self

    def find(self, key: SolutionId) -> Entry | None:
        return next((entry for entry in self.tables if entry.key == key), None)

    def text(self) -> str:
        """Return the manifest as JSON, with one entry on each line."""
        head = json.dumps(self.model_dump(exclude={"tables"})).removesuffix("}")
        lines = ",\n".join(entry.line for entry in self.tables)
        return head + ', "tables": [\n' + lines + "\n]}\n"


def _has_repeats(items: Sequence[Hashable]) -> bool:
    return len(set(items)) < len(items)


def _words_of(outcome: Outcome | None) -> list[str]:
    """Return every string in an outcome."""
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
    """Return whether a relative path has the form that a dataset's file has."""
    return _FILE.fullmatch(path) is not None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def parse_manifest(text: bytes, origin: object) -> Manifest:
    """Return a checked manifest, or raise Damaged. `origin` names its catalog in messages."""
    if len(text) > MOST_BYTES:
        raise Damaged(f"The manifest of {origin} is over {MOST_BYTES >> 20} MiB, the limit.")
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        raise Damaged(f"The manifest of {origin} is not JSON.") from None
    version = fields.get("format") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise NewerManifest(
            f"The catalog {origin} has format {version}, and this gridsolve reads up to {FORMAT}. "
            "Upgrade gridsolve."
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top"
        fault = first["msg"].removeprefix("Value error, ")
        raise Damaged(f"The manifest of {origin} is malformed at {where}: {fault}.") from None
