"""Lists a catalog again when its manifest is lost.

Each file's name holds a hash of its contents, which tells a whole file of ours from any other. The
files themselves say the rest of what the manifest said.
"""

import json
from collections import defaultdict
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.answers.outcomes import Outcome, completeness
from gridsolve.core.ids import Options, SolutionId
from gridsolve.datasets.homes.base import Home
from gridsolve.datasets.manifest import (
    DATASETS,
    Entry,
    File,
    is_catalog_file,
    key_of_outcome,
)
from gridsolve.datasets.positions import SAMPLE_METADATA
from gridsolve.datasets.schemas import SHARED, read_outcome
from gridsolve.datasets.staging import Staged


def is_dataset_file(home: Home, name: str) -> bool:
    """Return whether gridsolve wrote a file, and it is whole."""
    return _sha256_if_ours(home, name) is not None


def recovered_entries(home: Home) -> list[Entry]:
    """Return an entry for each partition whose whole files are enough to make one."""
    by_partition: dict[str, list[File]] = defaultdict(list)
    for name in home.find("*/*/*/part-*.parquet"):
        if file := _listing_of(home, name):
            by_partition[file.partition].append(file)
    entries = {}
    for files in by_partition.values():
        with suppress(ValueError, LookupError):
            entry = _entry_of(home, files)
            entries[entry.key] = entry
    return [*entries.values()]


def _sha256_if_ours(home: Home, name: str) -> str | None:
    if not is_catalog_file(name) or home.size(name) is None:
        return None
    sha256 = home.sha256(name)
    return sha256 if name.endswith(f"-{sha256[:12]}.parquet") else None


def _schema_of(home: Home, file: File) -> pa.Schema:
    with home.open(file.path) as opened:
        return pq.read_schema(opened)


def _outcome_in(home: Home, file: File) -> tuple[Outcome, str | None]:
    with home.open(file.path) as opened:
        return read_outcome(opened)


def _listing_of(home: Home, name: str) -> File | None:
    """Return a file as a manifest would list it, or None unless it is ours and whole."""
    if (sha256 := _sha256_if_ours(home, name)) is None:
        return None
    dataset, game, size, last_name = name.split("/")
    with home.open(name) as opened:
        staged = Staged(name, sha256, home.size(name) or 0, pq.read_metadata(opened).num_rows)
    file = staged.listed(dataset, f"{game}/{size}", int(last_name.split("-")[1]))
    is_current = dataset in SHARED and _schema_of(home, file).names == SHARED[dataset].names
    return file if is_current else file.model_copy(update={"columns": 1})


def _entry_of(home: Home, files: list[File]) -> Entry:
    """Return the entry of one partition's files. Raises ValueError or LookupError if none fits.

    Where a stopped export left the files of two tables, only the fuller outcome is sure.
    """
    found = {dataset: [file for file in files if file.dataset == dataset] for dataset in DATASETS}
    sample = {}
    if len(found["positions"]) == 1:
        metadata = _schema_of(home, found["positions"][0]).metadata or {}
        sample = json.loads(metadata.get(SAMPLE_METADATA, "{}"))
    else:
        found["positions"] = []
    fields = {name: sample[name] for name in ("sample", "min_ply", "grundy") if name in sample}
    if not found["outcomes"]:
        game, size, misere = sample["grid"]
        options = Options(misere=misere, params=sample.get("params", ()))
        key = SolutionId(game, size, options, source=sample["source"])
        return Entry.of(key, None, files=found["positions"], **fields)

    rows = [(*_outcome_in(home, file), file) for file in found["outcomes"]]
    outcome, source, file = max(rows, key=lambda row: completeness(row[0]))
    key = key_of_outcome(outcome, source)
    if len(rows) > 1:
        return Entry.of(key, outcome, grundy=outcome.grundy is not None, files=[file])
    if sum(file.rows for file in found["states"]) != outcome.states:
        found["states"] = []
    # The outcomes of gridsolve 1.0 do not tell whether their table has Grundy values.
    has_grundy = any("grundy" in _schema_of(home, file).names for file in found["states"][:1])
    fields["grundy"] = has_grundy or outcome.grundy is not None
    kept = [file for dataset in DATASETS for file in found[dataset]]
    return Entry.of(key, outcome, files=kept, **fields)
