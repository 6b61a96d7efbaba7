"""What a shared store costs, how much of the work is the driver's, and a simulation of up to 1,000
cores.
"""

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

GRID, LONG_GRID = "articulated 5x5", "articulated 5x6"
CORES = 16, 64, 256, 1000
_ROUND_TRIPS = 500
_MEMORY = "12GB"


def run(trial: Trial) -> None:
    store, times = (
        trial.folder / "store",
        {kind: trial.folder / f"{kind}.times" for kind in ("1", "2", "cold")},
    )

    def child(*arguments: Any) -> Any:
        return json.loads(trial.now.python("-m", "benchmarks.cluster", *map(str, arguments)).output)

    def say_shares(grid: str, run: dict[str, Any]) -> None:
        driver, relay, work = run["driver"], run["relay"], run["work"]
        trial.say(
            f"{grid} on two Ray workers, in {run['tasks']:,} tasks: "
            f"the driver does {driver / work:.2%}"
        )
        trial.say(
            f"  and its relay to Ray {relay / work:.2%}: "
            f"{driver:.2f} and {relay:.2f} of {work:.1f} CPU s"
        )

    trial.now.gridsolve(f"solve {GRID.split()[0]} 4x5 --no-export")
    plain, stored = [], []
    for _ in range(2):
        shutil.rmtree(store, ignore_errors=True)
        plain.append(trial.now.gridsolve(f"solve {GRID} --no-export").seconds)
        stored.append(trial.now.gridsolve(f"solve {GRID} --no-export --store", store).seconds)
    trial.say(
        f"{GRID} with a local store: {min(stored) / min(plain):.2f} times the time of a plain solve"
    )
    trial.say(f"  the better of two runs each: {min(stored):.1f} s and {min(plain):.1f} s")

    real = {
        kind: child("measured_solve", *GRID.split(), store, path, kind)
        for kind, path in times.items()
    }
    say_shares(GRID, real["2"])
    costs = child("call_costs")
    trial.say(
        f"A call to a Ray worker takes {1e3 * costs[0]:.2f} ms of the relay, "
        f"and {1e3 * costs[1]:.2f} ms more"
    )
    simulated = {
        kind: child("simulate", *GRID.split(), store, path, *costs) for kind, path in times.items()
    }
    trial.say(f"{GRID}, each run beside a simulation from its own tasks:")
    for workers in ("1", "2"):
        trial.say(
            f"  on {workers}: {simulated[workers][workers]:.1f} s simulated, "
            f"{real[workers]['seconds']:.1f} s real"
        )
    trial.say("Speed-ups, from the tasks of the run on one worker:")
    for cores in map(str, (2, *CORES)):
        low, high = (simulated["1"]["1"] / simulated[kind][cores] for kind in ("cold", "1"))
        trial.say(
            f"  on {cores}: {high:.1f}, or {low:.1f} if workers gain nothing from their caches"
        )

    if trial.full:
        long = child("measured_solve", *LONG_GRID.split(), store, times["2"], "2")
        say_shares(LONG_GRID, long)
        trial.say(
            "  {states:,} states, digest {digest}, work ÷ longest chain {parallelism}".format(
                **long
            )
        )
        seconds = child("simulate", *LONG_GRID.split(), store, times["2"], *costs)
        trial.say(f"  on 2: {seconds['2']:.0f} s simulated, {long['seconds']:.0f} s real")
        for cores in map(str, CORES):
            trial.say(f"  simulated on {cores}: a speed-up of {seconds['1'] / seconds[cores]:.1f}")


def measured_solve(game: str, size: str, store: str, times: str, kind: str) -> dict[str, Any]:
    """On 1 or 2 Ray workers, or `cold`: on threads that keep nothing, as when each has too few
    tasks to gain by it.

    The clocks run from the first finished task, which includes loading the kernels, to the last,
    which is one of the export.
    """
    import gridsolve
    from gridsolve.runtime import worker

    for folder in (store, f"{store}.catalog"):
        shutil.rmtree(folder, ignore_errors=True)
    Path(times).write_text("")
    os.environ["GRIDSOLVE_TASK_TIMES"] = times
    marks: list[tuple[float, float, float]] = []

    def mark(report: gridsolve.Progress) -> None:
        if report.done and (not marks or report.phase == "exporting"):
            marks.append(
                (
                    time.perf_counter(),
                    time.process_time(),
                    0 if kind == "cold" else _relay_seconds(),
                )
            )

    if kind == "cold":
        worker.kept_bytes = lambda: 0
    where = {"ray": False, "workers": 2} if kind == "cold" else {"ray": True, "workers": int(kind)}
    solved = gridsolve.solve(
        game,
        size,
        store=store,
        data=f"{times}.data",
        out=f"{store}.catalog",
        progress=mark,
        memory=_MEMORY,
        **where,
    )
    first, *others = Path(times).read_text().splitlines()
    Path(times).write_text("\n".join([f"{first.rpartition(' ')[0]} 0", *others]))
    seconds, driver, relay = (last - start for start, last in zip(marks[0], marks[-1], strict=True))
    work = sum(float(line.split()[2]) for line in others)
    clocks = {
        "seconds": seconds,
        "driver": driver,
        "relay": relay,
        "work": work,
        "tasks": len(others) + 1,
    }
    return gridsolve.to_json(solved) | clocks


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


def simulate(
    game: str, size: str, store: str, times: str, relay: str, delay: str
) -> dict[int, float]:
    from benchmarks.simulations.tables import CallCosts, read_times, simulated_seconds
    from gridsolve.core.ids import Target
    from gridsolve.inventory.selection import table_to_read
    from gridsolve.storage.place import Place

    location, costs = (
        table_to_read(Place.of(store=store), Target(game, size)),
        CallCosts(float(relay), float(delay)),
    )
    return {
        cores: simulated_seconds(
            location, Path(f"{store}.catalog"), read_times(Path(times)), cores, costs
        )
        for cores in (1, 2, *CORES)
    }


def _relay_seconds() -> float:
    (relay,) = (
        one for one in psutil.Process().children() if "gridsolve.runtime.ray.relay" in one.cmdline()
    )
    return sum(relay.cpu_times()[:2])


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
