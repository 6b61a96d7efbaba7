import os
import signal
import subprocess
import time
from unittest.mock import Mock

import pytest

import gridsolve
from gridsolve.jobs.settings import Settings
from gridsolve.runtime.budget import Resources
from tests.conftest import GRIDSOLVE, ROOT
from tests.support.interrupting import interrupted
from tests.support.namespaces import needs_namespaces

# Chomp, at a pace that leaves time to interrupt it: each task pauses once. The log grows as a task
# starts.
PAUSE = """
import os, sys, time
seen = set()

def pause():
    log = os.path.join(os.path.dirname(__file__), "tasks")
    if "pytest" not in sys.modules and os.path.exists(log) and os.path.getsize(log) not in seen:
        seen.add(os.path.getsize(log))
        time.sleep(1)
"""
CHOMP = (ROOT / "examples" / "chomp.py").read_text()
SLOW_GAME = PAUSE + CHOMP.replace("        return [\n", "        pause()\n        return [\n")


@pytest.mark.parametrize(
    ("game", "size", "commits"),
    [
        ("articulated", "4x4", 2),
        ("articulated", "4x4", 10),
        ("straight", "5x5", 9),
        ("wythoff", "3000", 2),
        ("domineering", "4x5", 20),
    ],
)
def test_resume_computes_nothing_twice(game, size, commits, data, solved, tmp_path, monkeypatch):
    calm = gridsolve.solve(game, size, data=solved, export=False)
    interrupted(game, size, data, commits)
    (status,) = gridsolve.status(data=data)
    assert (status.state, status.shards >= commits) == ("interrupted", True)
    monkeypatch.setenv("GRIDSOLVE_TASK_LOG", str(tmp_path / "resumed"))
    (resumed,) = gridsolve.resume(data=data, workers=3, memory="1GB")
    assert (resumed.digest, resumed.exported_to, gridsolve.resume(data=data)) == (
        calm.digest,
        None,
        [],
    )
    monkeypatch.setenv("GRIDSOLVE_TASK_LOG", str(tmp_path / "whole"))
    gridsolve.solve(game, size, data=tmp_path / "again", export=False)
    tasks = [len((tmp_path / log).read_text().splitlines()) for log in ("resumed", "whole")]
    assert tasks[0] == tasks[1] - status.shards


def test_a_run_moves_off_its_cluster():
    def overridden(saved, given):
        return Settings(saved).overridden_by(Settings(given)).resources

    on_cluster = Resources(workers=8, memory="9GB", address="head:6379")
    assert overridden(on_cluster, Resources()) == on_cluster
    assert overridden(on_cluster, Resources(2, ray=False)) == Resources(2, "9GB", ray=False)
    elsewhere = Resources(address="head:6379")
    assert overridden(Resources(ray=False), elsewhere) == elsewhere


@pytest.mark.parametrize(
    ("stop", "where"),
    [(signal.SIGINT, "--ray"), (signal.SIGTERM, "--ray"), (signal.SIGHUP, "--no-ray")],
)
def test_a_signal_stops_a_solve_that_meanwhile_was_busy(stop, where, data, tmp_path, cli):
    game = tmp_path / "slow.py"
    game.write_text(SLOW_GAME)
    gridsolve.solve("straight", 3, data=data, export=False)
    command = [*GRIDSOLVE, "solve", game, "5x5", where, "--workers", "1", "--data", data]
    paced = os.environ | {"GRIDSOLVE_TASK_LOG": str(tmp_path / "tasks")}
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=paced, start_new_session=True
    ) as run:
        try:
            while not any(status.shards for status in gridsolve.status(data=data)):
                assert run.poll() is None
                time.sleep(0.05)
            assert [status.state for status in gridsolve.status(data=data)] == [
                "running",
                "finished",
            ]
            with pytest.raises(gridsolve.Unavailable, match="busy"):
                gridsolve.solve(game, 5, data=data)
            with pytest.raises(gridsolve.NotSolved, match="being solved"):
                gridsolve.query(game, 5, data=data, search=False)
            assert gridsolve.query("straight", 3, data=data).margin == 3
        finally:
            os.killpg(run.pid, stop)  # as a terminal does
        assert "gridsolve resume" in run.communicate(timeout=60)[1]
    assert run.returncode == 128 + stop
    assert not any((data / "scratch").iterdir())
    assert cli("resume", "--no-ray", "--json", "--data", data).objects[0]["winning_moves"] == ["b2"]


@needs_namespaces
def test_a_full_disk_loses_nothing(data, solved):
    data.mkdir()
    script = """
        data=$1; shift; mount -t tmpfs -o size=900k tmpfs "$data"
        "$@" solve straight 5x6 --no-export --data "$data"; echo "refused $? $(ls "$data")"
        "$@" solve straight 5x6 --no-export --data "$data" --force; echo "full $?"
        "$@" status --data "$data"
        mount -o remount,size=20m "$data"
        "$@" resume --json --data "$data"
    """
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, "sh", data, *GRIDSOLVE],
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.startswith("refused 5 \nfull 5\n")
    assert "--force" in done.stderr
    assert "The disk is full" in done.stderr
    assert "interrupted" in done.stdout
    assert gridsolve.solve("straight", "5x6", data=solved, export=False).digest in done.stdout


def test_one_damaged_run_does_not_stop_the_others(data, cli):
    for size in ("4x4", "4x5"):
        interrupted("straight", size, data, 1)
    os.truncate(data / "tables/straight-4x4/table.lmdb", 5000)
    done = cli("resume", "--json", "--data", data, code=4)
    assert [one["size"] for one in done.objects] == ["4x5"]
    assert "straight 4x4 is damaged" in done.stderr


@pytest.mark.parametrize("content", [b"", b"[]", b"\xff{"])
def test_an_unreadable_note_of_a_pending_export_still_resumes_it(
    content, data, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            "gridsolve.jobs.solving.TableExport.finish", Mock(side_effect=KeyboardInterrupt)
        )
        gridsolve.solve("straight", 2, data=data, out=tmp_path / "out", positions=0)
    (data / "tables/straight-2x2/export-pending").write_bytes(content)
    assert gridsolve.status(data=data)[0].detail == "its export is not finished"
    assert [one.exported_to for one in gridsolve.resume(data=data)] == [tmp_path / "out"]
    assert (gridsolve.status(data=data)[0].detail, gridsolve.resume(data=data)) == (None, [])
