"""Times whole gridsolve processes beside baseline.cpp, in one run. Use an otherwise idle Linux machine.

    python scripts/benchmark.py

It needs g++, about 7 GB of memory and a quarter of an hour. Kernels and modules are compiled before any timing.
"""

import json
import os
import platform
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import psutil
import typer

import gridsolve
from gridsolve.core.size import parse_size
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.variants import VARIANTS
from gridsolve.games.notation import pair_names
from gridsolve.storage.table import DISCOVERED, KEYS, VALUES, SealedTable, shard_key, shard_records

GRIDSOLVE = [sys.executable, "-m", "gridsolve"]
GRIDS = ["articulated 5x5", "straight 6x6"]
_BASELINE_STATES_PER_OURS = 3


def timed(command: Sequence[str]) -> tuple[float, str]:
    started = time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return time.perf_counter() - started, output


def own_bytes(process: psutil.Process) -> int:
    """Anonymous and shared memory, each page counted once. File cache is not counted."""
    fields = dict(line.split(":") for line in Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:])
    return 1024 * sum(int(fields[name].split()[0]) for name in ("Pss_Anon", "Pss_Shmem"))


def watched(command: Sequence[str], pause: float = 0.5) -> dict[str, Any]:
    """Run a command that prints JSON. Adds its wall time, its peak memory, and the CPU time of its processes."""
    started, peak, cpu = time.perf_counter(), 0, {}
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        while True:
            try:
                total = 0
                for process in [run, *run.children(recursive=True)]:
                    cpu[process.pid] = sum(process.cpu_times()[:2])
                    total += own_bytes(process)
                peak = max(peak, total)
            except (psutil.Error, OSError, KeyError):
                pass  # a process ended while it was being read
            try:
                output = run.communicate(timeout=pause)[0]
                break
            except subprocess.TimeoutExpired:
                continue
    assert run.returncode == 0, command
    measured = {
        "wall": time.perf_counter() - started,
        "peak": peak,
        "cpu": sum(cpu.values()),
        "driver_cpu": cpu[run.pid],
    }
    return dict(json.loads(output)) | measured


def bytes_moved(folder: Path) -> int:
    """What a table's tasks read and write. On a cluster, at most this crosses the network."""
    with SealedTable(folder).snapshot() as snapshot:
        needs = {shard: fields["needs"] for shard, fields in shard_records(snapshot, DISCOVERED).items()}
        keys, values = ({one: len(snapshot.view(shard_key(kind, one))) for one in needs} for kind in (KEYS, VALUES))
    own = sum((2 + len(needs[shard])) * keys[shard] + values[shard] for shard in needs)
    return own + sum(keys[need] + values[need] for some in needs.values() for need in some)


def solve(grid: str, data: Path, *options: str) -> dict[str, Any]:
    shutil.rmtree(data, ignore_errors=True)
    result = watched([*GRIDSOLVE, "solve", *grid.split(), "--no-export", "--json", "--data", str(data), *options], 1)
    (folder,) = (data / "tables").iterdir()
    moved = bytes_moved(folder)
    size = sum(file.stat().st_size for file in folder.iterdir())
    print(
        f"  {' '.join(options)}: {result['wall']:.1f} s, "
        f"{result['cpu']:.1f} CPU s ({result['driver_cpu']:.1f} in the driver), "
        f"peak {result['peak'] / 1e9:.2f} GB, {1e9 * result['wall'] / result['states']:.0f} ns a state\n"
        f"    {result['states']:,} states, table {size / 1e6:.0f} MB ({size / result['states']:.2f} bytes a state), "
        f"{moved / result['states']:.1f} bytes moved a state, digest {result['digest']}",
        flush=True,
    )
    return result


def random_positions(game: str, size: str, count: int) -> list[str]:
    """Each from a random game of its own, cut at a random length."""
    dice, start = random.Random(0), Board.empty(parse_size(size), VARIANTS[game])
    segments, positions = list(pair_names(start.size)), []
    for _ in range(count):
        board, length = start, dice.randrange(start.size.cells)
        for segment in dice.choices(segments, k=4 * length):
            if len(board.segments) < length and board.objection(segment) is None:
                board = board.after(segment)
        positions.append(str(board))
    return positions


def measure_queries(grid: str, data: Path, lookups: int) -> None:
    game, size = grid.split()
    positions = random_positions(game, size, lookups)
    for count in (lookups // 10, lookups):
        table, started = gridsolve.open_table(game, size, data=data), time.perf_counter()
        table.lookup(positions[:count])
        print(f"  lookup of {count:,} random positions: {count / (time.perf_counter() - started):,.0f} a second")
    commands = [*GRIDSOLVE, "query", game, size, "--data", str(data)], [sys.executable, "-c", "import numba"]
    query, numba = map(statistics.median, zip(*([timed(one)[0] for one in commands] for _ in range(9)), strict=True))
    print(f"  one query {query:.3f} s, import numba {numba:.3f} s: {query / numba:.2f} times", flush=True)


def main(
    grid: Annotated[list[str] | None, typer.Option(help='Such as "straight 5x6". May be repeated.')] = None,
    lookups: Annotated[int, typer.Option(help="Random positions for the first grid's batch.")] = 500_000,
    baseline: Annotated[bool, typer.Option(help="Leave it out to compare two versions quickly.")] = True,
) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"gridsolve {gridsolve.__version__} on {platform.machine()}, {psutil.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        program, data = f"{folder}/baseline", Path(folder) / "data"
        source = str(Path(__file__).with_name("baseline.cpp"))
        subprocess.run(["g++", "-O3", "-march=native", "-o", program, source], check=True)
        for number, name in enumerate(grid or GRIDS):
            game, size = name.split()
            print(name, flush=True)
            timed([*GRIDSOLVE, "solve", game, "4x4", "--ray", "--no-export", "--data", f"{folder}/warm"])
            one = solve(name, data, "--ray", "--workers", "1")
            two = solve(name, data, "--ray", "--workers", "2")
            print(f"  two workers against one: {one['wall'] / two['wall']:.2f} times")
            if number == 0:
                bounded = solve(name, data, "--ray", "--workers", "2", "--memory", "2GB")
                print(f"  within 2 GB against unconstrained: {bounded['wall'] / two['wall']:.2f} times as long")
                measure_queries(name, data, lookups)
            if baseline:
                slots = (int(_BASELINE_STATES_PER_OURS * two["states"] / 0.875)).bit_length()
                seconds, output = timed([program, game, *size.split("x"), str(max(slots, 16))])
                assert int(output.split()[1]) == two["margin"], "the baseline has another margin"
                print(f"  baseline: {seconds:.1f} s ({output.strip()})")
                print(f"  gridsolve is {seconds / two['wall']:.1f} times as fast", flush=True)


if __name__ == "__main__":
    typer.run(main)
