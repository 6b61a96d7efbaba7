from unittest import mock

import pytest

import gridsolve
from gridsolve.core.ids import Options, Scope, Target
from gridsolve.errors import BadInput
from gridsolve.jobs.plans import read_plan
from gridsolve.jobs.settings import ExportSettings, Settings
from gridsolve.jobs.steps import Step
from gridsolve.runtime.budget import Resources
from gridsolve.search.results import Request

PLAN = """# Not 0x4, café
workers = 1
ray = false
out = "tables"

[[solve]]
game = "straight"
sizes = ["2x3", 3]

[[prove]]
game = "straight"
sizes = "3x4"
all_moves = true
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "plan.toml"


def test_a_plan_runs_and_exports_beside_itself(path, data):
    path.write_text(PLAN, "utf-8")
    assert [result.size for result in gridsolve.run_plan(path, data=data)] == ["2x3", "3x3", "3x4"]
    assert [one.outcome.method for one in gridsolve.published(path.parent / "tables")] == [
        "table",
        "table",
        "search",
    ]


SAVED = {
    "clean": PLAN.encode(),
    "Notepad": PLAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": PLAN.replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": PLAN.encode("cp1252"),
    "old Mac": PLAN.replace("\n", "\r").encode(),
    "from a web page": PLAN.replace(" ", "\u00a0").encode(),
    "capitals": PLAN.replace("solve", "Solve")
    .replace("game", "GAME")
    .replace("all_moves", "All-Moves")
    .encode(),
    "stray spaces": PLAN.replace("\n", " \t\n  ").replace('"straight"', '" straight "').encode(),
    "single brackets": PLAN.replace("[[", "[").replace("]]", "]").encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_plan_as_people_save_it(path, name):
    path.write_bytes(SAVED[name])
    plan = read_plan(path)
    assert plan.steps == [
        Step("solve", Target("straight", "2x3")),
        Step("solve", Target("straight", "3")),
        Step("prove", Target("straight", "3x4"), Request(all_moves=True)),
    ]
    exporting = ExportSettings(out=path.parent / "tables")
    assert plan.settings == Settings(Resources(workers=1, ray=False), exporting)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("workers", "wrokers", "Did you mean 'workers'"),
        ('sizes = "3x4"', 'size = "3x4"', r"\[\[prove\]\] number 1. Did you mean 'sizes'"),
        ('sizes = "3x4"', "", "are needed"),
        ("all_moves = true", "seed = 1", "goes above"),
        ("ray = false", "misere = true", "goes under"),
        ("all_moves = true", 'position = "z9-z8"', "off the grid"),
        (", 3]", ', "3..2"]', "number 1: The range 3..2 is empty"),
        (", 3]", ", 3]\ndepth = -1", "from 0 up"),
        (", 3]", ", 3]\nencoding = 99", "no encoding 99"),
        (", 3]", ", [3]]", "'sizes' in .* must be text"),
        ("ray = false", "Workers = 2", "twice"),
        ("workers = 1", 'workers = "1"', "whole number"),
        ("workers = 1", "workers = true", "whole number"),
        ("workers = 1", "workers = 0", "from 1 to"),
        pytest.param("workers = 1", "workers = " + "9" * 5000, "not valid TOML", id="huge number"),
        ("workers = 1", 'memory = "lots"', "lots"),
        ("workers = 1", "positions = -1", "positions"),
        ("false", "False", "lower case"),
        ('"tables"', '""', "empty"),
        ('"tables"', r'"C:\data"', "paths with /"),
        ('"tables"', "“tables”", "straight quotes"),
        ("# Not", "```toml\n#", "```"),
        (", 3]", ", 4x4]", "in quotes"),
        (", 3]", ", 0x4]", "no side of 0"),
        (", 3]", ", 3.5]", r"\[\[solve\]\] number 1: '3.5' is not a size"),
        (", 3]", ', "99x99"]', "99x99"),
        (", 3]", ", 3]\ngrundy = true", "does not apply"),
        ('"straight"\nsizes = "', '"wythoff"\nsizes = "', "has a formula"),
        ('"straight"', '"strait"', "Did you mean straight"),
        pytest.param(PLAN, "", "has no", id="empty"),
        pytest.param("ray", "a." * 3000 + "a", "line 3 joins more than 16", id="dotted key"),
        pytest.param("ray", '\'a\' .\u00a0"\\"".' * 900 + "a", "joins more", id="quoted key"),
        pytest.param("[[prove]]", f"[{'a.' * 3000}a]", "joins more than 16", id="dotted table"),
        pytest.param("[[prove]]", "[a.b]\n" * 60_000, "dots and brackets", id="many tables"),
    ],
)
def test_a_mistake_is_named_before_anything_is_solved(path, data, right, wrong, message):
    path.write_text(PLAN.replace(right, wrong), "utf-8")
    with pytest.raises(BadInput, match=message) as refusal:
        gridsolve.run_plan(path, data=data)
    assert str(path) in str(refusal.value)
    assert list(path.parent.iterdir()) == [path]


def test_the_options_of_a_table_and_ranges_of_sizes(path):
    options = 'misere = true\nstart = "2,2"\ndepth = 3\nencoding = 1'
    path.write_text(f'store = "shared"\n[[solve]]\ngame = "wythoff"\nsizes = "4x5..6"\n{options}')
    with mock.patch("gridsolve.jobs.plans.table_to_solve"):  # No one game takes them all.
        plan = read_plan(path)
    assert plan.store == str(path.parent / "shared")
    assert [step.target for step in plan.steps] == [
        Target("wythoff", size, Options(misere=True), Scope("2,2", 3), encoding=1)
        for size in ("4x5", "4x6")
    ]


def test_the_ranges_of_a_plan_have_one_limit(path, monkeypatch):
    monkeypatch.setattr("gridsolve.jobs.plans._MOST_STEPS", 5)
    path.write_text('[[solve]]\ngame = "wythoff"\nsizes = "2..4"\n' * 2)
    with pytest.raises(BadInput, match="more than 5 grids"):
        read_plan(path)
