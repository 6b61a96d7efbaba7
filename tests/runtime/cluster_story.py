"""A day in the life of a cluster. It runs in namespaces of its own, and prints what it saw."""

import json
import shutil
import sys
from pathlib import Path

import gridsolve
from cluster.trial import trial_cluster
from tests.trials import common
from tests.trials.common import lines, paced, wait_until

folder = Path(sys.argv[1])
data, seen = folder / "data", {}
data.mkdir()


def start(*arguments, **variables):
    return common.start(*arguments, "--data", data, env=trial.environment | variables)


def note(name, run):
    output, errors = run.communicate(timeout=240)
    seen[name] = {"code": run.returncode, "errors": errors, "result": json.loads(output or "{}")}


def join_until_held(name, run):
    """A worker that does three tasks and stays in its fourth."""
    worker = trial.start_worker(**paced(folder / name, HOLD_AFTER_TASKS=3))
    wait_until((folder / f"{name}.held").exists, run)
    return worker


with trial_cluster(hidden=data) as trial:
    head = trial.start_head()
    address = "--address", trial.address
    run = start("solve", "straight", "5x5", "--no-export", RAY_ADDRESS=trial.address)
    first = join_until_held("first", run)
    seen["visible to workers"] = [
        path.name for path in Path(f"/proc/{first.pid}/root{data}").iterdir()
    ]
    trial.kill(first)
    second = trial.start_worker(**paced(folder / "second"))
    note("lost worker", run)
    seen["tasks"] = [lines(folder / "first"), lines(folder / "second")]

    store = "--store", folder / "store"
    note("store", start("solve", "straight", "4x4", "--no-export", *store, "--address", "auto"))
    note("unseen store", start("solve", "straight", "4x4", "--store", data / "store", *address))
    second_address = trial.address.replace("10.77.0.1", "127.0.0.1")
    note("proof", start("prove", "straight", "5x6", "--address", second_address))
    note("wrong token", start("solve", "straight", "4x4", *address, RAY_AUTH_TOKEN="0" * 64))

    # The worker sees neither the table nor the catalog, so parcels and files pass the driver.
    shuffled = "solve", "cram", "4x5", "--encoding", "3", "--positions", "50", *address
    note("shuffle", start(*shuffled))
    note("shuffle in a store", start(*shuffled, *store, "--out", folder / "catalog"))
    note("cycles", start("solve", "quixo", "3x3", "--encoding", "2", "--no-export", *address))
    trial.kill(second)
    run = start("solve", "straight", "4x5", "--no-export", *address)
    late = join_until_held("late", run)
    trial.kill(late)

    other = shutil.copytree(Path(gridsolve.__file__).parent, folder / "other" / "gridsolve")
    (other / "version.py").write_text(
        (other / "version.py").read_text().replace(gridsolve.__version__, "0.0.1")
    )
    stranger = trial.start_worker(PYTHONPATH=str(other.parent))
    note("other version", run)
    trial.kill(stranger)

    run = start("resume")
    wait_until(lambda: "running" in [one.state for one in gridsolve.status(data=data)], run)
    trial.kill(head)
    note("lost head", run)
    note("no head", start("resume"))
    note("resumed", start("resume", "--no-ray"))

print(json.dumps(seen))
