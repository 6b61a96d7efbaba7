"""Has workers write the large files of one table's export, and begins while the table is solved.

A file of `states` can be written as soon as its own shards are solved, and a sample can be chosen
before any is. The sample's values need the finished table. All of these wait in a staging folder of
the table's own, so that no other export has to wait for this solve.
"""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gridsolve.datasets import positions, sampling, states, tasks
from gridsolve.datasets.homes import staging_folder_of
from gridsolve.datasets.homes.base import Home
from gridsolve.datasets.manifest import key_of
from gridsolve.datasets.positions import Sample
from gridsolve.datasets.schemas import POSITIONS
from gridsolve.datasets.staging import Slot, Staged, Staging, in_groups
from gridsolve.errors import CannotAccess, Unavailable
from gridsolve.runtime.base import Done
from gridsolve.runtime.progress import Meter, Report
from gridsolve.runtime.scheduler import Job
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import DISCOVERED, SOLVED, Table, shard_key, shard_records
from gridsolve.tables.dispatch import Dispatcher
from gridsolve.tables.location import TableLocation
from gridsolve.tables.shards import row_kinds
from gridsolve.tables.steps import Recipe

_SECONDS_OF_A_PART = 1


class _Piece(NamedTuple):
    """The tag of a job."""

    kind: str
    """`states` for one of its files, `choose` for the sample, or `positions` for a part of that."""
    number: int = 0


def _piece_of(done: Done) -> _Piece:
    job: Job = done.tag
    assert isinstance(job.tag, _Piece)
    return job.tag


