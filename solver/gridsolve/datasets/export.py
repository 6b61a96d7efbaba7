"""The final pass: writes tables, proved outcomes and searched samples into a catalog."""

import math
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.answers.outcomes import Outcome, completeness, outcome_of_table
from gridsolve.answers.results import Answer
from gridsolve.core.amounts import MB, format_bytes
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import SolutionId
from gridsolve.core.values import Value
from gridsolve.datasets import positions, sampling, states
from gridsolve.datasets.catalog import Catalog
from gridsolve.datasets.manifest import DATASETS, Entry, File, key_of, key_of_outcome
from gridsolve.datasets.positions import Sample
from gridsolve.datasets.schemas import ONE_ROW, OUTCOMES, POSITIONS, outcome_row
from gridsolve.datasets.staging import Staged, Staging
from gridsolve.errors import BadInput
from gridsolve.games.abilities import SafeSquares, TwoPiles
from gridsolve.runtime.budget import Resources, allot
from gridsolve.runtime.progress import Meter, Report
from gridsolve.runtime.shares import PROCESS_BYTES
from gridsolve.storage.table import Table
from gridsolve.tables.location import TableLocation
from gridsolve.tables.solve import transfer_demand

Item = TypeVar("Item")
Result = TypeVar("Result")

_SEARCHES_PER_CHECKPOINT = 50
_CHECKPOINTS_PER_GROUP = 40


def threads_for(location: TableLocation, resources: Resources) -> int:
    """How many shards may be unpacked at once. Raises BadInput if the budget holds none."""
    here = Resources(resources.workers, resources.memory, ray=False)
    return allot(here, transfer_demand(location.encoding.estimate())).workers


def spare_bytes(game: AnyGame, sample: Sample, resources: Resources, least: int = 0) -> int:
    """What the budget leaves beside a sample. Raises BadInput if that is under `least`."""
    needed = PROCESS_BYTES + sampling.sample_bytes(game.rules, sample.rows)
    if resources.budget < needed + least:
        raise BadInput(
            f"{format_bytes(resources.budget)} of memory is too little for {sample.rows:,} positions. "
            f"Ask for fewer, or give --memory {math.ceil((needed + least) / (10 * MB)) * 10}MB."
        )
    return resources.budget - needed


def on_threads(
    threads: int, work: Callable[[Item, threading.Event], Result], items: Sequence[Item]
) -> list[Result]:
    """Work is told by the event when the rest has failed or was interrupted, so that it can stop."""
    stop = threading.Event()
    with ThreadPoolExecutor(threads) as pool:
        try:
            return list(pool.map(lambda item: work(item, stop), items))
        finally:
            stop.set()


class _Draft:
    """An entry in the making: the files that it keeps of the one before, and those that are staged."""

    def __init__(
        self, catalog: Catalog, key: SolutionId, outdated: Callable[[], Collection[str]] = tuple
    ) -> None:
        catalog.widen_old_files()
        self._catalog, self._key, self._partition = (
            catalog,
            key,
            catalog.partition_for(key, outdated),
        )
        self.old = catalog.manifest.find(key)
        self._files: dict[str, list[File]] = {}
        self._staged: dict[str, Path] = {}
        self._drawn: dict[str, Any] = {}

    def keep(self, dataset: str, sample: Sample | None = None) -> bool:
        """Keep a dataset if it is whole and, with `sample`, was drawn so. Returns whether it was kept."""
        old = self.old
        if not old or (sample and (old.sample, old.min_ply) != (sample[:2], sample.min_ply)):
            return False
        if not (files := old.files_of(dataset)) or not self._catalog.is_whole(files):
            return False
        self._files[dataset] = files
        if dataset == "positions":
            self._drawn = {"sample": old.sample, "min_ply": old.min_ply}
        return True

    def add(self, dataset: str, staged: Sequence[Staged], sample: Sample | None = None) -> None:
        self._files[dataset] = [
            one.listed(dataset, self._partition, number) for number, one in enumerate(staged)
        ]
        self._staged |= {
            file.path: one.path for file, one in zip(self._files[dataset], staged, strict=True)
        }
        if sample:
            self._drawn = {"sample": sample[:2], "min_ply": sample.min_ply}

    def publish(self, outcome: Outcome | None, grundy: bool) -> Entry:
        if outcome:
            row = outcome_row(outcome, self._key.source)
            self.add(
                "outcomes",
                [self._catalog.staging.write(row.to_pylist(), OUTCOMES, lambda: [row], **ONE_ROW)],
            )
        files = [file for dataset in DATASETS for file in self._files.get(dataset, ())]
        entry = Entry.of(self._key, outcome, grundy=grundy, files=files, **self._drawn)
        self._catalog.publish(entry, self._staged)
        return entry


