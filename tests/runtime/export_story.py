"""An export on two nodes is killed with both of them, and is resumed on new ones.

It runs in namespaces of its own, and prints what it saw.
"""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path

from cluster.trial import trial_cluster
from gridsolve.datasets.manifest import parse_manifest
from tests.trials.common import lines, paced, wait_until

folder = Path(sys.argv[1])
catalog, place = folder / "catalog", ("--store", folder / "store", "--data", folder / "data")
seen = {"readings": 0, "listings": []}
WITH_SMALL_FILES = (
    "from gridsolve import cli; from gridsolve.datasets import states; "
    "states._MOST_ROWS_PER_FILE = 500; cli.main()"
)


def start(*arguments, env=None):
    command = [sys.executable, "-c", WITH_SMALL_FILES, *map(str, arguments), "--positions", "100"]
    return subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)


def read_the_catalog(until):
    """Note each list of games that it has, or the first listed file that is not whole."""
    is_last = False
    while not is_last:
        is_last = until.is_set()
        entries = parse_manifest((catalog / "manifest.json").read_bytes(), catalog).tables
        files = [file for entry in entries for file in entry.files]
        broken = [file.path for file in files if not file.matches(catalog / file.path)]
        listing = broken or [entry.key.game for entry in entries]
        if listing not in seen["listings"]:
            seen["listings"].append(listing)
        seen["readings"] += 1
        time.sleep(0.05)


for out in (catalog, folder / "alone"):
    start("solve", "straight", "3x3", "--no-ray", *place, "--out", out).wait()
start("solve", "articulated", "4x4", "--workers", 1, *place, "--out", folder / "alone").wait()

is_over = threading.Event()
reader = threading.Thread(target=read_the_catalog, args=[is_over], daemon=True)
reader.start()
with trial_cluster(hidden=folder / "data") as trial:
    trial.start_head()
    export = "export", "articulated", "4x4", *place, "--out", catalog, "--address", trial.address
    logs = [folder / "first", folder / "second"]
    nodes = [trial.start_worker(**paced(log, HOLD_AFTER_TASKS=2)) for log in logs]
    run = start(*export, env=trial.environment)
    wait_until(lambda: all(Path(f"{log}.held").exists() for log in logs), run)
    run.kill()
    run.wait()
    for node in nodes:
        trial.kill(node)
    seen["nodes that wrote"] = sum(bool(lines(log)) for log in logs)
    seen["staged at the kill"] = sum(len(lines(log)) for log in logs)

    trial.start_worker(**paced(folder / "later"))
    seen["resumed"] = start(*export, env=trial.environment).wait()
    seen["written after it"] = len(lines(folder / "later"))
is_over.set()
reader.join()
seen["files in all"] = len(list(catalog.glob("states/game=articulated/*/*")))
print(json.dumps(seen))
