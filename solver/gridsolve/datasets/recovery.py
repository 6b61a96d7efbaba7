"""Lists a catalog again when its manifest is lost.

Each file's name holds a hash of its contents, which tells a whole file of ours from any other. The
files themselves say the rest of what the manifest said.
"""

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
    """Return whether gridsolve wrote a file, and it is whole."""
    return (
        is_catalog_file("/".join(path.parts[-4:]))
        and path.is_file()
        and _is_named_after(path, sha256_of(path))
    )


def recovered_entries(folder: Path) -> list[Entry]:
    """Return an entry for each partition whose whole files are enough to make one."""
    by_partition: dict[str, list[File]] = defaultdict(list)
    for path in sorted(folder.glob("*/*/*/part-*.parquet"), key=lambda path: path.name):
        if file := _listing_of(folder, path):
            by_partition[file.partition].append(file)
    entries = {}
    for files in by_partition.values():
        with suppress(ValueError, LookupError):
            entry = _entry_of(folder, files)
            entries[entry.key] = entry
    return [*entries.values()]


def _is_named_after(path: Path, sha256: str) -> bool:
    return path.stem.endswith(f"-{sha256[:12]}")


def _listing_of(folder: Path, path: Path) -> File | None:
    """Return a file as a manifest would list it, or None unless it is ours and whole."""
    name = path.relative_to(folder).as_posix()
    if not (is_catalog_file(name) and path.is_file()):
        return None
    sha256 = sha256_of(path)
    if not _is_named_after(path, sha256):
        return None
    dataset, game, size, _ = name.split("/")
    number = int(path.name.split("-")[1])
    file = Staged(path, sha256).listed(dataset, f"{game}/{size}", number)
    is_current = dataset in SHARED and pq.read_schema(path).names == SHARED[dataset].names
    return file if is_current else file.model_copy(update={"columns": 1})


def _entry_of(folder: Path, files: list[File]) -> Entry:
    """Return the entry of one partition's files. Raises ValueError or LookupError if none fits.

    Where a stopped export left the files of two tables, only the fuller outcome is sure.
    """
    found = {dataset: [file for file in files if file.dataset == dataset] for dataset in DATASETS}
    sample = {}
    if len(found["positions"]) == 1:
        metadata = pq.read_schema(folder / found["positions"][0].path).metadata or {}
        sample = json.loads(metadata.get(SAMPLE_METADATA, "{}"))
    else:
        found["positions"] = []
    fields = {name: sample[name] for name in ("sample", "min_ply", "grundy") if name in sample}
    if not found["outcomes"]:
        game, size, misere = sample["grid"]
        options = Options(misere=misere, params=sample.get("params", ()))
        key = SolutionId(game, size, options, source=sample["source"])
        return Entry.of(key, None, files=found["positions"], **fields)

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
    fields["grundy"] = has_grundy or outcome.grundy is not None
    kept = [file for dataset in DATASETS for file in found[dataset]]
    return Entry.of(key, outcome, files=kept, **fields)
