import io

import pytest

from gridsolve.core.size import Size
from gridsolve.core.textfiles import LONGEST_LINE, batch_lines, open_file
from gridsolve.errors import BadInput
from gridsolve.games.registry import open_game

BATCH = "# café\nb2–c2\n\nb2-c2 a3-a4  # a reply\n"


def lines(saved, size=None):
    return list(batch_lines(io.BufferedReader(io.BytesIO(saved)), size=size))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_ends(encoding, end):
    assert lines(BATCH.replace("\n", end).encode(encoding)) == [(2, "b2–c2"), (4, "b2-c2 a3-a4")]


@pytest.mark.parametrize(
    "saved", ["3,5", " \t3,5\u00a0 ", '"3,5"', '"3,5",,', '"3,5";;', "3,5,,\n,,,\n", "3,5\n\x1a"]
)
def test_what_spreadsheets_and_editors_add_is_dropped(saved):
    assert lines(saved.encode()) == [(1, "3,5")]


def test_excels_separator_line_is_skipped():
    assert lines(b"sep=;\r\n3;5\r\n") == [(2, "3;5")]


@pytest.mark.parametrize("line", ["#DIV/0!,5", "#N/A", "b2-c2,#REF!"])
def test_a_failed_cell_is_not_taken_for_a_comment(line):
    assert lines(line.encode()) == [(1, line)]


def test_a_long_line_is_cut_but_stays_too_long_and_the_next_keeps_its_number():
    (_, long), after = lines(b"x" * 5 * LONGEST_LINE + b"\n#" + b"x" * 5 * LONGEST_LINE + b"\n3,5")
    assert (len(long), after) == (LONGEST_LINE + 1, (3, "3,5"))


def test_a_workbook_is_named():
    with pytest.raises(BadInput, match="workbook"):
        lines(b"PK\x03\x04\x14\x00")


def test_a_file_that_cannot_be_read(tmp_path):
    with pytest.raises(BadInput, match="No such file"):
        open_file(tmp_path / "absent")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_dash_may_come_late_in_a_file(tmp_path, encoding):
    (tmp_path / "batch").write_text("\n" * 500_000 + "b2–c2\n", encoding)
    with open_file(tmp_path / "batch") as file:
        assert list(batch_lines(file)) == [(500_001, "b2–c2")]


@pytest.mark.parametrize(
    ("size", "line", "position"),
    [
        (Size(2, 3), "#../..# flats", "#../..# flats"),
        (Size(2, 3), "#.. / ..# flats # a note", "#.. / ..# flats"),
        (Size(2, 3), '"#../..# flats",,', "#../..# flats"),
        (Size(2, 3), "..#/#.. steeps #1", "..#/#.. steeps"),
        (Size(2, 3), "..#./#... steeps", "..#./#... steeps"),  # the game names the wrong size
        (Size(2, 3), "#.../..# flats", None),
        (Size(2, 3), "# #../..# flats", None),
        (Size(2, 3), "# yes/no", None),
        (Size(2, 3), "b2-c2#and/or", "b2-c2"),
        (Size(1, 4), "#..# flats", "#..# flats"),
        (Size(1, 4), "#one", None),
        (Size(1, 1), "# a note", None),
        (None, "#../..# flats", None),
    ],
)
def test_a_hole_in_a_diagram_starts_no_comment(size, line, position):
    assert lines(line.encode(), size) == ([(1, position)] if position else [])


def test_a_batch_of_diagrams_and_one_of_comments(cli, data):
    query = "query", "straight", "2x3", "--batch", "-", "--json", "--data", data
    (answer,) = cli(*query, input="# holes\n#../..# flats # two of them\n").objects
    assert (answer["line"], len(answer["moves"])) == (2, 2)
    assert "has no position" in cli(*query, input="# one\n\n# two\n", code=2).stderr


@pytest.mark.parametrize(
    ("saved", "positions"),
    [
        (
            "# a note\n#..\n..#\nvertical 1\n\n###\n#.. horizontal\n",
            [(2, "#../..# vertical 1"), (6, "###/#.. horizontal")],
        ),
        ("#..\n..#\n...\n#.#\na1-a2\n", [(1, "#../..#"), (3, ".../#.#"), (5, "a1-a2")]),
        (" 2  █ · ·\n 1  · · █\n    a b c\nVertical\n", [(1, "#../..# Vertical")]),
        ("#,.,.\n.,.,#\n", [(1, "#../..#")]),
        ("#..  # top\n..#  # bottom\n", [(1, "#../..#")]),
        ("###\n# x\n# ...\n### Openings\na1-a2\n", [(5, "a1-a2")]),
        ("#..\n..#\n#..\n", [(1, "/#../..#/#..")]),  # The game refuses these three rows.
        ("#..\n\n..#\n", [(1, "/#.."), (3, "/..#")]),
    ],
)
def test_a_board_on_several_lines_is_one_position(saved, positions):
    drawings = open_game("domineering", "2x3").rules.drawings
    assert (
        list(
            batch_lines(io.BufferedReader(io.BytesIO(saved.encode())), "", drawings.size, drawings)
        )
        == positions
    )


def test_moves_with_a_sign_for_a_label_are_no_row():
    drawings = open_game("connect4", "6x7").rules.drawings
    found = batch_lines(
        io.BufferedReader(io.BytesIO(b"4453 R\n44 -\n")), "", drawings.size, drawings
    )
    assert list(found) == [(1, "4453 R"), (2, "44 -")]


def test_a_header_is_skipped_if_the_positions_come_first():
    assert lines(b'# a set\n"Moves","score"\n"4,4",1\n,1\n') == [(3, "4,4\t1"), (4, ",1")]
    with pytest.raises(BadInput, match="line 1: the column 'moves' must come first"):
        lines(b"id,moves,score\n12,44,1\n")
