"""The final pass: writes tables and proved outcomes into a catalog."""

import hashlib
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from gridsolve.core.game import SafeSquares
from gridsolve.core.ids import GRUNDY
from gridsolve.datasets import positions, states
from gridsolve.datasets.catalog import Catalog
from gridsolve.datasets.manifest import Entry, File
from gridsolve.datasets.outcomes import Outcome, completeness, outcome_of_table
from gridsolve.engine.location import TableLocation
from gridsolve.engine.progress import Meter, Report
from gridsolve.engine.solve import transfer_demand
from gridsolve.runtime.budget import Resources, allot
from gridsolve.storage.table import Table
from gridsolve.version import __version__

Item = TypeVar("Item")
Result = TypeVar("Result")

_OUTCOMES = pa.schema(
    [
        ("grid", pa.string()),
        ("wins", pa.bool_()),
        ("winner", pa.string()),
        ("margin", pa.int16()),
        ("plies", pa.int32()),
        ("winning_moves", pa.list_(pa.string())),
        ("moves_complete", pa.bool_()),
        ("method", pa.string()),
        ("states", pa.int64()),
        ("digest", pa.string()),
        ("rules", pa.int16()),
        ("encoding", pa.int16()),
        ("software", pa.string()),
    ]
)


def threads_for(location: TableLocation, resources: Resources) -> int:
    """How many shards may be unpacked at once. Raises BadInput if the budget holds none."""
    here = Resources(resources.workers, resources.memory, ray=False)
    return allot(here, transfer_demand(location.encoding.estimate())).workers


def on_threads(threads: int, work: Callable[[Item, threading.Event], Result], items: Sequence[Item]) -> list[Result]:
    """Work is told by the event when the rest has failed or was interrupted, so that it can stop."""
    stop = threading.Event()
    with ThreadPoolExecutor(threads) as pool:
        try:
            return list(pool.map(lambda item: work(item, stop), items))
        finally:
            stop.set()


def export_outcome(catalog: Catalog, outcome: Outcome) -> Entry:
    """List a proved outcome, unless the catalog already knows more."""
    old = catalog.manifest.find(outcome.game, outcome.size)
    if old and completeness(old.outcome) > completeness(outcome):
        return old
    file, staged = _outcome_file(catalog, outcome)
    entry = Entry(outcome=outcome, files=[file])
    catalog.publish(entry, {file.path: staged})
    return entry


def export_table(
    catalog: Catalog,
    location: TableLocation,
    datasets: Collection[str],
    sample: tuple[int, int],
    resources: Resources,
    report: Report | None,
) -> Entry:
    """Datasets that the catalog already has for this very table are kept, whether asked for or not."""
    game, table, threads = location.game, location.open(), threads_for(location, resources)
    name, size, outcome = location.id.game, location.id.size, outcome_of_table(location, table)
    old, grundy = catalog.manifest.find(name, size), GRUNDY in location.id.options
    if old and old.grundy and not grundy:
        return old
    source = location.header["source"]
    if old and not old.is_of_table(outcome.digest, source):
        old = None
    label = f"{location.folder.name}-{outcome.digest}-{__version__}"
    makers: dict[str, Callable[[], list[Path]]] = {
        "states": lambda: _stage_states(catalog, location, table, label, threads, report),
        "positions": lambda: [
            catalog.write(
                f"{label}-positions-{sample[0]}-{sample[1]}",
                positions.SCHEMA,
                positions.batches_of(game, location.encoding, table.read, *sample),
            )
        ],
    }
    if squares := game.safe_squares(table):
        makers["pairs"] = lambda: [_stage_pairs(catalog, squares, label)]

    file, path = _outcome_file(catalog, outcome)
    files, staged = [file], {file.path: path}
    for dataset, make in makers.items():
        had = old.files_of(dataset) if old else []
        outdated = dataset == "positions" and dataset in datasets and old is not None and old.sample != sample
        if had and not outdated and catalog.is_whole(had):
            files += had
        elif dataset in datasets:
            with location.explaining_damage():
                for number, path in enumerate(make()):
                    files.append(catalog.describe(path, dataset, name, size, number))
                    staged[files[-1].path] = path
    drawn = sample if "positions" in datasets else old.sample if old else None
    entry = Entry(outcome=outcome, grundy=grundy, source=source, sample=drawn, files=files)
    catalog.publish(entry, staged)
    return entry


def _outcome_file(catalog: Catalog, outcome: Outcome) -> tuple[File, Path]:
    # Readers take `game` and `size` from the path. `grid` is for those that do not.
    row = asdict(outcome) | {"grid": f"{outcome.game} {outcome.size}"}
    name = hashlib.sha256(repr(row).encode()).hexdigest()
    path = catalog.write(name, _OUTCOMES, iter([pa.Table.from_pylist([row], _OUTCOMES)]))
    return catalog.describe(path, "outcomes", outcome.game, outcome.size), path


def _stage_pairs(catalog: Catalog, squares: SafeSquares, label: str) -> Path:
    lower, upper = np.array(squares.pairs()).T
    pairs = pa.table({"k": np.arange(len(lower)), "lower": lower, "upper": upper})
    options: dict[str, Any] = {"use_dictionary": False, "column_encoding": "DELTA_BINARY_PACKED"}
    return catalog.write(f"{label}-pairs", pairs.schema, iter([pairs]), **options)


def _stage_states(
    catalog: Catalog, location: TableLocation, table: Table, label: str, threads: int, report: Report | None
) -> list[Path]:
    meter = Meter(report, location.name, "exporting", table.summary["states"])

    def stage(shards: list[states.Shard], stop: threading.Event) -> Path:
        schema, options = states.schema_of(location.encoding, shards)

        def batches() -> Iterator[pa.Table]:
            for shard in shards:
                for batch in states.batches_of(location.encoding, table, schema, shard):
                    if stop.is_set():
                        raise InterruptedError
                    yield batch
                    meter.advance(len(batch))

        return catalog.write(f"{label}-states-{shards[0].shard}-{shards[-1].shard}", schema, batches(), **options)

    return on_threads(threads, stage, states.split_into_files(table))
