"""What the trials of real clusters share."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

PACING = Path(__file__).with_name("pacing")
GRID = "articulated", "4x5"


def paced(log, **settings):
    """The variables that make a worker log its tasks, and hold them as `pacing` describes."""
    path = os.pathsep.join(filter(None, [str(PACING), os.environ.get("PYTHONPATH")]))
    return {"PYTHONPATH": path, "GRIDSOLVE_TASK_LOG": str(log)} | {
        name: str(value) for name, value in settings.items()
    }


def lines(path):
    return Path(path).read_text().splitlines() if Path(path).exists() else []


def start(*arguments, env=None):
    command = [sys.executable, "-m", "gridsolve", *map(str, arguments), "--json"]
    return subprocess.Popen(
        command, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def finish(run, code=0):
    """What it printed last: its JSON, or its errors if it was to fail."""
    output, errors = run.communicate(timeout=900)
    assert run.returncode == code and "Traceback" not in errors, (run.args, run.returncode, errors)
    return errors if code else json.loads(output.splitlines()[-1])


def wait_until(condition, run=None, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert run is None or run.poll() is None, (run.args, run.communicate())
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def plain_solve(folder, grid=GRID):
    """Its digest and its number of tasks."""
    log = folder / "plain.log"
    run = start(
        "solve",
        *grid,
        "--no-ray",
        "--no-export",
        "--data",
        folder / "plain",
        env=os.environ | paced(log),
    )
    return finish(run)["digest"], len(lines(log))


def require_only_loopback():
    """These servers listen on fixed ports, and some of their defaults reach outside."""
    if [name for _, name in socket.if_nameindex() if name != "lo" and is_up(name)]:
        sys.exit("Run this through .ci/trials, which gives it a network of its own.")


def is_up(interface):
    return bool(subprocess.check_output(["ip", "-o", "link", "show", "dev", interface, "up"]))


def say(text):
    print(time.strftime("%T"), text, flush=True)
