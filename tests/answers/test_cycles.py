"""Answers about games in which positions repeat, from a table and without one."""

import pytest

import gridsolve
from gridsolve.core.brute_force import BruteForce
from gridsolve.games.registry import open_game
from gridsolve.search.general.exhaustive_source import ExhaustiveSource
from tests.support.cyclic_graphs import GAMES, graph_file, plain_values, rules_of, value_of


@pytest.fixture
def search_alone(monkeypatch):
    """As in a large game, there is no room for all that follows from a position."""
    monkeypatch.setattr(ExhaustiveSource, "assess", lambda _, some, *rest: [None] * len(some))


def graph(name, seed, folder, misere=False):
    file = graph_file(name, folder)
    rules = rules_of(file, seed)
    return file, {rules.format(state): one for state, one in plain_values(rules, misere).items()}


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("solve_tiny", [True, False], ids=["table", "search"])
def test_a_best_line_makes_progress_in_a_win_and_ends_in_a_draw(name, solve_tiny, tmp_path):
    file, values = graph(name, 5, tmp_path)
    grid = gridsolve.open_grid(file, 5, data=tmp_path, solve_tiny=solve_tiny)
    for position, (result, plies) in values.items():
        answer = grid.query(position, seconds=600)
        assert value_of(answer) == (result, plies) and not answer.open_moves
        line = [position, *answer.best_line]
        if result:
            assert [values[one][1] for one in line] == [*range(plies, -1, -1)]
        else:
            assert {values[one] for one in line} == {(0, 0)}
            assert len({*line[:-1]}) == len(line) - 1
            assert line[-1] in line[:-1] or not grid.query(line[-1]).moves


@pytest.mark.parametrize(
    ("name", "misere"), [("no_depth", False), ("wide", False), ("depths", True)]
)
def test_search_proves_each_win_and_never_guesses_a_draw(name, misere, search_alone, tmp_path):
    file, values = graph(name, 5, tmp_path, misere)
    grid = gridsolve.open_grid(file, 5, misere=misere, data=tmp_path, solve_tiny=False)
    left_open = 0
    for position, value in values.items():
        try:
            assert value_of(grid.assess(position, seconds=600 if value[0] else 0.02)) == value
        except gridsolve.OutOfTime as error:
            assert value == (0, 0) and "shows a draw only if" in str(error)
            left_open += 1
    assert left_open > 5


@pytest.mark.parametrize("budget", [3, 20, 10_000])
def test_brute_force_gives_only_true_values(budget, tmp_path):
    file, values = graph("depths", 5, tmp_path)
    rules = open_game(file, 5).rules
    found = {name: BruteForce(rules, budget).value(rules.parse(name)) for name in values}
    assert {name: value or values[name] for name, value in found.items()} == values
    assert (None in found.values()) == (budget < 10_000)


def test_prove_gives_every_result_of_a_small_game(tmp_path):
    file, values = graph("depths", 5, tmp_path)
    for position in [*values][::7]:
        proof = gridsolve.prove(file, 5, position, margin=True, all_moves=True, data=tmp_path)
        assert value_of(proof) == values[position]


def test_prove_finds_wins_by_search_and_says_when_it_cannot(search_alone, tmp_path):
    file, values = graph("no_depth", 5, tmp_path)
    longest = max(values, key=lambda name: (values[name][0] == 1, values[name][1]))
    proof = gridsolve.prove(file, 5, longest, margin=True, data=tmp_path)
    assert value_of(proof) == values[longest] and values[proof.move] == (-1, proof.plies - 1)
    drawn = next(name for name, value in values.items() if value == (0, 0))
    with pytest.raises(gridsolve.NotSolved, match="Neither player wins within"):
        gridsolve.prove(file, 5, drawn, data=tmp_path)


def test_a_win_on_a_board_too_large_to_solve_is_an_answer(cli, data):
    position = "x..../x..../x..../x...o/.o..o x"
    (answer,) = cli("query", "quixo", "5x5", position, "--seconds", 5, "--json").objects
    assert (answer["result"], answer["plies"], answer["method"]) == ("win", 1, "search")
    assert answer["best_line"] == [answer["moves"][0]["move"]]
    moves = gridsolve.board("quixo", "5x5", position).legal_moves
    listed = [move["move"] for move in answer["moves"]] + answer["open_moves"]
    assert sorted(listed) == sorted(moves)
    with pytest.raises(gridsolve.OutOfTime) as raised:
        gridsolve.query("quixo", "5x5", seconds=0.3, data=data)
    assert "result" not in raised.value.known


def test_an_agent_that_only_repeats_itself_draws(tmp_path):
    file, values = graph("no_depth", 5, tmp_path)
    assert values["0"] == (0, 0)

    def drawing(board):
        return next(move for move in board.legal_moves if values[move] == (0, 0))

    scores = gridsolve.evaluate(drawing, file, 5, games=4, data=tmp_path)
    assert (scores.draws, scores.best_moves) == (4, scores.moves)


REFUSED = {
    "cannot have a score": (
        '    players = ("a", "b")\n    def final_score(self, state):\n        return 0\n',
        {},
    ),
    "cannot have three or more players": ('    players = ("a", "b", "c")\n', {}),
    "--grundy does not apply": ("", {"grundy": True}),
    "--depth does not apply": ("", {"depth": 2}),
    "No move may lower `depth`": (
        "    cycles = True\n    def depth(self, state):\n        return state\n",
        {},
    ),
    "set `cycles = True`": (
        "    cycles = [1]\n    def depth(self, state):\n        return state // 50\n",
        {},
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_endless_play_leaves_undefined_is_refused_by_name(message, tmp_path):
    members, options = REFUSED[message]
    file = graph_file("no_depth", tmp_path)
    file.write_text(file.read_text() + members)
    with pytest.raises(gridsolve.BadInput, match=message):
        gridsolve.solve(file, 5, data=tmp_path, **options)


def test_check_finds_a_canonical_that_merges_too_much(tmp_path):
    file = graph_file("depths", tmp_path)
    assert gridsolve.check(file, 5).by_brute_force > 100
    file.write_text(
        file.read_text() + "    def canonical(self, state):\n        return state & ~1\n"
    )
    with pytest.raises(gridsolve.BadInput, match="canonical"):
        gridsolve.check(file, 5)
