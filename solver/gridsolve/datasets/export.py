"""Exports results: writes tables, proved outcomes and searched samples into a catalog.

Each export makes one entry. It keeps those files of the grid's earlier entry that are still right,
stages the others, and publishes them all at once.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from gridsolve.answers.outcomes import Outcome, completeness, outcome_of_table
from gridsolve.answers.results import Answer
from gridsolve.core.amounts import MB, format_bytes
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import SolutionId
from gridsolve.datasets import positions, sampling
from gridsolve.datasets.catalog import Catalog
from gridsolve.datasets.manifest import DATASETS, Entry, File, key_of, key_of_outcome
from gridsolve.datasets.positions import Sample
from gridsolve.datasets.schemas import ONE_ROW, OUTCOMES, POSITIONS, outcome_row
from gridsolve.datasets.staging import Staged, Staging, in_groups
from gridsolve.errors import BadInput
from gridsolve.games.abilities import SafeSquares, TwoPiles
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Meter, Report
from gridsolve.runtime.shares import PROCESS_BYTES
from gridsolve.storage.table import Table
from gridsolve.tables.location import TableLocation

WriteFiles = Callable[[Table, Collection[str]], Mapping[str, Sequence[Staged]]]
"""Stages the files of some of the datasets `states` and `positions`, and returns them."""

_SEARCHES_PER_CHECKPOINT = 50
_CHECKPOINTS_PER_GROUP = 40


def spare_bytes(game: AnyGame, sample: Sample, resources: Resources, least: int = 0) -> int:
    """Return the memory that is left beside a sample. Raises BadInput if it is under `least`."""
    needed = PROCESS_BYTES + sampling.sample_bytes(game.rules, sample.rows)
    if resources.budget < needed + least:
        enough_megabytes = math.ceil((needed + least) / (10 * MB)) * 10
        raise BadInput(
            f"{format_bytes(resources.budget)} of memory is too little for {sample.rows:,} "
            f"positions. Ask for fewer, or give --memory {enough_megabytes}MB."
        )
    return resources.budget - needed


class _EntryDraft:
    """An entry in the making: the files that it keeps from the one before, and staged ones."""

    def __init__(
        self, catalog: Catalog, key: SolutionId, outdated: Callable[[], Collection[str]] = tuple
    ) -> None:
        catalog.widen_old_files()
        self._catalog = catalog
        self._key = key
        self._partition = catalog.partition_for(key, outdated)
        self.old = catalog.manifest.find(key)
        self._files: dict[str, list[File]] = {}
        self._staged: dict[str, str] = {}
        self._sample_fields: dict[str, Any] = {}

    def keep(self, dataset: str, sample: Sample | None = None) -> bool:
        """Keep a dataset of the old entry if it is whole, and return whether it was kept.

        With `sample`, it must also have been drawn in just that way.
        """
        old = self.old
        if not old:
            return False
        if sample and (old.sample, old.min_ply) != ((sample.rows, sample.seed), sample.min_ply):
            return False
        files = old.files_of(dataset)
        if not files or not self._catalog.is_whole(files):
            return False
        self._files[dataset] = files
        if dataset == "positions":
            self._sample_fields = {"sample": old.sample, "min_ply": old.min_ply}
        return True

    def add(self, dataset: str, staged: Sequence[Staged], sample: Sample | None = None) -> None:
        """Use staged files as a dataset. `sample` says how `positions` was drawn."""
        self._files[dataset] = [
            one.listed(dataset, self._partition, number) for number, one in enumerate(staged)
        ]
        self._staged |= {
            file.path: one.name for file, one in zip(self._files[dataset], staged, strict=True)
        }
        if sample:
            self._sample_fields = {"sample": (sample.rows, sample.seed), "min_ply": sample.min_ply}

    def publish(self, outcome: Outcome | None, grundy: bool) -> Entry:
        """Add the outcome's own file, and put the entry into the catalog."""
        if outcome:
            row = outcome_row(outcome, self._key.source)
            staged = self._catalog.staging.write(
                row.to_pylist(), OUTCOMES, lambda: [row], **ONE_ROW
            )
            self.add("outcomes", [staged])
        files = [file for dataset in DATASETS for file in self._files.get(dataset, ())]
        entry = Entry.of(self._key, outcome, grundy=grundy, files=files, **self._sample_fields)
        self._catalog.publish(entry, self._staged)
        return entry


def export_outcome(catalog: Catalog, outcome: Outcome, source: str | None = None) -> Entry:
    """List an outcome without its table at hand, unless the catalog already knows more.

    `source` is the digest of a user's game.
    """
    draft = _EntryDraft(catalog, key_of_outcome(outcome, source))
    old = draft.old
    if old and old.outcome and completeness(old.outcome) > completeness(outcome):
        return old
    draft.keep("positions")
    if old and old.digest and old.digest == outcome.digest:
        draft.keep("states")
        draft.keep("pairs")
    return draft.publish(outcome, grundy=old.grundy if old else False)


