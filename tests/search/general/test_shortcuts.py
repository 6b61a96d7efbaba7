"""Search against tables and a plain solver, with each of a game's shortcuts on and off."""

import math
import runpy
from random import Random

import pytest

import gridsolve
from gridsolve.authoring.ruleset import Played
from gridsolve.core.ids import Options, Target
from gridsolve.games.registry import open_game
from gridsolve.inventory.selection import table_to_read
from gridsolve.search import appraisals, splitting
from gridsolve.search.general.whole_check import _every_state
from gridsolve.storage.place import Place
from tests.conftest import ROOT
from tests.support.graphs import CASES, GAMES, GRAPH, lines_of, plain_solver

SHORTCUTS = ["bounds", "plies_bounds", "search_moves", "parts", "search_hint"]
CLASSES = {"domineering": "Domineering", "cram": "Cram", "connect4": "ConnectFour"}


def without(folder, name, left_out):
    """Return a user's copy of a built-in game, which lacks some of its shortcuts."""
    file = folder / f"my_{name}.py"
    file.write_text(
        f"import gridsolve\nfrom gridsolve.games import {name}\n"
        f"class Game({name}.{CLASSES[name]}):\n    pass\n"
        + "".join(f"    {method} = gridsolve.Rules.{method}\n" for method in left_out)
    )
    return file


def assert_search_has_every_value_of_the_table(game, table_of, size, solved, **options):
    gridsolve.solve(table_of, size, data=solved, export=False, **options)
    location = table_to_read(Place.of(solved), Target(table_of, size, Options(**options)))
    states = [state for some, _ in _every_state(location.game.rules.checked) for state in some]
    positions = [Played(state, state) for state in states]
    searched = table_to_read(Place.of(solved / "none"), Target(game, size, Options(**options))).game
    (source,) = searched.sources(1 << 22)
    found = source.assess(positions, [None] * len(positions), math.inf)
    expected = location.encoding.known(positions, location.open().read)
    columns = len(searched.rules.kind.columns)  # A table with Grundy values serves for both.
    assert len(states) > 100 and found == [value[:columns] for value in expected]


@pytest.mark.parametrize(
    ("name", "size", "left_out"),
    [
        *(("domineering", "4x4", [one]) for one in ("bounds", "plies_bounds", "search_moves")),
        *(("connect4", "3x4", [one]) for one in ("bounds", "plies_bounds", "search_moves")),
        *(("cram", "4x4", [one]) for one in ("bounds", "parts")),
        *((name, "3x4", SHORTCUTS) for name in CLASSES),
    ],
    ids=str,
)
def test_each_game_without_a_shortcut(name, size, left_out, solved, tmp_path):
    copy = without(tmp_path, name, left_out)
    assert_search_has_every_value_of_the_table(copy, name, size, solved, grundy=name == "cram")


