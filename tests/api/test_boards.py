"""Boards, the evaluation of agents, and training data."""

import pickle
import random
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import gridsolve
from gridsolve import BadInput
from gridsolve.games.names import NAMES
from gridsolve.games.registry import open_game
from tests.conftest import ROOT

EXAMPLES = ROOT / "examples"


def size_of(game):
    return {"fibonacci": "12", "quixo": "4x4", "dobutsu": "4x3"}.get(game, "4x5")


@pytest.mark.parametrize("game", NAMES)
def test_boards_agree_with_the_literal_rules(game):
    chance, rules = random.Random(1), open_game(game, size_of(game)).rules
    start, by_planes = gridsolve.board(game, size_of(game)), {}
    for _ in range(8):
        board, position = start, rules.parse("")
        while moves := dict(rules.moves(position)):
            assert board.legal_moves == tuple(moves)
            assert (board.to_move, board.is_over) == (rules.to_move(position), False)
            assert {*np.array(board.actions)[board.legal_mask()]} == {*moves}
            assert board.planes().shape == start.planes().shape
            assert by_planes.setdefault(board.planes().tobytes(), board) == board
            assert board == gridsolve.board(game, size_of(game), board.position)
            name = chance.choice([*moves])
            assert board.play(board.actions.index(name)) == board.play(name)
            board, position = board.play(name), moves[name]
        ending = rules.kind.verdict(rules.mover(position), rules.final_value(position))
        assert (board.is_over, board.verdict, board.winner) == (True, ending, ending.winner)
    assert pickle.loads(pickle.dumps(board)) == board


def test_a_board_is_a_value():
    start = gridsolve.board("articulated", "4x4")
    one = start.play("a1-b1").play("d3-d4").play("a2-b2")
    other = start.play("B2-A2").play("d3-d4").play("a1-b1")
    assert len({one, other, start}) == 2
    assert start != gridsolve.board("articulated", "4x4", params={"compensation": False})
    assert start != gridsolve.board("articulated", "4x4", misere=True)
    with pytest.raises(AttributeError):
        start.legal_moves = ()


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("a1-a2", "touches none of Flats's dots"),
        ("a1-b1 d3-d4", "not a legal move"),
        ("", "not a legal move"),
        (-1, "an index in `actions`"),
        (None, "an index in `actions`"),
    ],
)
def test_an_illegal_move_is_refused(move, cause):
    with pytest.raises(BadInput, match=cause):
        gridsolve.board("articulated", "4x4").play(move)


def test_the_planes_of_a_known_position():
    planes = gridsolve.board("articulated", "2x3", "a1-b1 c1-c2").planes()
    assert planes[0].tolist() == [[1, 1, 0], [0, 0, 0]]  # Flats's dots
    assert planes[1].tolist() == [[1, 0, 0], [0, 0, 0]]  # and flats
    assert planes[6].tolist() == [[0, 0, 1], [0, 0, 0]]  # Steeps's steeps
    assert [planes[index].all() for index in (3, 7, 8, 9)] == [True, False, False, True]
    assert gridsolve.board("lady", "2x3", "a2").planes().tolist() == [[[0, 0, 0], [1, 0, 0]]]


def test_a_notebook_gets_a_picture_or_text():
    for board in gridsolve.board("straight", 3, "a1-b1"), gridsolve.board("cram", 3, "a1-b1"):
        assert len(ElementTree.fromstring(board._repr_svg_()).findall("{*}path")) == 1
    assert gridsolve.board("wythoff", 8)._repr_svg_() is None


def test_a_board_loads_no_compiler():
    program = "import sys, gridsolve; gridsolve.board('articulated', 8).play(0).planes()"
    subprocess.run(
        [sys.executable, "-c", f"{program}; assert 'numba' not in sys.modules"], check=True
    )


def test_the_actions_of_a_small_game_are_found_by_playing_it():
    board = gridsolve.board(EXAMPLES / "chomp.py", "2x3")
    assert {*board.legal_moves} <= {*board.actions}
    assert board.legal_mask().sum() == len(board.legal_moves)


