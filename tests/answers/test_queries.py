"""`query` takes the best source at hand, keeps to its budget, and says what it knows then."""

import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

import gridsolve
from gridsolve.games.flats import openings
from gridsolve.games.registry import open_game
from tests.conftest import GRIDSOLVE
from tests.support.interrupting import interrupted

LATE = "c3-d3 b4-b5 d4-e4 e2-e3 b2-c2 c5-c6 d5-e5 a2-a3"


def test_a_fresh_install_answers_and_writes_nothing(cli, data):
    (start,) = cli("query", "articulated", "6x6", "--no-search", "--json", "--data", data).objects
    assert (start["method"], start["winner"], start["margin"], len(start["moves"])) == (
        "table",
        "steeps",
        -1,
        30,
    )
    (late,) = cli("query", "articulated", "6x6", LATE, "--json", "--data", data).objects
    assert (late["method"], late["margin"]) == (
        "search",
        max(move["margin"] for move in late["moves"]),
    )
    end = gridsolve.query("articulated", 6, " ".join([LATE, *late["best_line"]]), data=data)
    assert (end.moves, end.margin, data.exists()) == ((), late["margin"], False)


def test_a_table_and_search_give_the_same_answer(solved, data):
    gridsolve.solve("articulated", "4x5", data=solved, export=False)
    position = "b2-c2 d3-d4 a4-b4"
    by_table, by_search = (
        gridsolve.to_json(gridsolve.query("articulated", "4x5", position, data=one))
        for one in (solved, data)
    )
    assert (by_table.pop("method"), by_search.pop("method")) == ("table", "search")
    assert by_table == by_search


def test_a_table_to_a_depth_answers_what_it_has(data):
    gridsolve.solve("articulated", 6, start=LATE, depth=2, data=data, export=False)
    answer = gridsolve.query("articulated", 6, LATE, data=data)
    assert (answer.method, len(answer.best_line) > 2) == ("table", True)
    last_layer = " ".join([LATE, *answer.best_line[:2]])
    with pytest.raises(gridsolve.OutOfTime, match="--no-search") as refusal:
        gridsolve.query("articulated", 6, last_layer, data=data, search=False)
    assert refusal.value.known["margin"] == answer.margin
    assert gridsolve.query("articulated", 6, last_layer, data=data).method == "search"


def test_when_time_ends_it_says_what_is_known(cli, data):
    run = cli(
        "query", "articulated", "8x8", "d4-e4", "--seconds", 0.2, "--json", "--data", data, code=3
    )
    ((low, high),) = (one["bounds"] for one in run.objects)
    assert low < high
    assert "margin is from" in run.stderr
    assert "gridsolve prove articulated 8x8 d4-e4" in run.stderr


def test_queries_run_side_by_side(data):
    oracle, random = gridsolve.open_grid("articulated", 6, data=data), Random(1)
    rules = open_game(oracle.game, oracle.size).rules
    positions = [str([*rules.playout(random)][10]) for _ in range(12)]
    with ThreadPoolExecutor(4) as threads:
        together = [*threads.map(lambda text: oracle.query(text, seconds=200), positions)]
    assert together == [
        gridsolve.query("articulated", 6, text, seconds=200, data=data) for text in positions
    ]


def test_the_openings_are_small_and_agree_with_search():
    files = sorted(openings.FOLDER.glob("*.opening"))
    assert sum(file.stat().st_size for file in files) <= 5_000_000
    assert {"articulated-6x6", "articulated-5x5", "straight-7x7", "straight-6x7"} <= {
        file.stem for file in files
    }
    for file in files:
        game = open_game(*file.stem.split("-"))
        (opening,) = openings.shipped(game.rules)
        # The last layer is all that was searched, and the rest must follow from it.
        play = [*game.rules.playout(Random(0))][: opening.encoding.keys.depth + 1]
        values = opening.assess(play, [None] * len(play), 0)
        assert (
            game.sources(1 << 26)[-1].assess(play[-1:], [None], time.monotonic() + 200)
            == values[-1:]
        )
        for position, value in zip(play[:-1], values, strict=False):
            children = [child for _, child in game.rules.moves(position)]
            assert (
                game.rules.value_from(position, opening.assess(children, [None] * len(children), 0))
                == value
            )


def test_a_damaged_opening_is_refused(tmp_path, monkeypatch, caplog, data):
    sound, other = (
        (openings.FOLDER / f"articulated-{size}.opening").read_bytes() for size in ("5x5", "5x6")
    )
    monkeypatch.setattr(openings, "FOLDER", tmp_path)
    flipped = [
        sound[:at] + bytes([sound[at] ^ 4]) + sound[at + 1 :]
        for at in Random(0).sample(range(len(sound)), 20)
    ]
    for damaged in (b"", sound[:-1], other, *flipped):
        (tmp_path / "articulated-5x5.opening").write_bytes(damaged)
        caplog.clear()
        with pytest.raises(gridsolve.NotSolved):
            gridsolve.query("articulated", 5, data=data, search=False)
        assert "articulated-5x5.opening is damaged" in caplog.text
    assert gridsolve.query("articulated", 5, data=data, seconds=200).margin == -1


def test_a_killed_solve_to_a_depth_resumes_to_the_same_digest(cli, data, tmp_path):
    calm = gridsolve.solve("articulated", "4x5", depth=4, data=tmp_path / "calm", positions=20)
    interrupted("articulated", "4x5", data, 3, depth=4)
    log = tmp_path / "tasks"
    environment = os.environ | {"GRIDSOLVE_TASK_LOG": str(log)}
    with subprocess.Popen([*GRIDSOLVE, "resume", "--data", data], env=environment) as run:
        while run.poll() is None and (not log.exists() or log.read_text().count("solve") < 3):
            time.sleep(0.01)
        run.send_signal(signal.SIGKILL)
    (resumed,) = cli(
        "solve", "articulated", "4x5", "--depth", 4, "--no-export", "--json", "--data", data
    ).objects
    assert (resumed["digest"], resumed["depth"]) == (calm.digest, 4)
    shutil.rmtree(data)
    gridsolve.download("articulated", "4x5", depth=4, source=calm.exported_to, data=data)
    assert (
        gridsolve.verify("articulated", "4x5", depth=4, sample=2, data=data).digest == calm.digest
    )


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<?xml"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_a_position_is_plotted(suffix, start, solved, tmp_path):
    oracle = gridsolve.open_grid("articulated", 4, data=solved)
    oracle.plot(oracle.query(".S../.S../.FF./...# flats"), tmp_path / f"position.{suffix}")
    assert (tmp_path / f"position.{suffix}").read_bytes().startswith(start)
