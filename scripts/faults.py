"""Kills solves, exports, proofs and downloads with SIGKILL at seeded random moments, and checks
that nothing is lost.

    python scripts/faults.py --kills 200

Each job is run undisturbed, and then again and again through kills until it ends. Every run is a
fork of this process, whose modules and kernels are loaded by then, so that a kill falls in the work
and not in the start-up. Half of the kills go by the clock. The others come just before a file is
made, moved or removed, where the gaps are too short for a clock to hit.
"""

import itertools
import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import psutil
import typer

import gridsolve
from gridsolve.datasets.manifest import parse_manifest
from gridsolve.storage.disk import removal
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.pages import PageTree
from gridsolve.storage.table import DISCOVERED, SOLVED, shard_records

GRIDS = ["articulated 4x4", "straight 5x5", "wythoff 1500x1500", "domineering 4x5"]
PROOF = "straight 6x6"
JOBS = ["solve", "export", "prove", "download"]

TASK_LOG = "GRIDSOLVE_TASK_LOG"
FILE_EVENTS = "os.mkdir", "os.rename", "os.remove", "os.rmdir"
NOTES = [
    f"{folder}/notes.txt"
    for folder in ("scratch", "downloads", "locks", "tables", "proofs", "export")
]
THREADS: dict[str, Any] = {"ray": False, "workers": 2}


class Job:
    """Work on one grid in a data directory.

    `published` is another, where that grid is solved and exported.
    """

    def __init__(self, grid: str, published: Path) -> None:
        self.game, self.size = grid.split()
        self.published = published

    def prepare(self, data: Path) -> None:
        pass

    def run(self, data: Path, resources: dict[str, Any], resume: bool) -> None:
        raise NotImplementedError

    def kept(self, data: Path) -> set[str]:
        """The work that is safe on disk. It may only grow."""
        return committed_tasks(data)

    def result(self, data: Path) -> object:
        return gridsolve.verify(self.game, self.size, data=data, **THREADS).digest, listed_files(
            data
        )


class Solve(Job):
    def run(self, data: Path, resources: dict[str, Any], resume: bool) -> None:
        if not (resume and gridsolve.resume(data=data, **resources)):
            gridsolve.solve(self.game, self.size, data=data, positions=100, **resources)


class Export(Job):
    """It replaces an earlier export of the grid, which must stay whole until then."""

    def prepare(self, data: Path) -> None:
        shutil.copytree(self.published, data, dirs_exist_ok=True)

    def run(self, data: Path, resources: dict[str, Any], resume: bool) -> None:
        gridsolve.export(
            self.game, self.size, data=data, positions=150, seed=1, workers=resources["workers"]
        )

    def kept(self, data: Path) -> set[str]:
        return committed_tasks(data) | {path.partition("/")[0] for path in listed_files(data)}


class Prove(Job):
    def run(self, data: Path, resources: dict[str, Any], resume: bool) -> None:
        if not (resume and gridsolve.resume(data=data, **resources)):
            gridsolve.prove(
                self.game, self.size, margin=True, all_moves=True, data=data, **resources
            )

    def kept(self, data: Path) -> set[str]:
        return {
            f"subproblem {step}"
            for one in gridsolve.status(data=data)
            for step in range(one.shards or 0)
        }

    def result(self, data: Path) -> object:
        proof = gridsolve.prove(
            self.game, self.size, margin=True, all_moves=True, data=data, **THREADS
        )
        return proof.nodes, proof.margin, proof.moves  # it takes no nodes if all was kept


class Download(Job):
    def run(self, data: Path, resources: dict[str, Any], resume: bool) -> None:
        gridsolve.download(self.game, self.size, source=self.published / "export", data=data)


class Calm(NamedTuple):
    """What a job comes to when nothing disturbs it."""

    result: object
    files: set[Path]
    seconds: float
    file_events: int


def committed_tasks(data: Path) -> set[str]:
    """The tasks whose results are in the table, as the task log names them."""
    for file in data.glob(f"tables/[!.]*/{lmdb_file.FILE}"):
        PageTree(file)
        with lmdb_file.reading(file.parent) as snapshot:
            steps = {"discover": DISCOVERED, "solve": SOLVED}
            return {
                f"{task} {shard}"
                for task, kind in steps.items()
                for shard in shard_records(snapshot, kind)
            }
    return set()


def listed_files(data: Path) -> set[str]:
    """Those of the catalog, which must be valid at every moment."""
    if not (manifest := data / "export" / "manifest.json").exists():
        return set()
    files = [
        file
        for entry in parse_manifest(manifest.read_bytes(), manifest).tables
        for file in entry.files
    ]
    assert all(file.matches(manifest.parent / file.path) for file in files), (
        "the catalog is not valid"
    )
    # An outcome's file holds the time that its solve took.
    return {file.path if file.dataset != "outcomes" else "outcomes/" for file in files}


def files_with_content(data: Path) -> set[Path]:
    files = (path for path in data.rglob("*") if path.is_file() and path.stat().st_size)
    unimportant = removal.MARK, f"{lmdb_file.FILE}-lock"
    return {
        path.relative_to(data)
        for path in files
        if path.name not in unimportant and "outcomes" not in path.parts
    }


