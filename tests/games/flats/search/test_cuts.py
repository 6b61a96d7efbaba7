"""Cuts against search, and their pieces against the grid that they claim to fill."""

import itertools
import random

import pytest

import gridsolve
from gridsolve.core.size import Size, parse_size
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import STRAIGHT
from gridsolve.games.flats.search import prover
from gridsolve.games.flats.search.claims import CutRules
from gridsolve.games.flats.search.cuts import Cutter, best_sum
from gridsolve.games.flats.search.grid_game import node_of
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.pieces import PieceSearch
from gridsolve.games.flats.search.searcher import GridSearcher
from tests.support.interrupting import stop_proof

MB = 1 << 20


def bound_of(pieces, size):
    """Check that the pieces fill the grid, and that the cutter moves first in one at most."""
    wide = size.cols >= size.rows
    shapes = [parse_size(piece.size)[:: 1 if wide else -1] for piece in pieces]
    assert {side for side, _ in shapes} == {min(size)}
    assert sum(
        length * piece.copies for (_, length), piece in zip(shapes, pieces, strict=True)
    ) == max(size)
    assert (
        sum(piece.copies for piece in pieces if piece.first == ("flats" if wide else "steeps"))
        == wide
    )
    return sum(piece.copies * (piece.at_least if wide else piece.at_most) for piece in pieces)


@pytest.mark.parametrize("side", range(1, 6))
@pytest.mark.parametrize("wide", [True, False], ids=["wide", "tall"])
def test_any_length_is_settled(side, wide):
    lengths = [*range(128 // side + 1, 128 // side + 13), 999_983, 1_000_000]
    sizes = [Size(side, length) if wide else Size(length, side) for length in lengths]
    cutter, ask = Cutter(CutRules(STRAIGHT, side, wide)), PieceSearch(8 * MB).ask
    for size in sizes:
        assert (bound_of(cutter.settle(max(size), ask).pieces, size) > 0) == wide


def test_cuts_agree_with_search():
    settled = 0
    for side, wide in itertools.product(range(1, 6), [True, False]):
        cutter, ask = Cutter(CutRules(STRAIGHT, side, wide)), PieceSearch(MB).ask
        for length in range(side + 1, 40 // side + 1):
            size = Size(side, length) if wide else Size(length, side)
            if cut := cutter.settle(length, ask):
                searcher, bound = GridSearcher(size, False, MB), bound_of(cut.pieces, size)
                assert searcher.at_least(Node(0, 0, False, 0), bound + (not wide)) == wide, size
                if wide:
                    assert searcher.at_least(
                        node_of(Board.empty(size, STRAIGHT).play(cut.move)), 1
                    ), size
                settled += 1
    assert settled > 100


def test_the_best_sum_is_that_of_plain_counting():
    chance = random.Random(1)
    for _ in range(60):
        margins = {
            length: chance.randint(-3, 3)
            for length in chance.sample(range(1, 8), chance.randint(1, 4))
        }
        starts = {length: chance.randint(-3, 3) for length in chance.sample(range(12), 3)}
        plain = {}
        for filled in range(90):
            sums = [
                plain[filled - piece] + margin
                for piece, margin in margins.items()
                if filled - piece in plain
            ]
            if filled in starts:
                sums.append(starts[filled])
            if sums:
                plain[filled] = max(sums)
        for length in chance.sample(range(1, 90), 10):
            assert best_sum(margins, length, starts)[0] == plain.get(length, float("-inf"))


def test_prove_and_query_name_the_pieces(data):
    proof = gridsolve.prove("straight", "3x1000000", data=data)
    assert (proof.method, proof.winner, bound_of(proof.pieces, Size(3, 10**6)) > 0) == (
        "cuts",
        "flats",
        True,
    )
    again = gridsolve.prove("straight", "3x1000000", data=data)
    assert (again.nodes, again.pieces, again.move) == (0, proof.pieces, proof.move)
    assert gridsolve.query("straight", "3x1000000", search=False, data=data).pieces == proof.pieces
    answer = gridsolve.query("straight", "1000000x2", data=data)
    assert (answer.method, answer.winner, answer.margin, answer.moves) == (
        "cuts",
        "steeps",
        None,
        (),
    )
    assert [
        (one.size, one.method) for one in gridsolve.outcomes("straight", data=data, published=False)
    ] == [("3x1000000", "cuts")]


@pytest.mark.parametrize("size", ["5x1001", "1001x5"])
def test_large_pieces_are_kept_proofs_of_their_own_grids(size, data, tmp_path, monkeypatch):
    monkeypatch.setattr(prover, "QUICK_DOTS", 0)
    whole = gridsolve.prove("straight", size, workers=1, data=tmp_path / "whole")
    stop_proof("straight", size, nodes=whole.nodes // 2, data=data)
    stopped = [one.size for one in gridsolve.status(data=data) if one.state == "interrupted"]
    assert stopped == [size]
    (resumed,) = gridsolve.resume(data=data)
    assert (resumed.pieces, resumed.move) == (whole.pieces, whole.move)
    assert resumed.nodes < whole.nodes

    gridsolve.remove("straight", size, data=data)
    again = gridsolve.prove("straight", size, data=data)
    assert (again.pieces, again.nodes) == (whole.pieces, 0)


@pytest.mark.parametrize(
    ("game", "size", "options", "cause"),
    [
        ("straight", "3x1000", {"margin": True}, "winner alone"),
        ("straight", "3x1000", {"position": "a1-b1"}, "empty grid"),
        ("straight", "8x1000", {}, "one side is at most 7"),
        ("articulated", "4x1000", {}, "the shorter side is 3"),
        ("articulated", "3x1000", {"position": "a1-b1"}, "prove articulated 3x1000"),
        ("diagonal", "3x1000", {}, "up to 64\\."),
    ],
)
def test_what_cuts_cannot_give_is_refused(game, size, options, cause, data):
    with pytest.raises(gridsolve.BadInput, match=cause):
        gridsolve.prove(game, size, data=data, **options)


def test_a_long_grid_has_no_table_and_no_picture(data, tmp_path):
    oracle = gridsolve.open_grid("straight", "2x1000000", data=data)
    with pytest.raises(gridsolve.NotSolved, match="prove straight 2x1000000"):
        oracle.query(search=False)
    for refused in (
        lambda: gridsolve.plan("straight", "2x1000000"),
        lambda: gridsolve.solve("straight", "2x1000000", depth=2, data=data),
        lambda: gridsolve.verify("straight", "2x1000000", data=data),
        lambda: oracle.plot(oracle.query(), tmp_path / "picture.svg"),
    ):
        with pytest.raises(gridsolve.BadInput, match="only the winner"):
            refused()


@pytest.mark.slow
def test_a_small_piece_is_tried_though_the_network_underrates_it(data):
    pieces = gridsolve.prove("straight", "7x103", data=data).pieces
    assert {piece.size for piece in pieces} <= {"7x7", "7x8", "7x9"}
