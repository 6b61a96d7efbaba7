"""Scores and labels beside positions, and mistakes that spoil a whole batch."""

import json
from random import Random

import pytest
from typer.testing import CliRunner

import gridsolve
from gridsolve.answers.mistakes import MisreadBatch
from gridsolve.answers.positions import parse_position, read_batch
from gridsolve.cli.app import app
from gridsolve.errors import BadInput
from gridsolve.games.registry import open_game

OWN_GAME = """
import gridsolve

class Steps(gridsolve.Rules):
    def __init__(self, size):
        self.size = size
    def roots(self):
        return [0]
    def depth(self, state):
        return state
    def moves(self, state):
        steps = enumerate({names}, 1)
        return [(name, state + step) for step, name in steps if state + step <= self.size]
"""
HEAPS = """
    def parse(self, text):
        heaps = [int(word) for word in text.split()]
        if max(heaps) > 3:
            raise ValueError("a heap has at most 3")
        return sum(heaps)
    def format(self, state):
        return " ".join("1" * state) or "0"
"""


def read(grid, lines):
    """For each line its position and label, or its error."""
    game = open_game(*grid.split())
    return [
        str(one) if isinstance(one, BadInput) else (game.rules.format(one.position), one.label)
        for one in read_batch(game, lines)
    ]


def random_games(size, count, plies):
    rules, random = open_game("connect4", size).rules, Random(0)
    return [rules.format([*rules.playout(random)][: plies + 1][-1]).split() for _ in range(count)]


@pytest.mark.parametrize(
    ("grid", "line", "position", "label"),
    [
        ("connect4 4x4", "12121 2", "1 2 1 2 1", "2"),
        ("connect4 4x4", "12121,2", "1 2 1 2 1", "2"),
        ("connect4 4x4", "12121;+2", "1 2 1 2 1", "+2"),
        ("connect4 4x4", "12121 −3", "1 2 1 2 1", "−3"),
        ("connect4 4x4", "12121\t0", "1 2 1 2 1", "0"),
        ("connect4 4x4", "12121 12", "1 2 1 2 1", "12"),
        ("connect4 4x4", "12121 0.3", "1 2 1 2 1", "0.3"),
        ("connect4 4x4", "12121 2 1432 17", "1 2 1 2 1", "2 1432 17"),
        ("connect4 4x4", '12121,"A set, Test_L3"', "1 2 1 2 1", "A set, Test_L3"),
        ("connect4 4x4", "44 0", "4 4", "0"),
        ("connect4 4x4", "4 -1", "4", "-1"),
        ("connect4 4x4", "4\t1", "4", "1"),
        ("connect4 4x4", "4 4 0.3", "4 4", "0.3"),
        ("connect4 4x4", "1 2 1,2", "1 2 1", "2"),
        ("connect4 4x4", "1,2,1\t2", "1 2 1", "2"),
        ("connect4 4x4", "1 2 1 draw", "1 2 1", "draw"),
        ("connect4 4x4", "1. 4 4 2. 3 -1", "4 4 3", "-1"),
        ("connect4 4x4", "start,1", "", "1"),
        ("connect4 2x3", ".../R..,1", ".../r.. yellow", "1"),
        ("connect4 2x3", ".../R..,red", ".../r.. yellow", "red"),
        ("connect4 2x3", ".../R..,yellow", ".../r.. yellow", "yellow"),
        ("connect4 6x10", "7 9 8 9 10,3", "7 9 8 9 10", "3"),
        ("straight 4x4", "b2-c2 a3-a4 4", "b2-c2 a3-a4", "4"),
        ("straight 4x4", "b2-c2 My Opening 2", "b2-c2", "My Opening 2"),
        ("straight 4x4", "b2-c2,flats,a3-a4", "b2-c2", "flats,a3-a4"),
        ("straight 4x4", "1. b2-c2 a3-a4 1-0", "b2-c2 a3-a4", "1-0"),
        ("straight 4x4", "b2-c2,(2)", "b2-c2", "(2)"),
        ("straight 4x4", "b2-c2,N/A", "b2-c2", "N/A"),
        ("articulated 2x2", "../.. steeps spent -1", "../.. steeps spent", "-1"),
        ("cram 2x3", "#../... *2", "#../...", "*2"),
        ("domineering 3x3", "a1-a2\tW", "a1-a2", "W"),
        ("wythoff 9x9", "3,5,0", "3,5", "0"),
        ("wythoff 9x9", "(3, 5) safe", "3,5", "safe"),
        ("lady 8x8", "e6 1", "e6", "1"),
        ("fibonacci 20", "10,4,win", "10,4", "win"),
    ],
)
def test_a_label_is_kept_in_a_batch_and_refused_alone(grid, line, position, label):
    assert read(grid, [line]) == [(position, label)]
    with pytest.raises(BadInput, match="a score or a label") as refusal:
        parse_position(open_game(*grid.split()), line, None)
    assert repr(label) in str(refusal.value)


