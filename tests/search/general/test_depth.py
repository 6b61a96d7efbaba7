"""Tables to a depth of games that are written against `Rules`, against their whole tables."""

from random import Random

import pytest

import gridsolve
from gridsolve.core.ids import Options
from gridsolve.games.registry import open_game
from tests.support.graphs import GAMES, GRAPH


def early_positions(game, size, start, depth, options):
    rules = open_game(game, size, Options(**options)).rules
    lines = (list(rules.playout(Random(seed), rules.parse(start or ""))) for seed in range(15))
    return [rules.format(position) for line in lines for position in line[:depth]]


def assert_agrees_with_the_whole(game, size, depth, data, solved, start=None, **options):
    scope = {"start": start, "depth": depth, **options}
    gridsolve.solve(game, size, data=data, export=False, **scope)
    assert gridsolve.verify(game, size, data=data, **scope).positions_checked > 0
    part = gridsolve.open_grid(game, size, data=data, solve_tiny=False, **options)
    whole = gridsolve.open_table(game, size, start=start, data=solved, **options)
    for text in early_positions(game, size, start, depth, options):
        answer, expected = part.query(text, search=False, best_line=False), whole.query(text)
        assert (answer.words, answer.grundy, answer.moves) == (
            expected.words,
            expected.grundy,
            expected.moves,
        )
        assert answer.rests_on == "search"


@pytest.mark.parametrize(
    ("game", "size", "depth", "options"),
    [
        ("domineering", "4x4", 3, {}),
        ("domineering", "3x3", 50, {"misere": True}),
        ("domineering", "4x4", 2, {"start": "#.../..../..../.... horizontal a1-b1"}),
        ("cram", "3x5", 2, {"grundy": True}),
        ("connect4", "3x4", 4, {"start": "2 2"}),
        ("fibonacci", 30, 2, {}),
    ],
    ids=str,
)
def test_built_in_games(game, size, depth, options, data, solved):
    assert_agrees_with_the_whole(game, size, depth, data, solved, **options)


@pytest.mark.parametrize("name", ["draws", "scores"])
def test_the_widest_states_and_scores(name, tmp_path, data, solved):
    file = tmp_path / f"{name}.py"
    file.write_text(GRAPH.format(**GAMES[name]))
    assert_agrees_with_the_whole(file, 2, 3, data, solved)


def test_it_has_both_starters_and_survives_an_export(tmp_path):
    here, there, catalog = tmp_path / "here", tmp_path / "there", tmp_path / "catalog"
    solved = gridsolve.solve("domineering", "4x5", depth=2, data=here, out=catalog, positions=20)
    (outcome,) = gridsolve.outcomes("domineering", data=here, published=False)
    assert (solved.winner, outcome.outcome_class) == ("vertical", "vertical")
    gridsolve.download("domineering", "4x5", depth=2, source=catalog, data=there)
    assert gridsolve.verify("domineering", "4x5", depth=2, data=there).digest == solved.digest
    finer = gridsolve.solve("domineering", "4x5", depth=2, encoding=3, data=tmp_path, export=False)
    assert finer.digest == solved.digest
    downloaded = gridsolve.open_grid("domineering", "4x5", data=there, solve_tiny=False)
    with pytest.raises(gridsolve.NotSolved):
        downloaded.query("a1-a2 b1-c1", search=False)


def test_too_deep_a_table_is_refused_at_once(data):
    with pytest.raises(gridsolve.BadInput, match="Choose a smaller --depth"):
        gridsolve.solve("domineering", "10x10", depth=12, data=data)