@pytest.mark.parametrize(
    ("game", "size", "options"),
    [
        ("domineering", "4x4", {}),
        ("domineering", "3x5", {"misere": True}),
        ("cram", "3x6", {}),
        ("cram", "4x4", {"grundy": True}),
        ("cram", "1x16", {"grundy": True}),
        ("cram", "3x5", {"misere": True}),
        ("cram", "3x5", {"misere": True, "grundy": True}),
        ("connect4", "2x5", {}),
        ("connect4", "4x3", {}),
        ("connect4", "3x4", {"misere": True}),
        ("fibonacci", "40", {"grundy": True}),
        (ROOT / "examples" / "clobber.py", "3x4", {}),
        (ROOT / "examples" / "tictactoe.py", "3x3", {}),
        pytest.param("domineering", "5x4", {}, marks=pytest.mark.slow),
        pytest.param("cram", "4x5", {"grundy": True}, marks=pytest.mark.slow),
        pytest.param("connect4", "4x4", {}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_each_game_with_all_its_shortcuts(game, size, options, solved):
    assert_search_has_every_value_of_the_table(game, game, size, solved, **options)


@pytest.mark.parametrize(
    ("game", "size"),
    [
        ("domineering", "4x5"),
        ("domineering", "2x8"),
        ("domineering", "8x2"),
        ("domineering", "1x9"),
        ("cram", "3x5"),
        ("cram", "5x3"),
        ("cram", "9x1"),
        ("connect4", "1x8"),
        pytest.param("domineering", "5x5", marks=pytest.mark.slow),
        pytest.param("connect4", "4x4", marks=pytest.mark.slow),
    ],
)
def test_the_built_in_shortcuts_are_true_in_every_state(game, size):
    assert gridsolve.check(game, size).ok


@pytest.mark.parametrize("boards", [150, pytest.param(4000, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("name", "size"), [("domineering", "7x8"), ("cram", "7x7")])
def test_shortcuts_keep_the_winners_of_odd_shapes_on_a_large_board(name, size, boards, tmp_path):
    games = [open_game(one, size) for one in (name, without(tmp_path, name, SHORTCUTS[:-1]))]
    searchers = [game._appraise(game.rules.parse("")).game.searcher(1 << 24) for game in games]
    (rows, cols), random = games[0].rules.size, Random(size)
    for _ in range(boards):
        # Patches of empty cells make protective squares, and parts with leaves.
        empty, wanted = set(), random.randrange(14, 31 if name == "domineering" else 21)
        while len(empty) < wanted:
            row, col = random.randrange(rows), random.randrange(cols)
            height, width = random.randint(1, 3), random.randint(1, 3)
            empty |= {
                one * cols + other
                for one in range(row, min(row + height, rows))
                for other in range(col, min(col + width, cols))
            }
        signs = "".join("." if cell in empty else "#" for cell in range(rows * cols))
        state = games[0].rules.user.from_diagram(signs, random.randrange(2))
        node = games[0]._appraise(Played(state, state)).node
        assert searchers[0].at_least(node, 1) == searchers[1].at_least(node, 1), signs


# Shortcuts that are true, and otherwise as odd as they may be. They read the solution.
KNOWING = """
    may_compile = {may_compile}
    search_moves_keep_plies = {keeps_plies}

    def learn(self, seed):
        dice, scores = random.Random(seed), {scores}
        self.limits, self.lengths, self.kept = [(0, 0)] * 96, [(0, 0)] * 96, [[0][:0]] * 96
        results, plies = [0] * 96, [0] * 96
        for node in reversed(range(96)):
            def liking(child):
                if scores:
                    return (-results[child] if self.movers[node] else results[child]), 0
                return -results[child], results[child] * plies[child]

            ranked = sorted(self.edges[node], key=liking, reverse=True)
            if not ranked:
                results[node] = self.endings[node] if {has_ending} else -1
            else:
                results[node] = results[ranked[0]] * (1 if scores else -1)
                plies[node] = plies[ranked[0]] + 1
                columns = 2 if self.search_moves_keep_plies else 1
                most = liking(ranked[0])[:columns]
                best = [one for one in ranked if liking(one)[:columns] == most]
                others = [one for one in ranked if one not in best and dice.random() < 0.5]
                self.kept[node] = [*others, best[-1]]
            widest = 99 if scores else 1
            low, high = (results[node] + sign * dice.choice([0, 1, 2, 9]) for sign in (-1, 1))
            self.limits[node] = max(low, -widest), min(high, widest)
            fewest, most = (plies[node] + sign * dice.randrange(4) for sign in (-1, 1))
            self.lengths[node] = max(0, fewest), most

    def bounds(self, state):
        return self.limits[state // self.spread]

    def plies_bounds(self, state, result):
        return self.lengths[state // self.spread]

    def search_moves(self, state):
        return [(str(node), node * self.spread) for node in self.kept[state // self.spread]]
"""


def graph_with_shortcuts(folder, name, may_compile, keeps_plies):
    narrower = {"spread": min(GAMES[name]["spread"], 1 << 100)}  # Wider states need Python.
    text = GRAPH.format(**GAMES[name] | narrower).replace(
        "\n    def roots(", "        self.learn(seed)\n\n    def roots("
    )
    flags = {"scores": name == "scores", "has_ending": name != "last_move"}
    file = folder / f"{name}.py"
    file.write_text(
        text + KNOWING.format(may_compile=may_compile, keeps_plies=keeps_plies, **flags)
    )
    return file


def stated(verdict, fields):
    return {name: getattr(verdict, name) for name in fields}


@pytest.mark.parametrize(("may_compile", "keeps_plies"), [(True, False), (False, True)])
@pytest.mark.parametrize("name", ["last_move", "draws", "scores"])
def test_true_shortcuts_change_no_value(name, may_compile, keeps_plies, tmp_path, data, caplog):
    file = graph_with_shortcuts(tmp_path, name, may_compile, keeps_plies)
    for seed in range(1, 3 if may_compile else 12):
        graph = runpy.run_path(file)["Graph"](seed)
        fields, lines = plain_solver(name, graph), lines_of(graph)
        grid = gridsolve.open_grid(file, seed, data=data, solve_tiny=False)
        for node, line in lines.items():
            assert stated(grid.assess(line), fields(node)) == fields(node), (seed, line)
    assert ("searched as Python" in caplog.text) != may_compile


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"), [case for case in CASES if len(GAMES[case[0]]["players"]) < 3], ids=str
)
def test_proofs_that_are_split_to_the_last_node(name, options, tmp_path, data, monkeypatch):
    monkeypatch.setattr(splitting, "NODES_PER_TASK", 1)
    monkeypatch.setattr(appraisals, "_TRIAL_NODES", (2,))
    file = graph_with_shortcuts(tmp_path, name, may_compile=False, keeps_plies=False)
    for seed in range(1, 4):
        graph = runpy.run_path(file)["Graph"](seed)
        fields, lines = plain_solver(name, graph, **options), lines_of(graph)
        table = gridsolve.open_table(file, seed, data=tmp_path / "tables", **options)
        settings = {"data": data, "workers": 2, **options}
        winners = list(gridsolve.prove_many(file, seed, lines.values(), **settings))
        values = gridsolve.prove_many(file, seed, lines.values(), margin=True, **settings)
        for (node, line), winner, exact in zip(lines.items(), winners, values, strict=True):
            answer = table.query(line)
            assert stated(exact, fields(node)) == fields(node), (seed, line)
            assert (winner.wins, winner.result) == (answer.wins, answer.result)
            assert (winner.plies, winner.score) == (None, None)
            winning = [move for move in answer.moves if move.wins]
            assert winner.move in ([move.move for move in winning] or [None])
            best = [move.move for move in winning if move.words == winning[0].words]
            assert exact.move in (best or [None])


KAYLES = """
import gridsolve

class Kayles(gridsolve.Rules):
    def __init__(self, pins):
        self.pins = pins

    def roots(self):
        return [(1 << self.pins) - 1]

    def moves(self, state):
        for pin in range(self.pins):
            if state >> pin & 1:
                yield f"{pin + 1}", state ^ 1 << pin
            if state >> pin & 3 == 3:
                yield f"{pin + 1}+{pin + 2}", state ^ 3 << pin

    def depth(self, state):
        return self.pins - state.bit_count()

"""
FALSE = {
    "def bounds(self, state): return (1, 1) if state == 5 else (-1, 1)": (
        r"`bounds` is false in the position '[0-9+ ]+', which is the state 5: "
        r"it gives \(1, 1\), but the player to move loses"
    ),
    "def bounds(self, state): return 1, -1": r"`bounds` is false .* gives \(1, -1\)",
    "def bounds(self, state): return -2, 2": "`bounds` gave -2. It must give two ints from -1 to 1",
    "def bounds(self, state): return None": "`bounds` gave None",
    "def bounds(self, state): return -1.0, 1.0": "a float",
    "def bounds(self, state): return 1 // 0": "failed at line 21: ZeroDivisionError",
    "def plies_bounds(self, state, result): return 0, 1": "`plies_bounds` is false .* plies",
    "def search_moves(self, state): return list(self.moves(state))[:1]": (
        "`search_moves` is false .* the player to move loses, but with all of them .* wins"
    ),
    "def search_moves(self, state): return []": "leaves out every move",
    "def search_moves(self, state): return [('pass', state)] * (state > 0)": "'pass' to the state",
    "def parts(self, state): return [state & 7, state & ~7]": "`parts` is false .* Grundy values",
    "def parts(self, state): return state": "not a list of states",
    "def parts(self, state): return [-1]": "`parts` gave -1",
}


@pytest.mark.parametrize("method", FALSE)
def test_a_false_shortcut_is_refused_before_any_work(method, tmp_path, data):
    file = tmp_path / "kayles.py"
    file.write_text(f"{KAYLES}    {method}\n")
    for job in (gridsolve.prove, gridsolve.solve, gridsolve.query, gridsolve.plan):
        with pytest.raises(gridsolve.BadInput, match=FALSE[method]):
            job(file, 7, data=data)
    assert gridsolve.status(data=data) == []
    assert gridsolve.prove(file, 4, misere=True, data=data).wins is False


def test_moves_that_keep_only_the_result_may_not_claim_the_plies(tmp_path, data):
    file = graph_with_shortcuts(tmp_path, "draws", may_compile=False, keeps_plies=False)
    assert gridsolve.check(file, 1).ok
    claiming = file.read_text().replace("keep_plies = False", "keep_plies = True")
    file.write_text(claiming.replace("2 if self.search_moves_keep_plies else 1", "1"))
    with pytest.raises(gridsolve.BadInput, match=r"`search_moves` is false .* in \d+ pl"):
        gridsolve.prove(file, 1, data=data)


def test_check_finds_a_shortcut_that_is_false_only_early_in_the_game(tmp_path, cli):
    file = tmp_path / "kayles.py"
    false_near_start = "(-1, -1) if state == 0b1111_1111_1111_10 else (-1, 1)"
    file.write_text(f"{KAYLES}    def bounds(self, state): return {false_near_start}\n")
    assert "`bounds` is false in the position '1'" in cli("check", file, 14, code=2).stderr


def test_data_under_the_name_of_a_shortcut_is_no_shortcut(tmp_path, data):
    file = tmp_path / "kayles.py"
    file.write_text(f"{KAYLES}    bounds = (0, 9)\n    parts = []\n")
    assert gridsolve.prove(file, 7, grundy=True, data=data).grundy == 2