def export_outcome(catalog: Catalog, outcome: Outcome) -> Entry:
    """List an outcome without its table at hand, unless the catalog already knows more."""
    draft = _Draft(catalog, key_of_outcome(outcome))
    if (old := draft.old) and old.outcome and completeness(old.outcome) > completeness(outcome):
        return old
    is_same_table = bool(old and old.digest and old.digest == outcome.digest)
    for dataset in ("states", "positions", "pairs") if is_same_table else ("positions",):
        draft.keep(dataset)
    return draft.publish(outcome, grundy=old.grundy if old else False)


def export_table(
    catalog: Catalog,
    location: TableLocation,
    datasets: Collection[str],
    sample: Sample,
    resources: Resources,
    report: Report | None,
    outdated: Callable[[], Collection[str]] = tuple,
) -> Entry:
    """Datasets that the catalog already has for this very table are kept, whether asked for or not.

    `outdated` gives the digests of earlier versions of a user's game, whose entries this one may replace.
    """
    table, threads, grundy = (
        location.open(),
        threads_for(location, resources),
        location.id.options.grundy,
    )
    if "positions" in datasets:
        spare_bytes(location.game, sample, resources)
    outcome, draft = (
        outcome_of_table(location, table),
        _Draft(catalog, key_of(location.id), outdated),
    )
    old, staging = draft.old, catalog.staging
    if old and old.digest and old.grundy and not grundy:
        return old
    same_values = (
        old and old.grundy == grundy and (not old.outcome or old.outcome.rules == outcome.rules)
    )
    same_rows = (
        old
        and old.outcome
        and (old.digest, old.outcome.encoding) == (outcome.digest, outcome.encoding)
    )
    recipe = [location.header, outcome.digest]

    with location.explaining_damage():
        if not (same_rows and draft.keep("states")) and "states" in datasets:
            draft.add("states", _stage_states(staging, location, table, recipe, threads, report))
        wanted = sample if "positions" in datasets else None
        if not (same_values and draft.keep("positions", wanted)) and wanted:
            draft.add(
                "positions",
                _stage_positions(staging, location, table, recipe, wanted, report),
                wanted,
            )
        has_pairs = same_values and draft.keep("pairs")
        if isinstance(location.game, TwoPiles) and not has_pairs and "pairs" in datasets:
            squares = location.game.safe_squares(table)
            draft.add("pairs", [_stage_pairs(staging, squares, recipe)])
    return draft.publish(outcome, grundy)


