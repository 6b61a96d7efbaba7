"""Cuts of Articulated against search, and the argument for the compensation played out."""

import itertools
import random
from unittest import mock

import pytest

import gridsolve
from gridsolve.core.size import Size, parse_size
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import ARTICULATED
from gridsolve.games.flats.search.claims import CutRules
from gridsolve.games.flats.search.cuts import Cutter
from gridsolve.games.flats.search.grid_game import GridGame, node_of
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.pieces import PieceSearch

MB = 1 << 20


def bound_of(pieces, size):
    """Check that the pieces fill the grid, with one at each end, and return their bound."""
    wide = size.cols >= size.rows
    added = [piece.position.split()[0].count("S" if wide else "F") // min(size) for piece in pieces]
    assert added == [1, *[2] * (len(pieces) - 2), 1]
    assert pieces[0].copies == pieces[-1].copies == 1
    free_dots = sum(piece.copies * piece.position.count(".") for piece in pieces)
    assert free_dots == size.cells
    assert [piece.first for piece in pieces[1:]] == ["steeps" if wide else "flats"] * len(added[1:])
    return sum(piece.total for piece in pieces)


@pytest.mark.parametrize("side", [2, 3])
@pytest.mark.parametrize("wide", [True, False], ids=["wide", "tall"])
def test_any_sum_of_pieces_bounds_the_searched_margin_without_the_compensation(side, wide):
    """With no winning margin asked for, every grid gets a cut, however short it is."""
    rules, ask = CutRules(ARTICULATED, side, wide), PieceSearch(MB).ask
    settled = 0
    for length, asked in itertools.product(range(4, 12), range(-12, 6, 2)):
        size = Size(side, length) if wide else Size(length, side)
        with (
            mock.patch.object(CutRules, "winning_margin", asked),
            mock.patch.object(CutRules, "cost_of_compensation", 0),
        ):
            cut = Cutter(rules).settle(length, ask, most_dots=8 * side)
        if cut:
            bound = bound_of(cut.pieces, size)
            reaches = ask(GridGame(size, True), Node(0, 0, False, 0), bound if wide else bound + 1)
            assert reaches == wide, size
            if wide:
                after = node_of(Board.empty(size, ARTICULATED).play(cut.move))
                assert ask(GridGame(size, True), after._replace(compensation=False), bound), size
            settled += 1
    assert settled > 15


@pytest.mark.parametrize(("size", "winner"), [("3x300", "flats"), ("30x3", "steeps")])
def test_each_piece_can_be_proved_from_its_diagram(size, winner, data):
    proof = gridsolve.prove("articulated", size, data=data)
    assert (proof.method, proof.winner) == ("cuts", winner)
    assert (bound_of(proof.pieces, parse_size(size)) > 0) == (winner == "flats")
    for piece in proof.pieces:
        alone = gridsolve.prove("articulated", piece.size, piece.position, margin=True, data=data)
        assert alone.to_move == piece.first
        if winner == "flats":
            assert alone.margin >= piece.at_least
        else:
            assert alone.margin <= piece.at_most


def test_a_million_columns_of_three_rows(data):
    proof = gridsolve.prove("articulated", "3x1000000", data=data)
    assert (proof.winner, bound_of(proof.pieces, Size(3, 10**6)) > 0) == ("flats", True)
    assert proof.pieces[0].correction == -30
    assert gridsolve.query("articulated", "3x1000000", search=False, data=data).winner == "flats"


class TwoGames:
    """The real game and the imagined one of docs/internals/cuts.md, after the compensation.

    A board maps each owned dot, as (row, column), to "F" or "S". Every move is checked.
    """

    def __init__(self, rows, cols, chance):
        self.dots = set(itertools.product(range(rows), range(cols)))
        self.cols, self.chance = cols, chance
        self.real, self.imagined = {}, {}

    def moves(self, board, player):
        free = self.dots - board.keys()
        along = (0, 1) if player == "F" else (1, 0)
        pairs = [{(r, c), (r + along[0], c + along[1])} for r, c in sorted(free)]
        singles = [
            {(r, c)}
            for r, c in sorted(free)
            if player in map(board.get, [(r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)])
        ]
        return [pair for pair in pairs if pair <= free] + singles

    def take(self, board, player, dots):
        """Take those of the dots that the player lacks, which must be one legal move or none."""
        if lacking := {dot for dot in dots if board.get(dot) != player}:
            assert lacking in self.moves(board, player)
            board.update(dict.fromkeys(lacking, player))

    def any_move(self, board, player, near=None):
        moves = self.moves(board, player)
        if near is not None and self.chance.random() < 0.8:
            moves = [move for move in moves if abs(min(move)[1] - near) <= 3] or moves
        return self.chance.choice(moves) if moves else set()

    def play(self):
        """Return whether the compensation could be used."""
        for turn in range(2 * self.chance.randrange(len(self.dots) // 4) + 1):
            self.take(self.real, "FS"[turn % 2], self.any_move(self.real, "FS"[turn % 2]))
        strays = [move for move in self.moves(self.real, "F") if len(move) == 2]
        if not strays:
            return False
        self.imagined = dict(self.real)
        stray = self.chance.choice(strays)
        self.middle = next(col for _, col in sorted(stray) if col not in (2, self.cols - 3))
        self.real.update(dict.fromkeys(stray, "S"))
        self.answer(stray)
        while len(self.real) < len(self.dots):
            move = self.any_move(self.real, "S", self.middle)
            self.take(self.real, "S", move)
            self.answer(move)
            if not move:  # Flats goes on alone.
                self.take(self.real, "F", self.any_move(self.real, "F"))
        return True

    def is_outside(self, dot):
        return abs(dot[1] - self.middle) > 1

    def behind(self, dot):
        return dot[0], dot[1] + (1 if dot[1] > self.middle else -1)

    def is_sealed(self, guard):
        dot = self.behind(guard)
        return dot not in self.dots or self.real.get(dot) == "F" or self.imagined.get(dot) == "S"

    def answer(self, move):
        guards = [d for d in move if abs(d[1] - self.middle) == 1 and d not in self.imagined]
        if any(map(self.is_outside, move)) or len(guards) == 2:
            self.take(self.imagined, "S", move)
        elif guards and not self.is_sealed(guards[0]):
            behind = self.behind(guards[0])
            if self.imagined.get(self.behind(behind)) != "S":
                self.take(self.real, "F", {behind, self.behind(behind)})
                return self.check()
            self.take(self.imagined, "S", {behind})

        planned = self.any_move(self.imagined, "F", self.middle)
        self.take(self.imagined, "F", planned)
        guards = [dot for dot in planned if abs(dot[1] - self.middle) == 1]
        if not guards:
            self.take(self.real, "F", filter(self.is_outside, planned))
        elif any(map(self.is_outside, planned)) and not self.is_sealed(guards[0]):
            self.take(self.real, "F", planned)
        elif self.real.get(guards[0]) != "F" and not self.is_sealed(guards[0]):
            self.take(self.real, "F", {guards[0], self.behind(guards[0])})
        return self.check()

    def check(self):
        for dot in self.dots:
            real, imagined = self.real.get(dot), self.imagined.get(dot)
            is_disputed = (imagined == "F" and real != "F") or (real == "S" and imagined != "S")
            if is_disputed and dot[1] != self.middle:
                assert not self.is_outside(dot)
                assert self.is_sealed(dot)


def test_the_compensation_changes_no_dot_outside_three_columns():
    chance = random.Random(3)
    played = sum(
        TwoGames(chance.randint(1, 3), chance.randint(7, 10), chance).play() for _ in range(1500)
    )
    assert played > 1000


def test_every_length_of_three_columns_is_settled():
    """Fourteen lengths in a row are enough, since a further inner piece of 14 adds to the sum."""
    cutter, ask = Cutter(CutRules(ARTICULATED, 3, False)), PieceSearch(8 * MB).ask
    assert all(cutter.settle(length, ask) for length in range(22, 36))


@pytest.mark.slow
def test_every_length_of_three_rows_from_100_up_is_settled():
    cutter, ask = Cutter(CutRules(ARTICULATED, 3, True)), PieceSearch(256 * MB).ask
    assert all(cutter.settle(length, ask) for length in range(113, 99, -1))
