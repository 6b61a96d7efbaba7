"""A lookup while 50 visitors explore and 10 games go on, and the first hints after an install."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import httpx

from benchmarks.harness import ROOT, Tree, Trial

_SECONDS_AFTER_THE_START = 60
_FIRST_POSITION = {
    "game": "articulated",
    "size": "6x6",
    "position": "c3-d3 b4-b5 d5-e5 e2-e3",
}
"""It is just past the opening that ships with gridsolve, so it needs a search."""


def run(trial: Trial) -> None:
    seconds = "180" if trial.full else "60"
    trees = trial.now, trial.earlier
    for tree in trees:
        _seconds_until_hints(tree, pause=0)  # compiles
    now, earlier = (
        tree.python(
            ROOT / "scripts/arena_load.py",
            "--games",
            "10",
            "--visitors",
            "50",
            "--seconds",
            seconds,
        )
        for tree in trees
    )
    for tree, load in zip(trees, (now, earlier), strict=True):
        trial.say(f"{tree.name}: {load['queries']} lookups, in ms: {load['query_ms']}")
        trial.say(f"  meanwhile {load['moves_accepted']} moves, and visits: {load['visits']}")
    ratio = earlier["query_ms"]["p95"] / now["query_ms"]["p95"]
    trial.say(f"at the 95th percentile, {ratio:.1f} times as fast as {trial.commit}")

    for tree in trees:
        empty = Path(tempfile.mkdtemp(dir=trial.folder))
        fresh = replace(tree, kernels=empty / "kernels", data=empty / "data")
        waited = _seconds_until_hints(fresh, _SECONDS_AFTER_THE_START)
        trial.say(f"{tree.name}: a minute after a first start, all hints take {waited:.1f} s")


def _seconds_until_hints(tree: Tree, pause: float) -> float:
    """Start a server, and after a pause ask as the explorer does, until each move has its value."""
    with _serving(tree) as client:
        time.sleep(pause)
        began = time.perf_counter()
        seconds = 0.0
        while True:
            response = client.get("/api/position", params=_FIRST_POSITION | {"seconds": seconds})
            if response.raise_for_status().json()["complete"]:
                return time.perf_counter() - began
            seconds = 0.5


@contextlib.contextmanager
def _serving(tree: Tree) -> Iterator[httpx.Client]:
    command = [sys.executable, "-m", "gridsolve", "serve", "--json", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=tree.environment) as server:
        try:
            assert server.stdout
            url = json.loads(server.stdout.readline())["url"]
            with httpx.Client(base_url=url, timeout=300, trust_env=False) as client:
                yield client
        finally:
            server.terminate()
