"""Solves that share a cluster, and what its network carries. It runs in namespaces of its own."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from cluster.trial import trial_cluster
from tests.trials import common
from tests.trials.common import finish, paced, require_only_loopback, wait_until

require_only_loopback()
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
folder, seen = Path(sys.argv[1]), {}
EVERY_PROTOCOL = socket.htons(3)
# It prints the sizes of the placement groups that wait, which is what an autoscaler acts on.
REQUESTS = """
import json, sys
from gridsolve.runtime.ray.internals import confined_ray
ray = confined_ray({"RAY_AUTH_MODE": "token"})
ray.init(address=sys.argv[1])
for line in sys.stdin:
    groups = ray.util.placement_group_table().values()
    sizes = [len(one["bundles"]) for one in groups if one["state"] != "REMOVED"]
    print(json.dumps(sizes), flush=True)
"""


def solve(name, *options):
    arguments = (
        "solve",
        "straight",
        "4x4",
        "--no-export",
        "--data",
        folder / name,
        "--address",
        trial.address,
    )
    return common.start(*arguments, *options, env=trial.environment)


@contextmanager
def watching_for_the_token(name):
    """Notes whether the token crosses this namespace's loopback in the clear."""
    seen[name], has_ended = False, threading.Event()

    def watch():
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW, EVERY_PROTOCOL) as wire:
            while not has_ended.is_set():
                packet = wire.recv(1 << 17)
                token = trial.token.read_bytes() if trial.token.exists() else b""
                if token and token in packet:
                    seen[name] = True

    threading.Thread(target=watch, daemon=True).start()
    yield
    has_ended.set()


with trial_cluster() as trial, watching_for_the_token("token seen with TLS"):
    trial.start_head()
    # The roomier node is the first choice of every solve.
    trial.start_worker(memory="3GB", **paced(folder / "held", HOLD_AFTER_TASKS=1))
    trial.start_worker()
    holder = solve("first", "--workers", 1)
    wait_until((folder / "held.held").exists, holder)
    seen["beside another"] = finish(solve("second", "--workers", 1))["digest"]
    holder.kill()

with trial_cluster() as trial, watching_for_the_token("token seen without TLS"):
    os.environ["RAY_USE_TLS"] = "0"
    trial.start_head()
    trial.start_worker(
        cores=3, memory="1GB", **paced(folder / "short", HOLD_AFTER_TASKS=2)
    )  # room for one worker
    del os.environ["RAY_USE_TLS"]
    # After two tiles of this grid, two more are ready at once.
    options = "--no-export", "--address", "auto", "--data", folder / "third"
    holder = common.start("solve", "wythoff", 3000, *options, env=trial.environment)
    wait_until((folder / "short.held").exists, holder)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    observer = subprocess.Popen(
        [sys.executable, "-c", REQUESTS, trial.address], env=trial.environment, **pipes
    )

    def requests():
        print(file=observer.stdin, flush=True)
        return json.loads(observer.stdout.readline())

    wait_until(requests, holder, seconds=60)
    seen["asked for"] = requests()
    holder.kill()
    wait_until(lambda: not requests(), seconds=120)
    seen["asked for after a kill"] = requests()
    observer.kill()

print(json.dumps(seen))
