import json
import re
import subprocess
import sys
from random import Random

import pytest
import yaml

import gridsolve
from gridsolve.games.registry import open_game

# Importing gridsolve fails after this.
ALONE = "import sys; sys.modules['gridsolve'] = None\n"


def examples(catalog):
    return re.findall(r"(?s)```python\n(.*?)```", (catalog / "README.md").read_text())


def run(catalog, code, given=""):
    command = [sys.executable, "-c", ALONE + code]
    done = subprocess.run(
        command, cwd=catalog, input=given, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_each(catalog):
    """What each example prints. They share a process, for speed, but no names."""
    code = f"for example in {examples(catalog)!r}: exec(example, {{}}); print('====')"
    return run(catalog, code).split("====\n")[:-1]


def test_the_header_names_every_file(export, catalog):
    for game, size in [("straight", "3x3"), ("wythoff", "7x11"), ("fibonacci", "25")]:
        export(game, size, catalog)
    card = (catalog / "README.md").read_text()
    header = yaml.safe_load(card.split("---\n")[1])
    assert header["license"] == "mit"
    named = [
        path for config in header["configs"] for path in map(catalog.joinpath, config["data_files"])
    ]
    assert sorted(named) == sorted(catalog.rglob("*.parquet"))
    assert not re.search(r"<<\w", card)


def test_the_examples_ignore_files_that_are_not_listed(export, catalog):
    export("articulated", "4x4", catalog, positions=200)
    export("fibonacci", "25", catalog)
    for path in list(catalog.rglob("*.parquet")):
        path.with_name("part-00000-000000000000.parquet").write_bytes(b"left over")
    squares, first_moves, split, decoded = run_each(catalog)
    assert squares.startswith("('articulated', '4x4', 'flats', 1, ['b2-c2'")
    assert "b2-c2" in first_moves
    assert sum(map(int, split.split()[:2])) == 200
    assert (
        decoded
        == gridsolve.query("articulated", 4, "b2-c2 a3-a4", data=export.data).winner.title()
        + " wins\n"
    )


@pytest.mark.parametrize(
    ("game", "size", "datasets", "count"),
    [
        ("straight", "3x2", None, 4),
        ("fibonacci", "25", None, 4),
        ("straight", "3x3", ["outcomes"], 2),
    ],
)
def test_the_examples_run_in_any_catalog(export, catalog, game, size, datasets, count):
    export(game, size, None, export=False)
    gridsolve.export(game, size, data=export.data, out=catalog, only=datasets)
    assert len(run_each(catalog)) == count


def test_the_decoder_agrees_with_query(export, catalog):
    random, asked, expected = Random(1), [], []
    grids = [
        ("articulated", 4, 4),
        ("articulated", 3, 4),
        ("articulated", 5, 2),
        ("articulated", 1, 6),
    ]
    for game, rows, cols in [*grids, ("straight", 4, 5), ("straight", 5, 3), ("straight", 1, 28)]:
        export(game, size := f"{rows}x{cols}", catalog, positions=0)
        rules = open_game(game, size).rules
        played = sorted(
            {rules.format(position) for _ in range(12) for position in rules.playout(random)}
        )
        positions = random.sample(played, min(len(played), 50))
        asked += [(game, rows, cols, position) for position in positions]
        expected += (
            gridsolve.open_table(game, size, data=export.data).lookup(positions).margin.tolist()
        )
    code = (
        examples(catalog)[-1] + "import json; print([margin(*one) for one in json.load(sys.stdin)])"
    )
    assert json.loads(run(catalog, code, json.dumps(asked)).splitlines()[-1]) == expected
