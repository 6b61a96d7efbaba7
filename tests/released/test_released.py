"""What each release stored must open in every later one. Never change an archive here: add one."""

import json
import tarfile
from pathlib import Path

import pytest

import gridsolve


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path):
    """A data directory, a catalog, and what that release answered from them."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path, json.loads((tmp_path / "expected.json").read_text())


def assert_answers(tables, data):
    for table in tables:
        opened = gridsolve.open_table(table["game"], table["size"], data=data, solve_tiny=False)
        answer = gridsolve.to_json(opened.query(table["answer"]["position"]))
        assert {field: answer[field] for field in table["answer"]} == table["answer"]
        assert gridsolve.verify(table["game"], table["size"], data=data).digest == table["digest"]


def test_tables(stored):
    folder, expected = stored
    assert len(expected["tables"]) >= 5
    assert_answers(expected["tables"], folder / "data")


def test_interrupted_runs_and_proofs(stored):
    folder, expected = stored
    resumed = [gridsolve.to_json(result) for result in gridsolve.resume(data=folder / "data", ray=False)]
    assert [
        {field: one[field] for field in old} for one, old in zip(resumed, expected["resumed"], strict=True)
    ] == expected["resumed"]
    assert gridsolve.prove("straight", "5x7", margin=True, data=folder / "data").nodes == 0


def test_catalog(stored):
    folder, expected = stored
    for table in expected["tables"]:
        gridsolve.download(table["game"], table["size"], source=folder / "catalog", data=folder / "fresh")
    assert_answers(expected["tables"], folder / "fresh")
    gridsolve.solve("straight", 2, data=folder / "fresh", out=folder / "catalog")
    assert len(gridsolve.published(folder / "catalog")) == len(expected["tables"]) + 2
