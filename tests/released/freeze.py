"""Adds the samples of a new version, and never replaces any: `python -m tests.released.freeze`."""

import json
import re
import shutil
import subprocess
import tarfile
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from unittest import mock

import gridsolve
from tests.conftest import GRIDSOLVE, ROOT
from tests.released.interface import interface
from tests.support.interrupting import stop_after
from tests.web.support import Server

HERE = Path(__file__).parent

# Each is a game, a size, what else names its table, and a position.
TABLES = [
    ("straight", "4x4", {}, "b2-c2 a3-a4"),
    ("articulated", "3x4", {}, "b2-c2 a1-b1"),
    (
        "articulated",
        "7x7",
        {"start": "#######/#######/#######/#######/FF..###/....###/S...### flats"},
        None,
    ),
    ("straight", "5x5", {"depth": 1}, ""),
    ("straight", "3x4", {"misere": True}, "a1-b1"),
    ("diagonal", "3x3", {}, "a1-b1"),
    ("slopes", "3x4", {}, "a1-b1 d1-d2"),
    ("articulated-slopes", "3x3", {}, "a1-b1"),
    ("connect4", "3x4", {}, ""),
    ("cram", "3x4", {"grundy": True}, ""),
]
INTERRUPTED = [("articulated", "4x4", 6), ("slopes", "4x4", 3), ("straight", "4x5", 1)]
"""Each with the tasks that were done."""
COMMANDS = [
    "solve games/tictactoe.py 3x3 --no-export",
    "query games/tictactoe.py 3x3 b2",
    "solve games/chomp.py 3x4 --misere --no-export",
    "solve slopes 3x3 --no-export",
    "query slopes 3x3 a1-b1",
    "query diagonal 2x3",
    "query connect4 3x4",
    "prove straight 3x1000",
    "prove straight 3..4x4",
]
# These may change with no harm to a program.
UNPROMISED = {
    "seconds",
    "nodes",
    "already_solved",
    "parallelism",
    "pieces",
    "method",
    "move",
    "exported_to",
}


def promised(fields):
    return {name: value for name, value in fields.items() if name not in UNPROMISED}


def newest_encoding(game, options):
    return {"encoding": 2} if game in ("straight", "articulated") and not options else {}


def finished_table(game, size, options, position, **where):
    solved = gridsolve.solve(game, size, **options, **newest_encoding(game, options), **where)
    table = gridsolve.open_table(
        game, size, **options, data=where["data"], store=where.get("store")
    )
    answer = promised(
        gridsolve.to_json(table.query(options["start"] if position is None else position))
    )
    return {
        "game": game,
        "size": size,
        "options": options,
        "digest": solved.digest,
        "answer": answer,
    }


def interrupted_table(game, size, tasks, **where):
    """What it must resume to is taken from a calm solve."""
    stop_after(tasks, game, size, **newest_encoding(game, {}), **where)
    with tempfile.TemporaryDirectory() as calm:
        solved = gridsolve.solve(game, size, **newest_encoding(game, {}), data=calm, export=False)
    return promised(gridsolve.to_json(solved))


def interrupted_proof(data):
    def stop(report):
        if report.done > 2000:
            raise KeyboardInterrupt

    with mock.patch("gridsolve.search.splitting.NODES_PER_TASK", 200), suppress(KeyboardInterrupt):
        gridsolve.prove("straight", "7x7", workers=1, data=data, progress=stop)
    assert gridsolve.status("straight", "7x7", data=data)[0].state == "interrupted"
    return {"game": "straight", "size": "7x7", "wins": True}


def arena_games(folder):
    with tempfile.TemporaryDirectory() as data, closing(Server(Path(data))) as server:
        playing, ended = server.pair(), server.pair("winner", game="straight", size="2x2")
        games = [server.play(playing, "b2-c2"), server.play(ended, "a1-b1")]
        server.stop(2)
        shutil.copytree(Path(data, "arena"), folder)
    kept = "id", "game", "size", "position", "status", "winner", "flats", "steeps"
    return {
        "games": [{name: game[name] for name in kept} for game in games],
        "steeps_token": playing[1]["token"],
    }


def stored_data(folder):
    data, store = folder / "data", str(folder / "store")
    tables = [
        finished_table(*table, data=data, out=folder / "catalog", positions=20) for table in TABLES
    ]
    resumed = [interrupted_table(*grid, data=data) for grid in INTERRUPTED]
    resumed.append(interrupted_proof(data))
    gridsolve.prove("straight", "5x7", margin=True, data=data)
    (folder / "certificates").mkdir()
    for game in ("straight", "articulated"):
        gridsolve.prove(game, "4x4", certificate=folder / "certificates" / f"{game}.txt", data=data)
    with tempfile.TemporaryDirectory() as elsewhere:
        in_store = {
            "tables": [finished_table(*TABLES[0], data=elsewhere, store=store, export=False)],
            "resumed": [interrupted_table(*INTERRUPTED[0], data=elsewhere, store=store)],
        }
    expected = {
        "tables": tables,
        "resumed": resumed,
        "store": in_store,
        "arena": arena_games(folder / "arena"),
    }
    (folder / "expected.json").write_text(json.dumps(expected, indent=1))


def programs(folder):
    shutil.copytree(ROOT / "configs", folder / "plans")
    shutil.copytree(
        ROOT / "examples", folder / "games", ignore=shutil.ignore_patterns("arena", "__pycache__")
    )
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/reference/api.md").read_text(), re.S)[
        1
    ]
    (folder / "api_example.py").write_text(example)
    (folder / "interface.json").write_text(json.dumps(interface(), indent=1))
    printed = {}
    for command in COMMANDS:
        output = subprocess.check_output(
            [*GRIDSOLVE, *command.split(), "--json", "--data", "data"], cwd=folder
        )
        printed[command] = [promised(json.loads(line)) for line in output.splitlines()]
    (folder / "printed.json").write_text(json.dumps(printed, indent=1))


def of_nobody(member):
    return (
        None
        if "__pycache__" in member.name
        else member.replace(uid=0, gid=0, uname="", gname="", deep=False)
    )


if __name__ == "__main__":
    for fill, place in ((stored_data, HERE), (programs, HERE / "programs")):
        with tempfile.TemporaryDirectory() as folder:
            fill(Path(folder))
            with tarfile.open(place / f"{gridsolve.__version__}.tar.xz", "x:xz") as archive:
                archive.add(folder, ".", filter=of_nobody)
