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