@pytest.mark.parametrize(
    ("grid", "line", "position"),
    [
        ("connect4 4x4", "1 2 1 2 1", "1 2 1 2 1"),
        ("connect4 4x4", "4 4", "4 4"),
        ("connect4 4x4", "4,4,3", "4 4 3"),
        ("connect4 4x4", "4 4, 3 3, 2", "4 4 3 3 2"),
        ("connect4 4x4", "1. 4 4 2. 3", "4 4 3"),
        ("connect4 4x4", "1.4 4 2.3", "4 4 3"),
        ("connect4 2x3", ".../R.. yellow 1 2", ".../r.. yellow 1 2"),
        ("connect4 6x10", "7 9 8 9 10", "7 9 8 9 10"),
        ("connect4 6x10", "10 1", "10 1"),
    ],
)
def test_moves_with_separators_stay_moves(grid, line, position):
    assert read(grid, [line]) == [(position, None)]
    game = open_game(*grid.split())
    assert game.rules.format(parse_position(game, line, None)) == position


@pytest.mark.parametrize(
    ("grid", "lines"),
    [
        (
            "straight 4x4",
            [
                "b2-c2 " + rest
                for rest in ("a3-a", "a3", "a3 a4", "33-a4", "a-a", "a3_a4", "a3toa4")
            ],
        ),
        (
            "straight 4x4",
            ["b2-c2 b2-b3 1", "b2-c2 a3-a9 win", "b2-c2 then a3-a4", "b2-c2 2 a3-a4", "17"],
        ),
        ("articulated 2x2", ["../.. steeps spnt", "../.. stepes 1"]),
        ("straight 2x2", ["../.. steeps spent", "a1-b1,#REF!"]),
        (
            "connect4 4x4",
            ["4 4 9", "4 4 e", "4 4 3o", "449 1", "11111 1", "44o3 1", "4 4 oops 3", "12.", "4 12"],
        ),
        ("connect4 4x4", ["44 33 21", "4433 2211", "12,4433", "4 4, 3", "4,4,3 2"]),
        ("connect4 2x3", [".../RY. yellow"]),
        ("wythoff 5000", ["1,000,2,000", "1,500 2,500", "3", "3,9999,1"]),
        ("lady 8x8", ["e6 f5"]),
    ],
)
def test_a_mistyped_or_illegal_move_is_never_a_label(grid, lines):
    assert [line for line in lines if not isinstance(read(grid, [line])[0], str)] == []


def test_the_error_of_a_labelled_line_is_that_of_its_position():
    assert read("straight 4x4", ["b2-c2 b2-b3 1"]) == ["move 2, b2-b3, touches Flats's dot b2"]


@pytest.mark.parametrize(
    ("others", "line", "reading"),
    [
        (["4453 1", "121 -2"], "4 4", ("4", "4")),
        (["4453 1", "121 -2"], "4 0", ("4", "0")),
        (["4453 1", "121 -2"], "44 12", ("4 4", "12")),
        (["4453 1", "121 -2"], "1 2 1 2 1", ("1 2 1 2 1", None)),
        (["4453,1,a set"], "4,2,a set", ("4", "2,a set")),
        (["4453 1 -2 3"], "4 2 -1 3", ("4", "2 -1 3")),
        (["4453,1"], "4 4", ("4 4", None)),
        (["4453,1"], ",1", ("", "1")),
        (["4 4 5,1"], "4,2", ("4", "2")),
        (["4 4 5,1"], "4 4", ("4 4", None)),
        (["4 4 5 -1"], "4 4 0", ("4 4", "0")),
        (["4\t4\t5"], "4\t4", ("4 4", None)),
        (["4453", "4 4 5 3"], "4 4", ("4 4", None)),
        (["4453 1", "4 4 5 3"], "4 4", None),
        (["4453", "121", "33"], "4 2", None),
        (["4 4 5 -1"], "4 4 2", None),
    ],
)
def test_the_other_lines_decide_or_the_line_is_refused(others, line, reading):
    for lines in ([line, *others], [*others, line]):
        found = read("connect4 6x7", lines)[lines.index(line)]
        if reading:
            assert found == reading
        else:
            assert f"{line[-1]!r} may be a score or a move" in found
            fixed = read("connect4 6x7", [*others, f"1. {line}", f"{line[:-1]}+{line[-1]}"])[-2:]
            assert fixed == [(line, None), (line[:-2], f"+{line[-1]}")]


@pytest.mark.parametrize("between", ["", " ", ","])
@pytest.mark.parametrize("before_score", [" ", ",", "\t", ";"])
def test_no_scored_line_is_read_as_another_position(between, before_score):
    random = Random(1)
    games = [moves[: random.randint(1, 12)] for moves in random_games("6x7", 150, 12)]
    scores = [str(random.randint(-18, 18)) for _ in games]
    lines = [
        f"{between.join(moves)}{before_score}{score}"
        for moves, score in zip(games, scores, strict=True)
    ]
    for moves, score, found in zip(games, scores, read("connect4 6x7", lines), strict=True):
        may_be_refused = between and before_score in (between, " ")
        assert found == (" ".join(moves), score) or (may_be_refused and "may be a score" in found)


