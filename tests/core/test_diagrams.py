from random import Random

import pytest

import gridsolve
from gridsolve.games.registry import open_game

RULES = open_game("articulated", "3x4").rules


@pytest.mark.parametrize(
    "typed",
    [
        ".s../.s../.ff# STEEPS Spent",
        ".S..|.S..|.FF# steeps spent",
        " .S.. / .S.. / .FF# / steeps, spent ",
        "·S··/·S··/·FF# steeps spent",
    ],
)
def test_spellings_of_one_diagram(typed):
    assert RULES.format(RULES.parse(typed)) == ".S../.S../.FF# steeps spent"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (".S../.S.. flats", "has 2 rows, and 3x4 has 3"),
        (".S../.S./.FF# flats", "Row 2 from the top.*has 3 signs"),
        (".S../.S../.FX# flats", "Row 3 from the top.*the sign 'X'"),
        (".S../.S../.FF#", "the player to move"),
        (".S../.S../.FF# slopes", "flats or steeps, not 'slopes'"),
        (".S../.S../.FF# flats c1-d1", "move 1, c1-d1, ends at d1, where there is no dot"),
        (".S../.S../.FF# flats b1-c1", "already drawn"),
    ],
)
def test_a_bad_diagram_names_the_cause(typed, cause):
    with pytest.raises(gridsolve.BadInput, match=cause):
        RULES.parse(typed)


def test_segments_of_a_diagram_count_in_the_margin_but_are_no_moves(solved):
    answer = gridsolve.query("straight", "2x4", "FFFF/###. flats", data=solved)
    assert (answer.margin, answer.wins, answer.moves) == (3, False, ())


@pytest.mark.parametrize(
    "typed",
    [
        ".S..\n.S..\n.FF#\nsteeps spent",
        "\r\n  .S..\r\n  .S..\r\n  .FF# steeps\r\n spent\r\n",
        ".S../\n.S../\n.FF# steeps spent",
        "3  . S . .\n2  . S . .\n1  . F F #\n   a b c d\nSteeps spent",
        ".S.. .S.. .FF# steeps spent",
    ],
)
def test_a_diagram_on_several_lines(typed):
    assert RULES.format(RULES.parse(typed)) == ".S../.S../.FF# steeps spent"


def test_moves_on_several_lines_are_no_diagram():
    assert RULES.format(RULES.parse("a1-b1\nd2-d3\n")) == "a1-b1 d2-d3"


def test_a_stray_sign_in_a_drawn_board_is_named():
    with pytest.raises(gridsolve.BadInput, match=r"Row 2 from the top.*the sign 'Z'"):
        RULES.parse(".S..\n.Z..\n.FF# flats")


@pytest.mark.parametrize(
    "grid", ["connect4 6x7", "connect4 4x10", "connect4 1x5", "connect4 4x1", "cram 3x4"]
)
def test_the_drawn_board_of_any_position_reads_back(grid):
    game, random = open_game(*grid.split()), Random(0)
    for _ in range(15):
        for position in game.rules.playout(random):
            read = game.rules.parse(game.view.draw(position))
            assert read.state == position.state
            assert game.rules.parse(game.rules.format(read)).state == position.state


@pytest.mark.parametrize(
    "typed",
    [
        "..../.Y../RRY.",
        "..../.o../xxo. red",
        "bbbb/bobb/xxob",
        "0000/0200/1120",
        "----\n-Y--\nRRY-",
        "| . . . . |\n| . O . . |\n| X X O . |\n+---------+\n  1 2 3 4\nRed to move.",
        "⚪⚪⚪⚪\n⚪🟡⚪⚪\n🔴🔴🟡⚪",
        "..../..../R... 3 2 2",
    ],
)
def test_spellings_of_a_connect_four_board(typed):
    rules = open_game("connect4", "3x4").rules
    assert rules.parse(typed).state == rules.parse("1322").state


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("..../..../.Y../R...", "column 2 has a free cell under it"),
        ("..../..../..../RR..", "Red has 2 stones and Yellow 0"),
        ("..../..../..../O...", "Red has 0 stones and Yellow 1"),
        ("..../..../..../RO..", "signs do not go together"),
        ("..../..../..../R... red", "Yellow who is to move"),
        ("R.../RY../RY../RYY.", "Red has four in a line"),
        ("..../R..Y/YYRY/RRRR", "Red has 6 stones and Yellow 4"),
        ("...Y/R..Y/YYRY/RRRR", "Red had four in a line before the last stone"),
    ],
)
def test_a_connect_four_board_that_cannot_be(typed, cause):
    with pytest.raises(gridsolve.BadInput, match=cause):
        open_game("connect4", "4x4").rules.parse(typed)


def test_a_connect_four_board_is_answered_as_its_moves_are(solved):
    table = gridsolve.open_table("connect4", "3x4", data=solved)
    assert table.query("..../.Y../RRY.").moves == table.query("1322").moves
