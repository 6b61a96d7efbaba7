"""What a shared store costs, how much of the work is the driver's, and a simulation of up to 1,000 cores."""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from benchmarks.harness import Trial

GRIDS, LONG_GRIDS = ["articulated 5x5"], ["straight 6x7"]
CORES = 16, 64, 256, 1000
_ROUND_TRIPS = 500


def run(trial: Trial) -> None:
    def child(*arguments: Any) -> Any:
        return json.loads(trial.now.python("-m", "benchmarks.cluster", *map(str, arguments)).output)

    costs = child("call_costs")
    trial.say(f"A call to a Ray worker takes {1e3 * costs[0]:.2f} ms of the relay, and {1e3 * costs[1]:.2f} ms more")
    for grid in GRIDS + LONG_GRIDS * trial.full:
        game, size = grid.split()
        store, times = trial.folder / "store", {name: trial.folder / f"{name}.times" for name in ("1", "2", "cold")}
        trial.now.gridsolve(f"solve {game} 4x4 --no-export")
        plain, stored = [], []
        for _ in range(2):
            shutil.rmtree(store, ignore_errors=True)
            plain.append(trial.now.gridsolve(f"solve {grid} --no-export").seconds)
            stored.append(trial.now.gridsolve(f"solve {grid} --no-export --store", store).seconds)
        trial.say(f"{grid} with a local store: {min(stored) / min(plain):.2f} times the time of a plain solve")
        trial.say(f"  the better of two runs each: {min(stored):.1f} s and {min(plain):.1f} s")

        real = {name: child("measured_solve", game, size, store, path, name) for name, path in times.items()}
        driver, relay, work = (real["2"][part] for part in ("driver", "relay", "work"))
        trial.say(f"{grid} on two Ray workers, in {real['2']['tasks']:,} tasks: the driver does {driver / work:.2%}")
        trial.say(f"  and its relay to Ray {relay / work:.2%}: {driver:.2f} and {relay:.2f} of {work:.1f} CPU s")

        warm, cold = (child("simulate", game, size, store, times[name], *costs) for name in ("1", "cold"))
        for workers in ("1", "2"):
            seconds = real[workers]["seconds"]
            trial.say(f"{grid} on {workers}: {seconds:.1f} s real, {warm[workers]:.1f} s simulated from the run on 1")
        for cores in map(str, CORES):
            low, high = sorted(warm["1"] / some[cores] for some in (cold, warm))
            trial.say(f"  simulated speed-up on {cores} cores: {low:.0f} if workers keep nothing, {high:.0f} if as one")


def measured_solve(game: str, size: str, store: str, times: str, kind: str) -> dict[str, float]:
    """On 1 or 2 Ray workers, or `cold`: on threads that keep nothing, as when each has too few tasks to gain by it.

    The clocks run from the first finished task, which includes loading the kernels, to the last.
    """
    import gridsolve
    from gridsolve.runtime import worker

    shutil.rmtree(store, ignore_errors=True)
    Path(times).write_text("")
    os.environ["GRIDSOLVE_TASK_TIMES"] = times
    marks: list[tuple[float, float, float]] = []

    def mark(report: gridsolve.Progress) -> None:
        if report.done and (not marks or (report.phase == "solving" and report.done == report.total)):
            marks.append((time.perf_counter(), time.process_time(), 0 if kind == "cold" else _relay_seconds()))

    if kind == "cold":
        worker.kept_bytes = lambda: 0
    where = {"ray": False, "workers": 1} if kind == "cold" else {"ray": True, "workers": int(kind)}
    gridsolve.solve(game, size, store=store, data=f"{times}.data", export=False, progress=mark, **where)
    first, *others = Path(times).read_text().splitlines()
    Path(times).write_text("\n".join([f"{first.rpartition(' ')[0]} 0", *others]))
    seconds, driver, relay = (last - start for start, last in zip(marks[0], marks[-1], strict=True))
    work = sum(float(line.split()[2]) for line in others)
    return {"seconds": seconds, "driver": driver, "relay": relay, "work": work, "tasks": len(others) + 1}


def call_costs() -> tuple[float, float]:
    from benchmarks.cluster import nothing  # by a name that workers can import
    from gridsolve.runtime.budget import Demand, Resources, started

    with (
        tempfile.TemporaryDirectory() as scratch,
        started(Resources(1, ray=True), Demand(0, 0, 0), Path(scratch)) as runtime,
    ):
        for trips in (20, _ROUND_TRIPS):
            clock, relay = time.perf_counter(), _relay_seconds()
            for _ in range(trips):
                runtime.submit(None, nothing, [], [])
                while not runtime.collect():
                    pass
            seconds, relay = time.perf_counter() - clock, _relay_seconds() - relay
    return relay / _ROUND_TRIPS, max(0, seconds - relay) / _ROUND_TRIPS


def nothing(inputs: Any) -> tuple[None, list[bytes]]:
    return None, []


def simulate(game: str, size: str, store: str, times: str, relay: str, delay: str) -> dict[int, float]:
    from benchmarks.replay import CallCosts, read_times, simulated_seconds
    from gridsolve.api.selection import table_to_read
    from gridsolve.storage.directory import DataDirectory

    location, costs = table_to_read(DataDirectory(store=store), game, size), CallCosts(float(relay), float(delay))
    return {cores: simulated_seconds(location, read_times(Path(times)), cores, costs) for cores in (1, 2, *CORES)}


def _relay_seconds() -> float:
    (relay,) = (one for one in psutil.Process().children() if "gridsolve.runtime.ray.relay" in one.cmdline())
    return sum(relay.cpu_times()[:2])


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