def test_whatever_takes_a_position_takes_a_board(data):
    board = gridsolve.board("domineering", "2x4", first="horizontal")
    usual = gridsolve.query("domineering", "2x4", first="horizontal", data=data)
    oracle = gridsolve.open_grid("domineering", "2x4", data=data)
    table = gridsolve.open_table("domineering", "2x4", data=data)
    assert gridsolve.query(board, data=data) == oracle.query(board) == table.query(board) == usual
    for found in (oracle.assess(board), gridsolve.prove(board, data=data)):
        assert (found.to_move, found.winner) == ("horizontal", usual.winner)

    with pytest.raises(BadInput, match="of domineering 2x4 misère, not of domineering 2x4"):
        oracle.query(gridsolve.board("domineering", "2x4", misere=True))
    with pytest.raises(BadInput, match="give none beside it"):
        gridsolve.query(board, "2x4")
    with pytest.raises(BadInput, match="or else a board"):
        gridsolve.query("domineering")


def test_a_board_of_a_file_that_has_changed_is_refused(tmp_path, data):
    file = tmp_path / "chomp.py"
    file.write_text((EXAMPLES / "chomp.py").read_text())
    board = gridsolve.board(file, "2x3")
    file.write_text(file.read_text() + "\n# edited\n")
    for ask in (gridsolve.query, gridsolve.prove):
        with pytest.raises(BadInput, match="another version"):
            ask(board, data=data)


@pytest.mark.parametrize(
    ("game", "size", "wins", "draws"),
    [
        ("straight", "3x4", 3, 0),
        ("cram", "3x4", 3, 0),
        ("connect4", "3x4", 0, 6),
        ("slopes", 2, 2, 0),
    ],
)
def test_perfect_play_scores_perfectly(game, size, wins, draws, data):
    oracle = gridsolve.open_grid(game, size, data=data)
    score = gridsolve.evaluate(lambda b: oracle.query(b).best_move, game, size, games=6, data=data)
    assert (score.best_moves, score.wins_thrown) == (score.moves, 0)
    assert (score.wins, score.draws, score.losses) == (wins, draws, 6 - wins - draws)


def test_the_worst_moves_throw_a_win_once(data):
    oracle = gridsolve.open_grid("wythoff", "8x7", data=data)
    score = gridsolve.evaluate(
        lambda board: oracle.query(board).moves[-1].move, "wythoff", "8x7", games=4, data=data
    )
    assert (score.wins_thrown, score.wins, score.losses) == (2, 0, 4)
    assert score.best_moves < score.moves


@pytest.mark.parametrize(
    ("game", "size"),
    [("articulated", "3x3"), ("domineering", "3x3"), (EXAMPLES / "chomp.py", "2x4")],
)
def test_training_data_agrees_with_queries(game, size, data):
    gridsolve.solve(game, size, positions=60, data=data)
    loaded = gridsolve.load_positions(game, size, data=data)
    oracle = gridsolve.open_grid(game, size, data=data)
    assert len(loaded.positions) > 5
    for index, position in enumerate(loaded.positions):
        if not position and index:  # The other player begins.
            continue
        board = gridsolve.board(game, size, position)
        assert (loaded.planes[index] == board.planes()).all()
        assert (loaded.legal[index] == board.legal_mask()).all()
        moves = {move.move: move for move in oracle.query(board).moves}
        for name, move in moves.items():
            assert loaded.results[index, loaded.actions.index(name)] == (1 if move.wins else -1)
        chosen, best = (
            moves[loaded.actions[loaded.values[index].argmax()]],
            next(iter(moves.values())),
        )
        assert (chosen.wins, chosen.margin) == (best.wins, best.margin)

    with pytest.raises(gridsolve.NotSolved, match="has no positions"):
        gridsolve.load_positions(game, "2x2", data=data)
