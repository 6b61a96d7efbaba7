"""Parameters make other games, whose answers never mix."""

import functools
import json
import random
from unittest import mock

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import gridsolve
from gridsolve import BadInput
from gridsolve.cli.app import app
from tests.support.interrupting import stop_proof

SUBTRACTION = """
import gridsolve

class Subtraction(gridsolve.Rules):
    def __init__(self, pile, *, takes=(1, 2), least=0, extra=False, word="take", other=0.5):
        if min(takes, default=1) < 1:
            raise ValueError("each take must be positive")
        self.pile, self.least, self.word = pile, least, word
        self.takes = [*takes, *[7] * extra] or [pile + 1]

    def roots(self):
        return [self.pile]

    def moves(self, state):
        for take in self.takes:
            if state - take >= self.least:
                yield f"{self.word}{take}", state - take

    def depth(self, state):
        return self.pile - state
"""


@pytest.fixture
def game(tmp_path):
    file = tmp_path / "subtraction.py"
    file.write_text(SUBTRACTION)
    return str(file)


def run(*words):
    def leave(code, message):
        print(message)
        raise SystemExit(code)

    with mock.patch("gridsolve.cli.app.leave", leave):
        return CliRunner().invoke(app, [*map(str, words)])


@functools.cache
def wins(pile, takes, least):
    return any(not wins(pile - take, takes, least) for take in takes if pile - take >= least)


def test_interleaved_jobs_in_one_directory_never_share_an_answer(game, data):
    chance, answers = random.Random(2), set()
    choices = [{}, {"takes": (1, 3, 4)}, {"takes": (2, 3)}, {"least": 1}, {"takes": [1, 2]}]
    for _ in range(40):
        params = chance.choice(choices)
        takes, least = tuple(params.get("takes", (1, 2))), params.get("least", 0)
        job = chance.choice(["solve", "prove", "query", "show", "remove"])
        where = {"params": params, "data": data}
        if job == "solve":
            found = [gridsolve.solve(game, 15, positions=5, **where)]
        elif job == "show":
            found = gridsolve.outcomes(game, **where)
        elif job == "remove":
            found = []
            if any(one.params == (params or None) for one in gridsolve.status(data=data)):
                gridsolve.remove(game, 15, **where)
        else:
            found = [getattr(gridsolve, job)(game, 15, **where)]
        for one in found:
            assert one.wins == wins(15, takes, least), (job, params)
            assert one.params == (None if (takes, least) == ((1, 2), 0) else params)
            answers.add(one.wins)
    assert answers == {True, False}


def test_every_spelling_of_a_value_is_one_game(game, data):
    first = gridsolve.solve(game, 9, params={"takes": (1, 3), "extra": True}, data=data)
    for takes, extra in [("1,3", "true"), (" 1, 3 ", "Yes"), ("(1, 3)", "1")]:
        line = "solve", game, 9, "--set", f"extra={extra}", "--set", f"takes={takes}"
        again = json.loads(run(*line, "--set=least=0", "--json", "--data", data).stdout)
        assert (again["already_solved"], again["digest"]) == (True, first.digest)
        assert again["params"] == {"extra": True, "takes": [1, 3]}
    assert "extra=true, takes=1,3" in run("status", "--data", data).stdout


@pytest.mark.parametrize("command", ["solve", "plan", "prove", "query", "show", "status", "export"])
@pytest.mark.parametrize("setting", ["k=4", "least=x", "extra=2", "takes=1,a", "other=1"])
def test_a_bad_parameter_is_refused_with_those_that_exist(game, data, command, setting):
    result = run(command, game, 9, "--set", setting, "--data", data)
    assert result.exit_code == 2
    assert "takes=1,2, least=0, extra=false, word=take." in result.output


@pytest.mark.parametrize(
    ("name", "params", "cause"),
    [
        ("straight", {"compensation": False}, "It has none"),
        ("connect4", {"line": True}, "must be a whole number"),
        ("connect4", {"line": 1}, "a line has from 2"),
        ("connect4", {"line": 4.5}, "cannot be '4.5'"),
        ("connect4", {"line": 10**30}, "up to 15 digits"),
        ("connect4", {"../x": 1}, "cannot be the name"),
    ],
)
def test_other_mistakes_name_their_cause(name, params, cause, data):
    with pytest.raises(BadInput, match=cause):
        gridsolve.query(name, "3x3", params=params, data=data)


