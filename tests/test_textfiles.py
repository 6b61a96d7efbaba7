import io

import pytest

from gridsolve.core.textfiles import LONGEST_LINE, batch_lines, open_file
from gridsolve.errors import BadInput

BATCH = "# café\nb2–c2\n\nb2-c2 a3-a4  # a reply\n"


def lines(saved):
    return list(batch_lines(io.BufferedReader(io.BytesIO(saved))))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_and_line_ends(encoding, end):
    assert lines(BATCH.replace("\n", end).encode(encoding)) == [(2, "b2–c2"), (4, "b2-c2 a3-a4")]


@pytest.mark.parametrize("saved", ["3,5", " \t3,5\u00a0 ", '"3,5"', '"3,5",,', '"3,5";;', "3,5,,\n,,,\n", "3,5\n\x1a"])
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