def export_searched(
    catalog: Catalog,
    game: AnyGame,
    key: SolutionId,
    sample: Sample,
    answer: Callable[[int, str], Answer],
    report: Report | None,
) -> Entry:
    """The `positions` of a grid that has no full table. `answer` takes a ply and a position.

    The earliest plies cost the most and go first, so a sample that is out of reach fails at once.
    """
    draft, grundy, staging = _Draft(catalog, key), game.id.options.grundy, catalog.staging
    if not draft.keep("positions", sample):
        chosen = [
            *sampling.choose(
                game.rules, sample.rows, sample.seed, sampling.Plies(least=sample.min_ply)
            )
        ]
        if not chosen and sample.rows:
            raise _no_games_so_long(key, sample)
        meter = Meter(report, str(key), "exporting", len(chosen), unit="positions")
        recipe = [str(key), key.source, game.rules.version, grundy]

        def searched(part: list[tuple[int, Any]]) -> Staged:
            asked, done = [(ply, game.rules.format(position)) for ply, position in part], meter.done

            def answers() -> Iterator[Answer]:
                for ply, text in asked:
                    yield answer(ply, text)
                    meter.advance(1)

            staged = staging.write(
                [recipe, asked], POSITIONS, lambda: [positions.answered(game, part, answers())]
            )
            meter.advance(done + len(part) - meter.done)
            return staged

        parts = [searched(part) for part in _in_groups(chosen, _SEARCHES_PER_CHECKPOINT)]

        def joined() -> Iterator[pa.Table]:
            for group in _in_groups(parts, _CHECKPOINTS_PER_GROUP):
                yield pa.concat_tables(pq.ParquetFile(part.path).read() for part in group).cast(
                    POSITIONS
                )

        draft.add(
            "positions",
            [staging.write([recipe, sample], positions.schema_of(key, sample, grundy), joined)],
            sample,
        )
    for dataset in ("states", "pairs"):
        draft.keep(dataset)
    return (
        draft.publish(draft.old.outcome, draft.old.grundy)
        if draft.old
        else draft.publish(None, grundy)
    )


def _in_groups(items: list[Item], length: int) -> Iterator[list[Item]]:
    return (items[start : start + length] for start in range(0, len(items), length))


def _no_games_so_long(name: object, sample: Sample) -> BadInput:
    return BadInput(
        f"No sampled game of {name} lasts {sample.min_ply} plies. Choose a smaller --min-ply."
    )


def _stage_positions(
    staging: Staging,
    location: TableLocation,
    table: Table,
    recipe: object,
    sample: Sample,
    report: Report | None,
) -> list[Staged]:
    game, scope = location.game, location.id.scope
    if scope.depth is not None and scope.depth <= sample.min_ply:
        return []  # the table lacks the moves of its last layer
    plies = sampling.Plies(scope.start or "", sample.min_ply, scope.depth and scope.depth - 1)
    meter = Meter(report, location.name, "exporting", sample.rows, unit="positions")

    def look_up(asked: Sequence[Any]) -> list[Value]:
        return [*map(tuple, location.encoding.values(asked, table.read).tolist())]

    def batches() -> Iterator[pa.Table]:
        for batch in positions.looked_up(
            game, sampling.choose(game.rules, sample.rows, sample.seed, plies), look_up
        ):
            yield batch
            meter.advance(len(batch))
        if sample.rows and not meter.done:
            raise _no_games_so_long(location.name, sample)

    schema = positions.schema_of(key_of(location.id), sample, location.id.options.grundy)
    return [staging.write([recipe, "positions", sample], schema, batches)]


def _stage_pairs(staging: Staging, squares: SafeSquares, recipe: object) -> Staged:
    lower, upper = np.array(squares.pairs()).T
    pairs = pa.table({"k": np.arange(len(lower)), "lower": lower, "upper": upper})
    options: dict[str, Any] = {"use_dictionary": False, "column_encoding": "DELTA_BINARY_PACKED"}
    return staging.write([recipe, "pairs"], pairs.schema, lambda: [pairs], **options)


def _stage_states(
    staging: Staging,
    location: TableLocation,
    table: Table,
    recipe: object,
    threads: int,
    report: Report | None,
) -> list[Staged]:
    meter = Meter(report, location.name, "exporting", table.summary["states"])

    def stage(shards: list[states.Shard], stop: threading.Event) -> Staged:
        schema, options = states.schema_of(location.encoding, shards)

        def batches() -> Iterator[pa.Table]:
            for shard in shards:
                for batch in states.batches_of(location.encoding, table, schema, shard):
                    if stop.is_set():
                        raise InterruptedError
                    yield batch
                    meter.advance(len(batch))

        return staging.write(
            [recipe, "states", shards[0].shard, shards[-1].shard], schema, batches, **options
        )

    return on_threads(threads, stage, states.split_into_files(table))
