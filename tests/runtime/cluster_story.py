"""A day in the life of a cluster. It runs in a network namespace of its own, and prints what it saw."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import gridsolve
from cluster.trial import trial_cluster

folder = Path(sys.argv[1])
data, seen = folder / "data", {}
data.mkdir()


def start(*arguments, **variables):
    command = [sys.executable, "-m", "gridsolve", *arguments, "--data", data, "--json"]
    return subprocess.Popen(
        command, env=trial.environment | variables, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def note(name, run):
    output, errors = run.communicate(timeout=240)
    seen[name] = {"code": run.returncode, "errors": errors, "result": json.loads(output or "{}")}


def tasks_of(worker):
    log = folder / f"{worker}.log"
    return len(log.read_text().splitlines()) if log.exists() else 0


def wait_until(condition, run):
    deadline = time.monotonic() + 200
    while not condition() and run.poll() is None and time.monotonic() < deadline:
        time.sleep(0.01)


with trial_cluster(hidden=data) as trial:
    head = trial.start_head()
    address = "--address", trial.address
    first, second = (trial.start_worker(GRIDSOLVE_TASK_LOG=str(folder / f"{name}.log")) for name in ("first", "second"))
    run = start("solve", "straight", "5x6", "--no-export", *address)
    wait_until(lambda: min(tasks_of("first"), tasks_of("second")) >= 8, run)
    seen["visible to workers"] = [path.name for path in Path(f"/proc/{first.pid}/root{data}").iterdir()]
    seen["killed midway"] = run.poll() is None
    trial.kill(first)
    note("lost worker", run)
    seen["tasks"] = [tasks_of("first"), tasks_of("second")]

    note("proof", start("prove", "straight", "6x6", *address))
    note("wrong token", start("solve", "straight", "4x4", *address, RAY_AUTH_TOKEN="0" * 64))

    # With its only worker gone, the run cannot end until another joins.
    trial.kill(second)
    run = start("solve", "articulated", "4x5", "--no-export", *address)
    trial.start_worker(GRIDSOLVE_TASK_LOG=str(folder / "late.log"))
    wait_until(lambda: tasks_of("late") >= 8, run)
    trial.kill(head)
    note("lost head", run)
    note("no head", start("resume"))
    note("resumed", start("resume", "--no-ray"))

with trial_cluster() as trial:
    other = shutil.copytree(Path(gridsolve.__file__).parent, folder / "other" / "gridsolve")
    (other / "version.py").write_text((other / "version.py").read_text().replace(gridsolve.__version__, "0.0.1"))
    trial.start_head()
    trial.start_worker(PYTHONPATH=str(other.parent))
    note("other version", start("solve", "straight", "4x4", "--address", trial.address))

print(json.dumps(seen))
