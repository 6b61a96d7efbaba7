"""What each release stored must open in every later one.

Never change an archive here: add one with freeze.py.
"""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

import gridsolve
from gridsolve.games.flats.checker.checking import Options, check
from tests.released.promised import fields_like
from tests.support.interrupting import steps_of_a_run
from tests.web.support import Server, accepted

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
CLAIMS_OF_1_1 = {
    "articulated.txt": "articulated 4x4: Flats wins.",
    "straight.txt": "straight 4x4: Flats wins.",
}


def since(version):
    """Runs a test on the samples of this release and of each later one."""
    archives = [path for path in ARCHIVES if version_of(path) >= version]
    return pytest.mark.parametrize("stored", archives, ids=lambda path: path.name, indirect=True)


def version_of(archive):
    return tuple(map(int, archive.name.removesuffix(".tar.xz").split(".")))


@pytest.fixture
def stored(request, tmp_path, monkeypatch):
    """A data directory, a catalog, and what that release answered from them."""
    monkeypatch.setattr("gridsolve.tables.verify._GAMES", 2)
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path, json.loads((tmp_path / "expected.json").read_text())


def assert_answers(tables, **where):
    for table in tables:
        grid, options = (table["game"], table["size"]), table.get("options", {}) | where
        answer = gridsolve.open_table(*grid, **options, solve_tiny=False).query(
            table["answer"]["position"]
        )
        assert fields_like(table["answer"], gridsolve.to_json(answer)) == table["answer"]
        assert gridsolve.verify(*grid, **options).digest == table["digest"]


def assert_resumes(results, **where):
    resumed = [*map(gridsolve.to_json, gridsolve.resume(**where, ray=False))]
    assert fields_like(results, resumed) == results


def assert_proved_with_no_search(proofs, **where):
    assert proofs
    for stored in proofs:
        expected = stored["proof"]
        proof = gridsolve.prove(expected["game"], expected["size"], **stored["options"], **where)
        assert fields_like(expected, gridsolve.to_json(proof)) == expected
        assert proof.nodes == 0, expected


@since((1, 0))
def test_tables(stored):
    folder, expected = stored
    assert len(expected["tables"]) >= 5
    assert_answers(expected["tables"], data=folder / "data")


@since((1, 0))
def test_interrupted_runs_and_proofs(stored):
    folder, expected = stored
    assert_resumes(expected["resumed"], data=folder / "data")
    assert gridsolve.prove("straight", "5x7", margin=True, data=folder / "data").nodes == 0


@since((1, 2))
def test_a_resumed_run_builds_on_the_stored_work(stored, monkeypatch):
    store = str(stored[0] / "store")
    (proof,) = gridsolve.resume("straight", "7x7", store=store, ray=False)
    assert proof.nodes_of_all_runs > proof.nodes
    steps = steps_of_a_run(monkeypatch)
    gridsolve.resume("quixo", "3x3", store=store, ray=False)
    assert {"restore_states", "restore_values"} & {*steps}


@since((1, 2))
def test_finished_proofs(stored):
    folder, expected = stored
    assert_proved_with_no_search(expected["proofs"], data=folder / "data")
    assert_proved_with_no_search(expected["store"]["proofs"], store=str(folder / "store"))


@since((1, 0))
def test_catalog(stored):
    folder, expected = stored
    for table in expected["tables"]:
        options = {
            name: value for name, value in table.get("options", {}).items() if name != "grundy"
        }
        gridsolve.download(
            table["game"],
            table["size"],
            **options,
            source=folder / "catalog",
            data=folder / "fresh",
        )
    assert_answers(expected["tables"], data=folder / "fresh")
    entries = len(gridsolve.published(folder / "catalog"))
    gridsolve.solve("straight", 2, data=folder / "fresh", out=folder / "catalog")
    assert len(gridsolve.published(folder / "catalog")) == entries + 1 > len(expected["tables"])


@since((1, 1))
def test_store(stored):
    folder, expected = stored
    assert_answers(expected["store"]["tables"], store=str(folder / "store"))
    assert_resumes(expected["store"]["resumed"], store=str(folder / "store"))


@since((1, 1))
def test_certificates(stored):
    folder, expected = stored
    claims = {
        file.name: check(file.read_text(), Options()).claim
        for file in folder.glob("certificates/*")
    }
    assert claims == expected.get("certificates", CLAIMS_OF_1_1)


@since((1, 1))
def test_arena(stored, data):
    """The first release's arena is in tests/web."""
    folder, expected = stored
    games = expected["arena"]["games"]
    shutil.copytree(folder / "arena", data / "arena")
    with closing(Server(data)) as server:
        assert fields_like(games, [*map(server.game, games)]) == games
        seat = games[0] | {"token": expected["arena"]["steeps_token"]}
        assert accepted(server.move(seat, "a3-a4"))["position"] == "b2-c2 a3-a4"