class TableFiles:
    """It is the `Sideline` of a solve. Afterwards, `write_the_rest` does what that has left."""

    def __init__(
        self, home: Home, location: TableLocation, datasets: Collection[str], sample: Sample
    ) -> None:
        self._home = home
        self._location = location
        self._sample = sample
        scope = location.id.scope
        last_ply = None if scope.depth is None else scope.depth - 1
        self._plies = sampling.Plies(scope.start or "", sample.min_ply, last_ply)
        self._staging: Staging | None = None
        self._ready = deque([_Piece("choose")] if "positions" in datasets else [])
        self._wants_states = "states" in datasets
        self._has_failed = False

        self._files: list[list[states.ListedShard]] = []
        self._file_of_shard: dict[int, int] = {}
        self._unsolved: list[int] = []
        """For each file of `states`, how many of its shards are not solved."""
        self._digests: dict[int, int] = {}
        self._table_digest = ""
        self._slices: list[bytes] | None = None
        """The chosen sample, in order."""
        self._parts: list[list[bytes]] = []
        """The slices that each task values."""
        self._part_length = 1
        self._staged: dict[_Piece, Staged] = {}

    # During the solve

    def plan(self, needs: Mapping[int, Sequence[int]], rows: Mapping[int, int]) -> None:
        if self._wants_states:
            self._files = states.split_into_files(self._location.encoding, needs, rows)
            self._unsolved = [*map(len, self._files)]
            self._file_of_shard = {
                one.shard: number for number, file in enumerate(self._files) for one in file
            }

    def note_solved(self, shard: int, receipt: Fields) -> None:
        if (number := self._file_of_shard.get(shard)) is not None:
            self._digests[shard] = receipt["digest"]
            self._unsolved[number] -= 1
            if not self._unsolved[number]:
                self._ready.append(_Piece("states", number))

    def take(self, dispatcher: Dispatcher) -> Job | None:
        if self._ready and not self._has_failed:
            try:
                job = self._job(dispatcher, self._ready.popleft())
            except (CannotAccess, Unavailable):
                self._has_failed = True  # `write_the_rest` will meet the fault again, and name it.
            else:
                is_states = job.task is tasks.write_states
                return job._replace(task=tasks.try_to_write_states) if is_states else job
        return None

    def finish(self, done: Done) -> None:
        self._has_failed |= done.result is None
        with suppress(CannotAccess, Unavailable):
            if not self._has_failed:
                self._accept(done)

    # Once the table is sealed

    def write_the_rest(
        self, dispatcher: Dispatcher, table: Table, datasets: Collection[str], report: Report | None
    ) -> dict[str, list[Staged]]:
        """Return the staged files of these datasets. The caller holds the catalog's lock."""
        # Only a holder of that lock removes staged files, so those that are there now will stay.
        self._staging = staging = Staging(self._home, staging_folder_of(self._location.header))
        self._staged = {
            piece: one for piece, one in self._staged.items() if one.name in staging.names
        }
        self._table_digest = table.summary["digest"]
        self._ready.clear()
        if "states" in datasets:
            self._plan_from(table)
            pieces = [_Piece("states", number) for number in range(len(self._files))]
            self._ready += [piece for piece in pieces if piece not in self._staged]
        if "positions" in datasets:
            self._queue_positions(dispatcher)
        self._run(dispatcher, table.summary["states"] if "states" in datasets else 0, report)

        staged = {}
        if "states" in datasets:
            staged["states"] = [self._staged[piece] for piece in pieces]
        if "positions" in datasets:
            staged["positions"] = [self._join_positions()]
        return staged

    def close(self) -> None:
        """Remove what is left in the staging folder. The caller holds the catalog's lock."""
        if self._staging:
            self._staging.close()
        else:
            self._home.discard(staging_folder_of(self._location.header))

    def _plan_from(self, table: Table) -> None:
        if self._files and not any(self._unsolved):
            return  # The solve has told all of this.
        with table.snapshot() as snapshot:
            discovered, solved = (shard_records(snapshot, kind) for kind in (DISCOVERED, SOLVED))
        needs = {shard: receipt["needs"] for shard, receipt in discovered.items()}
        rows = {shard: receipt["rows"] for shard, receipt in solved.items()}
        self._files = states.split_into_files(self._location.encoding, needs, rows)
        self._digests = {shard: receipt["digest"] for shard, receipt in solved.items()}

    def _queue_positions(self, dispatcher: Dispatcher) -> None:
        if self._slices is None:
            self._ready.appendleft(_Piece("choose"))
            return
        if self._sample.rows and not self._slices:
            raise positions.no_games_so_long(self._location.name, self._sample)
        # Workers that cannot read the table leave all the parts to the driver.
        workers = dispatcher.runtime.workers() if dispatcher.context.access else 1
        self._part_length = positions.slices_in_a_part(len(self._slices), workers)
        self._parts = list(in_groups(self._slices, self._part_length))
        pieces = [_Piece("positions", number) for number in range(len(self._parts))]
        if dispatcher.context.access:
            # They run as Python, so they overlap well with the rest.
            self._ready.extendleft(pieces)
        else:
            self._ready.extend(pieces)  # The driver does them, once the workers have the rest.

    def _run(self, dispatcher: Dispatcher, states_in_all: int, report: Report | None) -> None:
        name, nodes = self._location.name, dispatcher.runtime.nodes
        staged_rows = sum(one.rows for piece, one in self._staged.items() if piece.kind == "states")
        of_states = Meter(report, name, "exporting", states_in_all, staged_rows, nodes=nodes)
        of_sample = Meter(report, name, "exporting", self._sample.rows, 0, "positions", nodes)

        def take() -> Job | None:
            while self._ready:
                job = self._job(dispatcher, self._ready.popleft())
                if job.task is not tasks.write_positions or dispatcher.context.access:
                    return job
                # These lookups may lead anywhere in the table, which only the driver can read.
                written, _ = job.task(*job.arguments, [])
                commit([Done(job, written, [])])
            return None

        def commit(batch: list[Done]) -> None:
            for done in batch:
                self._accept(done)
                if (piece := _piece_of(done)).kind == "choose":
                    self._queue_positions(dispatcher)
                else:
                    meter = of_states if piece.kind == "states" else of_sample
                    meter.done += self._staged[piece].rows
                    if meter.done == meter.total:
                        meter.advance(0)
            (of_states if of_states.done < of_states.total else of_sample).advance(0)

        dispatcher.scheduler.run(take, commit)

    def _join_positions(self) -> Staged:
        assert self._staging
        staging, id = self._staging, self._location.id
        parts = [self._staged[_Piece("positions", number)] for number in range(len(self._parts))]
        schema = positions.schema_of(key_of(id), self._sample, id.options.grundy)
        recipe = [self._sample, [part.sha256 for part in parts]]
        length = positions.parts_in_a_group(self._part_length)
        return staging.write(recipe, schema, lambda: staging.joined(parts, length, POSITIONS))

    # Both

    def _job(self, dispatcher: Dispatcher, piece: _Piece) -> Job:
        context, location = dispatcher.context, self._location
        if piece.kind == "choose":
            # The solve may be that of a view, whose positions are not those of its table's game.
            recipe = Recipe.of(location.game, location.encoding)
            memory_bytes = sampling.sample_bytes(location.game.rules, self._sample.rows)
            return Job(
                piece, tasks.choose_positions, (recipe, self._sample, self._plies), memory_bytes
            )
        if piece.kind == "positions":
            part = self._parts[piece.number]
            contents = [self._table_digest, self._sample, piece.number, self._part_length]
            slot = self._slot(dispatcher, contents, is_elsewhere=context.access is not None)
            opener = location.store.opener()
            return Job(
                piece,
                tasks.write_positions,
                (context, opener, piece.number, part, slot),
                seconds=_SECONDS_OF_A_PART,
            )
        shards = self._files[piece.number]
        slot = self._slot(dispatcher, [(one.shard, self._digests[one.shard]) for one in shards])
        kinds = row_kinds(location.encoding)
        keys = [shard_key(kind, one.shard) for one in shards for kind in kinds]
        memory_bytes = states.BYTES_PER_UNPACKED_ROW * max(one.rows for one in shards)
        sent = [] if context.access else keys
        seconds = states.SECONDS_PER_ROW * sum(one.rows for one in shards)
        arguments = context, shards, keys, slot
        return Job(piece, tasks.write_states, arguments, memory_bytes, sent, seconds=seconds)

    def _slot(self, dispatcher: Dispatcher, recipe: object, is_elsewhere: bool = True) -> Slot:
        if self._staging is None:
            self._staging = Staging(self._home, staging_folder_of(self._location.header))
        if is_elsewhere and not dispatcher.runtime.is_local:
            return self._staging.slot_for_another_machine(recipe)
        return self._staging.slot(recipe)

    def _accept(self, done: Done) -> None:
        piece = _piece_of(done)
        if piece.kind == "choose":
            self._slices = done.result
        else:
            assert self._staging
            self._staged[piece] = self._staging.accept(done.result)
