import hashlib
import json
import shutil
import signal
import subprocess
import sys

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gridsolve
from gridsolve.datasets import states
from gridsolve.errors import BadInput

GRIDS = [
    ("articulated", "3x4"),
    ("domineering", "3x4"),
    ("fibonacci", "25"),
    ("straight", "3x3"),
    ("wythoff", "7x11"),
]

# Runs a command, and dies at its nth change to what readers of the catalog see.
KILLED = """
import os, signal, sys
from gridsolve.cli import main

left, catalog = int(sys.argv.pop(1)), sys.argv[-1]

def watch(event, arguments):
    global left
    changed = str(arguments[event == "os.rename"]) if event in ("os.rename", "os.remove") else ""
    if changed.startswith(catalog) and "/." not in changed.removeprefix(catalog):
        if (left := left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
main()
"""


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def checked_files(folder):
    """The paths in the manifest, each held against its file."""
    files = [
        file
        for table in json.loads((folder / "manifest.json").read_text())["tables"]
        for file in table["files"]
    ]
    for file in files:
        body = (folder / file["path"]).read_bytes()
        assert (len(body), hashlib.sha256(body).hexdigest()) == (file["bytes"], file["sha256"])
        assert pq.read_metadata(folder / file["path"]).num_rows == file["rows"]
    return {file["path"] for file in files}


def run_killed(moment, *arguments):
    command = [sys.executable, "-c", KILLED, *map(str, (moment, *arguments))]
    assert subprocess.run(command, capture_output=True, timeout=600).returncode == -signal.SIGKILL


@pytest.mark.parametrize(("game", "size"), GRIDS)
def test_the_datasets_of_each_game(export, catalog, game, size):
    solved = export(game, size, catalog)
    assert set(contents(catalog)) == checked_files(catalog) | {"manifest.json", "README.md"}
    (outcome,) = pq.read_table(catalog / "outcomes").to_pylist()
    for column in ("wins", "winner", "margin", "plies", "states", "digest"):
        assert outcome[column] == getattr(solved, column)
    assert tuple(outcome["winning_moves"]) == solved.winning_moves
    assert (outcome["grid"], outcome["method"], outcome["moves_complete"]) == (
        f"{game} {size}",
        "table",
        True,
    )
    assert (outcome["rules"], outcome["encoding"], outcome["software"]) == (
        1,
        1,
        gridsolve.__version__,
    )
    rows = pq.read_table(catalog / f"states/game={game}/size={size}")
    assert len(rows.to_pandas().drop_duplicates()) == len(rows) == solved.states
    assert all(map(pa.types.is_signed_integer, rows.schema.types))
    card = (catalog / "README.md").read_text()
    for path in checked_files(catalog):
        assert [
            name for name in pq.read_schema(catalog / path).names if f"`{name}`" not in card
        ] == []


def test_wythoffs_pairs(export, catalog):
    export("lady", "16x16", catalog)
    pairs = pq.read_table(catalog / "pairs/game=wythoff/size=16x16").to_pydict()
    assert pairs == {
        "k": [*range(7)],
        "lower": [0, 1, 3, 4, 6, 8, 9],
        "upper": [0, 2, 5, 7, 10, 13, 15],
    }


def test_exports_are_the_same_bytes_in_any_order_and_from_any_solve(
    export, catalog, data, tmp_path
):
    for game, size in GRIDS:
        export(game, size, catalog, workers=2)
    before = contents(catalog)
    for game, size in reversed(GRIDS):
        gridsolve.solve(
            game, size, data=data, ray=False, workers=1, out=tmp_path / "other", positions=50
        )
    gridsolve.export(data=data, out=catalog, positions=50)
    assert contents(tmp_path / "other") == before == contents(catalog)


@pytest.mark.parametrize("grids", [GRIDS, GRIDS[2:]], ids=["all", "a bare number first"])
@pytest.mark.parametrize("dataset", ["outcomes", "positions"])
def test_other_tools_read_a_whole_folder(export, catalog, dataset, grids):
    for game, size in grids:
        export(game, size, catalog)
    folder = catalog / dataset
    assert set(
        duckdb.sql(f"SELECT game, size FROM (FROM '{folder}/*/*/*.parquet')").fetchall()
    ) == set(grids)
    assert set(pl.read_parquet(folder).select("game", "size").rows()) == set(grids)
    assert set(pd.read_parquet(folder)[["game", "size"]].itertuples(index=False)) == set(grids)


