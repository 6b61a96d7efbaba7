"""An answer claims no more than is known, and a refusal advises only what can work."""

import re
import shlex

import pytest

import gridsolve
from gridsolve.answers.answerer import Answerer, Budget
from gridsolve.cli import render
from gridsolve.core.kinds import LOSS, WIN
from gridsolve.core.source import Source
from gridsolve.core.values import Bounds
from gridsolve.games.registry import open_game
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_store import LmdbStore
from gridsolve.storage.table_store import Room


def advised(message):
    return shlex.split(re.findall("`gridsolve (.*?)`", str(message))[-1])


class Told(Source):
    """It knows what the test says of a position and of each of its moves."""

    method = "search"

    def __init__(self, values):
        self.values = values

    def assess(self, positions, known, deadline):
        return self.values if len(positions) == len(self.values) else [None] * len(positions)


def answer_from(own, children):
    game = open_game("connect4", "4x3")
    return Answerer(game, [Told([own, *children])], str).answer(game.rules.parse(""), Budget())


def open_length(result, least, most):
    return Bounds((result, most), (result, least))


def test_a_move_that_loses_at_once_comes_last_and_none_is_called_best():
    answer = answer_from(
        open_length(LOSS, 2, 99), [(WIN, 1), open_length(WIN, 0, 99), open_length(WIN, 3, 99)]
    )
    assert [move.move for move in answer.moves] == ["3", "2", "1"]
    assert (answer.best_move, answer.best_line) == (None, ())
    assert "Best line" not in render.answer(answer, "")


def test_a_move_is_best_if_no_other_can_be_better():
    answer = answer_from(
        open_length(WIN, 1, 99), [open_length(LOSS, 4, 99), (LOSS, 2), open_length(WIN, 0, 99)]
    )
    assert (answer.best_move, answer.best_line[0]) == ("2", "2")


@pytest.mark.parametrize("own", [open_length(WIN, 1, 99), open_length(LOSS, 2, 3)])
def test_bounds_that_disagree_with_the_moves_are_withheld(own):
    with pytest.raises(gridsolve.Damaged, match="disagrees with its moves"):
        answer_from(own, [(WIN, 1), open_length(WIN, 5, 99), (WIN, 3)])


@pytest.mark.slow
def test_the_best_defence_on_a_wide_connect_four_board(data):
    answer = gridsolve.query(
        "connect4", "6x10", "7 9 8 9 10 1 1 8 6 5 2 4 6 6 8 9 3 7 10 4", seconds=1200, data=data
    )
    assert (answer.wins, answer.plies, answer.moves[0].plies) == (False, 6, 6)
    assert answer.best_line[0] == answer.best_move != "1"


def test_an_opening_says_that_it_rests_on_search(data):
    opening, table = (gridsolve.query("articulated", size, data=data) for size in ("6x6", "3x3"))
    assert (opening.method, opening.rests_on, table.method, table.rests_on) == (
        "table",
        "search",
        "table",
        None,
    )
    assert "rests on search" in render.answer(opening, "")


def test_a_solve_says_who_began_where_either_may(data):
    open_start, fixed_start = (
        gridsolve.solve(game, "2x3", data=data, export=False) for game in ("domineering", "cram")
    )
    assert (open_start.starter, fixed_start.starter) == ("vertical", None)
    assert "Vertical moves first." in render.run_in_words(open_start)


def damage(file, place):
    content = bytearray(file.read_bytes())
    content[place] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    ("grid", "options"),
    [
        (("cram", "3x4"), {"start": "a1-b1"}),
        (("cram", "3x4"), {"grundy": True}),
        (("straight", "3x3"), {"depth": 1}),
    ],
)
def test_a_damaged_table_beside_a_sound_one_is_passed_over(grid, options, data, caplog, cli):
    gridsolve.solve(*grid, data=data, export=False, **options)
    (spare,) = (data / "tables").iterdir()
    gridsolve.solve(*grid, data=data, export=False)
    expected = gridsolve.query(*grid, "a1-b1", data=data)
    damage(spare / "seal", -1)

    assert gridsolve.query(*grid, "a1-b1", data=data).wins == expected.wins
    cli(*advised(caplog.text), "--no-export")
    assert [one.state for one in gridsolve.status(data=data)] == ["finished"] * 2


def test_a_query_does_not_advise_a_table_that_cannot_fit(data, monkeypatch):
    monkeypatch.setattr(LmdbStore, "room", lambda store: Room(1e9, None))
    with pytest.raises(
        gridsolve.OutOfTime, match=r"would take about .*; search instead with `gridsolve prove"
    ) as refusal:
        gridsolve.query("cram", "7x7", seconds=0, data=data)
    assert "gridsolve solve" not in str(refusal.value)


def test_the_solve_that_a_query_advises_answers_it(data, cli):
    grid = "cram", "3x4"
    with pytest.raises(gridsolve.NotSolved) as refusal:
        gridsolve.open_grid(*grid, data=data, solve_tiny=False).query(search=False)
    cli(*advised(refusal.value), "--no-export")
    assert (
        gridsolve.open_grid(*grid, data=data, solve_tiny=False).query(search=False).method
        == "table"
    )


PINS_FOR_THREE = """
import gridsolve

class Pins(gridsolve.Rules):
    players = ("red", "green", "blue")

    def __init__(self, pins):
        self.pins = pins

    def roots(self):
        return [0]

    def moves(self, state):
        for pin in range(self.pins):
            if not state >> pin & 1:
                yield f"{pin + 1}", state | 1 << pin

    def depth(self, state):
        return state.bit_count()

    def to_move(self, state):
        return state.bit_count() % 3
"""


def test_a_search_that_runs_out_of_memory_says_so(tmp_path, data):
    (tmp_path / "pins.py").write_text(PINS_FOR_THREE)
    oracle = gridsolve.open_grid(
        tmp_path / "pins.py", 24, memory="1MB", data=data, solve_tiny=False
    )
    with pytest.raises(gridsolve.OutOfTime, match=r"(?s)ran out of memory.*--memory") as refusal:
        oracle.query(seconds=600)
    assert "--seconds" not in str(refusal.value)


def test_a_plan_says_when_this_machine_is_too_small(data, monkeypatch):
    assert gridsolve.plan("straight", "4x4", data=data).shortage is None
    monkeypatch.setattr(DataDirectory, "require_local_and_writable", lambda directory: 1e9)
    planned = gridsolve.plan("articulated", "5x6", data=data)
    assert planned.solvable and "has 1 GB free" in planned.shortage
