"""The manifest of a catalog. It may come from anywhere, so nothing in it is trusted."""

import hashlib
import json
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError, model_validator

from gridsolve.datasets.outcomes import Outcome
from gridsolve.errors import Damaged

NAME = "manifest.json"
FORMAT = 1
MOST_BYTES = 16 << 20
MOST_FILE_BYTES = 4 << 30
DATASETS = ("outcomes", "states", "positions", "pairs")

_FILE = re.compile(rf"({'|'.join(DATASETS)})/game=[a-z0-9_]+/size=[0-9x]+/part-[0-9]+-[0-9a-f]+\.parquet")


class File(BaseModel):
    path: str
    bytes: Annotated[int, Field(ge=0, le=MOST_FILE_BYTES)]
    rows: Annotated[int, Field(ge=0)]
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]

    @model_validator(mode="after")
    def _stays_inside(self) -> "File":
        if not is_catalog_file(self.path):
            raise ValueError(f"the path {self.path[:80]!r} is not that of a dataset inside the catalog")
        return self

    @property
    def dataset(self) -> str:
        return self.path.partition("/")[0]

    def matches(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.bytes and sha256_of(path) == self.sha256


class Entry(BaseModel):
    """One grid of one game."""

    outcome: Outcome
    grundy: bool = False
    source: str | None = None
    """The SHA-256 of a user's game file."""
    sample: tuple[int, int] | None = None
    """The count and the seed that `positions` was drawn with."""
    files: list[File]

    @model_validator(mode="after")
    def _names_a_grid(self) -> "Entry":
        game, size = self.outcome.game, self.outcome.size
        if not re.fullmatch("[a-z0-9_]{1,64}", game) or not re.fullmatch("[0-9]{1,12}(x[0-9]{1,12})?", size):
            raise ValueError("a game or a size is malformed")
        if any(f"/{partition(game, size)}/" not in file.path for file in self.files):
            raise ValueError(f"a file of {game} {size} lies in another grid's folder")
        if not len(self.files) == len({file.path for file in self.files}) == len({file.sha256 for file in self.files}):
            raise ValueError(f"a file of {game} {size} is listed twice")
        outcome = self.outcome
        words = (*outcome.winning_moves, outcome.winner, outcome.digest, outcome.method, outcome.software)
        if not all(word is None or word.isprintable() for word in words):
            raise ValueError(f"the outcome of {game} {size} has control characters")
        if None in (outcome.digest, outcome.states) and self.datasets - {"outcomes"}:
            raise ValueError(f"the table of {game} {size} lacks its digest or its count of states")
        if self.grundy and game != "wythoff":
            raise ValueError(f"{game} has no Grundy values")
        return self

    @property
    def datasets(self) -> set[str]:
        return {file.dataset for file in self.files}

    def is_of_table(self, digest: str | None, source: str | None) -> bool:
        """Two versions of a game file may give the same rows and yet name their moves differently."""
        return digest is not None and (self.outcome.digest, self.source) == (digest, source)

    def files_of(self, dataset: str) -> list[File]:
        return [file for file in self.files if file.dataset == dataset]


class Manifest(BaseModel):
    format: Literal[1]
    software: str
    license: str = "MIT"
    tables: list[Entry]

    @model_validator(mode="after")
    def _lists_grids_once(self) -> "Manifest":
        if len({(entry.outcome.game, entry.outcome.size) for entry in self.tables}) < len(self.tables):
            raise ValueError("a grid is listed twice")
        return self

    def find(self, game: str, size: str) -> Entry | None:
        return next((entry for entry in self.tables if (entry.outcome.game, entry.outcome.size) == (game, size)), None)

    def text(self) -> str:
        return (
            self.model_dump_json(indent=1, exclude={"tables": {"__all__": {"outcome": {"published", "words"}}}}) + "\n"
        )


def partition(game: str, size: str) -> str:
    return f"game={game}/size={size}"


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
        raise Damaged(
            f"The catalog {origin} has format {version}, and this gridsolve reads {FORMAT}. Upgrade gridsolve."
        )
    try:
        return Manifest.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top"
        raise Damaged(
            f"The manifest of {origin} is malformed at {where}: {first['msg'].removeprefix('Value error, ')}."
        ) from None
