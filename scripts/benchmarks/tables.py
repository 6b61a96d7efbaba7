"""Full tables of Articulated and Straight.

The long cases are baseline.cpp, which needs g++ and about 7 GB, and Straight 6x7, which is killed
half way, resumed and verified.
"""

import json
import shutil
import subprocess
import sys
import time

import psutil

from benchmarks.harness import ROOT, Measured, Trial, folder_bytes, measure

GRIDS = ["articulated 5x5", "straight 6x6"]
LARGE, LARGE_MEMORY = "straight 6x7", "4GB"
NEXT_GRIDS = ["articulated 5x6", "straight 6x7", "articulated 6x6", "straight 7x7"]
_BASELINE_STATES_PER_EARLIER_STATE = 3
_BASELINE_LOAD = 0.875


def run(trial: Trial) -> None:
    for grid in GRIDS:
        game, size = grid.split()
        trial.now.gridsolve(f"solve {game} 4x4 --no-export --encoding 2")
        trial.earlier.gridsolve(f"solve {game} 4x4 --no-export")
        now, earlier = trial.compare(f"solve {grid} --no-export --json")
        assert now["margin"] == earlier["margin"], "the earlier commit has another margin"
        describe(trial, grid, now)
        if trial.full:
            program = trial.folder / "baseline"
            subprocess.run(
                ["g++", "-O3", "-march=native", "-o", program, ROOT / "scripts/baseline.cpp"],
                check=True,
            )
            slot_bits = int(
                _BASELINE_STATES_PER_EARLIER_STATE * earlier["states"] / _BASELINE_LOAD
            ).bit_length()
            baseline = measure([program, game, *size.split("x"), str(slot_bits)])
            assert int(baseline.output.split()[1]) == now["margin"], (
                "the baseline has another margin"
            )
            trial.say(
                f"  {baseline.seconds / now.seconds:.1f} times as fast as the baseline ({baseline})"
            )
    for grid in NEXT_GRIDS:
        for line in trial.now.gridsolve(
            f"plan {grid} --nodes 16 --cores 16 --store shared"
        ).output.splitlines():
            trial.say(line)
    if trial.full:
        kill_and_resume(trial)


def describe(trial: Trial, grid: str, solved: Measured, *options: str) -> None:
    megabytes = folder_bytes(trial.now.data / "tables") / 1e6
    trial.say(
        f"  {solved['states']:,} states, {megabytes:.1f} MB, "
        f"work ÷ longest chain {solved['parallelism']}"
    )
    planned = json.loads(
        trial.now.gridsolve(f"plan {grid} --json", *options, keep_data=True).output
    )
    for field, unit, scale in (
        ("states", "million states", 1e6),
        ("table_bytes", "MB", 1e6),
        ("seconds", "s", 1),
    ):
        low, likely, high = (planned[field + end] / scale for end in ("_low", "", "_high"))
        trial.say(f"  planned: {likely:,.1f} {unit} ({low:,.1f} to {high:,.1f})")
    trial.say(
        f"  planned: {planned['memory_bytes'] / 1e9:.2f} GB, "
        f"work ÷ longest chain {planned['parallelism']}"
    )


def kill_and_resume(trial: Trial) -> None:
    """Half way is when discovery is done and a tenth of the states are solved."""
    tree, line = trial.now, f"solve {LARGE} --memory {LARGE_MEMORY} --no-export --json"
    shutil.rmtree(tree.data, ignore_errors=True)
    started, command = time.perf_counter(), [sys.executable, "-m", "gridsolve", *line.split()]
    with psutil.Popen(
        command, env=tree.environment, cwd=trial.folder, stdout=subprocess.DEVNULL
    ) as first:
        while not is_half_done(trial):
            assert first.poll() is None, "the solve ended before it could be killed"
            time.sleep(10)
        first.kill()
    trial.say(f"{line}: killed after {time.perf_counter() - started:.0f} s")
    resumed = tree.gridsolve(line, keep_data=True)
    trial.say(f"  resumed: {resumed}; margin {resumed['margin']}, digest {resumed['digest']}")
    describe(trial, LARGE, resumed, "--memory", LARGE_MEMORY)
    trial.say(
        f"  verified: {tree.gridsolve(f'verify {LARGE} --memory {LARGE_MEMORY}', keep_data=True)}"
    )


def is_half_done(trial: Trial) -> bool:
    listed = trial.now.gridsolve("status --json", keep_data=True).output
    return any(
        one.get("phase") == "solving" and one["fraction"] > 0.1
        for one in map(json.loads, listed.splitlines())
    )
