"""Runs gridsolve from the working tree and from an earlier commit, and measures whole processes."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parents[2]
_SAMPLE_SECONDS = 0.5


@dataclass(frozen=True)
class Measured:
    """One command, with all the processes that it started."""

    seconds: float
    cpu_seconds: float
    own_cpu_seconds: float
    """Of the first process alone."""
    peak_bytes: int
    output: str

    def __getitem__(self, field: str) -> Any:
        """A field of the JSON that the command printed."""
        return json.loads(self.output)[field]

    def __str__(self) -> str:
        gigabytes = self.peak_bytes / 1e9
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, peak {gigabytes:.2f} GB"


def own_bytes(process: psutil.Process) -> int:
    """Anonymous and shared memory, each page counted once. File cache is not counted."""
    fields = dict(
        line.split(":")
        for line in Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()[1:]
    )
    return 1024 * sum(int(fields[name].split()[0]) for name in ("Pss_Anon", "Pss_Shmem"))


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def measure(
    command: Sequence[str | Path], environment: Mapping[str, str] | None = None, code: int = 0
) -> Measured:
    """Raises if the command exits with another code.

    Memory and CPU time are sampled, so they mean little for a short one.
    """
    cpu_by_process: dict[int, float] = {}
    totals, ended = [0], threading.Event()

    def sample(run: psutil.Popen) -> None:
        while not ended.wait(_SAMPLE_SECONDS):
            with contextlib.suppress(
                psutil.Error, OSError, KeyError
            ):  # a process ended while it was being read
                family = [run, *run.children(recursive=True)]
                cpu_by_process.update(
                    {process.pid: sum(process.cpu_times()[:2]) for process in family}
                )
                totals.append(sum(map(own_bytes, family)))

    started = time.perf_counter()
    with psutil.Popen(
        command, stdout=subprocess.PIPE, text=True, env=environment, cwd=tempfile.gettempdir()
    ) as run:
        threading.Thread(target=sample, args=[run], daemon=True).start()
        output = run.communicate()[0]
        ended.set()
    seconds = time.perf_counter() - started
    if run.returncode != code:
        raise subprocess.CalledProcessError(run.returncode, command, output)
    return Measured(
        seconds, sum(cpu_by_process.values()), cpu_by_process.get(run.pid, 0), max(totals), output
    )


@dataclass(frozen=True)
class Tree:
    """One version of the source, with a kernel cache and a data directory of its own."""

    name: str
    source: Path
    kernels: Path
    data: Path

    @property
    def environment(self) -> dict[str, str]:
        path = os.pathsep.join(
            map(str, [self.source, ROOT / "scripts"])
        )  # so a topic can run as `-m benchmarks.NAME`
        own = {"PYTHONPATH": path, "GRIDSOLVE_CACHE": self.kernels, "GRIDSOLVE_DATA": self.data}
        inherited = {
            name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"
        }
        return inherited | {name: str(value) for name, value in own.items()}

    def python(self, *arguments: str | Path) -> Measured:
        return measure([sys.executable, *arguments], self.environment)

    def gridsolve(self, line: str, *arguments: str | Path, keep_data: bool = False) -> Measured:
        """As in `gridsolve("solve straight 5x5 --json")`.

        It starts from an empty data directory unless told not to.
        """
        if not keep_data:
            shutil.rmtree(self.data, ignore_errors=True)
        return self.python("-m", "gridsolve", *line.split(), *arguments)


@dataclass
class Trial:
    """What a topic is given. A topic compiles what it needs before it times anything."""

    folder: Path
    """For scratch files. It is removed at the end."""
    commit: str
    full: bool
    """Whether to run the cases that take more than a few minutes."""
    kernels: Path

    @functools.cached_property
    def now(self) -> Tree:
        return Tree("the working tree", ROOT / "solver", self.kernels / "now", self.folder / "data")

    @functools.cached_property
    def earlier(self) -> Tree:
        checkout = self.folder / "checkout"
        checkout.mkdir()
        archive = subprocess.run(
            ["git", "-C", ROOT, "archive", self.commit], stdout=subprocess.PIPE, check=True
        )
        subprocess.run(["tar", "-x", "-C", checkout], input=archive.stdout, check=True)
        return Tree(
            self.commit, checkout / "solver", self.kernels / "earlier", self.folder / "earlier-data"
        )

    def say(self, line: str) -> None:
        print(f"  {line}", flush=True)

    def compare(self, line: str) -> tuple[Measured, Measured]:
        """Run one command in both trees, and print the ratio. Gives the working tree's first."""
        earlier, now = self.earlier.gridsolve(line), self.now.gridsolve(line)
        self.say(f"{line}: {earlier.seconds / now.seconds:.2f} times as fast as {self.commit}")
        self.say(f"  now {now}; then {earlier}")
        return now, earlier
