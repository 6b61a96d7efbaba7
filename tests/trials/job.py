"""A trial of `ray job submit` to a head with no cores.

The solve finds its cluster by itself, and uses every node.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from cluster.trial import trial_cluster
from tests.trials.common import GRID, lines, paced, plain_solve, require_only_loopback, say

require_only_loopback()
folder = Path(sys.argv[1])
digest, tasks = plain_solve(folder)
log, names = folder / "tasks.log", {"one", "two", "three"}

with trial_cluster() as trial:
    trial.start_head("--jobs-port", "8265")
    for name in names:
        trial.start_worker(TRIAL_NODE=name, **paced(log))
    (folder / "work").mkdir()
    (folder / "work" / "plan.toml").write_text(
        f'export = false\n[[solve]]\ngame = "{GRID[0]}"\nsizes = ["{GRID[1]}"]'
    )
    environment = {
        "working_dir": str(folder / "work"),
        "env_vars": {"SLOW_UNTIL_NODES": str(len(names))},
    }
    solve = [sys.executable, "-m", "gridsolve", "solve", "--config", "plan.toml", "--json"]
    solve += ["--store", str(folder / "store"), "--data", str(folder / "data")]
    options = ["--address", "http://127.0.0.1:8265", "--runtime-env-json", json.dumps(environment)]
    quiet = {
        "RAY_AUTH_MODE": "token",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    submitted = subprocess.run(
        [Path(sys.executable).with_name("ray"), "job", "submit", *options, "--", *solve],
        env=trial.environment | quiet | {"no_proxy": "127.0.0.1"},
        stdout=subprocess.PIPE,
        text=True,
        timeout=900,
    )
say(f"{shlex.join(solve[2:])}, as a job:\n{submitted.stdout}")
assert submitted.returncode == 0
assert f'"digest": "{digest}"' in submitted.stdout
assert set(lines(f"{log}.nodes")) == names
say(f"All {len(names)} nodes took part in its {tasks} tasks, and it has digest {digest}.")
