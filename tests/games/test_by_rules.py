"""The games that ship written against `Rules`, held against published values."""

import csv
import functools
from random import Random

import numpy as np
import pyarrow.parquet as pq
import pytest

import gridsolve
from gridsolve.core.view import BLOCKED, FREE
from gridsolve.games.connect4 import ConnectFour
from gridsolve.games.registry import open_game
from tests.conftest import ROOT
from tests.support.published import rows_of


def excerpt(text):
    return list(csv.DictReader(text.split()))


@pytest.mark.slow
def test_published_domineering_outcomes(data):
    known = excerpt("rows,cols,outcome 1,1,2 1,4,H 2,2,1 2,5,V 3,4,H 4,4,1 4,5,V 5,5,2")
    for row in rows_of("domineering_outcomes.csv", known):
        grid = gridsolve.open_grid(
            "domineering", "{rows}x{cols}".format(**row), data=data, solve_tiny=False
        )
        wins = tuple(
            grid.assess(first=player, seconds=600).wins for player in ("vertical", "horizontal")
        )
        assert {(True, True): "1", (False, False): "2", (True, False): "V", (False, True): "H"}[
            wins
        ] == row["outcome"]


def test_domineering_has_the_digest_of_the_first_release_in_any_number_of_shards(tmp_path):
    for encoding in (1, 3):
        table = gridsolve.solve(
            "domineering", "4x5", encoding=encoding, data=tmp_path / str(encoding), export=False
        )
        assert table.digest == "8ed3f9eff1825fdc"


def test_published_domineering_diagrams(data):
    known = excerpt("size,board_top_row_first,to_move,wins 4x4,##..|....|....|..#.,vertical,0")
    rows = rows_of("domineering_diagrams.csv", known)
    grid = functools.cache(
        lambda size: gridsolve.open_grid("domineering", size, data=data, solve_tiny=False)
    )
    for row in rows[:1] + [
        row for number, row in enumerate(rows) if number % (10 if row["size"] == "7x7" else 5) == 1
    ]:
        answer = grid(row["size"]).assess(
            "{board_top_row_first} {to_move}".format(**row), seconds=600
        )
        assert (answer.wins, answer.method) == (row["wins"] == "1", "search"), row


@pytest.mark.parametrize("size", ["7x7", "6x9", pytest.param("9x10", marks=pytest.mark.slow)])
def test_a_diagram_on_a_large_board_is_worth_what_its_corner_is(size, solved):
    rows, cols = map(int, size.split("x"))
    diagram = "/".join(["....." + "X" * (cols - 5)] * 4 + ["#" * cols] * (rows - 4))
    answer = gridsolve.query("domineering", size, f"{diagram} Horizontal", seconds=600, data=solved)
    alone = gridsolve.query("domineering", "4x5", first="horizontal", data=solved)
    assert (answer.method, alone.method) == ("search", "table")
    assert [(move.wins, move.plies) for move in answer.moves] == [
        (move.wins, move.plies) for move in alone.moves
    ]
    assert len(answer.best_line) == answer.plies == alone.plies


def test_the_first_domino_says_who_began(solved):
    assert gridsolve.query("domineering", 4, "B1A1", data=solved).to_move == "vertical"
    assert gridsolve.query("domineering", 4, "a1-a2", data=solved).to_move == "horizontal"
    with pytest.raises(gridsolve.BadInput, match="move 2, a2-b2, covers a2"):
        gridsolve.query("domineering", 4, "a1-a2 a2-b2", data=solved)
    with pytest.raises(gridsolve.BadInput, match="move 1, a1-a2, lies the wrong way"):
        gridsolve.query("domineering", 4, "a1-a2", first="horizontal", data=solved)


def test_published_cram_values_to_25_cells(data):
    known = excerpt(
        "rows,cols,play,grundy 1,16,normal,5 3,6,normal,4 4,5,normal,2 1,11,misere,3 3,3,misere,1"
    )
    for row in rows_of("cram_grundy.csv", known):
        if int(row["rows"]) * int(row["cols"]) <= 25:
            size, misere = "{rows}x{cols}".format(**row), row["play"] == "misere"
            grid = gridsolve.open_grid(
                "cram", size, grundy=True, misere=misere, data=data, solve_tiny=False
            )
            answer = grid.assess(seconds=600)
            assert (answer.grundy, answer.wins) == (int(row["grundy"]), row["grundy"] != "0"), row


def test_cram_reads_diagrams_and_any_spelling_of_a_move(solved):
    answer = gridsolve.query("cram", "3x4", "x...|....|...# B2A2", grundy=True, data=solved)
    assert answer.position == "#.../..../...# a2-b2"
    assert (
        answer.grundy
        == gridsolve.query("cram", "3x4", "#.../##../...#", grundy=True, data=solved).grundy
    )
    for text, message in [
        ("d1-a2", "two neighbours"),
        ("a1-b1 a1-a2", "covers a1"),
        ("a1-a9", "from a1 to d3"),
    ]:
        with pytest.raises(gridsolve.BadInput, match=message):
            gridsolve.query("cram", "3x4", text, data=solved)


