import itertools
import random
from decimal import Decimal, localcontext

import numpy as np
import pytest

import gridsolve
from gridsolve.games.wythoff import tiles
from gridsolve.games.wythoff.kernel import WythoffKernel
from tests.support.published import rows_of

# From the OEIS: A000201, A001950 and A004481.
LOWER = 1, 3, 4, 6, 8, 9, 11, 12, 14, 16, 17, 19, 21, 22, 24, 25
UPPER = 2, 5, 7, 10, 13, 15, 18, 20, 23, 26, 28, 31, 34, 36, 39, 41
GRUNDY = [
    [0, 1, 2, 3, 4, 5, 6, 7],
    [1, 2, 0, 4, 5, 3, 7, 8],
    [2, 0, 1, 5, 3, 4, 8, 6],
    [3, 4, 5, 6, 2, 0, 1, 9],
    [4, 5, 3, 2, 7, 6, 9, 0],
    [5, 3, 4, 0, 6, 8, 10, 1],
]


def brute_force(rows, cols):
    plies, grundy = np.zeros((2, rows, cols), int)
    for a, b in itertools.product(range(rows), range(cols)):
        children = [(x, b) for x in range(a)] + [(a, y) for y in range(b)]
        children += [(a - taken, b - taken) for taken in range(1, min(a, b) + 1)]
        replies = [plies[child] for child in children]
        lost = [reply for reply in replies if reply % 2 == 0]
        plies[a, b] = 1 + (min(lost) if lost else max(replies, default=-1))
        grundy[a, b] = min(set(range(len(children) + 1)) - {grundy[child] for child in children})
    return plies, grundy


@pytest.mark.parametrize(
    ("rows", "cols", "side"),
    [(1, 1, 1024), (1, 9, 1024), (16, 16, 1024), (23, 50, 7), (51, 22, 8), (70, 70, 16)],
)
def test_equal_to_brute_force_across_tiles(rows, cols, side, data, monkeypatch):
    monkeypatch.setattr(tiles, "SIDE", side)
    gridsolve.solve("wythoff", f"{rows}x{cols}", grundy=True, data=data, export=False)
    table = gridsolve.open_table("wythoff", f"{rows}x{cols}", data=data)
    values = table.lookup([f"{a},{b}" for a in range(rows) for b in range(cols)])
    plies, grundy = brute_force(rows, cols)
    assert values.plies.tolist() == plies.ravel().tolist()
    assert values.grundy.tolist() == grundy.ravel().tolist()
    assert values.wins.tolist() == (grundy.ravel() > 0).tolist()
    assert table.safe_pairs() == sorted(
        {tuple(sorted(cell)) for cell in np.argwhere(grundy == 0).tolist()}
    )
    assert gridsolve.verify("wythoff", f"{rows}x{cols}", data=data).states_checked == table.states


def test_published_grundy_values(solved):
    corner = [
        {"a": a, "b": b, "grundy": value}
        for a, row in enumerate(GRUNDY)
        for b, value in enumerate(row)
    ]
    rows = rows_of("wythoff_grundy.csv", corner)
    values = gridsolve.open_table("wythoff", 64, grundy=True, data=solved).lookup(
        [f"{r['a']},{r['b']}" for r in rows]
    )
    assert values.grundy.tolist() == [int(row["grundy"]) for row in rows]


def test_published_pairs(solved):
    first = [{"lower": lower, "upper": upper} for lower, upper in zip(LOWER, UPPER, strict=True)]
    pairs = sorted(
        {(int(row["lower"]), int(row["upper"])) for row in rows_of("wythoff_pairs.csv", first)}
    )
    assert (
        gridsolve.open_table("wythoff", 300, data=solved).safe_pairs()[1 : len(pairs) + 1] == pairs
    )


@pytest.mark.parametrize(
    "wrong", [slice(None), slice(200, 201)], ids=["all zero", "one more safe cell"]
)
def test_safe_pairs_are_read_from_the_table(data, monkeypatch, wrong):
    def spoilt(*arguments):
        solution = solve(*arguments)
        solution[0][0][wrong] = 0
        return solution

    solve = WythoffKernel.solve
    monkeypatch.setattr(WythoffKernel, "solve", spoilt)
    with pytest.raises(gridsolve.Damaged, match="safe squares"):
        gridsolve.open_table("wythoff", 30, data=data).safe_pairs()


def test_piles_need_no_size():
    answer = gridsolve.query("wythoff", "3,5")
    assert (answer.position, answer.wins, answer.plies, gridsolve.status()) == ("3,5", False, 4, [])


def test_the_safe_squares_of_a_chessboard(solved):
    table = gridsolve.open_table("lady", 8, data=solved)
    squares = [f"{col}{row}" for col in "abcdefgh" for row in range(1, 9)]
    safe = {
        square for square, wins in zip(squares, table.lookup(squares).wins, strict=True) if not wins
    }
    assert safe == {"h1", "g3", "f2", "e6", "c4", "d8", "a5"}
    opening = table.query()
    assert (len(opening.moves), [move.move for move in opening.moves if move.wins]) == (
        15,
        ["a5", "d8"],
    )
    assert table.digest == gridsolve.open_table("wythoff", 8, data=solved).digest
    assert table.board("e6").splitlines()[2] == " 6  · · · · Q · · ·"


@pytest.mark.parametrize("text", ["3,5", "3 5", "(3, 5)", " 3;5 "])
def test_piles_as_people_type_them(text, solved):
    answer = gridsolve.query("wythoff", 8, text, data=solved)
    assert (answer.position, answer.wins, answer.plies, answer.winner) == ("3,5", False, 4, None)
    assert len(answer.best_line) == 4


def test_the_golden_ratio_gives_the_winning_moves_of_the_table(solved):
    positions = [f"{a},{b}" for a in range(40) for b in range(40)]
    for answer in gridsolve.open_table("wythoff", 40, data=solved).query_many(positions):
        proof = gridsolve.prove_piles(answer.position)
        assert proof.wins == answer.wins
        assert {move.move for move in proof.moves} == {
            move.move for move in answer.moves if move.wins
        }


def test_piles_of_a_thousand_digits():
    k = random.Random(0).randrange(10**999, 10**1000)
    with localcontext(prec=2100):
        lower = int(k * (1 + Decimal(5).sqrt()) / 2)
    assert not gridsolve.prove_piles((lower, lower + k)).wins
    for piles in [(lower + 7, lower + k + 7), (lower, 3 * lower), (2 * lower, lower + k)]:
        assert f"{lower},{lower + k}" in [move.move for move in gridsolve.prove_piles(piles).moves]
    with pytest.raises(gridsolve.BadInput, match="4,000 digits"):
        gridsolve.prove_piles("1," + "9" * 4001)
