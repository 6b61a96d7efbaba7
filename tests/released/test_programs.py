"""What was written against each release must work in every later one. Never change an archive here: add one.

An archive has users' game files, plans, the manual's example, the output of interface.py, what some commands
printed, and the data directory that those left.
"""

import json
import re
import runpy
import shutil
import tarfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

import gridsolve
from gridsolve.cli.app import app
from tests.released.interface import interface


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("programs/*.tar.xz")), ids=lambda path: path.name
)
def released(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_names_arguments_and_flags(released):
    then, now = json.loads((released / "interface.json").read_text()), interface()
    for name, old in then["functions"].items():
        new = now["functions"][name]
        assert new["positional"][: len(old["positional"])] == old["positional"], name
        assert set(old["keywords"]) <= {*new["keywords"], *new["positional"]}, name
        assert set(new["required"]) <= set(old["required"]), name
        assert old["defaults"].items() <= new["defaults"].items(), name
    for part in ("members", "commands"):
        lost = {
            name: gone
            for name, old in then[part].items()
            if (gone := set(old) - set(now[part][name]))
        }
        assert lost == {}


def fields_like(old, new):
    """The part of some JSON that an older release also had."""
    if isinstance(old, dict):
        return {field: fields_like(old[field], new[field]) for field in old if field in new}
    if isinstance(old, list) and len(old) == len(new):
        return [*map(fields_like, old, new)]
    return new


@pytest.mark.parametrize("with_its_data", [True, False])
def test_commands_print_the_same(released, with_its_data):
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
