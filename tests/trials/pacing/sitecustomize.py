"""Holds a worker's tasks back as they begin, so that no trial depends on a machine's speed.

Python loads this by itself if its folder is on PYTHONPATH. It acts when gridsolve opens
GRIDSOLVE_TASK_LOG.
"""

import os
import sys
import time
from pathlib import Path

LOG = os.environ.get("GRIDSOLVE_TASK_LOG")


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def before_task(event, arguments):
    if event != "open" or str(arguments[0]) != LOG or arguments[1] != "a":
        return
    nodes = Path(f"{LOG}.nodes")
    with nodes.open("a") as file:
        file.write(f"{os.environ.get('SLURMD_NODENAME') or os.environ.get('TRIAL_NODE')}\n")
    if len(set(lines(nodes))) < int(os.environ.get("SLOW_UNTIL_NODES", 0)):
        time.sleep(2)
    # One number for each run of a requeued job. A run with none is not held.
    limits, run = (
        os.environ.get("HOLD_AFTER_TASKS", "").split(),
        int(os.environ.get("SLURM_RESTART_COUNT", 0)),
    )
    if run < len(limits) and len(lines(Path(LOG))) >= int(limits[run]):
        Path(f"{LOG}.held").touch()
        time.sleep(3600)


if LOG:
    sys.addaudithook(before_task)
