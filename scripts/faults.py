"""Kills solves with SIGKILL at seeded random moments, and checks that no work is lost or done twice.

    python scripts/faults.py --kills 50

Each task logs its shard, and after each kill the log is held against the shards committed before that run.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import psutil
import typer

from gridsolve.datasets.manifest import parse_manifest
from gridsolve.storage import lmdb_file
from gridsolve.storage.pages import PageTree
from gridsolve.storage.table import DISCOVERED, SOLVED, shard_records

GRIDSOLVE = [sys.executable, "-m", "gridsolve"]
GRIDS = ["articulated 4x5", "straight 5x6", "wythoff 7000x7000", "domineering 4x7"]


def committed(data: Path) -> set[str]:
    """The tasks whose results are in the table, as the task log names them."""
    for file in data.glob(f"tables/*/{lmdb_file.FILE}"):
        PageTree(file)
        with lmdb_file.reading(file.parent) as snapshot:
            steps = {"discover": DISCOVERED, "solve": SOLVED}
            return {f"{task} {shard}" for task, kind in steps.items() for shard in shard_records(snapshot, kind)}
    return set()


def solve_through_kills(
    grid: list[str], data: Path, seconds: float, most_kills: int, ray_share: float, dice: random.Random
) -> tuple[str, list[str]]:
    """Returns the digest, and the phase that each kill fell in."""
    phases: list[str] = []
    while True:
        before, log = committed(data), data.with_suffix(".log")
        log.write_text("")
        on_ray = dice.random() < ray_share
        verb = "resume" if before and dice.random() < 0.5 else "solve"
        options = ["--workers", str(dice.randint(1, 3)), "--memory", dice.choice(["2GB", "3GB", "8GB"])]
        command = [*GRIDSOLVE, verb, *grid, *options, "--ray" if on_ray else "--no-ray", "--data", str(data), "--json"]
        run = psutil.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | {"GRIDSOLVE_TASK_LOG": str(log)}
        )
        # Most kills wait for the first task, or they would all fall in the start-up.
        if dice.random() < 0.8 and not any(data.glob("tables/*/seal")):
            while run.poll() is None and not log.stat().st_size and not any(data.glob("tables/*/seal")):
                time.sleep(0.01)
        time.sleep(dice.uniform(0, seconds * 1.25 ** len(phases)))
        started = run.children(recursive=True) if run.poll() is None else []
        if run.poll() is None and len(phases) < most_kills:
            run.kill()
        output = run.communicate()[0]
        assert not psutil.wait_procs(started, timeout=90)[1], "processes outlived their driver"
        again = before & set(log.read_text().splitlines())
        assert not again, f"committed shards were computed again: {sorted(again)}"
        assert before <= committed(data), "committed shards were lost"
        if (manifest := data / "export" / "manifest.json").exists():
            files = [file for entry in parse_manifest(manifest.read_bytes(), manifest).tables for file in entry.files]
            assert all(file.matches(manifest.parent / file.path) for file in files), "the catalog is not valid"
        if run.returncode == 0 and output:
            assert not any((data / "scratch").iterdir()), "scratch files were left"
            return json.loads(output)["digest"], phases
        assert run.returncode in (0, -9), f"{command} exited with {run.returncode}"
        if run.returncode:
            solving = any(task.startswith("solve") for task in committed(data))
            phases.append("export" if any(data.glob("tables/*/seal")) else "solving" if solving else "discovery")


def main(
    kills: Annotated[int, typer.Option(help="How many in all.")] = 50,
    seed: int = 0,
    grid: Annotated[list[str] | None, typer.Option(help='Such as "straight 5x6". May be repeated.')] = None,
    ray_share: Annotated[float, typer.Option(help="The share of runs that use Ray.")] = 0.2,
) -> None:
    dice, grids = random.Random(seed), grid or GRIDS
    undisturbed: dict[str, tuple[str, float]] = {}
    done = solves = 0
    while done < kills:
        name = grids[solves % len(grids)]
        with tempfile.TemporaryDirectory() as folder:
            if name not in undisturbed:
                command = [
                    *GRIDSOLVE,
                    "solve",
                    *name.split(),
                    "--no-export",
                    "--no-ray",
                    "--json",
                    "--data",
                    f"{folder}/calm",
                ]
                result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
                undisturbed[name] = result["digest"], min(result["seconds"], 3)
            expected, seconds = undisturbed[name]
            digest, phases = solve_through_kills(
                name.split(), Path(folder) / "data", seconds / 4, kills - done, ray_share, dice
            )
        assert digest == expected, f"{name} has digest {digest}, and undisturbed {expected}"
        done, solves = done + len(phases), solves + 1
        counts = ", ".join(f"{phases.count(phase)} in {phase}" for phase in ("discovery", "solving", "export"))
        print(f"{name}: digest {digest} after {len(phases)} kills ({counts})", flush=True)
    print(f"{done} kills over {solves} solves: every digest unchanged, and no committed shard computed again")


if __name__ == "__main__":
    typer.run(main)
