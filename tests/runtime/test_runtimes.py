import os
import subprocess
import sys

import psutil
import pytest

import gridsolve
from gridsolve.runtime.base import Lost
from gridsolve.runtime.budget import Demand, Resources, started
from gridsolve.runtime.ray.processes import socket_parent
from gridsolve.storage.directory import DataDirectory
from tests.runtime import deeds

SMALL = Demand(1, 10**6, 10**7)


@pytest.fixture(scope="module", params=["threads", "ray"])
def runtime(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # As under `ray job submit`. A local Ray that took this up would wait for ever.
        patch.setenv(
            "RAY_JOB_CONFIG_JSON_ENV_VAR",
            '{"runtime_env": {"env_vars": {"A": "1"}}, "metadata": {}}',
        )
        resources = Resources(workers=1, memory="2GB", ray=request.param == "ray")
        with (
            DataDirectory(tmp_path_factory.mktemp("data")).scratch() as scratch,
            started(resources, SMALL, scratch) as one,
        ):
            yield one


def test_each_of_many_tasks_gets_its_inputs_and_ends_once(runtime):
    large = os.urandom(200_000)
    shared = runtime.share(large)
    for number in range(100):
        runtime.submit(number, deeds.square, [number], [runtime.share(bytes([number])), shared])
    ended = {done.tag: (done.result, *done.outputs) for done in deeds.outcomes(runtime, 100)}
    assert ended == {number: (number * number, bytes([number]) + large) for number in range(100)}


def test_a_task_learns_what_it_may_keep(runtime):
    assert deeds.result_of(runtime, deeds.describe_worker)[1] == SMALL.useful_bytes


def test_a_game_that_exits_is_named_and_its_worker_lives(runtime):
    with pytest.raises(gridsolve.BadInput, match=r"SystemExit\('bad state'\) in leave"):
        deeds.result_of(runtime, deeds.leave)
    with pytest.raises(Exception, match="no such square"):
        deeds.result_of(runtime, deeds.raise_own_error)
    assert deeds.result_of(runtime, deeds.square, 3) == 9


@pytest.mark.parametrize("runtime", ["ray"], indirect=True)
def test_a_dead_worker_is_replaced(runtime, tmp_path):
    assert isinstance(deeds.result_of(runtime, deeds.die_once, tmp_path / "once"), Lost)
    assert deeds.result_of(runtime, deeds.die_once, tmp_path / "once") == "alive"


@pytest.mark.parametrize("runtime", ["ray"], indirect=True)
def test_sharing_with_a_dead_raylet_is_an_error_and_not_the_end_of_the_process(runtime):
    """Ray's client exits with code 1 and no message when a `put` finds the object store gone."""
    (raylet,) = (
        child for child in psutil.Process().children(recursive=True) if child.name() == "raylet"
    )
    raylet.kill()
    runtime.submit(None, deeds.square, [1], [runtime.share(bytes(10**6))])
    with pytest.raises(gridsolve.Unavailable, match="raylet died"):
        deeds.outcomes(runtime, 2)


def test_a_plain_solve_loads_no_library_that_it_does_not_use(data):
    program = (
        "import gridsolve, sys; gridsolve.solve('straight', 2, export=False); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"numba", "ray", "pyarrow", "botocore", "tenacity"}.intersection(loaded) == {"numba"}


def test_sockets_avoid_a_long_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / ("x" * 47)))
    assert str(socket_parent()) == "/tmp"
