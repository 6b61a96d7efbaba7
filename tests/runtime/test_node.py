"""`gridsolve node` with a stand-in for Ray, and the checks of the Slurm script."""

import os
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

import gridsolve
from gridsolve.runtime import node
from tests.conftest import ROOT

FAKE_RAY = """
import pathlib, sys
attempts = pathlib.Path(sys.argv[1])
attempts.write_text(attempts.read_text() + "x")
if len(attempts.read_text()) <= int(sys.argv[2]):
    raise Exception("The current node timed out during startup.")
print("Ray runtime started.")
if code := int(sys.argv[3]):
    print("Some Ray subprocesses exited unexpectedly:\\n  raylet [exit code=1]")
sys.exit(code)
"""


@pytest.fixture
def options(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    return node.NodeOptions("127.0.0.1", tmp_path / "token", None, port, 1, "1GB", None, 0, None)


@pytest.fixture
def fake_ray(tmp_path, monkeypatch):
    def install(failures, code=0):
        (tmp_path / "attempts").write_text("")
        command = [
            sys.executable,
            "-c",
            FAKE_RAY,
            str(tmp_path / "attempts"),
            str(failures),
            str(code),
        ]
        monkeypatch.setattr(node, "_RAY_START", command)

    return install


def test_a_start_that_times_out_is_tried_again(options, fake_ray):
    fake_ray(failures=2)
    said = []
    node.run_node(options, said.append)
    assert ["Trying again" in line for line in said[:3]] == [True, True, False]
    assert said[2].startswith("Ray runtime started")


@pytest.mark.parametrize(
    ("failures", "words"), [(3, "3 attempts .*timed out"), (0, r"has ended .*raylet \[exit")]
)
def test_a_ray_that_fails_gives_its_cause_and_no_traceback(
    failures, words, options, fake_ray, capfd
):
    fake_ray(failures, code=1)
    with pytest.raises(gridsolve.Unavailable, match=words):
        node.run_node(options, print)
    assert "Traceback" not in "".join(capfd.readouterr())


def test_a_port_in_use_and_too_many_cores_are_named(options, fake_ray):
    fake_ray(failures=3)
    with (
        socket.create_server((options.ip, options.port)),
        pytest.raises(gridsolve.Unavailable, match="--port"),
    ):
        node.run_node(options, print)
    with pytest.raises(gridsolve.BadInput, match="--cores"):
        node.run_node(replace(options, cores=10**30), print)


@pytest.mark.parametrize(
    ("plan", "arguments", "is_accepted"),
    [
        (b"", ["straight", "4x4"], False),
        (b"", ["straight", "4x4", "--store", "s"], True),
        (b"export = false\n# store = 's'\n", ["--config", "plan.toml"], False),
        (b"store = ''\n", ["--config=plan.toml"], False),
        (b"", ["--config", "absent.toml"], False),
        (b"export = false\n", ["--config", "plan.toml", "--store=s"], True),
        (b'export = false\n  "store"="s"\n', ["--config=plan.toml"], True),
        ("store = 's'\r\n".encode("utf-16"), ["--config", "plan.toml"], True),
    ],
)
def test_a_slurm_job_needs_a_store(plan, arguments, is_accepted, tmp_path):
    (tmp_path / "plan.toml").write_bytes(plan)
    (tmp_path / "gridsolve").write_text(
        "#!/bin/sh\nexit 1\n"
    )  # so an accepted job ends at its head
    (tmp_path / "gridsolve").chmod(0o755)
    job = {
        "SLURM_JOB_ID": "1",
        "SLURM_JOB_NODELIST": "n",
        "SLURM_JOB_NUM_NODES": "1",
        "GRIDSOLVE_HEAD": "127.0.0.1",
    }
    environment = job | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", ROOT / "cluster/slurm.sbatch", *arguments]
    done = subprocess.run(
        command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == (5 if is_accepted else 2), done.stderr
