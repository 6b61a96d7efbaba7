"""What was written against each release's manual must work in every later one.

An archive has users' game files, plans, the manual's example, the output of interface.py, what some
commands printed, and the data directory that those left. Never change an archive here: add one.
"""

import json
import re
import runpy
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import gridsolve
from gridsolve.cli.app import app
from tests.conftest import ROOT
from tests.released.interface import interface
from tests.released.promised import fields_like

MOVED_MODULES = {
    "gridsolve.games.general.rules": "gridsolve",
    "gridsolve.games.base": "gridsolve.core.arrays",
    "gridsolve.games.notation": "gridsolve.core.notation",
    "gridsolve.games.size": "gridsolve.core.size",
}
"""The upgrade step for copies of the built-in games that imported private modules."""
CHANGELOG = (ROOT / "CHANGELOG.md").read_text()
MANUAL = "".join(path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])


def is_documented(member):
    return f"`{member}`" in MANUAL or re.search(rf"[`.]{member}\(", MANUAL) is not None


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("programs/*.tar.xz")), ids=lambda path: path.name
)
def released(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def upgrade_game_files(folder):
    for file in folder.glob("games/*.py"):
        text = file.read_text()
        for old, new in MOVED_MODULES.items():
            text = text.replace(f"from {old} import", f"from {new} import")
        file.write_text(text)


def test_documented_names_arguments_and_flags(released):
    then, now = json.loads((released / "interface.json").read_text()), interface()
    for name, old in then["functions"].items():
        if name not in now["functions"]:
            assert "." in name, name  # Lost methods are checked with the members.
            continue
        new = now["functions"][name]
        assert new["positional"][: len(old["positional"])] == old["positional"], name
        lost = set(old["keywords"]) - {*new["keywords"], *new["positional"]}
        assert [word for word in lost if f"{word}=" in MANUAL] == [], name
        assert set(new["required"]) <= set(old["required"]), name
        assert old["defaults"].items() <= new["defaults"].items(), name
    for name, old in then["members"].items():
        lost = set(old) - set(now["members"][name])
        unannounced = [word for word in lost if f"`{name}.{word}`" not in CHANGELOG]
        assert [word for word in unannounced if is_documented(word)] == [], name
    for name, old in then["commands"].items():
        assert set(old) <= set(now["commands"][name]), name


def test_the_changelog_gives_the_upgrade_step():
    for old, new in MOVED_MODULES.items():
        assert f"| `{old}` | `{new}` |" in CHANGELOG


def test_an_import_of_a_private_module_is_explained(tmp_path):
    (tmp_path / "copied.py").write_text("from gridsolve.games.general.rules import Rules")
    with pytest.raises(gridsolve.BadInput, match=r"line 1: .*`from gridsolve import Rules`"):
        gridsolve.query(tmp_path / "copied.py", 3)


@pytest.mark.parametrize("with_its_data", [True, False])
def test_commands_print_the_same(released, with_its_data):
    upgrade_game_files(released)
    if not with_its_data:
        shutil.rmtree(released / "data")
    for command, old in json.loads((released / "printed.json").read_text()).items():
        result = CliRunner().invoke(
            app, [*command.split(), "--json"], env={"GRIDSOLVE_DATA": "data"}
        )
        assert result.exit_code == 0, (command, result.exception)
        new = [*map(json.loads, result.stdout.splitlines())]
        assert fields_like(old, new) == old, command
        if with_its_data and command.startswith("solve"):
            assert all(one["already_solved"] for one in new), command


def test_the_manuals_example(released, capsys):
    runpy.run_path("api_example.py")
    assert capsys.readouterr().out.splitlines() == re.findall(
        r"  # (.*)", (released / "api_example.py").read_text()
    )


def test_plans(released, data):
    plans = [*released.glob("plans/*.toml")]
    assert plans
    for plan in plans:
        assert gridsolve.run_plan(plan, data=data, force=True, memory="1000GB") is not None
