"""OpenSpiel's own test and bots, on our games."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import evaluate_bots, mcts

import gridsolve
from gridsolve.games.names import NAMES

EXAMPLES = Path(__file__).parents[2] / "examples"
SIZES = {"connect4": "4x4", "fibonacci": "12", "wythoff": "6x7", "lady": "5x5"}
SIZES |= {"quixo": "3x3", "dobutsu": "4x3"}
GAMES = [
    *((name, SIZES.get(name, "3x4"), {}) for name in NAMES),
    ("connect4", "3x4", {"position": "12", "params": {"line": 3}, "misere": True}),
    ("domineering", "3x4", {"first": "horizontal"}),
    ("articulated", "3x3", {"position": "..S/#../F.. steeps spent"}),
    *((str(file), "3x3", {}) for file in sorted(EXAMPLES.glob("*.py"))),
]


@pytest.mark.parametrize("name, size, options", GAMES)
def test_openspiels_simulation_test_passes(name, size, options):
    game = gridsolve.openspiel_game(name, size, **options)
    pyspiel.random_sim_test(game, num_sims=3, serialize=True, verbose=False)
    start = gridsolve.board(name, size, **options)
    for copy in (pyspiel.load_game(str(game)), pickle.loads(pickle.dumps(game))):
        state = copy.new_initial_state()
        assert state.board == start
        assert state.legal_actions_mask() == start.legal_mask().tolist()
        assert state.observation_tensor() == start.planes().ravel().tolist()


@pytest.mark.parametrize(
    "name, size, options",
    [
        ("articulated", "4x4", {}),
        ("straight", "4x4", {}),
        ("cram", "3x4", {}),
        ("cram", "3x3", {"misere": True}),
        ("connect4", "3x4", {"params": {"line": 3}}),
        ("wythoff", "9x12", {}),
    ],
)
def test_mcts_never_beats_the_perfect_bot_from_a_won_position(name, size, options, solved):
    game = gridsolve.openspiel_game(name, size, **options)
    winner = 0 if gridsolve.query(name, size, **options, data=solved).wins else 1
    chance = np.random.RandomState(0)
    rollouts = mcts.RandomRolloutEvaluator(random_state=chance)
    bots = [mcts.MCTSBot(game, 2, 30, rollouts, random_state=chance)] * 2
    bots[winner] = gridsolve.openspiel_bot(game, data=solved)
    for _ in range(4):
        returns = evaluate_bots.evaluate_bots(game.new_initial_state(), bots, chance)
        assert (returns[winner], returns[1 - winner]) == (1, -1)


@pytest.mark.parametrize(
    "name, size, returns",
    [("slopes", "3x3", [-0.5, -0.5, 1]), (EXAMPLES / "tictactoe.py", "3x3", [0, 0])],
)
def test_perfect_bots_reach_the_solved_result(name, size, returns, solved):
    game = gridsolve.openspiel_game(name, size)
    bots = [gridsolve.openspiel_bot(game, data=solved)] * game.num_players()
    reached = pyspiel.evaluate_bots(game.new_initial_state(), bots, 0)
    assert sorted(reached) == returns
    if winner := gridsolve.query(name, size, data=solved).winner:
        assert reached[game.start.players.index(winner)] == 1


def test_mistakes_are_named(monkeypatch):
    with pytest.raises(gridsolve.BadInput, match=r"from gridsolve\.openspiel_game"):
        gridsolve.openspiel_bot(pyspiel.load_game("tic_tac_toe"))
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(gridsolve.Unavailable, match="pip install"):
        gridsolve.openspiel_game("cram", "3x3")