def test_adding_keeps_the_rest_and_a_new_sample_replaces_the_old(export, catalog):
    export("straight", "3x3", catalog)
    before = checked_files(catalog)
    export("articulated", "3x4", catalog)
    gridsolve.export("straight", "3x3", data=export.data, out=catalog, only=["outcomes"])
    assert before < checked_files(catalog)
    export("straight", "3x3", catalog, positions=30)
    assert [path.split("/")[0] for path in before - checked_files(catalog)] == ["positions"]
    assert len(pq.read_table(catalog / "positions/game=straight")) == 30


def test_a_damaged_file_is_written_again(export, catalog):
    export("straight", "3x3", catalog)
    before = contents(catalog)
    next(catalog.glob("states/*/*/*")).write_bytes(b"damaged")
    export("straight", "3x3", catalog)
    assert contents(catalog) == before


def test_a_proof_is_listed_as_search_until_there_is_a_table(export, catalog, data):
    proof = gridsolve.prove("straight", "3x3", data=data, ray=False)
    gridsolve.export(data=data, out=catalog)
    (row,) = pq.read_table(catalog / "outcomes").to_pylist()
    assert (row["method"], row["winner"], row["states"], row["digest"]) == (
        "search",
        proof.winner,
        None,
        None,
    )
    export("straight", "3x3", catalog)
    gridsolve.export(data=data, out=catalog)
    assert pq.read_table(catalog / "outcomes")["method"].to_pylist() == ["table"]


def test_a_large_table_is_split_into_files(export, catalog, data, monkeypatch):
    monkeypatch.setattr(states, "_MOST_ROWS_PER_FILE", 3000)
    monkeypatch.setattr(states, "_ROWS_PER_GROUP", 500)
    solved = export("articulated", "4x4", catalog)
    assert sum(path.startswith("states") for path in checked_files(catalog)) > 2
    assert len(pq.read_table(catalog / "states")) == solved.states
    gridsolve.download("articulated", "4x4", source=catalog, data=data, workers=2)
    assert (
        gridsolve.open_table("articulated", "4x4", data=data, solve_tiny=False).digest
        == solved.digest
    )


def test_a_folder_with_its_own_readme_is_left_alone(export, catalog):
    catalog.mkdir()
    (catalog / "README.md").write_text("mine")
    with pytest.raises(BadInput, match="README"):
        export("straight", "3x3", catalog)
    assert contents(catalog) == {"README.md": b"mine"}


@pytest.mark.parametrize(
    "moment", [1, 2, 3], ids=["between files", "before the manifest", "after it"]
)
def test_a_killed_export_leaves_a_valid_catalog_and_the_same_command_finishes_it(
    export, catalog, tmp_path, moment
):
    export("straight", "3x3", catalog)
    export("articulated", "3x4", catalog)
    expected = shutil.copytree(catalog, tmp_path / "expected")
    export("articulated", "3x4", expected, positions=80)
    run_killed(
        moment,
        "export",
        "articulated",
        "3x4",
        "--positions",
        80,
        "--data",
        export.data,
        "--out",
        catalog,
    )
    assert len(checked_files(catalog)) == 6
    gridsolve.export("articulated", "3x4", data=export.data, out=catalog, positions=80)
    assert contents(catalog) == contents(expected)


def test_resume_finishes_the_export_of_a_killed_solve(export, catalog, data, tmp_path):
    run_killed(
        3,
        "solve",
        "straight",
        "3x3",
        "--no-ray",
        "--positions",
        50,
        "--data",
        data,
        "--out",
        catalog,
    )
    assert checked_files(catalog) == set()
    assert [solved.exported_to for solved in gridsolve.resume(data=data)] == [catalog]
    export("straight", "3x3", tmp_path / "expected")
    assert contents(catalog) == contents(tmp_path / "expected")
    assert gridsolve.resume(data=data) == []
