"""Lists a catalog again when its manifest is lost. Each file's name holds a hash of its contents."""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq

from gridsolve.answers.outcomes import completeness
from gridsolve.core.ids import Options, SolutionId
from gridsolve.datasets.manifest import (
    DATASETS,
    Entry,
    File,
    is_catalog_file,
    key_of_outcome,
    sha256_of,
)
from gridsolve.datasets.positions import SAMPLE_METADATA
from gridsolve.datasets.schemas import SHARED, read_outcome
from gridsolve.datasets.staging import Staged


def is_dataset_file(path: Path) -> bool:
    """Whether gridsolve wrote it, and it is whole."""
    return (
        is_catalog_file("/".join(path.parts[-4:]))
        and path.is_file()
        and _names(path, sha256_of(path))
    )


def recovered_entries(folder: Path) -> list[Entry]:
    by_partition: dict[str, list[File]] = defaultdict(list)
    for path in sorted(folder.glob("*/*/*/part-*.parquet"), key=lambda path: path.name):
        if file := _described(folder, path):
            by_partition[file.partition].append(file)
    entries = {}
    for files in by_partition.values():
        with suppress(ValueError, LookupError):
            entry = _entry_of(folder, files)
            entries[entry.key] = entry
    return [*entries.values()]


def _names(path: Path, sha256: str) -> bool:
    return path.stem.endswith(f"-{sha256[:12]}")


def _described(folder: Path, path: Path) -> File | None:
    name = path.relative_to(folder).as_posix()
    if not (is_catalog_file(name) and path.is_file() and _names(path, sha256 := sha256_of(path))):
        return None
    dataset, game, size, _ = name.split("/")
    file = Staged(path, sha256).listed(dataset, f"{game}/{size}", int(path.name.split("-")[1]))
    is_current = dataset in SHARED and pq.read_schema(path).names == SHARED[dataset].names
    return file if is_current else file.model_copy(update={"columns": 1})


def _entry_of(folder: Path, files: list[File]) -> Entry:
    """Where a stopped export left the files of two tables, only the fuller outcome is sure."""
    found = {dataset: [file for file in files if file.dataset == dataset] for dataset in DATASETS}
    sample = {}
    if len(found["positions"]) == 1:
        metadata = pq.read_schema(folder / found["positions"][0].path).metadata or {}
        sample = json.loads(metadata.get(SAMPLE_METADATA, "{}"))
    else:
        found["positions"] = []
    drawn = {name: sample[name] for name in ("sample", "min_ply", "grundy") if name in sample}
    if not found["outcomes"]:
        game, size, misere = sample["grid"]
        return Entry.of(
            SolutionId(game, size, Options(misere=misere), source=sample["source"]),
            None,
            files=found["positions"],
            **drawn,
        )

    rows = [(*read_outcome(folder / file.path), file) for file in found["outcomes"]]
    outcome, source, file = max(rows, key=lambda row: completeness(row[0]))
    key = key_of_outcome(outcome, source)
    if len(rows) > 1:
        return Entry.of(key, outcome, grundy=outcome.grundy is not None, files=[file])
    if sum(file.rows for file in found["states"]) != outcome.states:
        found["states"] = []
    # The outcomes of gridsolve 1.0 do not tell whether their table has Grundy values.
    has_grundy = any(
        "grundy" in pq.read_schema(folder / file.path).names for file in found["states"][:1]
    )
    drawn["grundy"] = has_grundy or outcome.grundy is not None
    return Entry.of(
        key, outcome, files=[file for dataset in DATASETS for file in found[dataset]], **drawn
    )
