import os
import subprocess
import sys

import pytest

import gridsolve
from tests.conftest import ROOT


def test_solve_then_status_show_and_remove(cli, data):
    text = cli("solve", "Articulated", "4X4", "--data", data).stdout
    assert "Flats wins by 1 segment" in text
    assert "b2-c2 b3-c3" in text
    assert {path.name for path in (data / "export").iterdir()} >= {
        "outcomes",
        "states",
        "positions",
        "manifest.json",
    }
    again, other = cli(
        "solve", "articulated", "4", "2×3", "--json", "--no-export", "--data", data
    ).objects
    assert (again["already_solved"], again["winner"], again["margin"], other["size"]) == (
        True,
        "flats",
        1,
        "2x3",
    )
    assert {"game", "size", "states", "seconds", "digest"} <= again.keys()
    assert [
        one["state"] for one in cli("status", "--json", env={"GRIDSOLVE_DATA": str(data)}).objects
    ] == ["finished"] * 2
    shown = {
        one["size"]: one["published"]
        for one in cli("show", "articulated", "--json", "--data", data).objects
    }
    assert (shown["4x4"], shown["5x5"]) == (False, True)

    cli("remove", "articulated", "4", "--data", data, code=2)
    cli("remove", "articulated", "4", "--data", data, input="n\n")
    assert len(gridsolve.status(data=data)) == 2
    cli("remove", "articulated", "4", "--data", data, input="y\n")
    assert [one.size for one in gridsolve.status(data=data)] == ["2x3"]


def test_query_json_is_the_contract(cli, solved):
    (answer,) = cli("query", "articulated", "4x4", "--json", "--data", solved).objects
    moves, line = answer.pop("moves"), answer.pop("best_line")
    assert answer == {
        "game": "articulated",
        "size": "4x4",
        "position": "",
        "to_move": "flats",
        "wins": True,
        "winner": "flats",
        "margin": 1,
        "method": "table",
    }
    assert (moves[0], line[0]) == ({"move": "b2-c2", "wins": True, "margin": 1}, "b2-c2")
    assert {"move": "a1-b1", "wins": False, "margin": -2} in moves
    (piles,) = cli("query", "wythoff", "3", "1", "1", "--json", "--data", solved).objects
    assert piles.keys() == {
        "game",
        "size",
        "position",
        "wins",
        "plies",
        "method",
        "moves",
        "best_line",
    }
    assert piles["moves"][0] == {"move": "0,0", "wins": True, "plies": 1}


def test_query_draws_the_board(cli, solved):
    text = cli("query", "articulated", "4x4", "b2-c2 a3-a4", "--data", solved).stdout
    for part in ("F───F", "║", "Flats to move. Flats wins by 4 segments.", "Best line: c3-d3"):
        assert part in text


def test_a_batch_answers_the_good_lines(cli, solved):
    lines = "start\n\n# a comment\nb2-c2 b2-b3\nb2-c2\n"
    answers = cli(
        "query", "articulated", "4", "--batch", "-", "--json", "--data", solved, input=lines, code=2
    ).objects
    assert [(one["line"], one.get("margin")) for one in answers] == [(1, 1), (4, None), (5, 1)]
    assert answers[1] == {"line": 4, "error": "move 2, b2-b3, touches Flats's dot b2"}


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("solve straight 0x4", 2, "at least one row"),
        ("solve straight 3x3 99x99", 2, "9,801 dots"),
        ("solve articulated 7x7", 5, "gridsolve prove articulated 7x7"),
        ("solve stright 4", 2, "Did you mean straight"),
        ("solve straight 4 --grundy", 2, "--grundy does not apply"),
        ("solve straight 4 --workers 0", 2, "--workers"),
        ("solve straight 4 --out /proc/nowhere", 2, "Cannot write in /proc/nowhere"),
        ("solve straight 7x8 --memory 100000GB", 5, "of disk"),
        ("solve fibonacci 4x4", 2, "one number"),
        ("prove straight 12x12", 2, "takes up to"),
        (
            "query articulated 5x5 b2-c2 a3-a4 c3-d3 b4-b5 --no-search",
            3,
            "gridsolve prove articulated 5x5",
        ),
        ("query articulated 5x5 a1-a2", 2, "move 1"),
        ("query articulated 7x7 --no-search", 3, "gridsolve prove articulated 7x7"),
        ("query wythoff 8x8 8,1", 2, "go up to 7,7"),
        ("verify straight 6x6", 3, "gridsolve solve"),
        ("resume straight 6x6", 3, "no run"),
    ],
)
def test_a_refusal_is_short_and_changes_nothing(arguments, code, message, cli, data):
    refusal = cli(*arguments.split(), "--data", data, code=code)
    assert message in refusal.stderr
    assert (refusal.stdout, len(refusal.stderr.splitlines()), data.exists()) == ("", 1, False)


def test_prove_verify_and_plan(cli, data):
    (proof,) = cli("prove", "straight", "4", "b2-c2", "--margin", "--json", "--data", data).objects
    assert (proof["wins"], proof["winner"], "move" in proof, proof["nodes"] > 0) == (
        False,
        "flats",
        False,
        True,
    )
    assert cli("prove", "wythoff", "3,6", "--json").objects[0]["move"] == "3,5"
    assert "6,10  6.472  10.472" in cli("show", "wythoff", "16x16", "--data", data).stdout
    assert cli("verify", "wythoff", "16", "--sample", "--json", "--data", data).objects[0]["ok"]
    assert "billion" in cli("plan", "articulated", "5x6", "--nodes", "4", "--cores", "8").stdout


def test_the_quick_plan(cli, data):
    results = cli(
        "solve",
        "--config",
        ROOT / "configs" / "quick.toml",
        "--no-export",
        "--json",
        "--data",
        data,
    ).objects
    assert [one["margin"] for one in results if one["size"] == "4x4"] == [2, 1]


@pytest.mark.parametrize(
    "plan",
    [
        pytest.param(path, id=path.stem, marks=[pytest.mark.slow] * (path.stem == "published"))
        for path in sorted((ROOT / "configs").glob("*.toml"))
    ],
)
def test_every_plan_is_valid(plan, data):
    assert gridsolve.run_plan(plan, data=data, force=True, memory="1000GB") is not None
    assert not data.exists()


def test_reading_loads_neither_ray_nor_numba(solved):
    gridsolve.query("straight", 4, data=solved)
    for command in (["--help"], ["status"], ["query", "straight", "4"]):
        environment = os.environ | {"GRIDSOLVE_DATA": str(solved)}
        run = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "gridsolve", *command],
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        )
        imported = {line.split()[-1] for line in run.stderr.splitlines()}
        assert imported & {"typer", "ray", "numba", "pyarrow"} == {"typer"}