def start(job: Job, data: Path) -> None:
    job.prepare(data)
    for note in NOTES:
        (data / note).parent.mkdir(parents=True, exist_ok=True)
        (data / note).write_text(note)


def run_forked(
    job: Job, data: Path, resources: dict[str, Any], resume: bool, seconds: float | None, event: int
) -> int:
    """Kill the run after `seconds`, or at its file event of this number.

    Returns how many it had, or -1 if killed.
    """
    context = multiprocessing.get_context("fork")
    events = context.RawValue("i")

    def count(name: str, arguments: tuple[Any, ...]) -> None:
        if name in FILE_EVENTS and str(arguments[0]).startswith(str(data)):
            events.value += 1
            if events.value == event:
                os.kill(os.getpid(), signal.SIGKILL)

    def run() -> None:
        os.environ[TASK_LOG] = str(data.with_suffix(".log"))
        sys.addaudithook(count)
        job.run(data, resources, resume)

    data.with_suffix(".log").write_text("")
    process = context.Process(target=run)
    process.start()
    process.join(seconds)
    process.kill()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL), f"the run ended with {process.exitcode}"
    return -1 if process.exitcode else int(events.value)


def started_by_runs_in(data: Path) -> Iterator[psutil.Process]:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(TASK_LOG) == str(data.with_suffix(".log")):
                yield process


def run_calmly(job: Job, folder: Path) -> Calm:
    start(job, folder / "warm")
    job.run(folder / "warm", THREADS, False)
    expected = job.result(folder / "warm"), files_with_content(folder / "warm")
    start(job, folder / "timed")
    began = time.monotonic()
    events = run_forked(job, folder / "timed", THREADS, False, None, 0)
    return Calm(*expected, time.monotonic() - began, events)


def run_through_kills(
    job: Job, calm: Calm, data: Path, most_kills: int, ray_share: float, dice: random.Random
) -> int:
    """Returns how many kills it took."""
    start(job, data)
    for kills in itertools.count():
        before, on_ray = job.kept(data), dice.random() < ray_share
        resources = {"ray": on_ray, "workers": dice.randint(1, 3)}
        seconds, event = (
            dice.uniform(0, calm.seconds + 8 * on_ray),
            dice.randint(1, calm.file_events),
        )
        moment = (None, 0) if kills == most_kills else dice.choice([(seconds, 0), (None, event)])
        killed = run_forked(job, data, resources, dice.random() < 0.5, *moment) < 0
        if on_ray:
            assert not psutil.wait_procs(list(started_by_runs_in(data)), 90)[1], (
                "processes outlived their driver"
            )
        again = before & set(data.with_suffix(".log").read_text().splitlines())
        assert not again, f"committed shards were computed again: {sorted(again)}"
        assert before <= job.kept(data), "committed work was lost"
        assert {one.state for one in gridsolve.status(data=data)} <= {"finished", "interrupted"}, (
            "it is damaged"
        )
        assert all((data / note).read_text() == note for note in NOTES), (
            "a foreign file was changed"
        )
        listed_files(data)
        if not killed:
            break
    assert not (strays := files_with_content(data) ^ calm.files), (
        f"files are missing or left over: {strays}"
    )
    assert job.result(data) == calm.result, "the result is not that of an undisturbed run"
    return kills


def main(
    kills: Annotated[
        int, typer.Option(help="How many in all, shared evenly among the jobs.")
    ] = 200,
    seed: int = 0,
    grid: Annotated[
        list[str] | None, typer.Option(help='Such as "straight 5x6". May be repeated.')
    ] = None,
    proof: Annotated[str, typer.Option(help="The grid to prove.")] = PROOF,
    job: Annotated[
        list[str] | None, typer.Option(help=f"Of {', '.join(JOBS)}. May be repeated.")
    ] = None,
    ray_share: Annotated[
        float, typer.Option(help="The share of solves and proofs that run on Ray.")
    ] = 0.05,
) -> None:
    dice, names, done = random.Random(seed), job or JOBS, Counter[str]()
    with tempfile.TemporaryDirectory() as temporary:
        root, calm = Path(temporary), dict[tuple[str, str], Calm]()
        for number, name in enumerate(names):
            share = len(range(number, kills, len(names)))
            kind = {"solve": Solve, "export": Export, "prove": Prove, "download": Download}[name]
            for one in itertools.cycle([proof] if kind is Prove else grid or GRIDS):
                if done[name] == share:
                    break
                work = kind(one, root / one)
                if kind in (Export, Download):
                    gridsolve.solve(*one.split(), data=work.published, positions=100, **THREADS)
                with tempfile.TemporaryDirectory(dir=root) as folder:
                    if (name, one) not in calm:
                        calm[name, one] = run_calmly(work, Path(folder))
                    on_ray = ray_share * (kind in (Solve, Prove))
                    took = run_through_kills(
                        work,
                        calm[name, one],
                        Path(folder) / "data",
                        share - done[name],
                        on_ray,
                        dice,
                    )
                done[name] += took
                print(f"{name} {one}: whole after {took} kills", flush=True)
    counts = ", ".join(f"{done[name]} in {name}" for name in names)
    print(
        f"{done.total()} kills ({counts}): every digest unchanged, "
        "and no committed work lost or done again"
    )


if __name__ == "__main__":
    typer.run(main)
