from pathlib import Path

import numpy as np
import pytest

import gridsolve
from gridsolve.games import domineering
from tests.conftest import ROOT
from tests.games.published import rows_of

CHOMP = ROOT / "examples" / "chomp.py"


def outcome_class(size, data):
    gridsolve.solve("domineering", size, data=data, export=False, ray=False)
    first = [
        gridsolve.query("domineering", size, first=player, data=data).wins for player in ("vertical", "horizontal")
    ]
    return {(True, True): "1", (False, False): "2", (True, False): "V", (False, True): "H"}[tuple(first)]


def test_published_domineering_outcomes(solved):
    published = {f"{row['rows']}x{row['cols']}": row["outcome"] for row in rows_of("domineering_outcomes.csv")}
    assert {size: outcome_class(size, solved) for size in published} == published


def test_domineering_turned_over_swaps_the_players(solved):
    assert [outcome_class(size, solved) for size in ("1x1", "2x2", "1x4", "4x1", "3x4", "4x3")] == list("21HVHV")


def test_the_first_domino_says_who_began(solved):
    assert gridsolve.query("domineering", 4, "B1A1", data=solved).to_move == "vertical"
    assert gridsolve.query("domineering", 4, "a1-a2", data=solved).to_move == "horizontal"
    with pytest.raises(gridsolve.BadInput, match="move 2, a2-b2, covers a2"):
        gridsolve.query("domineering", 4, "a1-a2 a2-b2", data=solved)
    with pytest.raises(gridsolve.BadInput, match="move 1, a1-a2, lies the wrong way"):
        gridsolve.query("domineering", 4, "a1-a2", first="horizontal", data=solved)


def test_sharding_a_depth_changes_no_value(tmp_path):
    source = Path(domineering.__file__).read_text()
    (tmp_path / "split.py").write_text(source.replace("rows * cols - 30", "3"))
    whole, split = (
        gridsolve.solve(game, "4x5", data=tmp_path, export=False) for game in ("domineering", tmp_path / "split.py")
    )
    assert split.digest == whole.digest


def test_fibonacci_nim_follows_zeckendorf_up_to_1000(solved):
    def smallest_term(pile):
        terms = [1, 2]
        while terms[-1] < pile:
            terms.append(terms[-1] + terms[-2])
        largest = max(term for term in terms if term <= pile)
        return largest if largest == pile else smallest_term(pile - largest)

    gridsolve.solve("fibonacci", 1000, data=solved, export=False, ray=False)
    table = gridsolve.open_table("fibonacci", 1000, data=solved)
    wins = table.lookup([f"{pile},{limit}" for pile in range(1, 1001) for limit in range(1, pile + 1)]).wins
    assert np.array_equal(
        wins, np.concatenate([np.arange(1, pile + 1) >= smallest_term(pile) for pile in range(1, 1001)])
    )
    assert (table.query().position, table.query("10,99").position) == ("1000,999", "10,10")


@pytest.mark.parametrize(
    ("game", "size"),
    [
        ("straight", "4x3"),
        ("articulated", "3x3"),
        ("wythoff", "9x14"),
        ("lady", "8"),
        ("domineering", "4x3"),
        ("fibonacci", "25"),
        (CHOMP, "3x4"),
    ],
)
def test_every_game_conforms(game, size):
    assert gridsolve.check(game, size).by_brute_force > 100


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return len(self.squares) - state.bit_count()", "return 0", "must increase `depth`"),
        ("return [(1 << len(self.squares)) - 1]", "return [1 // 0]", "line 15: ZeroDivisionError"),
        ("def depth(", "def depth((", r"line \d+: SyntaxError"),
        ("(gridsolve.Rules)", "", "one subclass of gridsolve.Rules"),
        ("{row + 1}", "", "same name|not read back"),
        ("    def roots", "    def canonical(self, state):\n        return state & ~4\n\n    def roots", "canonical"),
        (
            "    def roots",
            "    def expand(self, states):\n        return states[:0], states[:0]\n\n    def roots",
            "`expand` disagrees",
        ),
    ],
)
def test_a_mistake_in_a_game_file_is_named(old, new, message, tmp_path):
    (tmp_path / "mine.py").write_text(CHOMP.read_text().replace(old, new))
    with pytest.raises(gridsolve.BadInput, match=message):
        gridsolve.check(tmp_path / "mine.py", "3x3")


def test_an_edited_game_is_not_already_solved(tmp_path, data):
    file = tmp_path / "my chomp.py"
    file.write_text(CHOMP.read_text())
    first = gridsolve.solve(file, "2x3", data=data)
    assert (first.game, first.winning_moves, first.already_solved) == ("my_chomp", ("c2",), False)
    assert gridsolve.solve(file, "2x3", data=data).already_solved
    file.write_text(CHOMP.read_text().replace("if bit and state", "if state"))
    assert gridsolve.solve(file, "2x3", data=data).plies == 1
    assert len(gridsolve.remove(file, "2x3", data=data)) == 2