def test_published_connect_four_counts(data):
    """They count a position and its mirror image as two."""
    known = excerpt("width,height,positions 4,1,35 2,5,537 4,4,161029")
    sizes = {
        (int(row["height"]), int(row["width"])): int(row["positions"])
        for row in rows_of("connect4_positions.csv", known)
    }
    for (rows, cols), positions in sizes.items():
        if (rows, cols) in [(1, 4), (1, 11), (5, 2), (2, 5), (3, 5), (5, 3), (4, 4)]:
            gridsolve.solve("connect4", f"{rows}x{cols}", data=data, positions=10)
            states = pq.read_table(data / f"export/states/game=connect4/size={rows}x{cols}")[
                "state"
            ].to_numpy()
            columns = [states >> col * (rows + 1) & (2 << rows) - 1 for col in range(cols)]
            assert 2 * len(states) - np.equal(columns, columns[::-1]).all(axis=0).sum() == positions


def test_published_connect_four_results(data):
    known = excerpt("width,height,outcome,last_ply 4,4,draw,16 6,4,second,24")
    for row in rows_of("connect4_outcomes.csv", known):
        if int(row["width"]) * int(row["height"]) <= 24:
            grid = gridsolve.open_grid(
                "connect4", "{height}x{width}".format(**row), data=data, solve_tiny=False
            )
            answer = grid.assess(seconds=600)
            expected = (
                ("draw", None, None)
                if row["outcome"] == "draw"
                else ("loss", "yellow", int(row["last_ply"]))
            )
            assert (answer.result, answer.winner, answer.plies) == expected, row


def test_published_connect_four_endgames(data):
    known = excerpt(
        "moves,score 2252576253462244111563365343671351441,-1 7422341735647741166133573473242566,1"
    )
    grid = gridsolve.open_grid("connect4", "6x7", data=data)
    for row in rows_of("connect4_endgames.csv", known):
        answer = grid.query(row["moves"], seconds=600, best_line=False)
        spare_stones = (
            0 if answer.result == "draw" else 22 - (len(row["moves"]) + answer.plies + 1) // 2
        )
        assert (spare_stones if answer.wins else -spare_stones) == int(row["score"]), row


@pytest.mark.parametrize(("rows", "cols"), [(6, 7), (4, 9), (9, 10), (7, 4)])
def test_connect_four_ends_as_on_a_plain_board(rows, cols):
    game, random = ConnectFour(rows, cols), Random(rows)
    for _ in range(10):
        state, stones, won = game.roots()[0], {}, False
        while moves := list(game.moves(state)):
            assert not won
            name, state = random.choice(moves)
            col, player = int(name) - 1, "ry"[len(stones) % 2]
            stones[sum(other == col for _, other in stones), col] = player
            won = any(
                all(
                    stones.get((row + step * up, col + step * right)) == player for step in range(4)
                )
                for row, col in stones
                for up, right in [(0, 1), (1, 0), (1, 1), (1, -1)]
            )
        assert game.final_result(state) == -won and (won or len(stones) == rows * cols)
        assert game.cell_signs(state) == "".join(
            stones.get(divmod(cell, cols), ".") for cell in range(rows * cols)
        )


def test_connect_four_notation():
    rules = open_game("connect4", "6x7").rules
    assert (
        rules.parse("4453")
        == rules.parse("4 4, 53")
        == rules.parse(rules.format(rules.parse("4453")))
    )
    for text, message in [
        ("48", "from 1 to 7"),
        ("1111111", "move 7, 1, .* full"),
        ("12121212", "after the end"),
    ]:
        with pytest.raises(gridsolve.BadInput, match=message):
            rules.parse(text)


def test_scenes_show_who_placed_what():
    game = open_game("connect4", "2x3")
    scene = game.view.scene(game.rules.parse("22"))
    assert (scene.owners, scene.moves) == ((FREE, 0, FREE, FREE, 1, FREE), {"1": (0,), "3": (2,)})
    game = open_game("domineering", "2x3")
    scene = game.view.scene(game.rules.parse("#../... horizontal a1-b1"))
    assert (scene.owners, scene.links) == ((1, 1, FREE, BLOCKED, FREE, FREE), ((0, 1, 1),))
    assert scene.moves == {"c1-c2": (2, 5)}


def test_fibonacci_nim_follows_zeckendorf_up_to_400(solved):
    def smallest_term(pile):
        terms = [1, 2]
        while terms[-1] < pile:
            terms.append(terms[-1] + terms[-2])
        largest = max(term for term in terms if term <= pile)
        return largest if largest == pile else smallest_term(pile - largest)

    gridsolve.solve("fibonacci", 400, data=solved, export=False, ray=False)
    table = gridsolve.open_table("fibonacci", 400, data=solved)
    wins = table.lookup(
        [f"{pile},{limit}" for pile in range(1, 401) for limit in range(1, pile + 1)]
    ).wins
    assert np.array_equal(
        wins,
        np.concatenate([np.arange(1, pile + 1) >= smallest_term(pile) for pile in range(1, 401)]),
    )
    assert (table.query().position, table.query("10,99").position) == ("400,399", "10,10")


@pytest.mark.parametrize(
    ("game", "size"),
    [
        ("straight", "4x3"),
        ("articulated", "3x3"),
        ("wythoff", "9x14"),
        ("lady", "8"),
        ("domineering", "4x3"),
        ("fibonacci", "25"),
        ("cram", "3x4"),
        ("connect4", "3x4"),
        (ROOT / "examples" / "chomp.py", "3x4"),
        (ROOT / "examples" / "clobber.py", "3x4"),
    ],
)
def test_every_game_conforms(game, size):
    passed = gridsolve.check(game, size)
    assert passed.by_brute_force > 100 and passed.not_compiled is None