def test_a_setting_needs_one_value():
    assert "NAME=VALUE" in run("query", "connect4", 3, "--set", "line").output
    assert "two values" in run("query", "connect4", 3, "--set=line=3", "--set=line=2").output


def test_a_catalog_keeps_each_and_gives_it_back(game, data, tmp_path):
    params = {"takes": (2, 3), "word": "<b>"}
    plain = gridsolve.solve(game, 15, data=data)
    other = gridsolve.solve(game, 15, params=params, data=data)
    assert plain.digest != other.digest
    catalog = plain.exported_to
    rows = [pq.ParquetFile(file).read().to_pylist()[0] for file in catalog.glob("outcomes/*/*/*")]
    assert {row["params"] for row in rows} == {None, '{"takes": [2, 3], "word": "<b>"}'}

    (catalog / "manifest.json").unlink()
    gridsolve.export(game, 15, data=data)
    assert [one.params for one in gridsolve.published(catalog)] == [params, None]
    gridsolve.download(game, 15, params=params, source=catalog, data=tmp_path / "other")
    (loaded,) = gridsolve.status(data=tmp_path / "other")
    assert (loaded.params, loaded.digest) == (params, other.digest)


def test_removing_spares_other_parameters(data):
    for params in (None, {"line": 3}):
        gridsolve.solve("connect4", "3x3", params=params, data=data, export=False)
    gridsolve.remove("connect4", "3x3", params={"line": 4}, data=data)
    assert [one.params for one in gridsolve.status(data=data)] == [{"line": 3}]


def test_a_plan_and_a_stopped_proof_keep_their_parameters(data, tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text('[[solve]]\ngame = "connect4"\nsizes = ["3x4"]\nset = { line = 3 }\n')
    (solved,) = gridsolve.run_plan(plan, data=data)
    assert (solved.params, solved.winner) == ({"line": 3}, "red")

    stop_proof("articulated", "6x6", nodes=1, params={"compensation": False}, data=data)
    (proof,) = gridsolve.resume(data=data)
    assert (proof.params, proof.winner) == ({"compensation": False}, "flats")


@pytest.mark.parametrize("side", [4, 5, 6])
def test_without_the_compensation_flats_wins_the_squares_by_3(side, data):
    proof = gridsolve.prove(
        "articulated", side, margin=True, params={"compensation": False}, data=data
    )
    assert proof.margin == 3


@pytest.mark.parametrize(
    ("name", "size", "params"),
    [
        ("articulated", "3x3", {"compensation": False}),
        ("diagonal", "2x3", {"compensation": False}),
        ("connect4", "3x4", {"line": 3}),
        pytest.param("connect4", "2x6", {"line": 5}, marks=pytest.mark.slow),
        ("connect4", "2x3", {"line": 2}),
    ],
    ids=str,
)
def test_tables_and_search_agree_with_the_literal_rules(name, size, params, data):
    assert gridsolve.check(name, size, params=params).ok
    solved = gridsolve.solve(name, size, params=params, export=False, data=data / "table")
    proof = gridsolve.prove(name, size, params=params, margin=True, data=data / "proof")
    assert (proof.wins, proof.margin, proof.plies) == (solved.wins, solved.margin, solved.plies)


@pytest.mark.parametrize("line", [2, 3, 4, 5])
def test_connect_four_ends_at_the_first_line_of_its_length(line):
    chance = random.Random(line)
    for _ in range(30):
        board = gridsolve.board("connect4", "5x6", params={"line": line})
        stones, has_line = {}, False
        while not has_line and len(stones) < 30:
            col = int(chance.choice(board.legal_moves))
            player = stones[sum(c == col for _, c in stones), col] = board.to_move
            board = board.play(str(col))
            has_line = any(
                all(stones.get((r + i * up, c + i * right)) == player for i in range(line))
                for r, c in stones
                for up, right in [(0, 1), (1, 0), (1, 1), (1, -1)]
            )
        assert (board.is_over, board.winner) == (True, player if has_line else None)