def test_games_of_ones_own(tmp_path):
    def own(names, more=""):
        file = tmp_path / f"game{len([*tmp_path.iterdir()])}.py"
        file.write_text(OWN_GAME.format(names=names) + more)
        return f"{file} 9"

    scored, mistyped = read(own(["left", "right"]), ["left right 1", "left rihgt"])
    assert (scored, mistyped) == (("left right", "1"), "move 2, rihgt, is not a legal move here")
    assert read(own(["0", "1", "12"]), ["0 12 1", "12 0\t1"]) == [("0 12 1", None), ("12 0", "1")]
    labelled, too_large = read(own(["a"], HEAPS), ["1 2 win", "1 2 7"])
    assert labelled == ("1 1 1", "win")
    assert "at most 3" in too_large


def from_zero(moves):
    return [str(int(move) - 1) for move in moves]


@pytest.mark.parametrize("form", ["{}", "{} -1", "{},3"])
@pytest.mark.parametrize(
    ("size", "spell", "advice"),
    [
        ("6x7", lambda moves: "".join(from_zero(moves)), "count from 0"),
        ("6x7", lambda moves: " ".join(from_zero(moves)), "count from 0"),
        ("7x6", "".join, "did you mean 6x7?"),
        (
            "7x6",
            lambda moves: "".join(from_zero(moves)),
            "add 1 to each. A size is rows by columns",
        ),
    ],
)
def test_a_mistake_that_the_first_lines_show_refuses_every_line(size, spell, advice, form):
    lines = [form.format(spell(moves)) for moves in [["2", "3"], *random_games("6x7", 30, 10)]]
    errors = list(read_batch(open_game("connect4", size), lines))
    assert len(errors) == len(lines)
    assert all(isinstance(error, MisreadBatch) and advice in str(error) for error in errors)


def test_slips_do_not_stop_a_batch():
    lines = ["401", "402", "403", "777"]
    assert read("connect4 6x7", lines)[-1] == ("7 7 7", None)
    assert read("connect4 6x7", ["401", "12"])[-1] == ("1 2", None)


@pytest.mark.parametrize(
    ("grid", "position", "advice"),
    [
        ("connect4 6x7", "3302", "count from 0"),
        ("connect4 7x6", "4477", "did you mean 6x7"),
        ("connect4 3x2", ".../R..", "did you mean 2x3"),
        ("straight 4x3", "c1-d1", "did you mean 3x4"),
    ],
)
def test_one_position_is_told_the_likely_cause(grid, position, advice):
    with pytest.raises(BadInput, match=advice):
        parse_position(open_game(*grid.split()), position, None)


def test_the_api_repeats_labels_or_refuses_them(solved):
    table = gridsolve.open_table("connect4", "3x4", data=solved)
    plain, labelled = table.query_many(["121", "121 2"])
    assert (plain.label, labelled.label, labelled.moves) == (None, "2", plain.moves)
    for text in ("121 2", "1 2 1,2"):
        with pytest.raises(BadInput, match="position 2: '2' is not a move, but a score"):
            table.lookup(["1", text])
        with pytest.raises(BadInput, match="'2' is not a move, but a score"):
            table.query(text)
        with pytest.raises(BadInput, match="'2' is not a move, but a score"):
            gridsolve.solve("connect4", "3x4", start=text, data=solved)
    with pytest.raises(BadInput, match="count from 0"):
        table.lookup(["102"])


@pytest.fixture
def batch(tmp_path, solved):
    def run(command, text):
        (tmp_path / "batch").write_text(text)
        arguments = [*command.split(), "--batch", str(tmp_path / "batch"), "--data", str(solved)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout.splitlines()

    return run


def test_commands_repeat_labels(batch):
    (line,) = batch("query connect4 3x4", "moves,score\n121,2\n")
    assert line.startswith("line 2: 1 2 1: ")
    assert line.endswith(" Label: 2")
    for command, text in [
        ("prove straight 3", "a1-b1 first try"),
        ("prove wythoff", "3,5,first try"),
    ]:
        assert [json.loads(line)["label"] for line in batch(f"{command} --json", text)] == [
            "first try"
        ]


@pytest.mark.parametrize("command", ["query", "prove"])
def test_a_misread_batch_stops_with_no_answer_and_nothing_to_resume(cli, data, tmp_path, command):
    (tmp_path / "batch").write_text("# openings\na1-b1\nc1-d1\nc2-d2\n")
    done = cli(command, "straight", "4x3", "--batch", tmp_path / "batch", "--data", data, code=2)
    assert done.stdout == ""
    assert "line 3" in done.stderr
    assert "did you mean 3x4?" in done.stderr
    assert gridsolve.resume(data=data) == []
