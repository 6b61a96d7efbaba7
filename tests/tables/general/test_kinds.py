"""Each kind of value, by every way of solving, against a plain solver on seeded random games."""

import functools
import runpy
from random import Random

import pytest

import gridsolve
from gridsolve.authoring import expander

# One graph for each size, with 12 levels. A state is `node * SPREAD`, so that some games use all
# of 128 bits.
GRAPH = """
import random
import gridsolve

class Graph(gridsolve.Rules):
    players = {players}
    state_bits = (95 * {spread}).bit_length()
    depths_per_shard = {span}

    def __init__(self, seed):
        dice, self.spread = random.Random(seed), {spread}
        turns = len(self.players) or 2
        self.movers = [dice.randrange(2) if {free_turns} else node % turns for node in range(96)]
        self.endings = [dice.randint(*{endings}) for node in range(96)]
        self.edges = []
        for node in range(96):
            following = (self.movers[node] + 1) % (len(self.players) or 2)
            later = [other for other in range(node // 8 * 8 + 8, min(96, node + 30))]
            later = [other for other in later if {free_turns} or self.movers[other] == following]
            count = dice.choice([0, 2, 3, 4, 5]) if node else 3
            self.edges.append(dice.sample(later, min(len(later), count)))

    def roots(self):
        return [0]

    def depth(self, state):
        return state // self.spread // 8

    def to_move(self, state):
        return self.movers[state // self.spread]

    def moves(self, state):
        return [(str(node), node * self.spread) for node in self.edges[state // self.spread]]

    def {ending}(self, state):
        return self.endings[state // self.spread]
"""
PLAIN = {
    "players": (),
    "spread": 1,
    "span": 1,
    "free_turns": False,
    "endings": (0, 0),
    "ending": "unused",
}
TWO, THREE = ("left", "right"), ("one", "two", "three")
GAMES = {
    "last_move": PLAIN | {"span": 5},
    "draws": PLAIN
    | {"players": TWO, "endings": (-1, 1), "ending": "final_result", "spread": 2**128 // 96},
    "scores": PLAIN
    | {"players": TWO, "endings": (-40, 40), "ending": "final_score", "free_turns": True},
    "three": PLAIN | {"players": THREE, "spread": 3**60},
    "named_winner": PLAIN
    | {"players": (*THREE, "four"), "endings": (0, 3), "ending": "final_winner"},
}
CASES = [(name, {}) for name in GAMES] + [
    (name, {"misere": True}) for name in ("last_move", "draws", "three")
]
CASES += [("last_move", {"grundy": True}), ("last_move", {"grundy": True, "misere": True})]


def plain_solver(name, graph, grundy=False, misere=False):
    """From a node to the fields of its verdict. It shares nothing with gridsolve."""
    players, edges, movers = graph.players, graph.edges, graph.movers

    @functools.cache
    def outcome(node):
        if not edges[node]:
            return (graph.endings[node] if name == "draws" else -1) * (-1 if misere else 1), 0
        replies = [outcome(child) for child in edges[node]]
        if lost := [plies for result, plies in replies if result < 0]:
            return 1, 1 + min(lost)
        return (
            (0, 0)
            if any(result == 0 for result, _ in replies)
            else (-1, 1 + max(plies for _, plies in replies))
        )

    @functools.cache
    def mex(node):
        return min(set(range(7)) - {*map(mex, edges[node])}) if edges[node] else int(misere)

    @functools.cache
    def score(node):
        return (min if movers[node] else max)(map(score, edges[node]), default=graph.endings[node])

    def winner_at_end(node):
        return (
            graph.endings[node]
            if name == "named_winner"
            else (movers[node] - (not misere)) % len(players)
        )

    @functools.cache
    def winner(node):
        liked = [
            (movers[node] + (-step if misere else step)) % len(players)
            for step in range(len(players))
        ]
        return (
            min(map(winner, edges[node]), key=liked.index) if edges[node] else winner_at_end(node)
        )

    @functools.cache
    def forces(player, node):
        if not edges[node]:
            return winner_at_end(node) == player
        return (any if movers[node] == player else all)(
            forces(player, child) for child in edges[node]
        )

    def fields(node):
        if name == "scores":
            return {"score": score(node)}
        if len(players) > 2:
            forcer = next(
                (player for index, player in enumerate(players) if forces(index, node)), "nobody"
            )
            return {"winner": players[winner(node)], "can_force": forcer}
        result, plies = outcome(node)
        named = ["draw", "win", "loss"][result] if name == "draws" else None
        extra = {"grundy": mex(node)} if grundy else {}
        return {"wins": result > 0, "plies": plies if result else None, "result": named} | extra

    return fields


def lines_of(graph):
    """Each node that play reaches, with the moves to it."""
    lines = {0: ""}
    for node in range(96):
        for child in graph.edges[node] if node in lines else ():
            lines.setdefault(child, f"{lines[node]} {child}")
    return lines


def assert_agrees(source, fields, lines):
    for (node, line), answer in zip(lines.items(), source.query_many(lines.values()), strict=True):
        expected = fields(node)
        assert {name: getattr(answer, name) for name in expected} == expected, line


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    for name, settings in GAMES.items():
        (folder / f"{name}.py").write_text(GRAPH.format(**settings))
    return folder


@pytest.mark.parametrize(("name", "options"), CASES, ids=str)
def test_tables_and_search_agree_with_a_plain_solver(name, options, files, data):
    file = files / f"{name}.py"
    for seed in range(1, 4):
        graph = runpy.run_path(file)["Graph"](seed)
        fields, lines = plain_solver(name, graph, **options), lines_of(graph)
        assert_agrees(gridsolve.open_table(file, seed, data=data, **options), fields, lines)
        if name == "scores" or options.get("grundy"):
            searching = gridsolve.open_grid(
                file, seed, data=data / "empty", solve_tiny=False, **options
            )
            assert_agrees(searching, fields, lines)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options"), CASES, ids=str)
def test_search_agrees_in_every_kind_and_width(name, options, files, data):
    file = files / f"{name}.py"
    for seed in range(1, 30):
        graph = runpy.run_path(file)["Graph"](seed)
        searching = gridsolve.open_grid(file, seed, data=data, solve_tiny=False, **options)
        assert_agrees(searching, plain_solver(name, graph, **options), lines_of(graph))


@pytest.mark.parametrize("name", ["scores", "three"])
def test_compiled_tables_agree_too(name, files, data, monkeypatch, caplog):
    monkeypatch.setattr(expander, "WORTH_COMPILING_MOVES", 0)
    graph = runpy.run_path(files / f"{name}.py")["Graph"](9)
    gridsolve.solve(files / f"{name}.py", 9, encoding=3, data=data, export=False)
    table = gridsolve.open_table(files / f"{name}.py", 9, data=data)
    assert_agrees(table, plain_solver(name, graph), lines_of(graph))
    assert "not compiled" not in caplog.text


@pytest.mark.parametrize(("name", "options"), [*CASES[1:4], CASES[-1]], ids=str)
def test_each_kind_exports_downloads_and_verifies(name, options, files, tmp_path):
    file, catalog, fresh = files / f"{name}.py", tmp_path / "catalog", tmp_path / "fresh"
    solved = gridsolve.solve(file, 2, data=tmp_path, out=catalog, **options)
    gridsolve.download(file, 2, source=catalog, data=fresh, misere="misere" in options)
    assert gridsolve.verify(file, 2, data=fresh, **options).digest == solved.digest
    graph = runpy.run_path(file)["Graph"](2)
    table = gridsolve.open_table(file, 2, data=fresh, solve_tiny=False, **options)
    assert_agrees(table, plain_solver(name, graph, **options), lines_of(graph))


def test_a_table_from_a_start_holds_what_follows_from_it(files, data):
    file = files / "scores.py"
    graph = runpy.run_path(file)["Graph"](3)
    first = Random(0).choice([node for node in graph.edges[0] if graph.edges[node]])
    below = {first}
    for node in range(96):
        below |= {*graph.edges[node]} if node in below else set()
    part = gridsolve.solve(file, 3, start=str(first), data=data, export=False)
    assert (part.states, part.score) == (len(below), plain_solver("scores", graph)(first)["score"])
    assert gridsolve.verify(file, 3, start=str(first), data=data).ok
    grid = gridsolve.open_grid(file, 3, data=data, solve_tiny=False)
    assert grid.query(str(first), search=False).score == part.score
    with pytest.raises(gridsolve.NotSolved):
        grid.query("", search=False)


@pytest.mark.parametrize(
    ("name", "option"),
    [("scores", "misere"), ("named_winner", "misere"), ("draws", "grundy"), ("three", "grundy")],
)
def test_an_option_with_no_meaning_is_refused(name, option, files):
    with pytest.raises(gridsolve.BadInput, match=f"--{option} does not apply"):
        gridsolve.solve(files / f"{name}.py", 1, **{option: True})