def export_table(
    catalog: Catalog,
    location: TableLocation,
    datasets: Collection[str],
    sample: Sample,
    write_files: WriteFiles,
    outdated: Callable[[], Collection[str]] = tuple,
) -> Entry:
    """Export the outcome of a table, and the `datasets` that are asked for.

    Datasets that the catalog already has for this very table are kept, whether asked for or not.
    `outdated` gives the digests of earlier versions of a user's game, whose entries this one may
    replace.
    """
    table = location.open()
    grundy = location.id.options.grundy
    outcome = outcome_of_table(location, table)
    draft = _EntryDraft(catalog, key_of(location.id), outdated)
    old = draft.old
    if old and old.digest and old.grundy and not grundy:
        return old  # The listed table has all that this one has, and Grundy values too.

    same_values = same_rows = False
    if old:
        same_rules = not old.outcome or old.outcome.rules == outcome.rules
        same_values = same_rules and old.grundy == grundy
    if old and old.outcome:
        same_rows = old.digest == outcome.digest and old.outcome.encoding == outcome.encoding

    lacking = []
    has_states = same_rows and draft.keep("states")
    if not has_states and "states" in datasets:
        lacking.append("states")
    wanted = sample if "positions" in datasets else None
    has_positions = same_values and draft.keep("positions", wanted)
    if not has_positions and wanted:
        depth = location.id.scope.depth
        if depth is None or depth > sample.min_ply:
            lacking.append("positions")
        else:  # The table lacks the moves of its last layer.
            draft.add("positions", [], sample)

    with location.explaining_damage():
        for dataset, staged in (write_files(table, lacking) if lacking else {}).items():
            draft.add(dataset, staged, sample if dataset == "positions" else None)
        has_pairs = same_values and draft.keep("pairs")
        if isinstance(location.game, TwoPiles) and not has_pairs and "pairs" in datasets:
            squares = location.game.safe_squares(table)
            recipe = [location.header, outcome.digest]
            draft.add("pairs", [_stage_pairs(catalog.staging, squares, recipe)])
    return draft.publish(outcome, grundy)


def export_searched(
    catalog: Catalog,
    game: AnyGame,
    key: SolutionId,
    sample: Sample,
    answer: Callable[[int, str], Answer],
    report: Report | None,
) -> Entry:
    """Export the `positions` of a grid that has no full table.

    `answer` takes a ply and a position. The earliest plies cost the most and go first, so a sample
    that is out of reach fails at once.
    """
    draft = _EntryDraft(catalog, key)
    if not draft.keep("positions", sample):
        staged = _stage_searched(catalog.staging, game, key, sample, answer, report)
        draft.add("positions", [staged], sample)
    draft.keep("states")
    draft.keep("pairs")
    if draft.old:
        return draft.publish(draft.old.outcome, draft.old.grundy)
    return draft.publish(None, game.id.options.grundy)


def _stage_searched(
    staging: Staging,
    game: AnyGame,
    key: SolutionId,
    sample: Sample,
    answer: Callable[[int, str], Answer],
    report: Report | None,
) -> Staged:
    """Search a sample of positions, and stage them as one file.

    Every few searches are first staged as a small file, a checkpoint, so that a stopped export
    need not repeat them.
    """
    plies = sampling.Plies(least=sample.min_ply)
    chosen = list(sampling.choose(game.rules, sample.rows, sample.seed, plies))
    if not chosen and sample.rows:
        raise positions.no_games_so_long(key, sample)
    meter = Meter(report, str(key), "exporting", len(chosen), unit="positions")
    grundy = game.id.options.grundy
    recipe = [str(key), key.source, game.rules.version, grundy]

    def checkpoint(part: list[tuple[int, Any]]) -> Staged:
        asked = [(ply, game.rules.format(position)) for ply, position in part]
        done_after = meter.done + len(part)

        def answers() -> Iterator[Answer]:
            for ply, text in asked:
                yield answer(ply, text)
                meter.advance(1)

        staged = staging.write(
            [recipe, asked], POSITIONS, lambda: [positions.answered(game, part, answers())]
        )
        meter.advance(done_after - meter.done)  # An earlier run's checkpoint took no searches.
        return staged

    checkpoints = [checkpoint(part) for part in in_groups(chosen, _SEARCHES_PER_CHECKPOINT)]

    def joined() -> Iterator[pa.Table]:
        return staging.joined(checkpoints, _CHECKPOINTS_PER_GROUP, POSITIONS)

    return staging.write([recipe, sample], positions.schema_of(key, sample, grundy), joined)


def _stage_pairs(staging: Staging, squares: SafeSquares, recipe: object) -> Staged:
    """Stage the safe squares of a game of two piles, as numbered pairs of pile sizes."""
    lower, upper = np.array(squares.pairs()).T
    pairs = pa.table({"k": np.arange(len(lower)), "lower": lower, "upper": upper})
    options: dict[str, Any] = {"use_dictionary": False, "column_encoding": "DELTA_BINARY_PACKED"}
    return staging.write([recipe, "pairs"], pairs.schema, lambda: [pairs], **options)
