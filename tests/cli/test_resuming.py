"""What a stopped command advises finishes its work, and `resume` never hides what it left."""

import re
import shutil

import pytest

import gridsolve
from gridsolve.jobs import proving, solving
from gridsolve.search.proving import ProofRun
from gridsolve.storage.directory import DataDirectory
from tests.conftest import ROOT

PLAN = """ray = false
positions = 0
[[solve]]
game = "straight"
sizes = "2x2..3"
[[prove]]
game = "straight"
sizes = "3x2..3"
"""


@pytest.fixture(autouse=True)
def _files(tmp_path):
    (tmp_path / "plan.toml").write_text(PLAN)
    (tmp_path / "batch.txt").write_text("a1-b1\nb2-c2\na2-b2\n")


def stopped(run, command, owner, function):
    """Press Ctrl-C at the second call of a function, and return the commands that are advised."""
    original, calls = getattr(owner, function), []

    def interrupting(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return original(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, function, interrupting)
        return re.findall("`(.*?)`", run(command, 130))


def finished():
    return [(one.kind, one.size) for one in gridsolve.status() if one.state == "finished"]


@pytest.mark.parametrize("way", ["resume", "the first advice", "the last advice"])
@pytest.mark.parametrize(
    ("command", "owner", "function", "tables", "proofs"),
    [
        ("solve straight 2x2..4 --positions 0", solving, "workers_to_solve", "2x2 2x3 2x4", ""),
        ("solve straight 2x2..4 --positions 0", solving.TableExport, "finish", "2x2 2x3 2x4", ""),
        ("prove straight 3x2..4", proving, "run_proof", "", "3x2 3x3 3x4"),
        ("solve --config plan.toml", solving, "workers_to_solve", "2x2 2x3", "3x2 3x3"),
    ],
)
def test_a_stopped_range_or_plan_is_finished(run, command, owner, function, tables, proofs, way):
    advised = stopped(run, f"gridsolve {command}", owner, function)
    run(
        {
            "resume": "gridsolve resume",
            "the first advice": advised[0],
            "the last advice": advised[-1],
        }[way]
    )
    assert finished() == [("table", size) for size in tables.split()] + [
        ("proof", size) for size in proofs.split()
    ]
    if tables:
        exported = gridsolve.published(DataDirectory().path / "export")
        assert [one.size for one in exported] == [*tables.split(), *proofs.split()]
    assert "nothing to resume" in run("gridsolve resume")


def test_a_part_of_a_range_is_resumed_or_given_up(run):
    stopped(run, "gridsolve solve straight 2x2..5 --no-export", solving, "workers_to_solve")
    run("gridsolve resume straight 2X4")
    assert "nothing to resume" in run("gridsolve resume articulated")
    assert "Gave up 2 grids" in run("gridsolve resume --forget")
    assert "nothing to resume" in run("gridsolve resume")
    assert finished() == [("table", "2x2"), ("table", "2x4")]


@pytest.mark.parametrize("choice", [0, 1], ids=["finished", "given up"])
def test_resume_says_that_a_batch_is_not_finished(run, choice):
    command = "gridsolve prove straight 3 --batch batch.txt --margin"
    assert stopped(run, command, ProofRun, "answer") == [command]
    advised = re.findall("`(.*?)`", run("gridsolve resume", 3))
    assert ("line 3: a2-b2" in run(advised[choice])) == (choice == 0)
    assert "nothing to resume" in run("gridsolve resume")


def test_a_changed_game_file_is_not_run(run, tmp_path):
    game = shutil.copyfile(ROOT / "examples/chomp.py", tmp_path / "chomp.py")
    stopped(run, "gridsolve solve chomp.py 2x2..3 --no-export", solving, "workers_to_solve")
    game.write_text("raise SystemExit")
    (forget,) = re.findall("`(.*?)`", run("gridsolve resume", 3))
    assert "Gave up 1 grid" in run(forget)


def test_a_running_range_is_left_alone(data):
    grids = gridsolve.solve_all("straight", "2x2..3", data=data, export=False)
    next(grids)
    assert gridsolve.resume(data=data) == []
    grids.close()
    assert [one.size for one in gridsolve.resume(data=data)] == ["2x3"]


def test_options_reach_the_proofs_of_a_plan(run, tmp_path, caplog):
    printed = run("gridsolve prove --config plan.toml --margin --all-moves --json")
    assert printed.count('"moves": [{') == 2
    assert all(one.margin is not None for one in gridsolve.outcomes("straight", published=False))
    assert not caplog.text
    (tmp_path / "plan.toml").write_text(PLAN.partition("[[prove]]")[0])
    run("gridsolve prove --config plan.toml --margin")
    assert "--margin has no effect" in caplog.text


def test_removing_a_grid_takes_it_off_a_stopped_range(run):
    stopped(run, "gridsolve solve straight 2x2..4 --positions 0", solving.TableExport, "finish")
    run("gridsolve remove straight 2x3 --yes")
    run("gridsolve resume")
    assert finished() == [("table", "2x2"), ("table", "2x4")]
