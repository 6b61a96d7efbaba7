"""Games stay inside games/, and a new one is a file and a line."""

import ast
import re

import gridsolve
from gridsolve.games import names
from tests.conftest import ROOT

PACKAGE = ROOT / "solver" / "gridsolve"
OUTSIDE_GAMES = [
    path for path in sorted(PACKAGE.rglob("*.py")) if PACKAGE / "games" not in path.parents
]


def words_of_code(tree):
    """The words of every name and one-word string. Sentences may use a game as an example."""
    for node in ast.walk(tree):
        for field in ("id", "attr", "arg", "name", "module", "value"):
            if isinstance(text := getattr(node, field, None), str) and " " not in text:
                yield from re.findall(
                    r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text).lower()
                )


def test_no_code_outside_games_names_a_game():
    games = {word for name in names.ENTRIES for word in name.split("-")} | {"flats", "steeps"}
    naming = {
        str(path.relative_to(PACKAGE)): found
        for path in OUTSIDE_GAMES
        if (found := games.intersection(words_of_code(ast.parse(path.read_text()))))
    }
    assert naming == {}


def test_a_new_game_is_one_file_and_one_line(tmp_path, monkeypatch, data):
    monkeypatch.setattr(
        gridsolve.games, "__path__", [*gridsolve.games.__path__, str(ROOT / "examples")]
    )
    monkeypatch.setitem(names.ENTRIES, "chomp", names.BY_RULES)
    solved = gridsolve.solve("chomp", "3x4", data=data, positions=20)
    assert (solved.game, solved.wins) == ("chomp", True)
    assert gridsolve.verify("chomp", "3x4", data=data).ok
    gridsolve.download("chomp", "3x4", source=solved.exported_to, data=tmp_path / "other")
    assert (
        gridsolve.query("chomp", "3x4", data=tmp_path / "other", search=False).plies == solved.plies
    )


def test_the_games_that_serve_as_examples_use_only_public_names():
    built_in = [
        PACKAGE / "games" / f"{name}.py"
        for name, entry in names.ENTRIES.items()
        if entry == names.BY_RULES
    ]
    for path in [*built_in, *(ROOT / "examples").glob("*.py")]:
        text = path.read_text()
        assert "from gridsolve" not in text, path
        assert set(re.findall(r"\bgridsolve\.(\w+)", text)) <= set(gridsolve.__all__), path
