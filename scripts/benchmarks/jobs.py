"""Whole table jobs: with their export, of a user's game on four nodes, and with very many shards.

It starts nodes on loopback, so run it in a network of its own, as `unshare --net` gives.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import psutil

from benchmarks.harness import ROOT, Trial

WITH_EXPORT = {"articulated 5x5": "articulated 4x5", "straight 6x6": "straight 5x6"}
"""Each grid, with a smaller one that compiles the same kernels."""
CLOBBER = str(ROOT / "examples" / "clobber.py")
NODES = 4
SHARDS = 50_000, 500_000


def run(trial: Trial) -> None:
    with_export(trial)
    on_nodes(trial)
    with_many_shards(trial)


def with_export(trial: Trial) -> None:
    for grid, warm_up in WITH_EXPORT.items():
        for tree in (trial.now, trial.earlier):
            tree.gridsolve(f"solve {warm_up} --encoding 2")
        trial.compare(f"solve {grid}")


def on_nodes(trial: Trial) -> None:
    sys.path.append(str(ROOT))
    from cluster.trial import trial_cluster

    now = trial.now

    def solve(size: str, *options: str | Path) -> tuple[str, float]:
        """Return the digest, and the CPU time of every process on this machine."""
        with _counting_cpu() as seconds:
            digest = now.gridsolve("solve --no-export --json", CLOBBER, size, *options)["digest"]
        return digest, seconds()

    solve("3x6")
    digest, on_threads = solve("4x5", "--no-ray")
    trial.say(f"clobber 4x5 on threads: {on_threads:.1f} CPU s")
    with trial_cluster() as cluster, _token_of(cluster.token):
        cluster.start_head()
        for _ in range(NODES):
            cluster.start_worker(**now.environment)
        address = "--address", cluster.address
        ways = {
            "through the driver": address,
            "with a store": (*address, "--store", trial.folder / "store"),
            "with the least memory": (*address, "--memory", _least_memory(trial, address)),
        }
        for way, options in ways.items():
            its_digest, seconds = solve("4x5", *options)
            if its_digest != digest:
                raise SystemExit(f"The digest of Clobber 4x5 differs {way}.")
            trial.say(f"  on {NODES} nodes, {way}: {seconds / on_threads:.2f} times that")


def with_many_shards(trial: Trial) -> None:
    few, many = (
        json.loads(trial.now.python("-m", "benchmarks.simulations.driver", str(shards)).output)
        for shards in SHARDS
    )
    ratio = many["seconds"] / few["seconds"]
    trial.say(f"The driver takes {ratio:.1f} times as long for {SHARDS[1]:,} as for {SHARDS[0]:,}")
    trial.say(
        f"  {many['seconds']:.1f} s and {few['seconds']:.1f} s, "
        f"with {many['bytes'] / SHARDS[1]:,.0f} bytes for each shard"
    )


def _least_memory(trial: Trial, address: tuple[str, str]) -> str:
    """Ask for the least --memory of a node. With that, a worker can keep nothing between tasks."""
    command = [sys.executable, "-m", "gridsolve", "solve", CLOBBER, "4x5", "--no-export", *address]
    refusal = subprocess.run(
        [*command, "--memory", "850MB", "--data", trial.folder / "refused"],
        env=trial.now.environment,
        capture_output=True,
        text=True,
    ).stderr
    (least,) = re.findall(r"--memory (\d+MB)", refusal)
    trial.say(f"  the least memory of a node is {least}")
    return str(least)


@contextmanager
def _counting_cpu() -> Iterator[Callable[[], float]]:
    def busy() -> float:
        times = psutil.cpu_times()
        return times.user + times.nice + times.system + times.softirq  # Ray's workers are nice.

    before = after = busy()
    yield lambda: after - before
    after = busy()


@contextmanager
def _token_of(path: Path) -> Iterator[None]:
    with mock.patch.dict(os.environ, RAY_AUTH_TOKEN_PATH=str(path)):
        yield
