"""Each kind of value, by every way of solving, against a plain solver on seeded random games."""

import runpy
from random import Random

import pytest

import gridsolve
from gridsolve.authoring import expander
from tests.support.graphs import CASES, GAMES, GRAPH, lines_of, plain_solver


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
